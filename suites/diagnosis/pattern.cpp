#include "suites/diagnosis/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "oracle/notation.hpp"

namespace mxconform {
namespace {

// Numbers of bits in Pattern::traits. Results store them, so each keeps its number.
enum Trait {
  kNanInput,
  kInfiniteInput,
  kNotFiniteInput,
  kZeroInput,
  kSubnormalInput,
  kNegative,
  kPositive,
  kTie,
  kRightIsZero,
  kRightIsSubnormal,
  kRightIsPowerOfTwo,
  kRightIsLargest,
  kRightIsTiny,
  kGivesTooManyBits,
  kGivesOtherSign,
  kGivesZero,
  kGivesNan,
  kGivesInfinity,
  kGivesLargest,
  kGivesNextLarger,
  kGivesNextSmaller,
  kBeforeOutput,
  kAfterFirstItem,
  kOddRows,
  kFirstInBatch = 26,
  kLastInBatch,
  kPastLast16,
  kPastLast64,
  kMisaligned,
  // Two fields of a number's bits: those that are set, then those that are clear.
  kPositionBits,
  kScaleBits = kPositionBits + 12,
};
constexpr int kPositionWidth = 6;
constexpr int kScaleWidth = 8;

constexpr std::uint64_t bit(int trait) { return std::uint64_t{1} << trait; }
constexpr std::uint64_t kSiteTraits = bit(kScaleBits) - bit(kFirstInBatch);

struct Phrase {
  Trait trait;
  const char* text;
};

// Of each group, the first that holds is told.
constexpr std::initializer_list<Phrase> kPhraseGroups[] = {
    {{kNanInput, "is NaN"},
     {kInfiniteInput, "is infinite"},
     {kNotFiniteInput, "is Inf or NaN"},
     {kZeroInput, "is zero"},
     {kSubnormalInput, "is subnormal"}},
    {{kNegative, "is negative"}, {kPositive, "is positive"}},
    {{kTie, "is an exact tie"}},
    {{kRightIsZero, "should give zero"},
     {kRightIsSubnormal, "should give a subnormal"},
     {kRightIsTiny, "should give zero or a subnormal"},
     {kRightIsLargest, "should give the largest magnitude"},
     {kRightIsPowerOfTwo, "should give a power of two"}},
    {{kGivesTooManyBits, "gives more bits than a code has"},
     {kGivesOtherSign, "gives the wrong sign"},
     {kGivesZero, "gives zero"},
     {kGivesNan, "gives NaN"},
     {kGivesInfinity, "gives Inf"},
     {kGivesLargest, "gives the largest magnitude"},
     {kGivesNextLarger, "gives the next larger magnitude"},
     {kGivesNextSmaller, "gives the next smaller magnitude"}},
    {{kBeforeOutput, "lies before the output"},
     {kAfterFirstItem, "lies after the output or between its rows"}},
    {{kOddRows, "comes with an odd number of rows"}},
    {{kFirstInBatch, "is the first of its batch"},
     {kLastInBatch, "is the last of its batch"},
     {kPastLast16, "stands after its batch's last whole vector of 16"},
     {kPastLast64, "stands after its batch's last whole vector of 64"}},
    {{kMisaligned, "is in a batch that is not aligned"}},
};

void mark(Pattern& pattern, Trait trait, bool holds) { pattern.traits |= holds ? bit(trait) : 0; }

void mark_number(Pattern& pattern, Trait field, int width, Bits number) {
  const Bits mask = bit(width) - 1;
  pattern.traits |= ((number & mask) | (~number & mask) << width) << field;
}

// How many of a number's low bits were the same throughout, and what they were.
std::pair<int, Bits> shared_bits(const Pattern& pattern, Trait field, int width) {
  const Bits mask = bit(width) - 1;
  const Bits set = pattern.traits >> field & mask;
  const int count = std::countr_one(set | (pattern.traits >> (field + width) & mask));
  return {count, set & (bit(count) - 1)};
}

bool is_zero(const Format& format, Bits code) {
  return format.encoding != Encoding::kExponentOnly && format.magnitude(code) == 0 &&
         !format.is_nan(code);
}

void mark_right_answer(Pattern& pattern, const Format& to, Bits right, Bits output) {
  const Bits magnitude = to.magnitude(right);
  const bool same_sign = to.is_negative(right) == to.is_negative(output) && to.is_finite(output);
  mark(pattern, kRightIsZero, is_zero(to, right));
  mark(pattern, kRightIsSubnormal, is_subnormal(to, right));
  mark(pattern, kRightIsTiny, is_zero(to, right) || is_subnormal(to, right));
  mark(pattern, kRightIsLargest, magnitude == to.largest_code());
  mark(pattern, kRightIsPowerOfTwo,
       to.mantissa_bits > 0 && magnitude != 0 && (magnitude & to.mantissa_mask()) == 0);
  if (output > to.last_code()) return;
  mark(pattern, kGivesOtherSign,
       !same_sign && to.is_finite(output) && to.magnitude(output) == magnitude);
  mark(pattern, kGivesNextLarger, same_sign && to.magnitude(output) == magnitude + 1);
  mark(pattern, kGivesNextSmaller, same_sign && to.magnitude(output) + 1 == magnitude);
}

std::string magnitudes_text(InputRange magnitudes, const Format& from) {
  if (magnitudes.first > magnitudes.last || !from.is_finite(magnitudes.last)) return "";
  // Only the code of INT8's -2 has a sign here.
  const auto text = [&](Bits code) {
    return decimal(from, code).substr(from.is_negative(code) ? 1 : 0);
  };
  if (magnitudes.first == magnitudes.last) return "has the magnitude " + text(magnitudes.first);
  const bool is_one_binade = magnitudes.first > from.mantissa_mask() &&
                             (magnitudes.first ^ magnitudes.last) <= from.mantissa_mask();
  return fmt::format("has a magnitude from {} to {}{}", text(magnitudes.first),
                     text(magnitudes.last), is_one_binade ? " (one binade)" : "");
}

}  // namespace

Pattern pattern_of(const Format& from, InputRange inputs) {
  Pattern pattern{0, {from.magnitude(inputs.first), from.magnitude(inputs.last)}};
  mark(pattern, kNanInput, from.is_nan(inputs.first));
  mark(pattern, kInfiniteInput, from.is_infinity(inputs.first));
  mark(pattern, kNotFiniteInput, !from.is_finite(inputs.first));
  mark(pattern, kZeroInput, is_zero(from, inputs.first) && is_zero(from, inputs.last));
  mark(pattern, kSubnormalInput,
       is_subnormal(from, inputs.first) && is_subnormal(from, inputs.last));
  if (from.sign_bit() != 0 && !from.is_nan(inputs.first))
    mark(pattern, from.is_negative(inputs.first) ? kNegative : kPositive, true);
  return pattern;
}

Pattern pattern_of(const Format& from, InputRange inputs, const Permitted& permitted, Bits output) {
  Pattern pattern = pattern_of(from, inputs);
  const Format& to = permitted.format();
  mark(pattern, kTie, permitted.is_tie());
  if (permitted.codes().size() == 1 && to.is_finite(permitted.codes()[0]))
    mark_right_answer(pattern, to, permitted.codes()[0], output);
  mark(pattern, kGivesTooManyBits, output > to.last_code());
  if (output > to.last_code()) return pattern;
  mark(pattern, kGivesZero, is_zero(to, output));
  mark(pattern, kGivesNan, to.is_nan(output));
  mark(pattern, kGivesInfinity, to.is_infinity(output));
  mark(pattern, kGivesLargest, to.magnitude(output) == to.largest_code());
  return pattern;
}

bool is_subnormal(const Format& format, Bits code) {
  const Bits magnitude = format.magnitude(code);
  return format.encoding != Encoding::kTwosComplement && magnitude != 0 &&
         magnitude <= format.mantissa_mask();
}

Pattern pattern_of_stray_write(std::ptrdiff_t distance, std::size_t rows) {
  Pattern pattern{bit(distance < 0 ? kBeforeOutput : kAfterFirstItem)};
  mark(pattern, kOddRows, rows % 2 == 1);
  return pattern;
}

Pattern under_scale(Pattern pattern, Bits scale_code) {
  mark_number(pattern, kScaleBits, kScaleWidth, scale_code);
  return pattern;
}

Pattern at_site(Pattern pattern, const Site& site) {
  mark(pattern, kFirstInBatch, site.position == 0);
  mark(pattern, kLastInBatch, site.position + 1 == site.length);
  mark(pattern, kPastLast16, site.position >= site.length / 16 * 16);
  mark(pattern, kPastLast64, site.position >= site.length / 64 * 64);
  mark(pattern, kMisaligned, site.offset != 0);
  mark_number(pattern, kPositionBits, kPositionWidth, site.position);
  return pattern;
}

void narrow_to_position(Pattern& pattern, std::uint64_t position, std::uint64_t length) {
  pattern.traits &= at_site({~kSiteTraits}, {.length = length, .position = position}).traits;
}

bool lie_apart(const Pattern& first, const Pattern& second) {
  const auto differ_in = [&](std::uint64_t exclusive) {
    return (first.traits & exclusive) != 0 && (second.traits & exclusive) != 0 &&
           (first.traits & second.traits & exclusive) == 0;
  };
  return first.magnitudes.last < second.magnitudes.first ||
         second.magnitudes.last < first.magnitudes.first ||
         differ_in(bit(kNegative) | bit(kPositive)) ||
         differ_in(bit(kGivesZero) | bit(kGivesNan) | bit(kGivesInfinity) | bit(kGivesLargest)) ||
         differ_in(bit(kGivesNextLarger) | bit(kGivesNextSmaller));
}

Pattern without_site(Pattern pattern) {
  if (tells_site(pattern)) pattern.traits &= ~kSiteTraits;
  return pattern;
}

bool has_site_traits(const Pattern& pattern) { return (pattern.traits & kSiteTraits) != 0; }

bool tells_site(const Pattern& pattern) {
  return pattern.traits != Pattern().traits &&
         ((pattern.traits & (bit(kPositionBits) - bit(kFirstInBatch))) != 0 ||
          shared_bits(pattern, kPositionBits, kPositionWidth).first > 0);
}

std::string pattern_sentence(std::string_view subject, const Pattern& pattern, const Format& from) {
  std::vector<std::string> phrases;
  for (const std::initializer_list<Phrase> group : kPhraseGroups) {
    const auto holding = std::ranges::find_if(
        group, [&](const Phrase& phrase) { return (pattern.traits & bit(phrase.trait)) != 0; });
    if (holding != group.end()) phrases.emplace_back(holding->text);
  }
  if (const auto [count, lane] = shared_bits(pattern, kPositionBits, kPositionWidth);
      count > 0 && (pattern.traits & bit(kFirstInBatch)) == 0)
    phrases.push_back(fmt::format("stands in lane {} of {}", lane, bit(count)));
  if (const auto [count, scale] = shared_bits(pattern, kScaleBits, kScaleWidth);
      count == kScaleWidth)
    phrases.push_back(fmt::format("is under the scale {:#04x}", scale));
  if ((pattern.traits & bit(kZeroInput)) == 0)
    phrases.push_back(magnitudes_text(pattern.magnitudes, from));
  const std::string text = listed(phrases);
  return text.empty() ? "No one sign, class or range holds all that are wrong."
                      : fmt::format("Every {} {}.", subject, text);
}

std::string listed(std::vector<std::string> phrases) {
  std::erase(phrases, "");
  if (phrases.size() < 2) return phrases.empty() ? "" : phrases.front();
  return fmt::format("{}, and {}", fmt::join(phrases.begin(), phrases.end() - 1, ", "),
                     phrases.back());
}

}  // namespace mxconform
