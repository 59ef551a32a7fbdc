// The oracle against MPFR, at and beside every element value and midpoint. The formats are written
// out again here, from the specifications' tables.
#include <gtest/gtest.h>
#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "oracle/convert.hpp"

namespace mxconform {
namespace {

struct Table {
  const Format& format;
  int precision;
  int emin;
  double largest;
};

const Table kElements[] = {{kE4m3, 4, -6, 448},
                           {kE5m2, 3, -14, 57344},
                           {kE2m3, 4, 0, 7.5},
                           {kE3m2, 3, -2, 28},
                           {kE2m1, 2, 0, 6},
                           {kInt8, 7, 0, 127.0 / 64},
                           {kE4m3Fnuz, 4, -7, 240},
                           {kE5m2Fnuz, 3, -15, 57344},
                           {code_format("e3m4"), 5, -2, 15.5},
                           {code_format("int4"), 3, 0, 1.75},
                           {kUe4m3, 4, -6, 448},
                           {code_format("ue5m3"), 4, -14, 114688}};
const Table kSources[] = {
    {kF64, 53, -1022, 0}, {kF32, 24, -126, 0}, {kF16, 11, -14, 0}, {kBf16, 8, -126, 0}};

double step_at(const Table& table, double value) {
  return std::ldexp(1.0, std::max(std::ilogb(value), table.emin) - table.precision + 1);
}

double value_of(const Table& table, Bits code) {
  if (&table.format == &kInt8) return static_cast<std::int8_t>(code) / 64.0;
  if (table.format.name == "int4") return static_cast<std::int8_t>(code << 4) / 64.0;
  const Bits sign = Bits{1} << (table.format.bits - (table.format.name.starts_with('u') ? 0 : 1));
  const Bits unit = Bits{1} << (table.precision - 1);
  const int field = static_cast<int>(code % sign / unit);
  const double magnitude = std::ldexp(static_cast<double>(code % unit + (field > 0 ? unit : 0)),
                                      std::max(field, 1) + table.emin - table.precision);
  return code >= sign ? -magnitude : magnitude;
}

// The first code of the source at or above a positive value.
Bits code_at(const Table& source, double value) {
  Bits code = 0;
  for (int bit = source.format.bits - 2; bit >= 0; --bit) {
    if (value_of(source, code | Bits{1} << bit) < value) code |= Bits{1} << bit;
  }
  return code + 1;
}

// With subnormals, and no upper limit.
double rounded_by_mpfr(const Table& table, double value, Rounding rounding) {
  if (value == 0) return value;
  mpfr_t steps;
  mpfr_init2(steps, 64);
  const double step = step_at(table, value);
  mpfr_set_d(steps, value, MPFR_RNDN);
  mpfr_div_d(steps, steps, step, MPFR_RNDN);
  if (rounding == Rounding::kTiesAway) {
    mpfr_round(steps, steps);
  } else {
    constexpr mpfr_rnd_t kModes[] = {MPFR_RNDN, MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD};
    mpfr_rint(steps, steps, kModes[static_cast<int>(rounding)]);
  }
  const double result = mpfr_get_d(steps, MPFR_RNDN) * step;
  mpfr_clear(steps);
  return result;
}

void compare(const Table& source, const Table& element, Rounding rounding, Bits input) {
  const double expected = rounded_by_mpfr(element, value_of(source, input), rounding);
  const bool overflows = std::abs(expected) > element.largest;
  const Permitted saturated =
      permitted({&source.format, &element.format, Overflow::kSaturate, rounding}, input);
  const double got = value_of(element, saturated.codes().front());
  ASSERT_EQ(got, std::clamp(expected, -element.largest, element.largest)) << std::hex << input;
  ASSERT_EQ(saturated.codes().size(),
            overflows && expected < 0 && element.format.name.starts_with("int") ? 2U : 1U)
      << std::hex << input;
  if (element.format.has_minus_zero()) {
    ASSERT_EQ(std::signbit(got), std::signbit(expected)) << std::hex << input;
  }
  if (!element.format.has_nan()) return;
  const Permitted unsaturated =
      permitted({&source.format, &element.format, Overflow::kOverflow, rounding}, input);
  ASSERT_EQ(unsaturated == saturated, !overflows) << std::hex << input;
}

TEST(Encode, AgreesWithMpfrAtEveryBoundary) {
  std::size_t compared = 0;
  for (const Table& source : kSources) {
    const Bits sign = Bits{1} << (source.format.bits - 1);
    for (const Table& element : kElements) {
      SCOPED_TRACE(std::string(source.format.name) + " to " + std::string(element.format.name));
      std::vector<Bits> magnitudes{0, 1, source.format.largest_code()};
      double point = 0x1p-60;
      while (point <= 4 * element.largest) {
        point = std::floor(point / (step_at(element, point) / 2) + 1) * step_at(element, point) / 2;
        const Bits code = code_at(source, point);
        if (code < source.format.largest_code())
          magnitudes.insert(magnitudes.end(), {code - 1, code, code + 1});
      }
      for (const Rounding rounding :
           {Rounding::kTiesToEven, Rounding::kTiesAway, Rounding::kTowardZero, Rounding::kUpward,
            Rounding::kDownward}) {
        for (const Bits magnitude : magnitudes) {
          ASSERT_NO_FATAL_FAILURE(compare(source, element, rounding, magnitude));
          ++compared;
          if (element.format.name.starts_with('u')) continue;
          ASSERT_NO_FATAL_FAILURE(compare(source, element, rounding, sign | magnitude));
          ++compared;
        }
      }
    }
  }
  EXPECT_GT(compared, 200'000U);
}

}  // namespace
}  // namespace mxconform
