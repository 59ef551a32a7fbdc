// Worked examples. The exhaustive comparison is the suite's own run of this target.
#include "implementation.hpp"

#include <gtest/gtest.h>

#include <cfenv>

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
  for (const Format& element : {kE4m3, kE5m2, kE2m3, kE3m2, kE2m1, kInt8, kE4m3Fnuz, kE5m2Fnuz}) {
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
  EXPECT_FALSE(parse_operation("pack/e2m1:as=x2") == parse_operation("pack/e2m1"));
  EXPECT_FALSE(parse_operation("dequantize/e2m1/f32:scales=zz") ==
               parse_operation("dequantize/e2m1/f32:scales=nn"));
  for (const char* name : {"", "encode/*", "decode/e4m3", "limits/e4m3/f32", "pack/e2m1:axis=2"}) {
    EXPECT_FALSE(parse_operation(name).has_value()) << name;
  }
}

}  // namespace
}  // namespace reference
