// Looking up what a user typed, and saying what they may have meant.
#pragma once

#include <fmt/core.h>

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mxconform {

// Bad usage or input. The message is one line that names the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  template <class First, class... Rest>
  InputError(fmt::format_string<First, Rest...> message, First&& first, Rest&&... rest)
      : std::runtime_error(
            fmt::format(message, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

// Runs `action`, and starts any InputError with `place`.
template <class Action>
auto at_place(const std::string& place, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(place + error.what());
  }
}

// The target cannot be run here, though nothing is wrong with what the user asked.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The candidate with the least edit distance, ignoring case; empty if none is close.
std::string nearest_name(std::string_view typed, std::span<const std::string> candidates);

// "unknown format 'e4m2'; did you mean 'e4m3'?", or the list of names if none is close.
InputError unknown_name(std::string_view what, std::string_view typed,
                        std::span<const std::string> candidates);

// The row of `table` whose name is `typed`. Throws unknown_name.
template <class Table, class NameOf>
const auto& find_named(std::string_view what, std::string_view typed, const Table& table,
                       NameOf name_of) {
  for (const auto& row : table) {
    if (name_of(row) == typed) return row;
  }
  std::vector<std::string> names;
  names.reserve(std::size(table));
  for (const auto& row : table) names.emplace_back(name_of(row));
  throw unknown_name(what, typed, names);
}

// Specialised for each enumeration with `kValues`: its names, in the enumerators' order.
template <class Enum>
struct Names;

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return Names<Enum>::kValues[static_cast<std::size_t>(value)];
}

template <class Enum>
Enum parse_name(std::string_view what, std::string_view typed) {
  const auto& names = Names<Enum>::kValues;
  const auto& found = find_named(what, typed, names, [](std::string_view name) { return name; });
  return static_cast<Enum>(&found - std::data(names));
}

std::vector<std::string> split(std::string_view text, char separator);

}  // namespace mxconform
