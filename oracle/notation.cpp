#include "oracle/notation.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>

#include "oracle/exact.hpp"

namespace mxconform {

std::string hex(const Format& format, Bits code) {
  return fmt::format("0x{:0{}x}", code, digits_of(format));
}

std::string hex(const Format& format, std::span<const Bits> codes) {
  std::string text;
  for (const Bits code : codes) text += (text.empty() ? "" : ",") + hex(format, code);
  return text;
}

std::string decimal(const Exact& value) {
  if (value.is_nan()) return "NaN";
  if (value.is_infinity()) return value.negative ? "-Inf" : "Inf";
  return fmt::to_string(std::bit_cast<double>(nearest_code(value, kF64)));
}

std::string decimal(const Format& format, Bits code) {
  return code > format.last_code() ? fmt::format("no {} code", format.name)
                                   : decimal(value_of(format, code));
}

std::string code_text(const Format& format, Bits code) {
  return fmt::format("{} ({})", hex(format, code), decimal(format, code));
}

std::string value_text(const Format& format, Bits code) {
  return format.bits <= 8 ? code_text(format, code)
                          : fmt::format("{} ({})", decimal(format, code), hex(format, code));
}

std::string grouped(std::uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::vector<std::string> permitted_list(const Permitted& permitted) {
  if (permitted.everything()) return {"any"};
  if (permitted.all_but_nan()) return {permitted.format().has_infinity() ? "finite" : "not-nan"};
  const Format& format = permitted.format();
  std::vector<std::string> list;
  for (const Bits code : permitted.codes()) list.push_back(hex(format, code));
  if (permitted.any_nan() && format.bits > 8) list.emplace_back("nan");
  for (Bits code = 0; permitted.any_nan() && format.bits <= 8 && code <= format.last_code();
       ++code) {
    if (format.is_nan(code)) list.push_back(hex(format, code));
  }
  return list;
}

std::string permitted_text(const Permitted& permitted) {
  if (permitted.everything()) return fmt::format("any {} code", permitted.format().name);
  if (permitted.all_but_nan() && permitted.format().is_wide())
    return "any that is finite and not negative";
  if (permitted.all_but_nan())
    return permitted.format().has_infinity() ? "any but Inf and NaN" : "any but NaN";
  std::vector<std::string> parts;
  for (const Bits code : permitted.codes()) parts.push_back(code_text(permitted.format(), code));
  if (permitted.any_nan()) parts.emplace_back("any NaN");
  if (parts.empty()) return "none";
  return fmt::to_string(fmt::join(parts, " or "));
}

Bits parse_bits(const Format& format, std::string_view text) {
  const std::string_view digits = text.substr(has_hex_prefix(text) ? 2 : 0);
  Bits bits = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
  if (error == std::errc::invalid_argument || end != digits.data() + digits.size()) {
    throw InputError("'{}' is not a bit pattern in hex, such as {}", text,
                     hex(format, format.largest_code()));
  }
  if (error != std::errc() || bits > format.last_code())
    throw InputError("{} does not fit {} ({} bits)", text, format.name, format.bits);
  return bits;
}

void parse_codes(const Format& format, std::string_view text, std::size_t expected,
                 std::vector<Bits>& codes) {
  codes.clear();
  if (text.find(' ') != std::string_view::npos) {
    while (!text.empty()) {
      const std::string_view word = text.substr(0, text.find(' '));
      if (!word.empty()) codes.push_back(parse_bits(format, word));
      text.remove_prefix(std::min(word.size() + 1, text.size()));
    }
    return;
  }
  if (has_hex_prefix(text)) text.remove_prefix(2);
  bool is_padded = format.bits == 4 && text.size() == 2 * expected;
  for (std::size_t i = 0; is_padded && i < text.size(); i += 2) is_padded = text[i] == '0';
  const std::size_t width = is_padded ? 2 : digits_of(format);
  if (text.size() <= width) return codes.push_back(parse_bits(format, text));
  if (text.size() % width != 0) {
    throw InputError("{} hex digits are no whole number of {} codes, of {} digits each",
                     text.size(), format.name, width);
  }
  for (; !text.empty(); text.remove_prefix(width))
    codes.push_back(parse_bits(format, text.substr(0, width)));
}

Bits parse_value(const Format& format, std::string_view text) {
  if (has_hex_prefix(text)) return parse_bits(format, text);
  if (format.bits <= 8)
    throw InputError("write the {} code '{}' in hex, with 0x", format.name, text);
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size())
    throw InputError("'{}' is neither a number in the range of f64 nor 0x and a bit pattern", text);
  const Exact value = value_of(kF64, std::bit_cast<Bits>(number));
  return nearest_code(value, format) | (value.negative ? format.sign_bit() : 0);
}

}  // namespace mxconform
