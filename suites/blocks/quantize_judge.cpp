#include "suites/blocks/quantize_judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "oracle/notation.hpp"
#include "oracle/quantize.hpp"
#include "oracle/quantize_steps.hpp"
#include "suites/blocks/input.hpp"
#include "suites/blocks/loop.hpp"
#include "suites/core/choice_log.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {
namespace {

struct Block {
  BlockPlace place;
  std::span<const std::uint32_t> values;
  std::span<const std::uint8_t> codes;
  std::uint8_t scale;
  Bits amax;  // as bits, so a NaN is above Inf
  // MX 6.3 leaves it open: all zero, below the smallest scale, or holding Inf or NaN.
  bool is_special = false;
  bool has_wrong_scale = false;
  bool has_finding = false;
  bool has_failure = false;
};

// One element that is not what the oracle permits.
struct Miss {
  const Clause* clause = nullptr;
  std::size_t position = 0;
  const Permitted* permitted = nullptr;
  int gravity = 0;
};

class TensorJudge {
 public:
  TensorJudge(const Operation& operation, QuantizeMaps& maps, Judging& judging)
      : operation_(operation),
        source_(*operation.value),
        element_(*operation.a.element),
        scale_(*operation.a.block->scale),
        maps_(maps),
        judging_(judging),
        choices_(judging.tally) {}

  void judge() {
    const BlockTensor& tensor = judging_.tensor;

    const std::size_t size = operation_.a.block->size;
    const bool can_skip =
        tensor.shape.length % size == 0 && tensor.amax.empty() && tensor.reciprocals.empty();
    std::size_t next = 0;
    for_each_block(tensor, size, [&](const BlockPlace& place) {
      if (place.number < next) return;
      Block block{place,
                  {&tensor.values[place.first], place.size},
                  {&tensor.codes[place.first], place.size},
                  tensor.scales[place.number],
                  0};
      const BlockScan scan =
          scan_block(block.values, block.codes, source_.magnitude_mask(), accepted_);
      block.amax = scan.amax;
      judge_scale(block);
      const bool is_new_scale = block.scale != cached_scale_;
      if (is_new_scale) start_scale(block.scale);
      if (elements_ != nullptr && (is_new_scale || !scan.all_accepted)) judge_elements(block);
      if (elements_ == nullptr && block.scale == 0 && !block.has_wrong_scale)
        judge_erased_elements(block);
      if (!tensor.amax.empty() || !tensor.reciprocals.empty()) judge_extras(block);
      if (block.has_finding) judging_.wrong_blocks.push_back(place);
      if (block.has_failure) judging_.failed_blocks.push_back(place);
      if (!can_skip || block.has_finding || scale_span_.permitted->choice() != nullptr ||
          !amax_decides(*scale_span_.permitted, block.scale))
        return;
      // The same amax and scale are right again, so only the elements need a look.
      next = place.number + 1;
      const BlockRun rest{block.values.data() + size, block.codes.data() + size,
                          tensor.scales.data() + next, size, tensor.blocks - next};
      next += count_alike(rest, block.amax, block.scale, source_.magnitude_mask(), accepted_);
    });
    if (ties_ > 0) judging_.tally.counters[kTiesJudged] = ties_;
  }

 private:
  void start_scale(std::uint8_t scale) {
    cached_scale_ = scale;
    elements_ = maps_.elements(scale);
    element_span_ = neighbour_span_ = {};
    accepted_ = {};
  }

  void judge_scale(Block& block) {
    if (!scale_span_.contains(block.amax)) scale_span_ = maps_.scales().at(block.amax);
    const Permitted& permitted = *scale_span_.permitted;
    block.is_special = is_special_block(permitted);
    const bool is_scale = block.scale <= scale_.largest_code() ||
                          (scale_.is_nan(block.scale) && !source_.is_finite(block.amax));
    if (is_scale && permitted.choice() != nullptr)
      choices_.note(permitted, block.scale, 1, [&] { return witness(block, std::nullopt); });
    // Any scale is legal here, but nobody chooses this one.
    if (is_scale && block.amax == 0 && block.scale == kPoison && judging_.outputs_were_poisoned)
      blame_unwritten_scale(block);
    if (amax_decides(permitted, block.scale)) return;

    const BlockScales scales(operation_, maps_, block.values);
    const auto shows_special = [&](Bits code) { return !element_.is_finite(code); };
    if (const Clause* broken =
            scales.broken_by(block.scale, std::ranges::any_of(block.codes, shows_special)))
      blame_scale(block, *broken, scales);
  }

