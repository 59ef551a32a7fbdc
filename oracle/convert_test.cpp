// Expected values are from the specifications' tables and clauses.
#include "oracle/convert.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <map>

#include "oracle/limits.hpp"
#include "oracle/notation.hpp"

namespace mxconform {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Permitted answer(std::string_view operation, double value) {
  return permitted(conversion_of(parse_operation(operation)), std::bit_cast<Bits>(value));
}

// Every permitted code.
std::vector<Bits> encoded(const std::string& target, double value) {
  const Permitted result = answer("encode/f64/" + target, value);
  std::vector<Bits> codes;
  for (Bits code = 0; code < 256; ++code) {
    if (result.contains(code)) codes.push_back(code);
  }
  return codes;
}

double decoded(const Format& format, Bits code) {
  const Permitted result = permitted({&format, &kF64}, code);
  return result.any_nan() ? kNan : std::bit_cast<double>(result.codes().front());
}

TEST(Decode, ExtremesAreThoseOfTheTables) {
  struct Row {
    const Format& format;
    Bits largest_code, smallest_normal_code;
    double largest, smallest_normal, largest_subnormal, smallest_subnormal;
  };
  for (const Row& row :
       {Row{kE4m3, 0x7e, 0x08, 448, 0x1p-6, 0.875 * 0x1p-6, 0x1p-9},
        Row{kE5m2, 0x7b, 0x04, 57344, 0x1p-14, 0.75 * 0x1p-14, 0x1p-16},
        Row{kE2m3, 0x1f, 0x08, 7.5, 1, 0.875, 0.125},
        Row{kE3m2, 0x1f, 0x04, 28, 0.25, 0.1875, 0.0625}, Row{kE2m1, 0x7, 0x2, 6, 1, 0.5, 0.5}}) {
    SCOPED_TRACE(row.format.name);
    EXPECT_EQ(row.format.largest_code(), row.largest_code);
    EXPECT_EQ(decoded(row.format, row.largest_code), row.largest);
    EXPECT_EQ(decoded(row.format, row.largest_code + (1U << (row.format.bits - 1))), -row.largest);
    EXPECT_EQ(decoded(row.format, row.smallest_normal_code), row.smallest_normal);
    EXPECT_EQ(decoded(row.format, row.smallest_normal_code - 1), row.largest_subnormal);
    EXPECT_EQ(decoded(row.format, 1), row.smallest_subnormal);
  }
}

TEST(Decode, SpecialCodesAreThoseOfTheTables) {
  for (const Bits code : {0x7f, 0xff}) EXPECT_TRUE(std::isnan(decoded(kE4m3, code)));
  for (const Bits code : {0x7d, 0x7e, 0x7f, 0xfd, 0xfe, 0xff})
    EXPECT_TRUE(std::isnan(decoded(kE5m2, code)));
  EXPECT_EQ(decoded(kE5m2, 0xfc), -kInfinity);
  EXPECT_TRUE(std::isnan(decoded(kE4m3Fnuz, 0x80)));
  EXPECT_EQ(decoded(kE4m3Fnuz, 0x7f), 240);
  EXPECT_EQ(decoded(kE5m2Fnuz, 0x7f), 57344);
}

TEST(Decode, Int8IsTwosComplementInSixtyFourths) {
  for (int whole = -128; whole < 128; ++whole)
    EXPECT_EQ(decoded(kInt8, whole & 0xff), whole / 64.0);
}

TEST(Decode, E8m0IsAPowerOfTwoWithNoZero) {
  for (int code = 0; code < 255; ++code)
    EXPECT_EQ(decoded(kE8m0, code), std::ldexp(1.0, code - 127));
  EXPECT_TRUE(std::isnan(decoded(kE8m0, 255)));
}

TEST(Decode, WhatTheResultCannotHoldGoesToEitherNeighbour) {
  EXPECT_THAT(permitted_list(permitted({&kE8m0, &kF16}, 127 - 25)),
              ElementsAre("0x0000", "0x0001"));
  EXPECT_THAT(permitted_list(permitted({&kE8m0, &kF16}, 127 + 16)),
              ElementsAre("0x7bff", "0x7c00"));
}

TEST(Encode, TieAt464StaysAt448) {
  EXPECT_THAT(encoded("e4m3/ovf", 464), ElementsAre(0x7e));
  EXPECT_THAT(encoded("e4m3/ovf", std::nextafter(464, 465)), ElementsAre(0x7f, 0xff));
}

TEST(Encode, E5m2OverflowsFrom61440) {
  EXPECT_THAT(encoded("e5m2/ovf", std::nextafter(61440, 0)), ElementsAre(0x7b));
  EXPECT_THAT(encoded("e5m2/ovf", -61440), ElementsAre(0xfc));
}

TEST(Encode, InfinityFollowsTable3) {
  EXPECT_THAT(encoded("e5m2/sat", -kInfinity), ElementsAre(0xfb));
  EXPECT_THAT(encoded("e5m2/ovf", kInfinity), ElementsAre(0x7c));
  EXPECT_THAT(encoded("e4m3/sat", kInfinity), ElementsAre(0x7e));
  EXPECT_THAT(encoded("e4m3/ovf", -kInfinity), ElementsAre(0x7f, 0xff));
  EXPECT_THAT(encoded("e2m1/sat", -kInfinity), ElementsAre(0xf));
}

TEST(Encode, NanGivesAnyNanOrWithoutOneAnyCode) {
  EXPECT_THAT(encoded("e5m2/sat", kNan), ElementsAre(0x7d, 0x7e, 0x7f, 0xfd, 0xfe, 0xff));
  EXPECT_EQ(encoded("e2m1/sat", kNan).size(), 16U);
  EXPECT_EQ(encoded("int8/sat", kNan).size(), 256U);
}

TEST(Encode, HalfTheSmallestSubnormalIsZeroAndMoreIsNot) {
  EXPECT_THAT(encoded("e2m1/sat", 0.25), ElementsAre(0x0));
  EXPECT_THAT(encoded("e2m1/sat", std::nextafter(0.25, 1)), ElementsAre(0x1));
}

TEST(Encode, ALostSignOfZeroFailsInFp8AndWarnsInFp4) {
  EXPECT_EQ(answer("encode/f64/e4m3/sat", -1e-9).broken_by(0x00)->level, Level::kMust);
  EXPECT_EQ(answer("encode/f64/e2m1/sat", -1e-9).broken_by(0x0)->level, Level::kConvention);
  EXPECT_THAT(encoded("e4m3fnuz/sat", -0.0), ElementsAre(0x00));
}

TEST(Encode, Int8MayLeaveMinusTwoUnused) {
  EXPECT_THAT(encoded("int8/sat", -127.0 / 64), ElementsAre(0x81));
  EXPECT_THAT(encoded("int8/sat", -127.5 / 64), ElementsAre(0x80, 0x81));
  EXPECT_THAT(encoded("int8/sat", 2), ElementsAre(0x7f));
}

TEST(Encode, OverflowTowardZeroMayStopAtTheLargest) {
  EXPECT_THAT(encoded("e5m2/ovf:round=toward-zero", 1e6), ElementsAre(0x7b, 0x7c));
  EXPECT_THAT(encoded("e5m2/ovf:round=upward", 57345), ElementsAre(0x7c));
  EXPECT_THAT(encoded("e5m2/ovf:round=toward-zero", kInfinity), ElementsAre(0x7c));
}

TEST(Encode, E8m0FollowsTheDeclaredRoundingInRange) {
  EXPECT_THAT(encoded("e8m0/sat:round=upward", 1.01), ElementsAre(128));
  EXPECT_THAT(encoded("e8m0/sat:round=toward-zero", 1.99), ElementsAre(127));
  EXPECT_THAT(encoded("e8m0/sat:round=nearest", 1.49), ElementsAre(127));
  EXPECT_THAT(encoded("e8m0/sat:round=nearest", 1.5), ElementsAre(127, 128));
}

TEST(Encode, E8m0TiesAreOpenUnlessTheNameSettlesThem) {
  EXPECT_THAT(encoded("e8m0/sat", 3), ElementsAre(128, 129));
  EXPECT_THAT(encoded("e8m0/sat:round=ties-to-even", 3), ElementsAre(128));
  EXPECT_THAT(encoded("e8m0/sat:round=ties-to-even", 1.5), ElementsAre(128));
  EXPECT_THAT(encoded("e8m0/sat:round=ties-away", 3), ElementsAre(129));
  EXPECT_NE(parse_operation("encode/f32/e8m0/sat:round=ties-to-even").sorted_name,
            parse_operation("encode/f32/e8m0/sat").sorted_name);
}

TEST(Encode, E8m0NeverWraps) {
  EXPECT_THAT(encoded("e8m0/sat:round=upward", 0x1.1p127), ElementsAre(254));
  EXPECT_THAT(encoded("e8m0/ovf:round=upward", 0x1.1p127), ElementsAre(254, 255));
  EXPECT_THAT(encoded("e8m0/sat:round=upward", kInfinity), ElementsAre(254, 255));
  EXPECT_THAT(encoded("e8m0/sat:round=upward", 0x1p-128), ElementsAre(0, 1));
  EXPECT_THAT(encoded("e8m0/sat:round=upward", 0), ElementsAre(0, 1, 255));
  EXPECT_THAT(encoded("e8m0/sat:round=upward", -1), ElementsAre(0, 127, 128, 255));
}

TEST(Encode, StochasticRoundingGivesANeighbourAndLeavesExactValues) {
  EXPECT_THAT(encoded("e2m1/sat:round=stochastic", -2.25), ElementsAre(0xc, 0xd));
  EXPECT_THAT(encoded("e2m1/sat:round=stochastic", 3), ElementsAre(0x5));
  EXPECT_THAT(encoded("e5m2/ovf:round=stochastic", 60000), ElementsAre(0x7b, 0x7c));
  EXPECT_THAT(encoded("e5m2/ovf:round=stochastic", 65536), ElementsAre(0x7c));
  const auto odds = odds_of({&kF64, &kE2m1}, std::bit_cast<Bits>(-2.25));
  EXPECT_EQ(odds->away_code, 0xdU);
  EXPECT_EQ(odds->chance, 1U << 30);
}

TEST(Encode, TheHostsRoundingModeChangesNothing) {
  std::fesetround(FE_UPWARD);
  const std::vector<Bits> codes = encoded("e2m1/sat", 2.5);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(codes, ElementsAre(0x4));
}

TEST(ScaledEncode, DividesByTheScaleInEachOfItsTypes) {
  const auto scaled = [](const std::string& option, Bits scale) {
    return permitted_list(
        permitted(conversion_of(parse_operation("scaled-encode/f32/e2m1/sat" + option), scale),
                  std::bit_cast<std::uint32_t>(12.0F)));
  };
  EXPECT_THAT(scaled("", 129), ElementsAre("0x5"));                            // 12 / 4
  EXPECT_THAT(scaled(":scale=f32", 0x40c00000), ElementsAre("0x4"));           // 12 / 6
  EXPECT_THAT(scaled(":scale=f32-exponent", 0x40c00000), ElementsAre("0x5"));  // 12 / 4
  EXPECT_THAT(scaled(":scale=f32", 0x4099999a),
              UnorderedElementsAre("0x4", "0x5"));  // 12 / 4.8, an ulp from a tie
}

TEST(Limits, E4m3HasTheConstantsOfTables1And2) {
  std::map<std::string_view, std::vector<double>> limits;
  for (const Limit& limit : limits_of(kE4m3)) {
    for (const Bits value : limit.permitted)
      limits[limit.name].push_back(std::bit_cast<double>(value));
  }
  EXPECT_THAT(limits["bias"], ElementsAre(7));
  EXPECT_THAT(limits["emax"], ElementsAre(8));
  EXPECT_THAT(limits["emin"], ElementsAre(-6));
  EXPECT_THAT(limits["lowest"], ElementsAre(-448));
  EXPECT_THAT(limits["epsilon"], ElementsAre(0.125));
  EXPECT_THAT(limits["nan_code"], ElementsAre(0x7f, 0xff));
  EXPECT_THAT(limits["has_infinity"], ElementsAre(0));
  EXPECT_TRUE(limits["infinity_code"].empty());
}

}  // namespace
}  // namespace mxconform
