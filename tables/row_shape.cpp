#include "tables/row_shape.hpp"

#include <charconv>

#include "oracle/notation.hpp"

namespace mxconform {
namespace {

constexpr std::string_view kPadding = " \t\r\"";

bool has_any(std::string_view text, std::string_view letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

bool has_prefix(std::string_view word) {
  const std::size_t width = word.find_first_not_of("0123456789");
  return has_hex_prefix(word) || (width < word.size() - 1 && word[width] == '\'');
}

// In bare digits, "Dec" is a month.
bool is_bit_pattern(std::string_view word) {
  if (word.empty()) return false;
  if (has_prefix(word)) return true;
  if (word.starts_with('-')) word.remove_prefix(1);
  return is_memh_word(word) && !(has_any(word, "abcdef") && has_any(word, "ABCDEF"));
}

bool is_number(std::string_view word) {
  double number = 0;
  return is_bit_pattern(word) ||
         std::from_chars(word.data(), word.data() + word.size(), number).ptr ==
             word.data() + word.size();
}

bool has_only(std::string_view cell, bool (*is_wanted)(std::string_view)) {
  std::vector<std::string_view> words;
  split_plainly(trimmed(cell, kPadding), ' ', words);
  return !words.empty() && std::ranges::all_of(words, is_wanted);
}

bool are_cells_of_row(const std::vector<std::string_view>& cells, const Header& header) {
  const auto is_bits = [](std::string_view cell) { return has_only(cell, is_bit_pattern); };
  // Whatever its columns are.
  if (cells.size() > 1 && std::ranges::all_of(cells, is_bits)) return true;
  if (cells.size() <= header.last_place()) return false;
  const std::vector<std::size_t> places = header.places();
  const std::string_view input = trimmed(cells[places[0]], kPadding);
  return (is_bits(input) && has_prefix(input)) ||
         std::ranges::all_of(places, [&](std::size_t place) { return is_bits(cells[place]); });
}

}  // namespace

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

bool is_memh_word(std::string_view word) {
  return !word.empty() && !has_hex_prefix(word) &&
         word.find_first_not_of("0123456789abcdefABCDEFxXzZ_") == std::string_view::npos;
}

bool holds_numbers(std::string_view cell) { return has_only(cell, is_number); }

bool looks_like_row(std::string_view line, const Header& header) {
  std::vector<std::string_view> cells;
  for (const std::string_view text :
       {line, line.substr(0, std::min(line.find("//"), line.find(" #")))}) {
    const std::string_view word = trimmed(text);
    if (is_memh_word(word) && !has_any(word, "_"))
      return !header.fields_of_word(word.size()).empty();
    for (const char separator : is_memh_word(word) ? "_" : kSeparators) {
      split_plainly(separator == '_' ? word : text, separator, cells);
      if (are_cells_of_row(cells, header)) return true;
    }
  }
  return false;
}

}  // namespace mxconform