  // Under a scale of zero, every code stands for zero.
  void judge_erased_elements(Block& block) {
    const Permitted any_code = Permitted(element_, clause::kBlockElements).add_everything();
    for (std::size_t i = 0; i < block.values.size(); ++i) {
      const Bits value = block.values[i];
      if (!any_code.contains(block.codes[i]))
        return blame_element(block, {&any_code.clause(), i, &any_code});
      if (source_.is_nan(value)) return blame_element(block, special_miss(block, i, nullptr));
    }
  }

  void judge_elements(Block& block) {
    Miss worst;
    for (std::size_t i = 0; i < block.values.size(); ++i) {
      if (accepted_.holds(block.values[i], block.codes[i])) continue;
      const Miss miss = judge_element(block, i);
      if (miss.gravity > worst.gravity) worst = miss;
    }
    if (worst.clause != nullptr) blame_element(block, worst);
  }

  Miss judge_element(const Block& block, std::size_t i) {
    const Bits value = block.values[i];
    const Bits code = block.codes[i];
    if (source_.is_nan(value))
      return element_.is_nan(code) ? Miss() : special_miss(block, i, nullptr);
    if (!element_span_.contains(value)) element_span_ = elements_->at(value);
    const PermittedMap::Span& span = element_span_;
    const Permitted& permitted = *span.permitted;
    if (source_.is_infinity(value)) return judge_infinity(block, i, permitted);
    if (!permitted.contains(code)) return classify(block, i, permitted);

    if (permitted.choice() != nullptr) {
      choices_.note(permitted, code, 1, [&] { return witness(block, i); });
    } else if (permitted.is_tie()) {
      ++ties_;
    } else {
      ((value & source_.magnitude_mask()) == block.amax ? accepted_.of_amax
                                                        : accepted_.of_others) = {
          static_cast<std::uint32_t>(span.first),
          static_cast<std::uint32_t>(span.last - span.first + 1), static_cast<std::uint8_t>(code)};
    }
    return {};
  }

  Miss judge_infinity(const Block& block, std::size_t i, const Permitted& saturated) {
    const Bits code = block.codes[i];
    const bool stays = element_.is_infinity(code) &&
                       element_.is_negative(code) == source_.is_negative(block.values[i]);
    if (!saturated.contains(code) && !stays && !element_.is_nan(code))
      return special_miss(block, i, &saturated);
    choices_.note(Permitted(element_, clause::kSpecialBlock).open(choice::kInfinityElement), code,
                  1, [&] { return witness(block, i); });
    return {};
  }

  Miss special_miss(const Block& block, std::size_t i, const Permitted* permitted) const {
    const Clause& clause = broken_in_special_block(operation_, block.amax, block.scale,
                                                   block.values[i], block.codes[i]);
    return {&clause, i, permitted,
            &clause == &clause::kBlockElements ? 5
            : fails(clause.level)              ? 3
                                               : 2};
  }

