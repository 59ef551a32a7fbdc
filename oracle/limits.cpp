#include "oracle/limits.hpp"

#include <cstdlib>

#include "oracle/exact.hpp"

namespace mxconform {
namespace {

using Values = std::vector<Bits>;

Bits real(const Exact& value) { return code_of(value, kF64); }
Bits integer(long value) { return real({value < 0, std::labs(value), 0}); }
Values only_if(bool applies, Values values) { return applies ? std::move(values) : Values(); }

Values lowest(const Format& format) {
  if (format.sign_bit() == 0) return {real(value_of(format, 0))};
  if (format.encoding != Encoding::kTwosComplement) return {real(-largest(format))};
  return {real(-largest(format)), real(value_of(format, format.sign_bit()))};
}

Values nan_codes(const Format& format) {
  Values codes;
  for (Bits code = 0; code <= format.last_code(); ++code) {
    if (format.is_nan(code)) codes.push_back(integer(code));
  }
  return codes;
}

}  // namespace

std::vector<Limit> limits_of(const Format& format) {
  const bool is_float = format.encoding != Encoding::kTwosComplement;
  const auto power = [](int exponent) { return real(Exact::power_of_two(exponent)); };

  return {
      {"bits", {integer(format.bits)}},
      {"exponent_bits", only_if(is_float, {integer(format.exponent_bits)})},
      {"mantissa_bits", only_if(is_float, {integer(format.mantissa_bits)})},
      {"bias", only_if(is_float, {integer(format.bias)})},
      {"emax", {integer(format.emax())}},
      {"emin", only_if(is_float, {integer(format.emin())})},
      {"largest", {real(largest(format))}},
      {"lowest", lowest(format)},
      {"smallest_normal", only_if(is_float, {power(format.emin())})},
      {"smallest_subnormal", {power(format.emin() - format.mantissa_bits)}},
      {"epsilon", {power(-format.mantissa_bits)}},
      {"largest_code", {integer(format.largest_code())}},
      {"nan_code", nan_codes(format)},
      {"infinity_code", only_if(format.has_infinity(), {integer(format.infinity_code())})},
      {"has_nan", {integer(format.has_nan() ? 1 : 0)}},
      {"has_infinity", {integer(format.has_infinity() ? 1 : 0)}},
  };
}

}  // namespace mxconform
