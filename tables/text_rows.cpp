// Rows from the cells of a text table.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "oracle/notation.hpp"
#include "tables/row_shape.hpp"
#include "tables/text_table.hpp"

namespace mxconform {
namespace {

// No 64-bit number has more decimal digits, so a longer word is a string of codes.
constexpr std::size_t kLongestDecimal = 20;
constexpr std::string_view kUndefinedDigits = "xXzZ";

// A hex digit's value, with a flag for the letters; or kNoDigit.
constexpr std::uint8_t kLetter = 16;
constexpr std::uint8_t kNoDigit = 32;
constexpr auto kDigits = [] {
  std::array<std::uint8_t, 256> digits{};
  digits.fill(kNoDigit);
  for (int i = 0; i < 10; ++i) digits['0' + i] = i;
  for (int i = 0; i < 6; ++i) digits['a' + i] = digits['A' + i] = kLetter + 10 + i;
  return digits;
}();

std::string hex_of(std::string_view digits, int base) {
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (parsed.ec != std::errc() || parsed.ptr != end)
    throw InputError("'{:.40}' is no 64-bit number in base {}", digits, base);
  return fmt::format("{:x}", number);
}

std::string hex_of_decimal(std::string_view word, const Format& format) {
  if (!word.starts_with('-') || format.encoding != Encoding::kTwosComplement)
    return hex_of(word, 10);
  const Bits magnitude = parse_bits(format, hex_of(word.substr(1), 10));
  if (magnitude > format.sign_bit())
    throw InputError("{:.40} does not fit {} ({} bits)", word, format.name, format.bits);
  return fmt::format("{:x}", -magnitude & format.last_code());
}

// 8'h7e, 8'b01111110 or 8'd126.
std::string hex_of_verilog(std::string_view word) {
  std::string digits(word.substr(word.find('\'') + 1));
  if (digits.starts_with('s') || digits.starts_with('S')) digits.erase(0, 1);
  const int base = digits.empty() ? 0 : std::tolower(static_cast<unsigned char>(digits[0]));
  if (base != 'h' && base != 'b' && base != 'd')
    throw InputError("'{:.40}' is no Verilog literal such as 8'h7e", word);
  digits.erase(0, 1);
  if (digits.find_first_of(kUndefinedDigits) != std::string::npos) return "x";
  if (digits.empty() || base != 'h')
    digits = hex_of(digits, base == 'h' ? 16 : base == 'b' ? 2 : 10);
  // The width stands for leading zeros, which are codes in a vector.
  std::uint16_t bits = 0;
  std::from_chars(word.data(), word.data() + word.size(), bits);
  const std::size_t width = std::max((bits + 3) / 4, 1);
  if (bits != 0 && digits.find_first_not_of('0') < digits.size() - std::min(width, digits.size()))
    throw InputError("'{:.40}' is wider than its {} bits", word, bits);
  return fmt::format("{:0>{}}", digits, width);
}

// A simulator's x or z among the digits.
bool is_undefined(std::string_view cell) {
  return cell.find_first_of(kUndefinedDigits) != std::string_view::npos &&
         cell.find_first_not_of("0123456789abcdefABCDEFxXzZ ") == std::string_view::npos;
}

class TextRows : public RowSource {
 public:
  TextRows(const std::string& path, std::ifstream file, Header header, const TableOptions& options)
      : RowSource(path, std::move(file), std::move(header)),
        table_(file_, header_),
        radix_(options.radix) {
    const bool has_names = !options.columns.empty();
    if (placed([&] {
          return has_names ? table_.start_without_header(options.columns) : table_.find_header();
        }))
      return;
    if (table_.line() == 0) throw InputError(path_ + ": it is empty");
    if (has_names) throw no_rows();
    throw InputError(
        "{0}: no header in the first {1} lines names the columns {2}; if it has none, give their "
        "order, as in --columns {2}",
        path_, TextTable::kMostLinesAboveHeader, header_.required());
  }

  std::string_view place_name() const override { return "Line"; }

  std::map<std::string, std::string> facts() const override {
    std::map<std::string, std::string> facts;
    if (table_.rows_commented_out() > 0) {
      facts["rows commented out"] = fmt::format(
          "{}, first line {}", grouped(table_.rows_commented_out()), table_.first_commented_out());
    }
    if (table_.presumes_columns()) facts["columns"] = "not named, so taken as input,output";
    return facts;
  }

