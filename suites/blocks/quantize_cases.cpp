// The cases of quantize.
#include <algorithm>
#include <numeric>
#include <utility>

#include "suites/blocks/loop.hpp"
#include "suites/blocks/quantize_inputs.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/float_state.hpp"
#include "suites/core/map_recorder.hpp"
#include "suites/diagnosis/diagnosis.hpp"
#include "suites/elements/inputs.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kBlocksInCall = 2048;
// For a case of large blocks, in small ones.
constexpr std::size_t kQuickBudget = std::size_t{1} << 15;
constexpr std::size_t kFullBudget = std::size_t{1} << 21;
// For a lone amax in long blocks. Tier full comes to every place in those up to the longest.
constexpr std::size_t kQuickElements = std::size_t{1} << 22;
constexpr std::size_t kLongestSweptBlock = 16384;
constexpr std::size_t kFullElements = (kLongestSweptBlock + 256) * kLongestSweptBlock;
constexpr std::size_t kBlocksAtScaleBoundaries = 128;
// 0.37: real tensor scales are no powers of two.
constexpr Bits kTensorScale = 0x3ebd70a4;

Bits tensor_scale_of(const Operation& operation) {
  return operation.has_tensor_scale ? kTensorScale : kFloatOne;
}

using enum BlockTensor::Form;

BlockValues values_of(BlockTensor& tensor, const BlockPlace& block) {
  return std::span(tensor.values).subspan(block.first, block.size);
}

BlockValues block_of(BlockTensor& list, std::size_t block) {
  return std::span(list.values).subspan(block * list.shape.length, list.shape.length);
}

Filler with_tensor_scale(const Operation& operation, Filler fill) {
  return [scale = tensor_scale_of(operation), fill = std::move(fill)](
             BlockTensor& tensor, std::uint64_t index, Random& random) {
    tensor.tensor_scale = scale;
    fill(tensor, index, random);
  };
}

// Also makes the map of scale against amax, from blocks that hold only that.
class ScaleMapper : public BlockCaller {
 public:
  using BlockCaller::BlockCaller;

  void call_and_judge(BlockTensor& list, Random& random) override {
    BlockCaller::call_and_judge(list, random);
    const Permitted closed(*operation_.a.block->scale, clause::kDeclaredScale);
    for (std::size_t block = 0; block < list.blocks; ++block) {
      last_ = block_of(list, block)[block % list.shape.length] & operation_.value->magnitude_mask();
      recorder_.record(last_, list.scales[block], closed);
    }
  }
  void finish() { trial_.tally.map = recorder_.finish(last_ + 1); }

 private:
  MapRecorder recorder_;
  Bits last_ = 0;
};

class PaddingJudge : public BlockCaller {
 public:
  using BlockCaller::BlockCaller;

  void call_and_judge(BlockTensor& tensor, Random& random) override {
    BlockCaller::call_and_judge(tensor, random);
    judge_padding(operation_, tensor, trial_);
  }
};

// One block for each amax that is `tried`, in ascending order, or else for every amax. A sample
// fits in one slice, so that its map has no gaps.
Case scales_case(const BlockPlan& plan, const std::string& name, const std::vector<Bits>& tried) {
  const Operation& operation = plan.operation();
  const Format& source = *operation.value;
  const std::uint64_t count = tried.empty() ? source.largest_code() : tried.size();
  const std::uint64_t in_call =
      plan.affordable(count > (1 << 20) ? 8 * kBlocksInCall : kBlocksInCall);
  Case result = plan.list_case<ScaleMapper>(
      name, divide_up(count, in_call),
      [=](std::uint64_t index) { return std::min(in_call, count - index * in_call); },
      with_tensor_scale(operation, [=, &source](BlockTensor& list, std::uint64_t index, Random&) {
        std::ranges::fill(list.values, 0);
        for (std::size_t block = 0, i = index * in_call; block < list.blocks; ++block, ++i) {
          block_of(list, block)[block % list.shape.length] =
              (tried.empty() ? i + 1 : tried[i]) | (block % 3 == 2 ? source.sign_bit() : 0);
        }
      }));
  result.indices_per_slice = tried.empty() ? 256 : result.indices;
  result.cost = kSweptRow;
  result.conclude = [operation, tried,
                     end = (tried.empty() ? count : tried.back()) + 1](Tally& tally) {
    if (!tally.map.empty() && tally.map.back().input == end) tally.map.pop_back();
    identify_scale_rule(operation, tried, tally);
  };
  return result;
}

