#include "spec/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <set>

namespace mxconform {
namespace {

// With these, every element lies near the range of f16, and every scale times any tensor scale in
// that of float32.
constexpr int kMostExponentBits = 5;
constexpr int kLargestBias = 16;
constexpr int kLargestExponent = 16;
constexpr std::size_t kLongestFormatName = 32;

struct OwnFormat {
  FormatDefinition definition;
  Format format;
};

struct Catalogue {
  std::mutex mutex;
  std::deque<OwnFormat> formats;
  std::deque<BlockFormat> blocks{kBlockFormats.begin(), kBlockFormats.end()};
};

Catalogue& catalogue() {
  static Catalogue only;
  return only;
}

void check_name(const std::string& name) {
  if (name.empty() || name.size() > kLongestFormatName ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") !=
          std::string::npos)
    throw BadField("name",
                   fmt::format("it has 1 to {} letters, digits, - and _", kLongestFormatName));
  if (name == "ue8m0" || std::ranges::count(kBlockFormats, name, &BlockFormat::name) > 0 ||
      std::ranges::count(kCodeFormats, name, &Format::name) > 0 ||
      std::ranges::count(kValueFormats, name, &Format::name) > 0)
    throw BadField("name", fmt::format("{} is built in; call yours something else", name));
}

int within(const char* field, std::int64_t value, int least, int most) {
  if (value < least || value > most)
    throw BadField(field, fmt::format("it is from {} to {} here, not {}", least, most, value));
  return static_cast<int>(value);
}

// Each once. The code of -0 keeps its sign.
std::set<Bits> magnitudes_of(const char* field, const std::vector<std::int64_t>& codes,
                             const Format& format) {
  std::set<Bits> magnitudes;
  for (const Bits code : codes) {
    if (code > format.last_code())
      throw BadField(field, fmt::format("{:#x} is no code of {} bits",
                                        static_cast<std::int64_t>(code), format.bits));
    magnitudes.insert(code == format.sign_bit() ? code : code & format.magnitude_mask());
  }
  return magnitudes;
}

Specials specials_of(const FormatDefinition& definition, const Format& format) {
  std::set<Bits> nans = magnitudes_of("nan", definition.nan, format);
  const std::set<Bits> infinities = magnitudes_of("infinity", definition.infinity, format);
  const bool minus_zero_is_nan = format.sign_bit() != 0 && nans.erase(format.sign_bit()) > 0;
  const Bits below_nans = format.magnitude_mask() - nans.size();
  if (!nans.empty() && *nans.begin() != below_nans + 1) {
    throw BadField(
        "nan",
        fmt::format(
            "list every magnitude from {:#x} up to {:#x}: NaNs are the top ones, or the code of -0",
            *nans.begin(), format.magnitude_mask()));
  }
  if (!infinities.empty() && infinities != std::set{below_nans})
    throw BadField("infinity",
                   fmt::format("it is the top magnitude that is not NaN, {:#x}", below_nans));
  return {nans.size(), !infinities.empty(), minus_zero_is_nan};
}

// Its name is left empty.
Format format_of(const FormatDefinition& definition) {
  check_name(definition.name);
  constexpr Encoding kEncodings[] = {Encoding::kSignMagnitude, Encoding::kUnsigned,
                                     Encoding::kTwosComplement};
  const bool is_integer = definition.sign == Sign::kTwosComplement;
  Format format{.encoding = kEncodings[static_cast<int>(definition.sign)]};
  format.exponent_bits =
      within("exponent-bits", definition.exponent_bits, 1, is_integer ? 1 : kMostExponentBits);
  const int others = format.exponent_bits + (definition.sign == Sign::kNone ? 0 : 1);
  format.mantissa_bits =
      within("mantissa-bits", definition.mantissa_bits, std::max(3 - others, 1), 8 - others);
  format.bits = others + format.mantissa_bits;
  format.specials = specials_of(definition, format);
  const char* special = format.has_nan() ? "nan" : "infinity";
  if (is_integer && format.specials != kNoSpecials)
    throw BadField(special, "two's complement has none");

  // The cases need 1 and 1.5 as normal numbers.
  const Bits half = Bits{1} << (format.mantissa_bits - 1);
  if (format.specials.nan_magnitudes + (format.has_infinity() ? 1 : 0) + 3 * half >
      format.magnitude_mask())
    throw BadField(special, "too few numbers are left: 1 and 1.5 must be normal");
  const int most_bias =
      std::min<int>((format.largest_code() - half) >> format.mantissa_bits, kLargestBias);
  format.bias =
      within("bias", definition.bias, std::max(format.emax() - kLargestExponent, 1), most_bias);
  return format;
}

// Null if they are the same format.
const char* differing_field(const Format& first, const Format& second) {
  if (first.encoding != second.encoding) return "sign";
  if (first.exponent_bits != second.exponent_bits) return "exponent-bits";
  if (first.mantissa_bits != second.mantissa_bits) return "mantissa-bits";
  if (first.bias != second.bias) return "bias";
  if (first.has_infinity() != second.has_infinity()) return "infinity";
  return first.specials != second.specials ? "nan" : nullptr;
}

}  // namespace

const Format& define_format(const FormatDefinition& definition) {
  const Format format = format_of(definition);
  auto& [mutex, formats, blocks] = catalogue();
  const std::lock_guard lock(mutex);
  for (const OwnFormat& known : formats) {
    if (known.definition.name != definition.name) continue;
    const char* field = differing_field(known.format, format);
    if (field == nullptr) return known.format;
    throw BadField(field, definition.name + " already means another format in this command");
  }
  if (formats.size() == kMostOwnFormats)
    throw BadField("name", fmt::format("there are at most {} formats", kMostOwnFormats));
  OwnFormat& own = formats.emplace_back(OwnFormat{definition, format});
  own.format.name = own.format.block_title = own.definition.name;
  return own.format;
}

std::vector<FormatDefinition> defined_formats() {
  const std::lock_guard lock(catalogue().mutex);
  std::vector<FormatDefinition> definitions;
  for (const OwnFormat& own : catalogue().formats) definitions.push_back(own.definition);
  return definitions;
}

std::vector<const Format*> code_formats() {
  const std::lock_guard lock(catalogue().mutex);
  std::vector<const Format*> formats;
  for (const Format& format : kCodeFormats) formats.push_back(&format);
  for (const OwnFormat& own : catalogue().formats) formats.push_back(&own.format);
  return formats;
}

const BlockFormat* block_format(const Format& element, const Format& scale, std::size_t length,
                                std::size_t rows) {
  const std::lock_guard lock(catalogue().mutex);
  for (const BlockFormat& block : catalogue().blocks) {
    if (block.element == &element && block.scale == &scale && block.length == length &&
        block.rows == rows)
      return &block;
  }
  return &catalogue().blocks.emplace_back(
      BlockFormat{element.name, element.name, &element, &scale, length, rows});
}

}  // namespace mxconform