  bool read(Rows& rows) override {
    places_.clear();
    for (const Column& column : rows.columns) places_.push_back(header_.place_of(column.name));
    rows.lines.clear();
    rows.undefined_lines.clear();
    rows.resize(rows.batch());
    while (rows.lines.size() + rows.undefined_lines.size() < rows.count) {
      if (!holds_row_ && !placed([&] { return table_.next(); })) break;
      holds_row_ = !read_plain_row(rows) && !read_any_row(rows);
      has_rows_ = true;
      if (holds_row_) break;
    }
    rows.resize(rows.lines.size());
    if (rows.count > 0 || !rows.undefined_lines.empty()) return true;
    if (!has_rows_) throw no_rows();
    if (is_ambiguous())
      throw InputError(path_ + ": its digits could be hex or decimal; say which with --radix");
    return false;
  }

 private:
  template <class Action>
  bool placed(Action action) {
    try {
      return action();
    } catch (const InputError& cause) {
      throw error(table_.line(), "", cause.what());
    }
  }

  InputError no_rows() const {
    return InputError("{}: it has no rows{}", path_,
                      table_.rows_commented_out() > 0 ? " outside comments" : "");
  }

  std::optional<Radix> radix() const { return table_.is_memh() ? Radix::kHex : radix_; }
  bool is_ambiguous() const { return !radix() && has_bare_digits_ && !is_plainly_hex_; }

  // The usual row, read without a copy: hex digits of the expected length in every cell.
  bool read_plain_row(Rows& rows) {
    const std::size_t row = rows.lines.size();
    has_prefixed_input_ = false;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      Column& column = rows.columns[i];
      if (places_[i] == Header::kAbsent) {
        std::ranges::fill(column.cell(row), *column.if_absent);
      } else if (!read_plain_cell(table_.cell(places_[i]), column, column.cell(row))) {
        return false;
      }
    }
    rows.lines.push_back(table_.line());
    return true;
  }

  bool read_plain_cell(std::string_view text, const Column& column, std::span<Bits> items) {
    const bool is_prefixed = has_hex_prefix(text);
    if (is_prefixed ? !means_prefix(text, column) : radix() == Radix::kDecimal) return false;
    if (!is_prefixed && column.is_output && doubtful_line_ != 0) return false;
    if (is_prefixed) text.remove_prefix(2);
    const std::size_t most = digits_of(*column.format);
    const std::size_t digits = items.size() == 1 ? std::min(text.size(), most) : most;
    if (text.empty() || text.size() != items.size() * digits) return false;
    std::uint8_t flags = 0;
    Bits all = 0;
    const char* next = text.data();
    for (Bits& item : items) {
      Bits bits = 0;
      for (std::size_t i = 0; i < digits; ++i) {
        const std::uint8_t digit = kDigits[static_cast<unsigned char>(*next++)];
        flags |= digit;
        bits = bits << 4 | (digit & 15);
      }
      all |= item = bits;
    }
    if ((flags & kNoDigit) != 0 || all > column.format->last_code()) return false;
    if (!is_prefixed) note_bare_digits(column, text.size(), (flags & kLetter) != 0);
    return true;
  }

  // A simulator prints a 0 and then an x for a high digit of 0 and an unknown one after it. Only
  // the other cells can tell that from a prefix, where the word is as long as the output has
  // digits.
  bool means_prefix(std::string_view word, const Column& column) {
    if (!column.is_output) return has_prefixed_input_ = true;
    if (word.size() == 2) return false;
    if (word.size() != column.width * digits_of(*column.format))
      return outputs_have_prefixes_ = true;
    if (outputs_have_prefixes_) return true;
    if (outputs_are_bare_ || !has_prefixed_input_) return false;
    if (doubtful_line_ == 0) doubtful_line_ = table_.line();
    return true;
  }

  void note_bare_digits(const Column& column, std::size_t count, bool has_letter) {
    outputs_are_bare_ |= column.is_output && count > 1;
    if (outputs_are_bare_ && doubtful_line_ != 0) {
      throw InputError(
          "it has no 0x, so that of line {} could be an unknown digit; write all outputs alike",
          doubtful_line_);
    }
    // One digit means the same in both.
    has_bare_digits_ |= count > 1;
    is_plainly_hex_ |= has_letter || count > kLongestDecimal;
  }

  std::string hex_of_word(std::string word, const Column& column) {
    std::erase(word, '_');
    if (word.find('\'') != std::string::npos) return hex_of_verilog(word);
    if (has_hex_prefix(word) && means_prefix(word, column))
      return word.size() > 2 ? word.substr(2) : "x";
    if (is_undefined(word)) return word;
    if (radix() == Radix::kDecimal) return hex_of_decimal(word, *column.format);
    note_bare_digits(column, word.size(), word.find_first_of("abcdefABCDEF") != std::string::npos);
    return word;
  }