// Each element boundary under each amax, or under as many as `budget` small blocks pay for. Under
// `any`, once for floor's scale and once for the next.
Case boundaries_case(const BlockPlan& plan, const std::string& name, std::vector<Bits> amaxes,
                     bool wide, std::size_t budget) {
  const Operation& operation = plan.operation();
  const std::uint64_t guesses = operation.rule == ScaleRule::kAny ? 2 : 1;
  const Conversion unscaled{operation.value, operation.a.element};
  // A narrow source has fewer, but which depends on the scale.
  const std::size_t most = wide ? wide_boundaries(unscaled).size()
                                : boundaries({&kF32, operation.a.element}).size() *
                                      (operation.a.has_fine_scale() ? 2 : 1);
  const std::size_t blocks = divide_up(most, plan.size - 1);
  if (!plan.has_small_blocks())
    amaxes =
        plan.sample(amaxes, std::max<std::size_t>(plan.affordable(budget) / blocks / guesses, 1));
  return plan.list_case(
      name, amaxes.size() * guesses, blocks,
      with_tensor_scale(operation, [=](BlockTensor& list, std::uint64_t index, Random& random) {
        const Bits amax = amaxes[index / guesses];
        std::vector<Bits> elements = boundaries_under(operation, amax, list.tensor_scale,
                                                      static_cast<int>(index % guesses), wide);
        random.shuffle(elements);
        fill_round_amax(*operation.value, amax, elements, list);
      }));
}

// Every finite amax of a 16-bit source, with every value of both signs up to it.
Case every_pair(const BlockPlan& plan) {
  const Operation& operation = plan.operation();
  const std::size_t others = plan.size - 1;
  const auto sign = static_cast<std::uint32_t>(operation.value->sign_bit());
  Case made = plan.list_case(
      "every-pair", operation.value->largest_code() + 1,
      [others](std::uint64_t amax) { return 2 * divide_up(amax + 1, others); },
      with_tensor_scale(operation, [others, sign](BlockTensor& list, std::uint64_t index, Random&) {
        const auto amax = static_cast<std::uint32_t>(index);
        const std::size_t half = list.values.size() / 2;
        const std::uint32_t flip = amax % 2 == 0 ? 0 : sign;
        fill_blocks(std::span(list.values).first(half), others + 1, 0, amax, amax | flip);
        fill_blocks(std::span(list.values).last(half), others + 1, sign, sign | amax,
                    amax | (flip ^ sign));
      }));
  made.cost = kSweptRow;
  return made;
}

void fill_round_lone_amax(const Operation& operation, std::size_t position, bool is_negative,
                          BlockValues values, Random& random) {
  const Bits amax = random_amax(operation, random);
  fill_below(operation, amax - (Bits{2} << operation.value->mantissa_bits), values, random);
  values[position] = amax | (is_negative ? operation.value->sign_bit() : 0);
}

// The amax in each position and sign, far above the rest, so that missing it changes the scale.
Case positions_case(const BlockPlan& plan) {
  const std::size_t repeats = plan.has_small_blocks() ? 4 : 1;
  const std::size_t places =
      std::min({plan.size, std::size_t{128}, plan.affordable(2 * kQuickBudget)});
  const Operation& operation = plan.operation();
  // A large block takes the signs in turn.
  const std::size_t signs = places < plan.size ? 1 : 2;
  return plan.list_case(
      "positions", 1, repeats * signs * places,
      with_tensor_scale(operation, [=](BlockTensor& list, std::uint64_t, Random& random) {
        for (std::size_t block = 0; block < list.blocks; ++block) {
          const bool is_negative = (signs == 1 ? block : block / places) % 2 == 1;
          fill_round_lone_amax(operation, position_of(block, places, list.shape.length),
                               is_negative, block_of(list, block), random);
        }
      }));
}

