// Codes and values as people read and type them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/permitted.hpp"

namespace mxconform {

struct Exact;

constexpr std::size_t digits_of(const Format& format) { return (format.bits + 3) / 4; }
constexpr bool has_hex_prefix(std::string_view text) {
  return text.size() >= 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

std::string hex(const Format& format, Bits code);                    // 0x5
std::string hex(const Format& format, std::span<const Bits> codes);  // 0x5,0x0
std::string decimal(const Exact& value);                  // the nearest double's shortest form
std::string decimal(const Format& format, Bits code);     // 3
std::string code_text(const Format& format, Bits code);   // 0x5 (3)
std::string value_text(const Format& format, Bits code);  // 2.5 (0x40200000)
std::string grouped(std::uint64_t count);                 // 4,294,967,296

// Hex codes; "nan" for any NaN of a wide format; "any".
std::vector<std::string> permitted_list(const Permitted& permitted);
std::string permitted_text(const Permitted& permitted);  // 0x4 (2) or 0x5 (3)

// A bit pattern in hex, with or without 0x. Throws InputError if it is none or does not fit.
Bits parse_bits(const Format& format, std::string_view text);
// Bit patterns with spaces between, or one string of hex digits with the first code first. A code
// has as many digits as its format needs; an FP4 code has two if that makes `expected` codes.
void parse_codes(const Format& format, std::string_view text, std::size_t expected,
                 std::vector<Bits>& codes);
// With 0x, a bit pattern; otherwise a decimal number, inf or nan, rounded to the format.
Bits parse_value(const Format& format, std::string_view text);

}  // namespace mxconform
