// Clears most of a quantized tensor by look-up, and puts the rest to the oracle.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "oracle/notation.hpp"
#include "oracle/quantize.hpp"
#include "suites/blocks/input.hpp"
#include "suites/blocks/loop.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/choice_log.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {
namespace {

// A longer block is replayed with its batch.
constexpr std::size_t kLongestInput = 64;

struct Block {
  BlockPlace place;
  std::span<const std::uint32_t> values;
  std::span<const std::uint8_t> codes;
  std::uint32_t scale;
  Bits amax;                        // as bits, so a NaN is above Inf
  std::optional<BlockRules> rules;  // made when first needed
  bool has_wrong_scale = false;
  bool has_finding = false;
  bool has_failure = false;
};

class TensorJudge {
 public:
  TensorJudge(const Operation& operation, QuantizeSteps& steps, Judging& judging)
      : operation_(operation),
        source_(*operation.value),
        element_(*operation.a.element),
        scale_(*operation.a.block->scale),
        steps_(steps),
        judging_(judging),
        choices_(judging.tally) {}

  void judge() {
    const BlockTensor& tensor = judging_.tensor;

    const std::size_t size = tensor.block.size();
    const bool can_skip = size % 16 == 0 && tensor.shape.length % tensor.block.length == 0 &&
                          tensor.shape.rows % tensor.block.rows == 0 && tensor.amax.empty() &&
                          tensor.reciprocals.empty();
    steps_.forget();
    std::size_t next = 0;
    for_each_block(tensor, [&](const BlockPlace& place) {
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
      const bool is_new_scale = block.scale != cached_scale_ || scale_.is_wide();
      if (is_new_scale) start_scale(block);
      // A wrong scale of zero has ruined the elements already.
      const bool has_elements = elements_ || (block.scale == 0 && !block.has_wrong_scale);
      if (has_elements && (is_new_scale || !scan.all_accepted)) judge_elements(block);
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
    judge_floor();
    if (ties_ > 0) judging_.tally.counters[kTiesJudged] = ties_;
  }

 private:
  void start_scale(const Block& block) {
    cached_scale_ = block.scale;
    elements_ = steps_.elements(block.scale, block.amax, operation_.rounding);
    element_span_ = {};
    accepted_ = {};
  }

  const BlockRules& rules_of(Block& block) {
    return block.rules ? *block.rules : block.rules.emplace(steps_, block.values);
  }

  void judge_scale(Block& block) {
    if (!scale_span_.contains(block.amax)) scale_span_ = steps_.scales_at(block.amax);
    const Permitted& permitted = *scale_span_.permitted;

    const bool is_scale = block.scale <= scale_.largest_code() ||
                          (!scale_.is_finite(block.scale) && !source_.is_finite(block.amax));
    if (is_scale && permitted.choice() != nullptr)
      choices_.note(permitted, block.scale, 1, [&] { return witness(block, std::nullopt); });
    // Any scale is legal here, but nobody chooses this one.
    if (block.amax == 0 && block.scale == poison_of(scale_) && judging_.outputs_were_poisoned &&
        (is_scale || scale_.is_wide()))
      return blame_unwritten_scale(block);
    if (amax_decides(permitted, block.scale)) {
      if (scale_.is_wide() && permitted.choice() == nullptr &&
          (!least_own_ || block.scale < least_own_->scale))
        least_own_.emplace(block);
      return;
    }

    if (rules_of(block).is_floor(block.scale)) {
      if (!floored_) floored_.emplace(block);
      choices_.note(Permitted(permitted).open(choice::kAmaxFloor), block.scale, 1,
                    [&] { return witness(block, std::nullopt); });
    }
    const auto shows_special = [&](Bits code) { return !element_.is_finite(code); };
    if (const Clause* broken = rules_of(block).broken_by_scale(
            block.scale, std::ranges::any_of(block.codes, shows_special)))
      blame_scale(block, *broken);
  }

  // A floor holds for every amax below it.
  void judge_floor() {
    if (!floored_ || !least_own_ || least_own_->scale >= floored_->scale ||
        steps_.scales_at(least_own_->amax).permitted->contains(floored_->scale))
      return;
    const bool is_counted =
        std::ranges::count(judging_.wrong_blocks, floored_->place.number, &BlockPlace::number) > 0;
    if (!is_counted) judging_.wrong_blocks.push_back(floored_->place);
    Example* example = blame(*floored_, clause::kOneFloor, 0);
    if (example == nullptr) return;
    *example = {"", hex(scale_, floored_->scale), permitted_list(floored_->rules->by_amax()),
                fmt::format("{} got the scale {} as if from a floor, but {} got {}",
                            block_text(*floored_), code_text(scale_, floored_->scale),
                            block_text(*least_own_), code_text(scale_, least_own_->scale)),
                example->site};
  }

  void judge_elements(Block& block) {
    Breach worst;
    std::size_t worst_position = 0;
    std::pair<Bits, Bits> last_wrong{0, ~Bits{0}};
    for (std::size_t i = 0; i < block.values.size(); ++i) {
      const Bits value = block.values[i];
      const Bits code = block.codes[i];
      if (accepted_.holds(value, code) || last_wrong == std::pair(value, code) ||
          is_plainly_right(block, value, code))
        continue;
      // Nothing is graver, so only a choice is still worth the oracle's time.
      if (worst.gravity == Breach::kWrongValue && elements_ && source_.is_finite(value) &&
          element_span_.permitted->choice() == nullptr)
        continue;
      const Permitted permitted = rules_of(block).elements(block.scale, value);
      if (permitted.contains(code)) {
        if (permitted.choice() != nullptr)
          choices_.note(permitted, code, 1, [&] { return witness(block, i); });
        continue;
      }
      last_wrong = {value, code};
      const Breach breach = block.rules->broken_by_element(block.scale, block.has_wrong_scale,
                                                           value, permitted, code);
      if (breach.gravity <= worst.gravity) continue;
      worst = breach;
      worst_position = i;
      // Under a wide scale there are no steps to show where a choice may be.
      if (worst.gravity == Breach::kWrongValue && scale_.is_wide()) break;
    }
    if (worst.clause != nullptr) blame_element(block, *worst.clause, worst_position);
  }

  // A finite value that is rounded rightly, with no choice to record.
  bool is_plainly_right(const Block& block, Bits value, Bits code) {
    if (!elements_ || !source_.is_finite(value)) return false;
    if (elements_->steps() == nullptr) {
      if (!elements_->surely_permits(value, code)) return false;
      accepted_.of_others = {static_cast<std::uint32_t>(value), 1, static_cast<std::uint8_t>(code)};
      return true;
    }
    if (!element_span_.contains(value)) element_span_ = elements_->steps()->at(value);
    const auto [first, last, permitted] = element_span_;
    if (permitted->choice() != nullptr || !permitted->contains(code)) return false;
    if (permitted->is_tie()) {
      ++ties_;
    } else {
      ((value & source_.magnitude_mask()) == block.amax ? accepted_.of_amax
                                                        : accepted_.of_others) = {
          static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last - first + 1),
          static_cast<std::uint8_t>(code)};
    }
    return true;
  }

  void judge_extras(Block& block) {
    // `right` is the last finite amax, scale and result that were permitted.
    const auto check = [&](std::string_view name, const std::vector<std::uint32_t>& results,
                           std::array<Bits, 3>& right, auto permitted_of) {
      if (results.empty()) return;
      const Bits got = results[block.place.number];
      if (right == std::array<Bits, 3>{block.amax, block.scale, got}) return;
      const Permitted permitted = permitted_of(rules_of(block));
      if (permitted.contains(got)) {
        if (source_.is_finite(block.amax)) right = {block.amax, block.scale, got};
      } else if (Example* example = blame(block, clause::kBlockStatistics, 0)) {
        *example = {witness(block, std::nullopt), hex(kF32, got), permitted_list(permitted),
                    fmt::format("{} returned the {} {}, permitted {}", block_text(block), name,
                                value_text(kF32, got), permitted_text(permitted)),
                    example->site};
      }
    };
    check("amax", judging_.tensor.amax, right_amax_, std::mem_fn(&BlockRules::returned_amax));
    check("reciprocal", judging_.tensor.reciprocals, right_reciprocal_,
          [&](const BlockRules& rules) { return rules.returned_reciprocal(block.scale); });
  }

  // The example, with its site set, if this block is to be it: the one whose amax is nearest to 1.
  Example* blame(Block& block, const Clause& clause, Bits value,
                 std::optional<Pattern> element = {}) {
    block.has_finding = true;
    block.has_failure |= fails(clause.level);
    Finding& finding = judging_.tally.blame(clause);
    const Pattern pattern = element.value_or(Pattern{0, {block.amax, block.amax}});
    finding.pattern.narrow(scale_.is_wide() ? pattern : under_scale(pattern, block.scale));
    const Bits from_one =
        std::abs(static_cast<int>(block.amax >> source_.mantissa_bits) - source_.bias);
    if (!finding.takes_example((from_one << 55) + ((block.amax & source_.mantissa_mask()) << 32) +
                               value))
      return nullptr;
    finding.example.site = judging_.site(block.place.row);
    return &finding.example;
  }

  void blame_scale(Block& block, const Clause& clause) {
    block.has_wrong_scale = fails(clause.level);
    Example* example = blame(block, clause, 0);
    if (example == nullptr) return;
    const ScaleSet permitted = source_.is_finite(block.amax)
                                   ? block.rules->scales()
                                   : block.rules->scales_with_finite_elements();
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

  void blame_element(Block& block, const Clause& clause, std::size_t position) {
    const Bits value = block.values[position];
    const Bits code = block.codes[position];
    const Permitted permitted = block.rules->elements(block.scale, value);
    const bool is_nan = source_.is_nan(value);
    Example* example = blame(block, clause, value,
                             is_nan ? pattern_of(source_, {value, value})
                                    : pattern_of(source_, {value, value}, permitted, code));
    if (example == nullptr) return;
    *example = {
        witness(block, position), hex(element_, code),
        is_nan ? std::vector<std::string>{"nan"} : permitted_list(permitted),
        fmt::format("in {}, under its scale {}, {} gave {}, permitted {}", block_text(block),
                    code_text(scale_, block.scale), value_text(source_, value),
                    code_text(element_, code),
                    is_nan ? "a NaN in the scale or the element" : permitted_text(permitted)),
        example->site};
  }

  std::string block_text(const Block& block) const {
    return "a block with amax " + value_text(source_, block.amax);
  }

  std::string whole(const Block& block) const {
    if (block.values.size() > kLongestInput) return "";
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
  QuantizeSteps& steps_;
  Judging& judging_;
  ChoiceLog choices_;
  std::uint64_t ties_ = 0;
  // Under a wide scale: the first block that got a floor, and that with the least scale of its own.
  std::optional<Block> floored_;
  std::optional<Block> least_own_;

  // The oracle's last answers, which the next block usually needs again.
  PermittedMap::Span scale_span_;
  Bits cached_scale_ = ~Bits{0};
  std::optional<ScaledElements> elements_;
  PermittedMap::Span element_span_;

  Accepted accepted_;
  std::array<Bits, 3> right_amax_{~Bits{0}};
  std::array<Bits, 3> right_reciprocal_{~Bits{0}};
};

}  // namespace

BlockJudge quantize_judge(const Operation& operation) {
  return [operation,
          by_tensor_scale = std::make_shared<std::map<Bits, QuantizeSteps>>()](Judging& judging) {
    const Bits tensor_scale = judging.tensor.tensor_scale;
    TensorJudge(operation,
                by_tensor_scale->try_emplace(tensor_scale, operation, tensor_scale).first->second,
                judging)
        .judge();
  };
}

}  // namespace mxconform
