// The look-up maps, which use integers, against the oracle itself.
#include "oracle/permitted_map.hpp"

#include <gtest/gtest.h>

#include "suites/elements/inputs.hpp"

namespace mxconform {
namespace {

void expect_agreement(const Conversion& conversion, const std::vector<Bits>& inputs) {
  const PermittedMap map(conversion);
  std::vector<const Permitted*> answers;
  map.at_each(inputs, answers);
  auto answer = answers.begin();
  for (const Bits input : inputs) {
    ASSERT_EQ(*answer++, map.at(input).permitted);
    ASSERT_TRUE(*map.at(input).permitted == permitted(conversion, input))
        << std::hex << conversion.from->name << " " << input << " to " << conversion.to->name
        << " over " << conversion.divisor.value_or(0);
  }
}

// The ends of each step that the oracle finds by itself, and of each of the map's.
std::vector<Bits> ends_of_steps(const Conversion& conversion) {
  std::vector<Bits> inputs{conversion.from->last_code()};
  const auto add = [&](Bits first) {
    inputs.insert(inputs.end(), {first, first == 0 ? 0 : first - 1});
  };
  for (const PermittedStep& step : permitted_steps(conversion)) add(step.first);
  const PermittedMap map(conversion);
  for (const Bits first : map.starts()) add(first);
  return inputs;
}

TEST(PermittedMap, IsTheOracleOnEvery16BitInput) {
  std::vector<Bits> inputs(1 << 16);
  for (Bits input = 0; input < inputs.size(); ++input) inputs[input] = input;
  for (const Format* source : {&kF16, &kBf16}) {
    for (const Format& element : kCodeFormats) expect_agreement({source, &element}, inputs);
  }
}

TEST(PermittedMap, IsTheOracleAtEveryStepOfEveryMode) {
  for (const Format* source : kValueFormats) {
    for (const Format& element : kCodeFormats) {
      for (int rounding = 0; rounding <= static_cast<int>(Rounding::kDownward); ++rounding) {
        const Conversion conversion{
            source, &element,
            element.has_nan() && rounding % 2 == 0 ? Overflow::kOverflow : Overflow::kSaturate,
            static_cast<Rounding>(rounding)};
        expect_agreement(conversion, ends_of_steps(conversion));
      }
    }
  }
}

TEST(PermittedMap, IsTheOracleUnderEveryScale) {
  for (const char* name :
       {"scaled-encode/f32/e2m1/sat:scale=f32", "scaled-encode/f16/e3m2/sat:round=upward",
        "scaled-encode/bf16/e2m3/sat:round=stochastic"}) {
    const Operation operation = parse_operation(name);
    for (const Bits scale : scales_of(operation, 1))
      expect_agreement(conversion_of(operation, scale),
                       ends_of_steps(conversion_of(operation, scale)));
  }
}

}  // namespace
}  // namespace mxconform
