#include "suites/core/choice_log.hpp"

#include "oracle/notation.hpp"

namespace mxconform {
namespace {

// Choices that span many inputs are recorded by what kind of result they give, not by its code.
enum Outcome : Bits {
  kTowardZero = Bits{1} << 32,
  kAwayFromZero,
  kNan,
  kInfinity,
  kLargest,
  kOther,
  kAsPositive
};
// Each value, and its text.
constexpr std::pair<const char*, const char*> kOutcomes[] = {
    {"toward-zero", "toward zero"},
    {"away-from-zero", "away from zero"},
    {"nan", "NaN"},
    {"inf", "Inf"},
    {"largest", "the largest value"},
    {"other", "another value"},
    {"as-positive", "the code of its magnitude"}};

}  // namespace

Bits ChoiceLog::kind_of(const Permitted& permitted, Bits result) {
  const Choice* choice = permitted.choice();
  const Format& format = permitted.format();
  if (choice == &choice::kE8m0Tie || choice == &choice::kInexactValue) {
    return result == permitted.codes().front() ? kTowardZero : kAwayFromZero;
  }
  // What the magnitude converts to is listed first.
  if (choice == &choice::kE8m0Negative &&
      std::ranges::count(permitted.codes().first(permitted.is_tie() ? 2 : 1), result) > 0)
    return kAsPositive;
  if (choice == &choice::kUnsignedNegative && result != 0 && format.is_finite(result))
    return kAsPositive;
  if (choice == &choice::kZeroBlock || choice == &choice::kAmaxFloor) return result;
  if (format.bits <= 8 && choice != &choice::kDirectedOverflow) return result;
  if (format.is_nan(result)) return kNan;
  if (format.is_infinity(result)) return kInfinity;
  return (result & format.magnitude_mask()) == format.largest_code() ? kLargest : kOther;
}

Chosen& ChoiceLog::start(const Permitted& permitted, Bits result, const std::string& input) {
  const Bits kind = kind_of(permitted, result);
  const Format& format = permitted.format();
  if (kind < kTowardZero)
    return tally_.note(*permitted.choice(), hex(format, result),
                       {0, input, code_text(format, result)});
  const auto [value, text] = kOutcomes[kind - kTowardZero];
  return tally_.note(*permitted.choice(), value, {0, input, text});
}

}  // namespace mxconform