  // MX 6.3 requires only the rounding; the division and the clamp are its recommended algorithm.
  // The gravest miss names the block's fault, so that a wrong division is not called a wrong tie.
  Miss classify(const Block& block, std::size_t i, const Permitted& permitted) {
    const Bits code = block.codes[i];
    const Bits right = permitted.codes().front();
    if (permitted.broken_by(code) == &clause::kSignOfZero)
      return {&clause::kSignOfZero, i, &permitted, 1};
    const bool loses_sign = element_.has_minus_zero() && (right & element_.magnitude_mask()) == 0 &&
                            code == (right ^ element_.sign_bit());
    if (block.is_special)
      return loses_sign ? Miss{&clause::kSpecialBlock, i, &permitted, 2}
                        : special_miss(block, i, &permitted);
    if (code > element_.last_code()) return {&clause::kBlockElements, i, &permitted, 5};
    if (loses_sign) {
      return {block.has_wrong_scale ? &clause::kBlockElements : element_.conversion_clause, i,
              &permitted, 3};
    }
    if (!neighbour_span_.contains(block.values[i]))
      neighbour_span_ = maps_.neighbours(block.scale)->at(block.values[i]);
    const Permitted& neighbours = *neighbour_span_.permitted;
    if (neighbours.contains(code) && !block.has_wrong_scale)
      return {&clause::kBlockRounding, i, &permitted, 4};
    const bool is_clamped = (right & element_.magnitude_mask()) == element_.largest_code() &&
                            neighbours.codes().size() == 1;
    if (is_clamped && !element_.is_finite(code)) {
      return {operation_.rule == ScaleRule::kAny ? &clause::kClamp : &clause::kDeclaredClamp, i,
              &permitted, 3};
    }
    return {&clause::kBlockElements, i, &permitted, 5};
  }

  void judge_extras(Block& block) {
    const BlockTensor& tensor = judging_.tensor;
    const auto check = [&](std::string_view name, Bits got, const Permitted& permitted) {
      if (permitted.contains(got)) return;
      if (Example* example = blame(block, clause::kBlockStatistics, 0)) {
        *example = {witness(block, std::nullopt), hex(kF32, got), permitted_list(permitted),
                    fmt::format("{} returned the {} {}, permitted {}", block_text(block), name,
                                value_text(kF32, got), permitted_text(permitted)),
                    example->site};
      }
    };
    const auto only = [](Bits right) {
      return Permitted(kF32, clause::kBlockStatistics).add(right);
    };
    if (!tensor.amax.empty()) {
      const Bits got = tensor.amax[block.place.number];
      if (!source_.is_finite(block.amax)) {
        check("amax", got, permitted_special_amax(source_, block.values));
      } else {
        if (block.amax != converted_amax_.first)
          converted_amax_ = {block.amax, amax_as_float(source_, block.amax)};
        if (got != converted_amax_.second) check("amax", got, only(converted_amax_.second));
      }
    }
    if (!tensor.reciprocals.empty() && elements_ != nullptr) {
      const Bits got = tensor.reciprocals[block.place.number];
      if (block.scale != reciprocal_.first)
        reciprocal_ = {block.scale, reciprocal_as_float(block.scale)};
      if (got == reciprocal_.second) return;
      check(
          "reciprocal", got,
          block.is_special ? permitted_special_reciprocal(block.scale) : only(reciprocal_.second));
    }
  }

  // The example, with its site set, if this block is to be it: the one whose amax is nearest to 1.
  Example* blame(Block& block, const Clause& clause, Bits value,
                 std::optional<Pattern> element = {}) {
    block.has_finding = true;
    block.has_failure |= fails(clause.level);
    Finding& finding = judging_.tally.blame(clause);
    finding.pattern.narrow(
        under_scale(element.value_or(Pattern{0, {block.amax, block.amax}}), block.scale));
    const Bits from_one =
        std::abs(static_cast<int>(block.amax >> source_.mantissa_bits) - source_.bias);
    if (!finding.takes_example((from_one << 55) + ((block.amax & source_.mantissa_mask()) << 32) +
                               value))
      return nullptr;
    finding.example.site = judging_.site(block.place.row);
    return &finding.example;
  }

