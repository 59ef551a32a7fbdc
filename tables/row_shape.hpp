// Tells a row from a title, a note or a comment, so that none is passed over as one of those.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "tables/row_source.hpp"

namespace mxconform {

inline constexpr std::string_view kBlanks = " \t\r";
// In the order in which they are tried. The last stands for any run of blanks.
inline constexpr std::string_view kSeparators = "\t;,| ";

std::string_view trimmed(std::string_view text, std::string_view blanks = kBlanks);

// With no regard for quotes or comments. It is inline because it runs for every row.
inline void split_plainly(std::string_view text, char separator,
                          std::vector<std::string_view>& cells) {
  const auto is_blank = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r';
  };
  cells.clear();
  const char* const end = text.data() + text.size();
  for (const char* first = text.data();; ++first) {
    const char* last =
        separator == ' ' ? std::find_if(first, end, is_blank) : std::find(first, end, separator);
    if (last != first || separator != ' ') cells.emplace_back(first, last - first);
    if (last == end) return;
    first = last;
  }
}

// Hex digits, x, z and underscores, with no prefix.
bool is_memh_word(std::string_view word);

// Bit patterns or decimal numbers, and nothing else.
bool holds_numbers(std::string_view cell);

// Under any separator, and even if it could not be read.
bool looks_like_row(std::string_view line, const Header& header);

}  // namespace mxconform
