#include <algorithm>
#include <utility>

#include "oracle/notation.hpp"
#include "suites/core/float_state.hpp"
#include "suites/core/property.hpp"
#include "suites/core/tape.hpp"
#include "suites/elements/call.hpp"
#include "suites/elements/inputs.hpp"
#include "suites/elements/stochastic.hpp"
#include "suites/elements/suite.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kLanes = 64;
constexpr std::size_t kEveryLengthUpTo = 3 * kLanes + 1;
// The last is past 16-bit indices, and past the size at which libraries start threads.
constexpr std::size_t kLongerLengths[] = {255, 256, 257, 511, 513, 1023, 1025, 4095, 4097, 65539};
constexpr std::size_t kBatchLength = 8192;
constexpr std::size_t kRandomBatches = 8;
constexpr int kPropertyTrials = 50;

using Generator = std::function<ElementBatch(std::uint64_t index, Random& random)>;

// The cases that try one scale use `scale_`.
class ElementPlan : public Plan {
 public:
  explicit ElementPlan(const Plan& plan)
      : Plan(plan),
        scales_(scales_of(operation(), seed)),
        // Not 1, which a target that ignores the scale would get right.
        scale_(scales_[std::min<std::size_t>(kE8m0.bias - 1, scales_.size() - 1)]),
        conversion_(conversion_of(declaration.operation, scale_)),
        shuffled_(boundaries(conversion_)) {
    Random(seed, "shuffle").shuffle(shuffled_);
  }

  Case wide() const {
    // Under the scale 1, where a fault is one of the conversion itself.
    const Bits unit = scales_[std::min<std::size_t>(kE8m0.bias, scales_.size() - 1)];
    std::vector<Bits> inputs = wide_boundaries(conversion_of(operation(), unit));
    const std::size_t count = inputs.size();
    return make("boundaries", count, divide_up(count, kBatchLength),
                [inputs = std::move(inputs), scale = unit](std::uint64_t index, Random&) {
                  const std::size_t first = index * kBatchLength;
                  return ElementBatch{
                      cycled(inputs, std::min(kBatchLength, inputs.size() - first), first), scale};
                });
  }

  Case every_scale() const {
    // As many as float32 can hold; a source with fewer under some scale repeats them.
    const std::size_t length = boundaries({&kF32, conversion_.to, conversion_.overflow}).size();
    return make(
        "every-scale", length * scales_.size(), scales_.size(),
        [length, scales = scales_, operation = operation()](std::uint64_t index, Random& random) {
          std::vector<Bits> inputs = boundaries(conversion_of(operation, scales[index]));
          random.shuffle(inputs);
          return ElementBatch{cycled(inputs, length), scales[index]};
        });
  }

  // An ordered sweep has every tie in lane 0, between neighbours with the same result.
  Case lanes() const {
    const std::vector<Bits> inputs = cycled(shuffled_, round_up(shuffled_.size(), kLanes));
    return make("lanes", inputs.size() * kLanes, kLanes,
                [inputs, scale = scale_](std::uint64_t rotation, Random&) {
                  return ElementBatch{cycled(inputs, inputs.size(), rotation), scale};
                });
  }

  // Each length twice: aligned, and at odd addresses.
  Case tails() const {
    std::vector<std::size_t> lengths;
    for (std::size_t length = 1; length <= kEveryLengthUpTo; ++length) lengths.push_back(length);
    lengths.insert(lengths.end(), std::begin(kLongerLengths), std::end(kLongerLengths));
    std::uint64_t planned = 0;
    for (const std::size_t length : lengths) planned += 2 * length;
    return make("tails", planned, 2 * lengths.size(),
                [lengths, inputs = shuffled_, scale = scale_](std::uint64_t index, Random& random) {
                  ElementBatch batch{
                      cycled(inputs, lengths[index / 2], random.below(inputs.size())), scale};
                  if (index % 2 == 1) {
                    batch.input_offset = 1 + index / 2 % (kLanes - 1);
                    batch.output_offset = 1 + random.below(kLanes - 1);
                  }
                  return batch;
                });
  }

  // Vector code often converts its tail with other, scalar code.
  Case alone() const {
    return make("alone", shuffled_.size(), shuffled_.size(),
                [inputs = shuffled_, scale = scale_](std::uint64_t index, Random&) {
                  return ElementBatch{{inputs[index]}, scale};
                });
  }

  Case random() const {
    return make("random", kRandomBatches * kBatchLength, kRandomBatches,
                [&from = *conversion_.from, near = shuffled_, scale = scale_](std::uint64_t,
                                                                              Random& random) {
                  ElementBatch batch{std::vector<Bits>(kBatchLength), scale};
                  for (Bits& input : batch.inputs) input = random_input(from, near, random);
                  return batch;
                });
  }

