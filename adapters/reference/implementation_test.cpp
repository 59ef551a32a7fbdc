// Worked examples. The exhaustive comparison is the suite's own run of this target.
#include "implementation.hpp"

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <stdexcept>

#include "trial.hpp"

namespace reference {
namespace {

const Trial kReference;

TEST(Reference, RoundsBeforeItTestsForOverflow) {
  EXPECT_EQ(kReference.encode("encode/f32/e4m3/ovf", bits_of(464)), 0x7E);
  EXPECT_EQ(kReference.encode("encode/f32/e4m3/ovf", bits_of(464) + 1), 0x7F);
  EXPECT_EQ(kReference.encode("encode/f32/e5m2/ovf", bits_of(-61440) - 1), 0xFB);
  EXPECT_EQ(kReference.encode("encode/f32/e5m2/ovf", bits_of(-61440)), 0xFC);
}

TEST(Reference, EncodesAlikeInEveryHostRoundingMode) {
  std::vector<u32> values;
  for (u32 top = 0; top < 0x20000; ++top) {
    for (const u32 step : {-1U, 0U, 1U}) values.push_back((top << 15) + step);
  }
  for (const Format& element :
       {kE4m3, kE5m2, kE3m4, kInt4, kUe5m3, kE2m3, kE3m2, kE2m1, kInt8, kE4m3Fnuz, kE5m2Fnuz}) {
    const auto codes_under = [&](int mode) {
      Bytes codes(values.size());
      std::fesetround(mode);
      encode_batch({element}, {values.data(), nullptr, codes.data(), codes.size()});
      std::fesetround(FE_TONEAREST);
      return codes;
    };
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      EXPECT_TRUE(codes_under(mode) == codes_under(FE_TONEAREST)) << element.name;
    }
  }
}

TEST(Reference, TheSmallestScalesHaveALinearMidpoint) {
  EXPECT_EQ(kReference.encode("encode/f32/e8m0/sat:round=nearest", 0x005FFFFF), 0);
  EXPECT_EQ(kReference.encode("encode/f32/e8m0/sat:round=nearest", 0x00600001), 1);
  EXPECT_EQ(kReference.encode("encode/f32/e8m0/sat:round=upward", 0x00400000), 0);
  EXPECT_EQ(kReference.encode("encode/f32/e8m0/sat:round=upward", 0x00400001), 1);
}

TEST(Reference, EachRuleStepsUpAtItsOwnAmax) {
  const std::pair<Rule, u32> steps[] = {{Rule::kFloor, bits_of(8)},
                                        {Rule::kCeil, bits_of(4) + 1},
                                        {Rule::kEven, bits_of(7)},
                                        {Rule::kRceil, bits_of(6) + 1}};
  for (const auto& [rule, amax] : steps) {
    EXPECT_EQ(scale_under(rule, kE2m1, amax - 1), 127);
    EXPECT_EQ(scale_under(rule, kE2m1, amax), 128);
  }
}

TEST(Reference, Nvfp4DividesByAScaleThatIsNoPowerOfTwo) {
  // 9 / 6 is the scale 1.5, under which 3.75 is the tie between 2 and 3.
  EXPECT_EQ(kReference.quantize("quantize/f32/nvfp4/nearest",
                                {bits_of(-9), bits_of(3.75), bits_of(3.75) + 1}),
            (Bytes{0x3C, 0xF, 0x4, 0x5}));
}

TEST(Reference, Version11DiffersFromEvenInE4m3) {
  EXPECT_EQ(scale_under(Rule::kVersion11, kE4m3, bits_of(464)), 127);
  EXPECT_EQ(scale_under(Rule::kVersion11, kE4m3, bits_of(464) + 1), 128);
  for (const Format& element : {kE5m2, kE2m3, kE3m2, kE2m1, kInt8}) {
    for (u32 amax = bits_of(1); amax < bits_of(2); amax += 1 << 15) {
      for (const u32 near : {amax - 1, amax}) {
        EXPECT_EQ(scale_under(Rule::kVersion11, element, near),
                  scale_under(Rule::kEven, element, near));
      }
    }
  }
}

TEST(Reference, EachFormatEndsWhereItsDefinitionSays) {
  EXPECT_EQ(kReference.decode("decode/e3m4/f32", 0x6F), 15.5);
  EXPECT_EQ(kReference.encode("encode/f32/e3m4/ovf", bits_of(-15.75)), 0xF0);
  EXPECT_EQ(kReference.decode("decode/int4/f32", 0x8), -2);
  EXPECT_EQ(kReference.encode("encode/f32/int4/sat", bits_of(-0.25)), 0xF);
  EXPECT_EQ(kReference.encode("encode/f32/int4/sat", bits_of(2)), 0x7);
  EXPECT_EQ(kReference.encode("encode/f32/ue4m3/sat", bits_of(-1000)), 0x7E);
  EXPECT_EQ(kReference.encode("encode/f32/ue5m3/ovf", bits_of(118784)), 0xFE);
  EXPECT_EQ(kReference.encode("encode/f32/ue5m3/ovf", bits_of(118784) + 1), 0xFF);
  const mxconform::Limits limits = kReference.limits("limits/ue5m3");
  EXPECT_EQ(limits.largest, 114688);
  EXPECT_EQ(limits.lowest, 0);
  EXPECT_EQ(limits.smallest_subnormal, 0x1p-17);
  EXPECT_EQ(limits.exponent_bits, 5);
}

constexpr mxconform_format kOwnFormats[] = {
    {"p3109", 4, 3, 8, MXCONFORM_SIGN_MAGNITUDE, 0, 1, 1},
    {"small", 2, 2, 20, MXCONFORM_SIGN_MAGNITUDE, 0, 0, 0},
    {"ue3m2", 3, 2, 3, MXCONFORM_UNSIGNED, 0, 0, 0},
    {"far", 4, 3, 120, MXCONFORM_SIGN_MAGNITUDE, 1, 0, 0},
};

TEST(Reference, AnOwnFormatHasTheSpecialsThatItDeclares) {
  const Trial own(nullptr, kOwnFormats);
  EXPECT_EQ(own.decode("decode/p3109/f32", 0x7E), 224);
  EXPECT_TRUE(std::isnan(own.decode("decode/p3109/f32", 0x80)));
  EXPECT_EQ(own.encode("encode/f32/p3109/ovf", bits_of(-233)), 0xFF);
  EXPECT_EQ(own.encode("encode/f32/p3109/sat", bits_of(-1e-9F)), 0x00);
  // Without a NaN, the largest scale marks a block with Inf.
  EXPECT_EQ(own.quantize("quantize/f32/e2m1/nearest:scale-type=ue3m2", {kInfinity}),
            (Bytes{0x1F, 0x7}));
  EXPECT_THROW(own.decode("decode/far/f32", 0), std::invalid_argument);
}

TEST(Reference, ASubnormalAmaxHasItsOwnScaleWhereEmaxIsNegative) {
  // emax is -17, so 2^-140 gets 2^-123.
  EXPECT_EQ(Trial(nullptr, kOwnFormats).quantize("quantize/f32/small/floor", {bits_of(0x1p-140F)}),
            (Bytes{4, 0xC}));
}

TEST(Reference, RaggedTilesHaveScalesOfTheirOwn) {
  constexpr size_t kLength = 9;
  std::vector<float> values(3 * kLength);
  values[0] = 1.5;
  values[kLength + 7] = -9;
  values[8] = 3;
  values[2 * kLength] = 1;
  values[2 * kLength + 8] = 60;
  const auto [scales, codes] =
      kReference.quantize("quantize/f32/e2m1/nearest:block=2x8:scale-type=f32", values, 3, 2, 2);
  EXPECT_EQ(scales, (std::vector<float>{1.5, 0.5, 1.0F / 6, 10}));
  EXPECT_EQ((Bytes{codes[0], codes[kLength + 7], codes[8]}), (Bytes{0x2, 0xF, 0x7}));
  EXPECT_EQ(
      kReference.quantize("quantize/f32/e2m1/nearest:block=row:scale-type=f32", values, 3, 3, 1)
          .first,
      (std::vector<float>{0.5, 1.5, 10}));
  EXPECT_EQ(
      kReference.quantize("quantize/f32/e2m1/nearest:block=tensor:scale-type=f32", values, 3, 1, 1)
          .first,
      std::vector<float>{10});
}

TEST(Reference, AFloatScaleMultipliesWithAllOfItsBits) {
  EXPECT_EQ(kReference.dequantize("dequantize/e2m1/f32:scale-type=f32", 0.1F, 0x5), 0.1F * 3);
  EXPECT_EQ(kReference.dequantize("dequantize/e2m1/f32:scale-type=bf16", u16{0x3F81}, 0x4),
            0x1.02p1F);
}

TEST(Reference, TheOperandsOfAProductMayHaveDifferentBlocks) {
  Bytes a_scales{127, 128, 129};
  std::vector<float> b_scales{1, 100};
  Bytes ones(40, 0x2);
  std::vector<float> result(1);
  kReference.run(
      "dot/e2m1/e2m1/f32:a-block=16:block=24:b-scale-type=f32",
      {40,
       4,
       1,
       {tensor_of(a_scales, 1), tensor_of(ones, 1), tensor_of(b_scales, 1), tensor_of(ones, 1)},
       {tensor_of(result, 1)}});
  EXPECT_EQ(result[0], 16 * 1 + 8 * 2 + 8 * 200 + 8 * 400);
}

TEST(Reference, PacksAsTheFileFormatsDo) {
  Bytes codes(32);
  for (u8 i = 0; i < 16; ++i) codes[i] = codes[31 - i] = i;
  const auto first_two = [&](const char* operation) {
    const Bytes bytes = kReference.pack(operation, codes, 16);
    return Bytes{bytes[0], bytes[1]};
  };
  EXPECT_EQ(first_two("pack/e2m1"), (Bytes{0x10, 0x32}));
  EXPECT_EQ(first_two("pack/e2m1:pack=split"), (Bytes{0xF0, 0xE1}));
  EXPECT_EQ(kReference.pack("pack/e2m3", {0x3F, 0, 0x3F, 0, 0x21}, 4),
            (Bytes{0x3F, 0xF0, 0x03, 0x21}));
}

TEST(Reference, AnExactSumKeepsATermFarBelowATie) {
  for (const bool negative : {false, true}) {
    ExactSum sum;
    for (const Number& term : {Number{1, 280}, Number{1, 0, true}, Number{1, -24, true},
                               Number{1, -280, negative}, Number{1, 280, true}}) {
      sum.add(term);
    }
    EXPECT_EQ(round_to(sum.take(), kF32), bits_of(-1) + negative);
    EXPECT_TRUE(sum.take().is_zero());
  }
}

TEST(Reference, NamesWithTheSameMeaningParseAlike) {
  EXPECT_TRUE(parse_operation("pack/e2m1:axis=1:pack=low-first") == parse_operation("pack/e2m1"));
  EXPECT_TRUE(parse_operation("dot/nvfp4/f16/f32") ==
              parse_operation("dot/e2m1/f16/f32:block=16:scale-type=ue4m3"));
  EXPECT_TRUE(parse_operation("decode/ue8m0/f32") == parse_operation("decode/e8m0/f32"));
  EXPECT_FALSE(parse_operation("pack/e2m1:as=x2") == parse_operation("pack/e2m1"));
  EXPECT_FALSE(parse_operation("dequantize/e2m1/f32:scales=zz") ==
               parse_operation("dequantize/e2m1/f32:scales=nn"));
  for (const char* name : {"", "encode/*", "decode/e4m3", "limits/e4m3/f32", "pack/e2m1:axis=2",
                           "dequantize/e2m1/f32:block=12", "dequantize/e2m1/f32:scale-type=e4m3"}) {
    EXPECT_FALSE(parse_operation(name).has_value()) << name;
  }
}

}  // namespace
}  // namespace reference