// The same at the ragged edges of large blocks: in the last element, or anywhere in the last
// quarter.
Case edges_case(const BlockPlan& plan) {
  const Operation& operation = plan.operation();
  const auto fill = [operation](BlockTensor& tensor, std::uint64_t index, Random& random) {
    for_each_block(tensor, [&](const BlockPlace& block) {
      const std::size_t from_end = index % 2 == 0 ? 0 : random.below(divide_up(block.size, 4));
      fill_round_lone_amax(operation, block.size - 1 - from_end, random.below(2) == 0,
                           values_of(tensor, block), random);
    });
  };
  std::vector<Shape> shapes = test_shapes(plan.declaration.shapes);
  const Shape block = listed_block(plan.declaration);
  shapes.push_back({2 * block.rows + 1, 2 * block.length + 1});
  return of_placement(
      plan.tensor_case("ragged-edges", shapes, {kDense}, with_tensor_scale(operation, fill), 2));
}

// Large blocks, and as many tensors of them as hold about so many elements.
std::vector<Shape> long_blocks(const BlockPlan& plan, std::size_t elements) {
  const Shape block = block_shape(plan.operation());
  std::vector<Shape> shapes;
  const auto add = [&](Shape shape, std::size_t share) {
    shapes.insert(shapes.end(), std::max<std::size_t>(elements / share / shape.size(), 2), shape);
  };
  if (block.rows == kWhole) {
    add({128, 128}, 2);
    add({512, 513}, 4);
    if (elements > kQuickElements) add({1024, 2049}, 4);
  } else if (block.length == kWhole) {
    add({128, 1024}, 2);
    add({16, 16385}, 2);
  } else {
    // Past this, each position has had the amax.
    elements = std::min(elements, 2 * plan.size * plan.size);
    add({block.rows * divide_up(16384, 4 * plan.size), 4 * block.length}, 1);
  }
  return shapes;
}

// A maximum that loses a lane, a warp or the end of a long block. One block can show only one
// place, so after its corners the amax moves on by a step that comes to every place and spreads
// evenly.
Case long_blocks_case(const BlockPlan& plan, const std::string& name, std::size_t elements) {
  const Operation& operation = plan.operation();
  const auto fill = [operation](BlockTensor& tensor, std::uint64_t index, Random& random) {
    const Format& source = *operation.value;
    const Bits amax = random_amax(operation, random);
    std::ranges::fill(tensor.values, amax - (Bits{2} << source.mantissa_bits));
    for_each_block(tensor, [&](const BlockPlace& block) {
      const std::size_t width = std::min(tensor.block.length, block.size);
      const std::size_t corners[] = {block.size - 1, 0, width - 1, block.size - width};
      std::size_t step = block.size * 618 / 1000;
      while (std::gcd(step, block.size) != 1) ++step;
      const std::size_t turn = index * tensor.blocks + block.number;
      const bool is_corner =
          turn < std::size(corners) || (block.size > kLongestSweptBlock && turn % 8 == 0);
      values_of(
          tensor,
          block)[is_corner ? corners[turn < 4 ? turn : turn / 8 % 4] : turn * step % block.size] =
          amax | (random.next() & source.sign_bit());
    });
  };
  Case made = plan.tensor_case(name, long_blocks(plan, elements), {kDense},
                               with_tensor_scale(operation, fill));
  made.indices_per_slice = divide_up(made.indices, divide_up(elements, 4 * kQuickElements));
  return of_placement(made);
}

// Inf or NaN in every second block of long rows, where kernels take another path.
Case long_specials_case(const BlockPlan& plan) {
  const Operation& operation = plan.operation();
  const auto fill = [operation](BlockTensor& tensor, std::uint64_t index, Random& random) {
    const Format& source = *operation.value;
    for_each_block(tensor, [&](const BlockPlace& block) {
      fill_below(operation, random_amax(operation, random), values_of(tensor, block), random);
      if (block.number % 2 == 0)
        values_of(tensor, block)[random.below(block.size)] =
            index % 2 == 0 ? source.nan_code() : source.infinity_code();
    });
  };
  return of_placement(plan.tensor_case("long-specials", {{3, 1056}, {2, 16384}}, {kDense},
                                       with_tensor_scale(operation, fill), 4));
}

// Where the odd value of a special block stands.
std::size_t special_places(const BlockPlan& plan) {
  return plan.has_small_blocks()
             ? plan.size
             : std::clamp<std::size_t>(plan.affordable(1024) / 24, 2, plan.size);
}

