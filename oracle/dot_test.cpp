// Expected values come from the specifications, worked by hand, and from MPFR.
#include "oracle/dot.hpp"

#include <gmock/gmock.h>
#include <mpfr.h>

#include <bit>
#include <cmath>
#include <random>

#include "oracle/dot_model.hpp"
#include "oracle/exact.hpp"

namespace mxconform {
namespace {

using Codes = std::vector<std::uint16_t>;
using Scales = std::vector<std::uint32_t>;

Bits bits(float value) { return std::bit_cast<std::uint32_t>(value); }

struct Inputs {
  Codes a;
  Codes b;
  Scales a_scales{127};
  Scales b_scales{127};
  Bits addend = 0;

  DotRow row() const { return {{a, a_scales}, {b, b_scales}, addend}; }
};

PermittedSums permitted(const std::string& name, const Inputs& inputs) {
  const Operation operation = parse_operation("dot/" + name);
  return permitted_sums(operation, declared_accumulator(operation), inputs.row());
}

Bits modelled(const std::string& model, const Inputs& inputs, const char* types = "e4m3/e4m3") {
  const Operation operation =
      parse_operation(std::string("dot/") + types + "/f32:addend=f32:accumulate=" + model);
  ModelledRow row(operation);
  row.load(inputs.row());
  return row.result(*declared_accumulator(operation).model);
}

TEST(Dyadic, EqualsTheExactValueOfEveryNarrowCode) {
  std::vector formats{&kUe4m3, &kF16, &kBf16};
  for (const Format& format : kCodeFormats) formats.push_back(&format);
  for (const Format* format : formats) {
    for (Bits code = 0; code <= format->last_code(); code += format->bits > 8 ? 7 : 1) {
      if (!format->is_finite(code)) continue;
      const auto [count, unit] = dyadic_of(*format, code);
      ASSERT_TRUE((Exact{count < 0, std::abs(count), unit} - value_of(*format, code)).is_zero())
          << format->name << " " << code;
    }
  }
}

TEST(Dot, ALoneProductIsBothScalesTimesTheProduct) {
  const PermittedSums sums = permitted("e4m3/e2m1/f32", {{0xbc}, {0x7}, {130}, {126}});
  EXPECT_EQ(sums.lowest, bits(-1.5F * 6 * 8 / 2));
  EXPECT_EQ(sums.highest, sums.lowest);
  EXPECT_FALSE(sums.contains(kF32.nan_code()));
}

TEST(Dot, ATermSurvivesBetweenTwoThatCancelAtAnyDistance) {
  constexpr std::uint16_t kFirst = 0x3fff;  // the widest bf16 below 2
  for (std::uint16_t between = 0x00ff; between < 0x7e00; between += 0x80) {
    const PermittedSums sums =
        permitted("e4m3/bf16/f32:accumulate=exact",
                  {{0x3f, 0x3f, 0xbf}, {kFirst, between, kFirst}, {127}, {}});
    EXPECT_EQ(sums.lowest, bits(1.875F * std::bit_cast<float>(std::uint32_t{between} << 16)));
    EXPECT_EQ(sums.highest, sums.lowest);
  }
}

TEST(Dot, FourteenBitsAreExactAndFifteenAreOpenUnlessDeclared) {
  const Inputs fourteen{{0x70, 0x38}, {0x68, 0x38}};  // 128 x 64 + 1
  const Inputs fifteen{{0x70, 0x38}, {0x70, 0x38}};
  EXPECT_FALSE(permitted("e4m3/e4m3/f32", fourteen).contains(bits(8192)));
  EXPECT_TRUE(permitted("e4m3/e4m3/f32:accumulate=f16", fourteen).contains(bits(8192)));
  EXPECT_TRUE(permitted("e4m3/e4m3/f32", fifteen).contains(bits(16384)));
  EXPECT_FALSE(permitted("e4m3/e4m3/f32:accumulate=f32", fifteen).contains(bits(16384)));
}

TEST(Dot, AProductBeyondF16MayOverflowOnlyIfThatIsDeclared) {
  const Inputs square{{0x78}, {0x78}};  // 256 x 256
  EXPECT_FALSE(permitted("e4m3/e4m3/f32", square).contains(bits(INFINITY)));
  const PermittedSums in_f16 = permitted("e4m3/e4m3/f32:accumulate=f16", square);
  EXPECT_TRUE(in_f16.contains(bits(INFINITY)) && in_f16.contains(bits(65504)));
  for (const float wrong : {-65536.0F, 1e30F, -INFINITY})
    EXPECT_FALSE(in_f16.contains(bits(wrong)));
  EXPECT_FALSE(in_f16.is_narrow);
}

TEST(Dot, ASplitSumOfOneSignThatOverflowsF16GivesNoLessThanItsLargest) {
  Inputs inputs{Codes(64), Codes(64, 0x7e), {127, 127}, {127, 127}};
  inputs.a[0] = inputs.a[32] = 0x7e;  // 2 x 448 x 448
  const PermittedSums sums = permitted("e4m3/e4m3/f16", inputs);
  EXPECT_EQ(std::pair(sums.lowest, sums.highest),
            std::pair(kF16.largest_code(), kF16.infinity_code()));
}

// 7,168 x 1.125 x 1.125 = 9,072
Inputs long_row() {
  return {Codes(7168, 0x39), Codes(7168, 0x39), Scales(224, 127), Scales(224, 127)};
}

TEST(Dot, NoFiniteResultIsAnythingHoweverLongTheSum) {
  for (const char* declared : {"", ":accumulate=hopper", ":accumulate=f16", ":accumulate=bf16"}) {
    const PermittedSums sums = permitted(std::string("e4m3/e4m3/f32") + declared, long_row());
    EXPECT_TRUE(sums.contains(bits(9072))) << declared;
    EXPECT_FALSE(sums.contains(bits(1e30F)) || sums.contains(bits(-1))) << declared;
  }
}

TEST(Dot, ALongSumIsJudgedOnlyIfZeroIsRuledOut) {
  const PermittedSums by_default = permitted("e4m3/e4m3/f32", long_row());
  EXPECT_TRUE(by_default.is_narrow && by_default.contains(modelled("hopper", long_row())));
  EXPECT_FALSE(by_default.contains(0));
  // A bf16 sum of these stops at 512.
  const PermittedSums in_bf16 = permitted("e4m3/e4m3/f32:accumulate=bf16", long_row());
  EXPECT_TRUE(in_bf16.contains(bits(512)));
  EXPECT_FALSE(in_bf16.is_narrow);
}

TEST(Dot, APromotedSumIsExactIfEachPartIs) {
  // 128 x 1.265625 is 10,368 sixty-fourths, which 14 bits hold.
  const PermittedSums sums = permitted("e4m3/e4m3/f32:promote=128", long_row());
  EXPECT_TRUE(sums.lowest == bits(9072) && sums.highest == bits(9072));
  EXPECT_EQ(modelled("hopper:promote=128", long_row()), bits(9072));
  EXPECT_FALSE(permitted("e4m3/e4m3/f32:promote=256", long_row()).is_exact);
  for (const char* wrong : {"promote=48", "promote=0", "accumulate=exact:promote=128"})
    EXPECT_THROW(permitted(std::string("e4m3/e4m3/f32:") + wrong, {{0}, {0}}), InputError) << wrong;
}

TEST(Dot, ASixteenBitResultIsTheNearestUnlessDeclared) {
  const auto ends = [](const std::string& options, std::uint16_t second) {
    const PermittedSums sums =
        permitted("e4m3/e4m3/bf16" + options, {{0x78, second}, {0x38, 0x38}});
    return std::pair(sums.lowest, sums.highest);
  };
  constexpr Bits k256 = 0x4380;                              // the next is 258
  EXPECT_EQ(ends("", 0x3c), std::pair(k256 + 1, k256 + 1));  // 257.5
  EXPECT_EQ(ends("", 0x38), std::pair(k256, k256 + 1));      // 257
  EXPECT_EQ(ends(":round=ties-to-even", 0x38), std::pair(k256, k256));
  EXPECT_EQ(ends(":round=ties-away", 0x38), std::pair(k256 + 1, k256 + 1));
  EXPECT_EQ(ends(":round=toward-zero", 0x3c), std::pair(k256, k256));
  EXPECT_EQ(ends(":round=upward", 0x30), std::pair(k256 + 1, k256 + 1));  // 256.5
  EXPECT_THROW(ends(":round=stochastic", 0), InputError);
}

TEST(Dot, OnlyAnUndeclaredSumMayBeSplitAndRoundedToTheResultType) {
  Inputs inputs{Codes(64), Codes(64, 0x38), {127, 127}, {127, 127}};
  inputs.a[0] = 0x78;  // (256 + 0.5) - 256
  inputs.a[1] = 0x30;
  inputs.a[32] = 0xf8;
  EXPECT_TRUE(permitted("e4m3/e4m3/bf16", inputs).contains(0));
  EXPECT_FALSE(permitted("e4m3/e4m3/bf16:accumulate=f32", inputs).contains(0));
  EXPECT_FALSE(permitted("e4m3/e4m3/f32", inputs).contains(0));
}

TEST(Dot, TheLowestScaleCountsOnceTheOperandIsNormal) {
  EXPECT_TRUE(permitted("e4m3/e4m3/f32", {{0x38}, {0x38}, {0}, {200}}).contains(0));
  EXPECT_FALSE(permitted("e4m3/e4m3/f32", {{0x40}, {0x38}, {0}, {200}}).contains(0));
}

TEST(Dot, AnOperandThatOverflowsMayGiveNanEvenTimesZero) {
  EXPECT_TRUE(permitted("e4m3/e4m3/f32", {{0x7e}, {0}, {254}, {1}}).may_be_nan);
  EXPECT_FALSE(permitted("e4m3/e4m3/f32:accumulate=exact", {{0x7e}, {0}, {254}, {1}}).may_be_nan);
}

TEST(Dot, NanScalesZeroTimesInfinityAndOpposedInfinitiesGiveOnlyNan) {
  for (const Inputs& inputs : {Inputs{{0}, {0}, {255}}, Inputs{{0x7c}, {0}},
                               Inputs{{0x7c, 0xfc}, {0x3c, 0x3c}}, Inputs{{0}, {0x7d}}}) {
    EXPECT_TRUE(permitted("e5m2/e5m2/f32", inputs).only_nan);
  }
  const PermittedSums infinite = permitted("e5m2/e5m2/f32", {{0x7c, 0x3c}, {0xbc, 0x3c}});
  EXPECT_TRUE(infinite.contains(bits(-INFINITY)));
  EXPECT_FALSE(infinite.contains(bits(INFINITY)) || infinite.contains(kF32.nan_code()));
}

TEST(Accumulator, AnUnknownNameListsTheKnownOnes) {
  EXPECT_THAT(
      [] { permitted("e4m3/e4m3/f32:accumulate=volta", {{0}, {0}}); },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("f16, bf16, f64, ada, hopper")));
  for (const char* name : {"fused", "fused-0-13-13", "fused-32-13-24", "fused-32-13-13x",
                           "fused-32-13-13-stochastic", "blackwell-mxf4"}) {
    EXPECT_THROW(permitted(std::string("e4m3/e4m3/f32:accumulate=") + name, {{0}, {0}}), InputError)
        << name;
  }
}

TEST(Model, HopperDropsAOneBeside16384AndBlackwellKeepsIt) {
  const Inputs inputs{{0x70, 0x38}, {0x70, 0x38}};
  EXPECT_EQ(modelled("hopper", inputs), bits(16384));
  EXPECT_EQ(modelled("blackwell", inputs), bits(16385));
}

TEST(Model, AdaStartsANewStepAtTheSeventeenthProduct) {
  Inputs inputs{Codes(32), Codes(32, 0x70)};
  inputs.a[0] = 0x70;
  inputs.a[1] = 0xf0;
  inputs.a[16] = inputs.b[16] = 0x38;
  EXPECT_EQ(modelled("ada", inputs), bits(1));
  EXPECT_EQ(modelled("hopper", inputs), bits(0));
}

TEST(Model, OnlyTheEmulatedInstructionRoundsItsAddendToNearest) {
  const Inputs inputs{{0x38}, {0x38}, {127}, {127}, bits(0x3p-25F)};
  EXPECT_EQ(modelled("emulated", inputs), bits(1 + 0x1p-23F));
  EXPECT_EQ(modelled("blackwell", inputs), bits(1));
}

TEST(Model, Cdna4CutsOnlyWithinAGroupOfEight) {
  Inputs inputs{Codes(32), Codes(32)};
  inputs.a[0] = inputs.b[0] = 0x70;
  inputs.a[7] = inputs.b[7] = inputs.a[8] = inputs.b[8] = 0x38;
  EXPECT_EQ(modelled("cdna4", inputs), bits(16385));
  EXPECT_EQ(modelled("cdna3", inputs), bits(16386));
}

TEST(Model, Mxf4Keeps35BitsBelowTheScale) {
  Inputs inputs{Codes(64), Codes(64, 0x2), {127, 127 - 35}, {127, 127}};
  inputs.a[0] = 0x7;
  inputs.a[16] = 0xf;
  inputs.a[32] = 0x3;  // 1.5
  EXPECT_EQ(modelled("blackwell-mxf4", inputs, "e2m1/e2m1"), bits(0x1p-35F));
}

// From MX 5.3 and 5.4.1, apart from the code under test.
double decoded(const Format& format, int code) {
  if (&format == &kInt8) return static_cast<std::int8_t>(code) / 64.0;
  if (&format == &kE8m0) return std::ldexp(1, code - 127);
  const int places = format.mantissa_bits;
  const int field = code >> places & ((1 << format.exponent_bits) - 1);
  const double fraction = std::ldexp(code & ((1 << places) - 1), -places);
  const double sign = code >> (places + format.exponent_bits) != 0 ? -1 : 1;
  return sign * std::ldexp(fraction + (field > 0), std::max(field, 1) - format.bias);
}

class AgainstMpfr : public testing::Test {
 protected:
  void draw(const Operation& operation, std::size_t length) {
    const auto finite = [&](const Format& format) {
      Bits code = 0;
      do code = engine_() & format.last_code();
      while (!format.is_finite(code));
      return code;
    };
    const auto scale = [&](const Operand& operand) {
      return operand.has_fine_scale() ? finite(kUe4m3) : 117 + engine_() % 20;
    };
    inputs_ = {{}, {}, {}, {}};
    terms_.clear();
    for (std::size_t k = 0; k < length; ++k) {
      if (k % operation.a.block->length == 0) {
        inputs_.a_scales.push_back(scale(operation.a));
        inputs_.b_scales.push_back(scale(operation.b));
      }
      inputs_.a.push_back(finite(*operation.a.element));
      inputs_.b.push_back(finite(*operation.b.element));
      terms_.push_back(decoded(*operation.a.element, inputs_.a[k]) *
                       decoded(*operation.b.element, inputs_.b[k]) *
                       decoded(*operation.a.block->scale, inputs_.a_scales.back()) *
                       decoded(*operation.b.block->scale, inputs_.b_scales.back()));
    }
    std::ranges::shuffle(terms_, engine_);
  }

