// Expected values are from MX 5.1 and 6.3, and from the published definitions of the other rules.
#include "oracle/block.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "oracle/quantize.hpp"

namespace mxconform {
namespace {

using testing::ElementsAre;

Bits bits(float value) { return std::bit_cast<std::uint32_t>(value); }

std::vector<std::string> value(const std::string& format, Bits scale, Bits code) {
  const Operation operation = parse_operation("dequantize/" + format);
  return permitted_list(dequantize(*operation.a.block, scale, code, *operation.value));
}

std::vector<std::string> scales(const std::string& format, float amax) {
  return permitted_list(permitted_scale(parse_operation("quantize/f32/" + format), bits(amax)));
}

TEST(Dequantize, ANanScaleMakesEvenZeroNan) {
  EXPECT_THAT(value("e2m1/f32", 0xff, 0x0), ElementsAre("nan"));
}

TEST(Dequantize, ScaleCodeZeroIsNotZero) {
  EXPECT_THAT(value("e4m3/f32", 0x00, 0x38), ElementsAre("0x00400000"));
}

TEST(Dequantize, InfinityStaysUnderTheSmallestScale) {
  EXPECT_THAT(value("e5m2/bf16", 0x00, 0xfc), ElementsAre("0xff80"));
}

TEST(Dequantize, BeyondFloat32GivesTheLargestInfOrNan) {
  EXPECT_THAT(value("e2m1/f32", 0xfe, 0x3), ElementsAre("0x7f400000"));
  EXPECT_THAT(value("e2m1/f32", 0xfe, 0x4), ElementsAre("0x7f7fffff", "0x7f800000", "nan"));
}

TEST(Dequantize, EachOrderOfMultiplyingByATensorScaleIsPermitted) {
  const BlockFormat& block = *parse_operation("dequantize/nvfp4/f32").a.block;
  for (const float tensor : {1.1e-5F, 0.37F, 1.9999999F, 1.0000001F}) {
    for (Bits scale = 8; scale < 0x7f; ++scale) {
      const float of_block = std::ldexp(8.0F + scale % 8, static_cast<int>(scale / 8) - 10);
      for (const auto& [code, element] : {std::pair(0x3, 1.5F), {0x4, 2.0F}, {0xf, -6.0F}}) {
        const Permitted permitted = dequantize(block, scale, code, kF32, bits(tensor));
        const float right = element * of_block * tensor;
        EXPECT_TRUE(permitted.contains(bits(right)));
        EXPECT_TRUE(permitted.contains(bits(element * (of_block * tensor))));
        EXPECT_TRUE(permitted.contains(bits(element * of_block / (1 / tensor))));
        EXPECT_FALSE(permitted.contains(bits(right) + 4));
        EXPECT_FALSE(permitted.contains(bits(right) - 4));
      }
    }
  }
}

TEST(Scale, EachRuleStepsUpAtItsThreshold) {
  struct Row {
    const Format& element;
    int emax;
    float even, rceil;
  };
  for (const Row& row :
       {Row{kE4m3, 8, 1.9375, 1.75}, Row{kE5m2, 15, 1.875, 1.75}, Row{kE2m3, 2, 1.9375, 1.875},
        Row{kE3m2, 4, 1.875, 1.75}, Row{kE2m1, 2, 1.75, 1.5}}) {
    SCOPED_TRACE(row.element.name);
    const int floor = 127 - row.emax;
    for (const auto& [rule, first_above] :
         {std::pair(ScaleRule::kFloor, bits(2)), std::pair(ScaleRule::kCeil, bits(1) + 1),
          std::pair(ScaleRule::kEven, bits(row.even)),
          std::pair(ScaleRule::kV11, &row.element == &kE4m3 ? bits(1.8125) + 1 : bits(row.even)),
          std::pair(ScaleRule::kRceil, bits(row.rceil) + 1)}) {
      EXPECT_EQ(scale_under(rule, kF32, first_above - 1, row.element), floor);
      EXPECT_EQ(scale_under(rule, kF32, first_above, row.element), floor + 1);
    }
  }
}

TEST(Scale, RceilInFloat32IsWhatTheHostComputes) {
  for (const auto& [element, largest] :
       {std::pair(&kE4m3, 448.0F), std::pair(&kE2m3, 7.5F), std::pair(&kE2m1, 6.0F)}) {
    for (int exponent = -127; exponent < 100; ++exponent) {
      for (int ulps = -2; ulps <= 3; ++ulps) {
        const Bits amax = bits(std::ldexp(largest, exponent)) + ulps;
        const float number = std::bit_cast<float>(static_cast<std::uint32_t>(amax));
        const auto code = [](float ratio) {
          return static_cast<int>(std::ceil(std::log2(static_cast<double>(ratio)))) + 127;
        };
        ASSERT_EQ(
            scale_under(ScaleRule::kRceil, kF32, amax, *element, RceilArithmetic::kFloatDivision),
            code(number / largest));
        ASSERT_EQ(
            scale_under(ScaleRule::kRceil, kF32, amax, *element, RceilArithmetic::kFloatReciprocal),
            code(number * (1 / largest)));
      }
    }
  }
}

TEST(Scale, IsClampedAtBothEnds) {
  EXPECT_THAT(scales("int8/ceil", 3e38F), ElementsAre("0xfe"));
  EXPECT_THAT(scales("e4m3/floor", 0x1p-119F), ElementsAre("0x00"));
  EXPECT_THAT(scales("e4m3/floor", 0x1.fp-120F), ElementsAre("0x00", "0x01"));
}

TEST(Scale, UnderAnyOneStepFromFloorIsFine) {
  EXPECT_THAT(scales("e2m1/any", 4), testing::UnorderedElementsAre("0x7e", "0x7f", "0x80"));
}

TEST(Scale, Nvfp4IsTheNearestE4m3ToASixthOfAmax) {
  EXPECT_THAT(scales("nvfp4/nearest", 6.8F), ElementsAre("0x39"));
  EXPECT_THAT(scales("nvfp4/nearest", 1e6), ElementsAre("0x7e"));
}

TEST(Scale, ASubnormalNvfp4ScaleMayBeRaisedToTheSmallestNormal) {
  EXPECT_THAT(scales("nvfp4/nearest", 6 * 0x3p-9F), ElementsAre("0x03", "0x08"));
  EXPECT_THAT(scales("nvfp4/nearest", 6 * 0x1p-11F), ElementsAre("not-nan"));
}

bool ruins(const std::string& format, Bits scale, std::initializer_list<float> values) {
  std::vector<std::uint32_t> block;
  for (const float number : values) block.push_back(bits(number));
  QuantizeSteps steps(parse_operation("quantize/f32/" + format + "/any"), kFloatOne);
  return BlockRules(steps, block).broken_by_scale(scale, false) == &clause::kUsableScale;
}

TEST(Scale, ASmallOneRuinsTheBlockOnlyIfBothErrorsGrow) {
  EXPECT_TRUE(ruins("e2m1", 126, {4}));
  EXPECT_TRUE(ruins("e2m1", 126, {4, 0.25, 0.25, 0.25}));
  // An absolute error of 1 either way, though the squared one is four times as large.
  EXPECT_FALSE(ruins("e2m1", 126, {4, 0.25, 0.25, 0.25, 0.25}));
  EXPECT_TRUE(ruins("e4m3", 126, {256, 17}));
  // MX 6.3 itself cuts anything below 8 to 6. These scales are 0.8125 and 0.75.
  EXPECT_FALSE(ruins("nvfp4", 0x35, {6}));
  EXPECT_TRUE(ruins("nvfp4", 0x34, {6}));
}

TEST(Scale, ALargeOneRuinsTheBlockOnlyIfAValueIsLost) {
  EXPECT_FALSE(ruins("e2m1", 129, {4, -2}));
  EXPECT_TRUE(ruins("e2m1", 129, {4, -1}));
  EXPECT_FALSE(ruins("e4m3", 130, {256, 0x1p-8F}));
  EXPECT_TRUE(ruins("e4m3", 131, {256, 0x1p-8F}));
}

TEST(Scale, AFloatOneIsWithinTwoLastPlacesOfTheHostsQuotient) {
  for (const float amax : {3.0F, 0.1F, 448.0F, 1e30F}) {
    const Operation operation = parse_operation("quantize/f32/e4m3/nearest:scale-type=f32");
    const Permitted permitted = permitted_scale(operation, bits(amax));
    for (int places = -3; places <= 3; ++places)
      EXPECT_EQ(permitted.contains(bits(amax / 448) + places), std::abs(places) <= 2) << amax;
  }
}

TEST(Scale, OnlyASmallFloorUnderAmaxIsPermitted) {
  const auto permits = [](const std::string& element, float amax, float scale) {
    QuantizeSteps steps(parse_operation("quantize/f32/" + element + "/nearest:scale-type=f32"),
                        kFloatOne);
    const std::vector<std::uint32_t> block{static_cast<std::uint32_t>(bits(amax))};
    return BlockRules(steps, block).broken_by_scale(bits(scale), false) == nullptr;
  };
  EXPECT_TRUE(permits("e4m3", 1e-6F, 1e-4F / 448));
  EXPECT_TRUE(permits("e4m3", 1e-6F, 1.0F / (448 * 512)));
  EXPECT_FALSE(permits("e4m3", 1e-6F, 1e-2F / 448));
  EXPECT_FALSE(permits("e4m3", 1e-3F, 1e-4F / 448));
  EXPECT_FALSE(permits("e2m1", 1e-6F, 1e-3F / 6));
}

TEST(Elements, TheLookUpUnderAFloatScaleIsTheExactAnswer) {
  std::mt19937 engine(1);
  for (const std::string name : {"e4m3", "e2m1", "int4"}) {
    const Operation operation = parse_operation("quantize/f32/" + name + "/nearest:scale-type=f32");
    const Format& element = *operation.a.element;
    QuantizeSteps steps(operation, kFloatOne);
    for (int trial = 0; trial < 4000; ++trial) {
      const Bits scale = (bits(0x1p-20F) + engine() % (40U << 23)) | 1;
      const Bits below = engine() % element.largest_code();
      const Exact tie =
          (value_of(element, below) + value_of(element, below + 1)).times_power_of_two(-1);
      // Both ends of the quotient's error lie within 8 last places.
      Bits value = nearest_code(tie * value_of(kF32, scale), kF32) + engine() % 21 - 10;
      value |= trial % 2 == 0 ? 0 : kF32.sign_bit();
      const Permitted exact = encode_quotient(value_of(kF32, value), value_of(kF32, scale), element,
                                              Overflow::kSaturate, Rounding::kTiesToEven);
      const ScaledElements quick = *steps.elements(scale, value, Rounding::kTiesToEven);
      ASSERT_EQ(permitted_list(quick.at(value)), permitted_list(exact)) << scale << " " << value;
      for (const Bits code : {below, below + 1, below | element.sign_bit()})
        ASSERT_TRUE(exact.contains(code) || !quick.surely_permits(value, code));
    }
  }
}

TEST(Affine, RoundsTiesToEvenAndClamps) {
  const auto code = [](float x, std::optional<Bits> offset) {
    return permitted_list(affine(kF32, bits(x), bits(2), offset));
  };
  EXPECT_THAT(code(1.25, std::nullopt), ElementsAre("0x02"));
  EXPECT_THAT(code(-1.75, std::nullopt), ElementsAre("0xfc"));
  EXPECT_THAT(code(-100, std::nullopt), ElementsAre("0x80"));
  EXPECT_THAT(code(-100, bits(10)), ElementsAre("0x00"));
  EXPECT_THAT(code(100, bits(10.5)), ElementsAre("0xd2"));
  EXPECT_THAT(code(200, bits(0)), ElementsAre("0xff"));
}

}  // namespace
}  // namespace mxconform
