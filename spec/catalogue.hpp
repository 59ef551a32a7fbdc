// The formats that this process knows by name: the built-in ones, and the user's own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/format.hpp"
#include "spec/names.hpp"

namespace mxconform {

enum class Sign { kMagnitude, kNone, kTwosComplement };

template <>
struct Names<Sign> {
  static constexpr std::string_view kValues[] = {"magnitude", "none", "twos-complement"};
};

// A format as a user writes it, and as a result keeps it; see docs/formats.md.
struct FormatDefinition {
  std::string name;
  Sign sign = Sign::kMagnitude;
  std::int64_t exponent_bits = 0;
  std::int64_t mantissa_bits = 0;
  std::int64_t bias = 0;
  // Codes. One of a signed format stands for its negative too.
  std::vector<std::int64_t> infinity;
  std::vector<std::int64_t> nan;
};

// What a definition cannot be, and which of its fields says so.
class BadField : public InputError {
 public:
  BadField(std::string field, const std::string& message)
      : InputError(field + ": " + message), field(std::move(field)) {}

  std::string field;
};

inline constexpr std::size_t kMostOwnFormats = 256;

// From now on operations take it by name. Throws BadField if it is impossible or beyond our limits,
// or if its name means another format already.
const Format& define_format(const FormatDefinition& definition);
std::vector<FormatDefinition> defined_formats();

// The built-in ones first. They last as long as the process.
std::vector<const Format*> code_formats();
// The same address for the same fields.
const BlockFormat* block_format(const Format& element, const Format& scale, std::size_t length,
                                std::size_t rows = 1);

}  // namespace mxconform