  // False if the cell is an output with x or z bits.
  bool read_any_cell(std::string_view text, const Column& column, std::size_t expected,
                     std::vector<Bits>& items) {
    std::string digits;
    while (!(text = trimmed(text)).empty()) {
      const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
      digits += (digits.empty() ? "" : " ") + hex_of_word(std::string(word), column);
      text.remove_prefix(word.size());
    }
    if (digits.empty()) throw InputError("the cell is empty or missing");
    if (is_undefined(digits)) {
      if (column.is_output) return false;
      throw InputError("this input has x or z bits");
    }
    const std::size_t stray = digits.find_first_not_of("0123456789abcdefABCDEF ");
    if (column.width == 1 && column.elements_each == 0) {
      items = {parse_bits(*column.format, digits)};
    } else if (stray != std::string::npos) {
      throw InputError("'{:.40}' is not hex digits", digits.substr(stray));
    } else {
      parse_codes(*column.format, digits, expected, items);
    }
    return true;
  }

  // Of the elements in that column, which its scales come before.
  void check_length(const Rows& rows, std::size_t length, std::size_t number) {
    const bool has_scales = number > 0 && places_[number - 1] != Header::kAbsent &&
                            rows.columns[number - 1].elements_each > 1;
    if (has_scales) {
      const std::size_t each = rows.columns[number - 1].elements_each;
      const std::size_t scales = cells_[number - 1].size();
      if (divide_up(length, each) != scales)
        throw InputError("it has {} codes, not {}", length, scales * each);
    }
    // Among whole blocks, a short row has more likely lost its end.
    const bool is_short = length < rows.block;

    if (!rows.admits(length) ||
        (has_rows_ && (is_short || rows.length < rows.block) && length != rows.length)) {
      throw InputError(
          "it has {} codes, not {} for each block; only a table whose rows are all "
          "alike may have fewer",
          length, rows.block);
    }
  }

  // False if it is to start a batch of another length.
  bool read_any_row(Rows& rows) {
    cells_.resize(places_.size());
    has_prefixed_input_ = false;
    std::size_t length = 0;          // where rows have any, once a cell of elements has shown it
    std::size_t guess = rows.block;  // of that, from the scales before it
    bool is_defined = true;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const Column& column = rows.columns[i];
      if (places_[i] == Header::kAbsent) continue;
      const std::size_t each = column.elements_each;
      const std::size_t expected =
          each == 0 ? column.width : divide_up(length == 0 ? guess : length, each);
      try {
        if (!read_any_cell(table_.cell(places_[i]), column, expected, cells_[i])) {
          is_defined = false;
        } else if (each > 1 && length == 0) {
          guess = cells_[i].size() * each;
        } else if (each == 1 && length == 0) {
          length = cells_[i].size();
          check_length(rows, length, i);
        } else if (cells_[i].size() != expected) {
          throw InputError("it has {} codes, not {}", cells_[i].size(), expected);
        }
      } catch (const InputError& cause) {
        throw error(table_.line(), column.name,
                    fmt::format("{:.200}{}", cause.what(),
                                is_ambiguous() ? "; if it is decimal, say --radix decimal" : ""));
      }
    }
    if (!is_defined) {
      rows.undefined_lines.push_back(table_.line());
      return true;
    }
    if (length != 0 && length != rows.length) {
      if (!rows.lines.empty() || !rows.undefined_lines.empty()) return false;
      rows.set_length(length);
      rows.resize(rows.batch());
    }
    for (std::size_t i = 0; i < places_.size(); ++i) {
      Column& column = rows.columns[i];
      if (places_[i] == Header::kAbsent) cells_[i].assign(column.width, *column.if_absent);
      std::ranges::copy(cells_[i], column.cell(rows.lines.size()).begin());
    }
    rows.lines.push_back(table_.line());
    return true;
  }

  TextTable table_;
  std::optional<Radix> radix_;
  std::vector<std::size_t> places_;
  std::vector<std::vector<Bits>> cells_;
  bool holds_row_ = false;
  bool has_rows_ = false;
  bool has_bare_digits_ = false;
  bool is_plainly_hex_ = false;
  bool has_prefixed_input_ = false;  // in this row
  bool outputs_have_prefixes_ = false;
  bool outputs_are_bare_ = false;
  std::uint64_t doubtful_line_ = 0;  // the first whose 0x was only presumed to be a prefix
};

}  // namespace

std::unique_ptr<RowSource> text_rows(const std::string& path, std::ifstream file, Header header,
                                     const TableOptions& options) {
  return std::make_unique<TextRows>(path, std::move(file), std::move(header), options);
}

}  // namespace mxconform