// Every second block is an ordinary one, which its neighbours must not disturb.
Case special_case(const BlockPlan& plan) {
  const Operation& operation = plan.operation();
  const std::size_t places = special_places(plan);
  return plan.list_case(
      "special-blocks", 1, 2 * special_block_count(places),
      with_tensor_scale(operation, [=](BlockTensor& list, std::uint64_t, Random& random) {
        for (std::size_t block = 0; block < list.blocks; block += 2) {
          fill_special(operation, block / 2, places, block_of(list, block), random);
          fill_below(operation, random_amax(operation, random), block_of(list, block + 1), random);
        }
      }));
}

// Inf, and then NaN, beside finite values of each binade.
Case special_sizes_case(const BlockPlan& plan) {
  const Operation& operation = plan.operation();
  const Format& source = *operation.value;
  const std::size_t binades = source.infinity_code() >> source.mantissa_bits;
  const std::size_t tried = std::min(binades, plan.affordable(16 * binades) / 2);
  return plan.list_case(
      "special-sizes", 1, 2 * tried,
      with_tensor_scale(operation, [=, &source](BlockTensor& list, std::uint64_t, Random& random) {
        for (std::size_t block = 0; block < list.blocks; ++block) {
          const BlockValues values = block_of(list, block);
          fill_below(operation,
                     (position_of(block / 2, tried, binades) << source.mantissa_bits) |
                         source.mantissa_mask(),
                     values, random);
          const Bits special = block % 2 == 0 ? source.infinity_code() : source.nan_code();
          const Bits sign = random.next() & source.sign_bit();
          values[random.below(values.size())] = sign | special;
        }
      }));
}

// Inf beside a NaN of any payload, each of either sign.
Case special_pairs_case(const BlockPlan& plan) {
  constexpr std::size_t kBlocks = 64;
  const Operation& operation = plan.operation();
  const auto fill = [operation](BlockTensor& list, std::uint64_t, Random& random) {
    const Format& source = *operation.value;
    for (std::size_t block = 0; block < list.blocks; ++block) {
      const BlockValues values = block_of(list, block);
      fill_below(operation, random_amax(operation, random), values, random);
      for (const Bits payload : {Bits{0}, 1 + random.below(source.mantissa_mask())}) {
        std::uint32_t& value = values[random.below(values.size())];
        value = (value & source.sign_bit()) | source.infinity_code() | payload;
      }
    }
  };
  return plan.list_case("special-pairs", 1, plan.affordable(kBlocks),
                        with_tensor_scale(operation, fill));
}

// Neighbouring blocks of very different size.
Filler random_blocks(const Operation& operation) {
  return with_tensor_scale(
      operation, [operation](BlockTensor& tensor, std::uint64_t, Random& random) {
        for_each_block(tensor, [&](const BlockPlace& block) {
          fill_below(operation, random_amax(operation, random), values_of(tensor, block), random);
        });
      });
}

// Special blocks among blocks of element boundaries: under an ordinary amax, and under a tiny one.
Filler hard_blocks(const BlockPlan& plan) {
  const Operation& operation = plan.operation();
  return with_tensor_scale(
      operation, [operation, size = plan.size](BlockTensor& tensor, std::uint64_t, Random& random) {
        const Bits amaxes[] = {random_amax(operation, random),
                               (Bits{2} << operation.value->mantissa_bits) - 1};
        const std::vector<Bits> elements[] = {
            boundaries_under(operation, amaxes[0], tensor.tensor_scale, 0, false),
            boundaries_under(operation, amaxes[1], tensor.tensor_scale, 0, false)};
        std::vector<std::uint32_t> whole(std::max(size, tensor.block.size()));
        for_each_block(tensor, [&](const BlockPlace& block) {
          if (random.below(4) == 0) {
            fill_special(operation, random.below(special_block_count(whole.size())), whole.size(),
                         whole, random);
          } else {
            const bool is_tiny = random.below(4) == 0;
            for (std::uint32_t& value : whole) value = random.pick(elements[is_tiny]);
            whole[random.below(block.size)] = amaxes[is_tiny];
          }
          std::copy_n(whole.begin(), block.size, &tensor.values[block.first]);
        });
      });
}

Filler at_scale_boundaries(const Operation& operation, Bits last_scale) {
  return [=](BlockTensor& list, std::uint64_t, Random& random) {
    fill_at_scale_boundaries(operation, last_scale, list, random);
  };
}

}  // namespace

