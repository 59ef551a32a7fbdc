// Reads a TOML file that people write. Each error is an InputError that starts with its line.
#pragma once

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "spec/names.hpp"

namespace mxconform {

template <class Action>
auto at_line_of(const toml::node& node, Action action) {
  return at_place(fmt::format("{}: ", node.source().begin.line), action);
}

[[noreturn]] inline void refuse(const toml::node& node, std::string_view message) {
  throw InputError("{}: {}", node.source().begin.line, message);
}

template <class T>
const auto& as(const toml::node& node, std::string_view what) {
  if (const auto* typed = node.as<T>()) return *typed;
  refuse(node, fmt::format("'{}' has the wrong type", what));
}

template <class T>
const auto& field(const toml::table& table, std::string_view key) {
  if (!table.contains(key)) refuse(table, fmt::format("'{}' is missing", key));
  return as<T>(*table.get(key), key);
}

inline std::string text_field(const toml::table& table, std::string_view key) {
  return *field<std::string>(table, key);
}

// A misspelt key would go unnoticed.
inline const toml::table& table_with(const toml::node& node, std::string_view what,
                                     const std::vector<std::string>& keys) {
  const toml::table& table = as<toml::table>(node, what);
  for (const auto& [key, value] : table) {
    if (std::ranges::count(keys, key.str()) == 0)
      refuse(value, unknown_name("key", key.str(), keys).what());
  }
  return table;
}

inline toml::table parse_toml(std::string_view text) {
  // toml++ limits the nesting of values, but recurses once for each part of a dotted key.
  constexpr std::ptrdiff_t kMostDotsInLine = 1000;
  std::size_t number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (std::ranges::count(line, '.') > kMostDotsInLine)
      throw InputError("{}: more than {} dots in a line", number, kMostDotsInLine);
  }

  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace mxconform