  void blame_scale(Block& block, const Clause& clause, const BlockScales& scales) {
    block.has_wrong_scale = fails(clause.level);
    Example* example = blame(block, clause, 0);
    if (example == nullptr) return;
    const ScaleSet permitted = source_.is_finite(block.amax)
                                   ? scales.permitted()
                                   : scales.permitted_with_finite_elements();
    // Amax alone may be ruined by a low scale that only warns for the whole block.
    const std::span<const Bits> usual = scale_span_.permitted->codes();
    const bool needs_all =
        &clause == &clause::kUsableScale ||
        (!block.has_wrong_scale && !usual.empty() && block.scale < usual.front());
    *example = {needs_all ? whole(block) : witness(block, std::nullopt), hex(scale_, block.scale),
                permitted.list,
                fmt::format("{} got the scale {}, permitted {}", block_text(block),
                            code_text(scale_, block.scale), permitted.text),
                example->site};
  }

  void blame_unwritten_scale(Block& block) {
    Example* example = blame(block, clause::kWritesOutput, 0);
    if (example == nullptr) return;
    *example = {witness(block, std::nullopt),
                hex(scale_, block.scale),
                {},
                "the scale of a block of zeros was left as it was before the call",
                example->site};
  }

  void blame_element(Block& block, const Miss& miss) {
    const Bits value = block.values[miss.position];
    const Bits code = block.codes[miss.position];
    const Pattern pattern = miss.permitted != nullptr
                                ? pattern_of(source_, {value, value}, *miss.permitted, code)
                                : pattern_of(source_, {value, value});
    Example* example = blame(block, *miss.clause, value, pattern);
    if (example == nullptr) return;
    *example = {witness(block, miss.position), hex(element_, code),
                miss.permitted != nullptr ? permitted_list(*miss.permitted)
                                          : std::vector<std::string>{"nan"},
                fmt::format("in {}, under its scale {}, {} gave {}, permitted {}",
                            block_text(block), code_text(scale_, block.scale),
                            value_text(source_, value), code_text(element_, code),
                            miss.permitted != nullptr ? permitted_text(*miss.permitted)
                                                      : "a NaN in the scale or the element"),
                example->site};
  }

  std::string block_text(const Block& block) const {
    return "a block with amax " + value_text(source_, block.amax);
  }

  std::string whole(const Block& block) const {
    return block_input_text(operation_, {block.values.begin(), block.values.end()},
                            judging_.tensor.tensor_scale);
  }

  // The few values of the block that decide its scale, and the one at `position`.
  std::string witness(const Block& block, std::optional<std::size_t> position) const {
    const auto magnitude = [&](Bits value) { return value & source_.magnitude_mask(); };
    const auto finite_magnitude = [&](Bits value) {
      return source_.is_finite(value) ? magnitude(value) : 0;
    };
    std::vector<Bits> items{*std::ranges::max_element(block.values, {}, magnitude)};
    for (const Bits value : {Bits{*std::ranges::max_element(block.values, {}, finite_magnitude)},
                             position ? block.values[*position] : items[0]}) {
      if (std::ranges::find(items, value) == items.end()) items.push_back(value);
    }
    return block_input_text(operation_, items, judging_.tensor.tensor_scale);
  }

  const Operation& operation_;
  const Format& source_;
  const Format& element_;
  const Format& scale_;
  QuantizeMaps& maps_;
  Judging& judging_;
  ChoiceLog choices_;
  std::uint64_t ties_ = 0;

  // The oracle's last answers, which the next block usually needs again.
  PermittedMap::Span scale_span_;
  int cached_scale_ = -1;
  const PermittedMap* elements_ = nullptr;
  PermittedMap::Span element_span_;
  PermittedMap::Span neighbour_span_;
  Accepted accepted_;
  std::pair<Bits, Bits> converted_amax_{0, 0};
  std::pair<int, Bits> reciprocal_{-1, 0};
};

}  // namespace

std::function<BlockJudge()> quantize_judge_maker(const Operation& operation) {
  const BlockJudge judge = [operation,
                            by_tensor_scale = std::make_shared<std::map<Bits, QuantizeMaps>>()](
                               Judging& judging) {
    const Bits tensor_scale = judging.tensor.tensor_scale;
    TensorJudge(operation,
                by_tensor_scale->try_emplace(tensor_scale, operation, tensor_scale).first->second,
                judging)
        .judge();
  };
  return [judge]() -> const BlockJudge& { return judge; };
}

}  // namespace mxconform