  // Any batch, at any address, under any scale, gives permitted results.
  Case properties() const {
    return property_case("properties", seed, kPropertyTrials,
                         [plan = *this](std::span<const std::uint64_t> words, Trial& trial) {
                           const Format& from = *plan.conversion_.from;
                           ElementBatch batch{{},
                                              plan.scales_[words[0] % plan.scales_.size()],
                                              (words[0] >> 16) % kLanes,
                                              (words[0] >> 24) % kLanes};
                           const std::vector<Bits> near =
                               boundaries(conversion_of(plan.operation(), batch.scale));
                           for (const std::uint64_t word : words) {
                             const Bits noise = (word >> 32) & from.last_code();
                             batch.inputs.push_back(near[word % (1 << 16) % near.size()] ^
                                                    (noise >> ((word >> 16) % 40)));
                           }
                           Random random(plan.seed, "properties");
                           ElementCaller(plan, trial).call_and_judge(batch, random);
                         });
  }

  // A comparison that is off by one shows only under the least or the greatest random word.
  Case extreme_words() const {
    return make("extreme-words", 2 * shuffled_.size(), 2,
                [inputs = shuffled_, scale = scale_](std::uint64_t index, Random&) {
                  return ElementBatch{.inputs = inputs,
                                      .scale = scale,
                                      .random_word = index == 0 ? 0 : ~std::uint32_t{0}};
                });
  }

  Case frequencies(Tier tier) const { return frequency_case(*this, scale_, tier); }
  std::optional<Case> small_odds() const { return small_odds_case(*this, scale_); }

 private:
  Case make(const std::string& name, std::uint64_t planned, std::uint64_t indices,
            Generator generate) const {
    return driven<ElementCaller, Plan>({.name = name, .planned = planned, .indices = indices},
                                       *this, std::move(generate));
  }

  std::vector<Bits> scales_;
  Bits scale_;
  Conversion conversion_;
  std::vector<Bits> shuffled_;
};

// Elsewhere an input keeps to one place: in a sweep, every tie is in lane 0.
Case moving(Case base) {
  base.moves_inputs = true;
  return of_placement(std::move(base));
}

}  // namespace

std::vector<Case> element_cases(const Declaration& declaration, std::uint64_t seed) {
  const Operation& operation = declaration.operation;
  const ElementPlan plan({declaration, seed});
  const bool is_scaled = operation.kind == Kind::kScaledEncode;
  const bool is_random = operation.rounding == Rounding::kStochastic;
  const int source_bits = conversion_of(operation).from->bits;

  std::vector<Case> cases;
  if (source_bits <= 32) cases.push_back(sweep_case(declaration, seed));
  if (is_scaled || source_bits > 16)
    cases.insert(cases.end(), {is_random ? plan.wide() : taped(plan.wide()), plan.random()});
  if (is_scaled) cases.push_back(plan.every_scale());
  cases.insert(cases.end(), {moving(plan.lanes()), moving(plan.tails()), of_placement(plan.alone()),
                             plan.properties()});
  if (is_random) {
    cases.insert(cases.end(), {plan.frequencies(Tier::kQuick), plan.frequencies(Tier::kFull)});
    if (const std::optional<Case> small_odds = plan.small_odds()) cases.push_back(*small_odds);
  }
  if (operation.takes_random_words()) cases.push_back(plan.extreme_words());
  if (!declaration.on_device && !operation.seeds_itself) {
    cases.push_back(float_state_case(is_scaled         ? plan.every_scale()
                                     : source_bits > 8 ? plan.wide()
                                                       : plan.lanes()));
  }
  return cases;
}

Case element_input_case(const Declaration& declaration, std::uint64_t seed,
                        std::string_view input) {
  const Operation& operation = declaration.operation;
  const bool is_scaled = operation.kind == Kind::kScaledEncode;
  const std::vector<std::string> fields = split(input, ',');
  if (fields.size() != (is_scaled ? 2 : 1))
    throw InputError(is_scaled ? "it takes VALUE,SCALE" : "it takes one value");
  const Bits value = parse_bits(*conversion_of(operation).from, fields[0]);
  const Bits scale = is_scaled ? parse_bits(scale_format(operation), fields[1]) : 0;
  // Alone, and then in every lane of vector code.
  return driven<ElementCaller>({.name = "input", .planned = 1 + kLanes, .indices = 2},
                               Plan{declaration, seed}, [=](std::uint64_t index, Random&) {
                                 return ElementBatch{
                                     std::vector<Bits>(index == 0 ? 1 : kLanes, value), scale};
                               });
}

}  // namespace mxconform
