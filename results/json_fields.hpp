// For code that puts the record's structures in JSON of its own.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "oracle/notation.hpp"
#include "results/record.hpp"

// JSON readers lose integers above 2^53, so those are strings. A count is never negative.
template <>
struct nlohmann::adl_serializer<std::uint64_t> {
  static void to_json(json& out, std::uint64_t number) {
    if (number >> 53 != 0) {
      out = fmt::format("{:#x}", number);
    } else {
      nlohmann::to_json(out, number);
    }
  }
  static void from_json(const json& in, std::uint64_t& number) {
    if (in.is_string()) {
      number = mxconform::parse_bits(mxconform::kF64, in.get_ref<const std::string&>());
    } else if (in.is_number_unsigned()) {
      number = in.get_ref<const json::number_unsigned_t&>();
    } else {
      throw mxconform::InputError("a count is not a whole number");
    }
  }
};

namespace mxconform {

using nlohmann::json;

// Throws InputError if the bytes are malformed, or nested deeper than any record.
json parse_shallow(std::string_view bytes, json::input_format_t format);

// Reads one field, and names it in any error.
template <class T>
void read_field(const json& in, const char* key, T& value) {
  try {
    in.at(key).get_to(value);
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{}: {}", key, message.substr(message.find("] ") + 2));
  } catch (const InputError& error) {
    throw InputError("{}: {}", key, error.what());
  }
}

// For a field that is written only where it says something.
template <class T>
void read_if_present(const json& in, const char* key, T& value) {
  if (in.contains(key)) read_field(in, key, value);
}

#define MXCONFORM_WRITE(field) out[#field] = value.field;
#define MXCONFORM_READ(field) mxconform::read_field(in, #field, value.field);
#define MXCONFORM_READ_IF_PRESENT(field) read_if_present(in, #field, value.field);
#define MXCONFORM_EACH(VISIT, ...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(VISIT, __VA_ARGS__))

// Both directions for a type: a statement of each one's own, then the fields.
#define MXCONFORM_DEFINE_WITH(Type, write, read, ...)        \
  void to_json(json& out, const Type& value) {               \
    write;                                                   \
    MXCONFORM_EACH(MXCONFORM_WRITE, __VA_ARGS__)             \
  }                                                          \
  void from_json(const json& in, Type& value) { /* NOLINT */ \
    read;                                                    \
    MXCONFORM_EACH(MXCONFORM_READ, __VA_ARGS__)              \
  }
#define MXCONFORM_DEFINE(Type, ...) MXCONFORM_DEFINE_WITH(Type, , , __VA_ARGS__)

#define MXCONFORM_DECLARE(Type)               \
  void to_json(json& out, const Type& value); \
  void from_json(const json& in, Type& value); /* NOLINT */
MXCONFORM_EACH(MXCONFORM_DECLARE, InputRange, IndexRange, Tally, SliceError, Description,
               FormatDefinition, Result)

}  // namespace mxconform