std::vector<Case> quantize_cases(const Declaration& declaration, std::uint64_t seed) {
  const Operation& operation = declaration.operation;
  const BlockPlan plan(declaration, seed);
  const Format& source = *operation.value;
  const Format& scale = *operation.a.block->scale;
  // Where it is affordable, a 16-bit source has every amax and every pair of values tried.
  const bool is_swept = plan.has_small_blocks() && !scale.is_wide();
  const bool has_every_pair = is_swept && source.bits == 16 && plan.size % 16 == 0;
  const std::vector<Bits> edges = amax_boundaries(operation);
  const auto scales_at = [&](const std::string& name, std::size_t budget) {
    if (is_swept) return scales_case(plan, name, source.bits == 16 ? std::vector<Bits>() : edges);
    // A sample, and the binade in which each rule's own step must show.
    const bool has_steps = !scale.is_wide() || (operation.rule != ScaleRule::kNearest &&
                                                operation.rule != ScaleRule::kAny);
    const std::vector<Bits> sample = plan.sample(edges, plan.affordable(budget));
    std::vector<Bits> tried;
    std::ranges::copy_if(edges, std::back_inserter(tried), [&](Bits amax) {
      return (has_steps && std::cmp_equal(amax >> source.mantissa_bits, source.bias)) ||
             std::ranges::binary_search(sample, amax);
    });
    return scales_case(plan, name, tried);
  };
  const Bits just_below_two = (static_cast<Bits>(source.bias + 1) << source.mantissa_bits) - 1;

  std::vector<Case> cases{
      plan.taped(scales_at("scales", kQuickBudget)),
      boundaries_case(plan, "boundaries", sample_amaxes(operation), false, kQuickBudget),
      // Few enough to keep.
      plan.taped(boundaries_case(plan, "one-amax", {just_below_two}, false, 1)),
      boundaries_case(plan, "lost-bits", {just_below_two}, true, 1), positions_case(plan),
      plan.taped(special_case(plan)), special_sizes_case(plan), special_pairs_case(plan),
      plan.mixed_rows_case(hard_blocks(plan)),
      quantize_properties(plan, tensor_scale_of(operation))};
  std::ranges::move(plan.shape_cases(random_blocks(operation)), std::back_inserter(cases));
  if (operation.a.has_tiled_scales()) {
    cases.push_back(plan.tensor_case<PaddingJudge>("scale-padding", test_shapes(declaration.shapes),
                                                   {kDense}, random_blocks(operation)));
  }
  const std::size_t at_boundaries = plan.affordable(std::max<std::size_t>(
      kBlocksAtScaleBoundaries, scale.is_wide() ? 1024 : scale.largest_code()));
  const auto fine_scales = [&](const std::string& name, Bits last_scale) {
    return plan.list_case(name, 1, at_boundaries,
                          with_tensor_scale(operation, at_scale_boundaries(operation, last_scale)));
  };
  if (operation.a.has_fine_scale())
    cases.push_back(fine_scales(scale.is_wide() ? "full-significands" : "subnormal-scales",
                                scale.mantissa_mask() + 1));
  if (!plan.has_small_blocks() || operation.a.block->length == kWhole) {
    cases.insert(cases.end(),
                 {edges_case(plan), long_specials_case(plan),
                  long_blocks_case(plan, "long-blocks", kQuickElements),
                  at_tier(Tier::kFull, long_blocks_case(plan, "many-long-blocks", kFullElements))});
  }
  std::ranges::move(
      plan.tensor_scale_cases(at_boundaries, at_scale_boundaries(operation, scale.largest_code())),
      std::back_inserter(cases));
  if (!declaration.on_device) cases.push_back(float_state_case(special_case(plan)));
  cases.push_back(at_tier(
      Tier::kFull, has_every_pair
                       ? every_pair(plan)
                       : boundaries_case(plan, "every-boundary", edges, false, kFullBudget)));
  if (!is_swept) cases.push_back(at_tier(Tier::kFull, scales_at("many-scales", kFullBudget)));
  if (is_swept && source.bits > 16)
    cases.push_back(at_tier(Tier::kDeep, scales_case(plan, "every-amax", {})));
  return cases;
}

}  // namespace mxconform