  Bits sum(mpfr_prec_t precision, mpfr_rnd_t of_each, mpfr_rnd_t of_result) const {
    mpfr_t total;
    mpfr_init2(total, precision);
    mpfr_set_zero(total, 1);
    for (const double term : terms_) mpfr_add_d(total, total, term, of_each);
    const float result = mpfr_get_flt(total, of_result);
    mpfr_clear(total);
    return bits(result + 0.0F);
  }

  std::mt19937_64 engine_{4};
  Inputs inputs_;
  std::vector<double> terms_;
};

TEST_F(AgainstMpfr, AnExactSumGivesItsTwoNeighboursForEveryPairOfTypes) {
  std::vector<std::string> pairs{"nvfp4/nvfp4"};
  for (const BlockFormat& a : kBlockFormats) {
    for (const BlockFormat& b : kBlockFormats) {
      if (a.is_mx() && b.is_mx()) pairs.push_back(std::string(a.name) + "/" + std::string(b.name));
    }
  }
  ASSERT_EQ(pairs.size(), 37);
  for (const std::string& pair : pairs) {
    for (std::size_t length = 1; length < 140; length += 3) {
      draw(parse_operation("dot/" + pair + "/f32"), length);
      const PermittedSums sums = permitted(pair + "/f32:accumulate=exact", inputs_);
      const auto unsigned_zero = [](Bits code) { return code == kF32.sign_bit() ? 0 : code; };
      ASSERT_EQ(unsigned_zero(sums.lowest), sum(512, MPFR_RNDN, MPFR_RNDD)) << pair;
      ASSERT_EQ(unsigned_zero(sums.highest), sum(512, MPFR_RNDN, MPFR_RNDU)) << pair;
    }
  }
}

TEST_F(AgainstMpfr, TheBoundHoldsInAnyOrderAndRoundingAndCatchesHalfThePrecision) {
  int caught = 0;
  constexpr int kRows = 500;
  for (int row = 0; row < kRows; ++row) {
    draw(parse_operation("dot/e4m3/e3m2/f32"), 2 + row % 100);
    for (const auto& [name, precision] : {std::pair("f32", 24), {"bf16", 8}}) {
      const PermittedSums sums =
          permitted(std::string("e4m3/e3m2/f32:accumulate=") + name, inputs_);
      for (const mpfr_rnd_t rounding : {MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD, MPFR_RNDA})
        ASSERT_TRUE(sums.contains(sum(precision, rounding, MPFR_RNDN))) << name << " " << row;
      if (precision == 24) caught += sums.contains(sum(12, MPFR_RNDZ, MPFR_RNDN)) ? 0 : 1;
    }
  }
  EXPECT_GT(caught, kRows * 3 / 4);
}

TEST_F(AgainstMpfr, AModelOfOneProductAStepIsASequentialFloatSum) {
  for (int row = 0; row < 200; ++row) {
    draw(parse_operation("dot/e5m2/e4m3/f32"), 64);
    terms_.clear();
    for (std::size_t k = 0; k < 64; ++k) {
      terms_.push_back(decoded(kE5m2, inputs_.a[k]) * decoded(kE4m3, inputs_.b[k]) *
                       std::ldexp(1, inputs_.a_scales[k / 32] + inputs_.b_scales[k / 32] - 254));
    }
    ASSERT_EQ(modelled("fused-1-100-23-ties-to-even", inputs_, "e5m2/e4m3"),
              sum(24, MPFR_RNDN, MPFR_RNDN));
  }
}

}  // namespace
}  // namespace mxconform
