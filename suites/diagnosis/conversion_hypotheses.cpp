// The conversions that a faulty target may be doing in place of the one that it declares.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "oracle/exact.hpp"
#include "spec/catalogue.hpp"
#include "suites/diagnosis/behaviour.hpp"

namespace mxconform {
namespace {

// Within one of the oracle's steps, a hypothesis must never return to an earlier answer: the two
// ends of a run then speak for all of it.
struct Hypothesis {
  std::string name;
  std::function<Permitted(Bits input)> answer;
};

using Change = std::function<Exact(const Exact&)>;

Exact zero_like(const Exact& value) { return {value.negative}; }
Exact plus_zero(const Exact& value) { return value.is_zero() ? Exact() : value; }

Change flushing(const Format& format) {
  return [&format](const Exact& value) {
    return is_subnormal(value, format) ? zero_like(value) : value;
  };
}

Change where_finite(Change change) {
  return [change = std::move(change)](const Exact& value) {
    return value.is_finite() && !value.is_zero() ? change(value) : value;
  };
}

std::vector<const Format*> others_as_wide_as(const Format& format) {
  std::vector<const Format*> others;
  for (const Format* other : code_formats()) {
    if (other != &format && other->bits == format.bits && other != &kE8m0) others.push_back(other);
  }
  return others;
}

class EncodeHypotheses {
 public:
  explicit EncodeHypotheses(const Conversion& conversion)
      : own_(conversion),
        to_(*conversion.to),
        divisor_(conversion.divisor ? value_of(kF32, *conversion.divisor) : Exact{false, 1}) {}

  std::vector<Hypothesis> all() {
    add_roundings();
    add_zeros_and_signs();
    add_overflows();
    for (const Format* other : others_as_wide_as(to_))
      add_variant(fmt::format("encoding to {} instead", other->name), &Conversion::to, other);
    add_lost_precision();
    if (own_.divisor) {
      add("ignoring the scale", [by = divisor_](const Exact& value) { return value * by; });
      add("multiplying by the scale",
          [by = divisor_](const Exact& value) { return value * by * by; });
    }
    return std::move(hypotheses_);
  }

 private:
  void add_roundings() {
    constexpr std::pair<Rounding, const char*> kModes[] = {
        {Rounding::kTiesToEven, "rounding to nearest, ties to even"},
        {Rounding::kTiesAway, "rounding ties away from zero"},
        {Rounding::kTowardZero, "rounding toward zero"},
        {Rounding::kUpward, "rounding upward"},
        {Rounding::kDownward, "rounding downward"}};
    for (const auto& [mode, name] : kModes) add_variant(name, &Conversion::rounding, mode);
    add("rounding away from zero",
        where_finite([&to = to_](const Exact& value) { return round_away(value, to); }));
    if (own_.rounding != Rounding::kTiesToEven) return;
    add("rounding ties toward zero", where_finite([](const Exact& value) {
          return value - value.times_power_of_two(-2 * kF64.mantissa_bits);
        }));
  }

  void add_zeros_and_signs() {
    add("converting -0 as +0", plus_zero);
    add("dropping the sign of a zero result",
        [rounded = rounding()](const Exact& value) { return plus_zero(rounded(value)); });
    add("dropping the sign", &Exact::magnitude);
    add(fmt::format("reading subnormal {} inputs as zero", own_.from->name),
        [flush = flushing(*own_.from), by = divisor_](const Exact& value) {
          return flush(value * by) / by;
        });
    add("flushing subnormal results to zero",
        [flush = flushing(to_), rounded = rounding()](const Exact& value) {
          return flush(rounded(value));
        });
    add("flushing to zero below the smallest normal, before rounding", flushing(to_));
  }

  void add_overflows() {
    const auto infinity_where = [](std::function<bool(const Exact&)> holds) {
      return [holds = std::move(holds)](const Exact& value) {
        return holds(value) ? Exact::infinity(value.negative) : value;
      };
    };
    add("converting NaN as Inf", infinity_where(&Exact::is_nan));
    if (to_.specials == kNoSpecials) return;
    const bool saturates = own_.overflow == Overflow::kSaturate;
    add_variant(saturates ? "the other overflow mode: it does not saturate"
                          : "the other overflow mode: it saturates",
                &Conversion::overflow, saturates ? Overflow::kOverflow : Overflow::kSaturate);
    add("testing for overflow before rounding", infinity_where([&to = to_](const Exact& value) {
          return value.is_finite() && compare_magnitudes(value, largest(to)) > 0;
        }));
    hypotheses_.push_back({"saturating finite values only", [own = own_](Bits input) {
                             Conversion other = own;
                             other.overflow = own.from->is_infinity(input) ? Overflow::kOverflow
                                                                           : Overflow::kSaturate;
                             return permitted(other, input);
                           }});
  }

  void add_lost_precision() {
    for (const Format* between : {&kF32, &kF16, &kBf16}) {
      add(fmt::format("rounding twice, through {}", between->name),
          where_finite([between](const Exact& value) {
            return value_of(*between, nearest_code(value, *between));
          }));
    }
    const int mantissa_bits = own_.from->mantissa_bits;
    add("forgetting the bits that are shifted out for a subnormal result",
        where_finite([lowest = to_.emin() - mantissa_bits](const Exact& value) {
          return round_to_multiple(value, lowest, Rounding::kTowardZero);
        }));
    for (int kept = mantissa_bits - 1; kept > to_.mantissa_bits; --kept) {
      add(fmt::format("reading only the top {} bits of the mantissa", kept),
          where_finite([kept](const Exact& value) {
            return round_to_multiple(value, value.floor_log2() - kept, Rounding::kTowardZero);
          }));
    }
  }

  Change rounding() const {
    return where_finite(
        [own = own_](const Exact& value) { return round_to_grid(value, *own.to, own.rounding); });
  }

  // The declared conversion of a changed value.
  void add(std::string name, Change change) {
    hypotheses_.push_back(
        {std::move(name), [own = own_, by = divisor_, change = std::move(change)](Bits input) {
           return encode(change(value_of(*own.from, input) / by), *own.to, own.overflow,
                         own.rounding);
         }});
  }

  // The oracle with one other parameter.
  template <class Value>
  void add_variant(std::string name, Value Conversion::* parameter, Value value) {
    Conversion other = own_;
    other.*parameter = value;
    hypotheses_.push_back(
        {std::move(name), [other](Bits input) { return permitted(other, input); }});
  }

  Conversion own_;
  const Format& to_;
  Exact divisor_;
  std::vector<Hypothesis> hypotheses_;
};

std::vector<Hypothesis> decode_hypotheses(const Conversion& own) {
  const Format& from = *own.from;
  std::vector<Hypothesis> hypotheses;
  const auto add = [&](std::string name, const Format& read_as, Change change = std::identity()) {
    hypotheses.push_back({std::move(name), [own, read_as, change = std::move(change)](Bits code) {
                            return widen(change(value_of(read_as, code)), *own.to,
                                         *own.from->encoding_clause);
                          }});
  };
  for (const Format* other : others_as_wide_as(from))
    add(fmt::format("decoding {} instead", other->name), *other);
  Format changed = from;
  changed.specials = kNoSpecials;
  add("decoding NaN and Inf codes as ordinary numbers", changed);
  add("decoding Inf as NaN", from,
      [](const Exact& value) { return value.is_infinity() ? Exact::nan() : value; });
  add("decoding NaN as Inf", from,
      [](const Exact& value) { return value.is_nan() ? Exact::infinity(value.negative) : value; });
  add("decoding -0 as +0", from, plus_zero);
  add("dropping the sign", from, &Exact::magnitude);
  add("flushing subnormal codes to zero", from, flushing(from));
  add("flushing subnormal results to zero", from, flushing(*own.to));
  add("giving subnormal codes a leading one", from, [&from](const Exact& value) {
    const Exact one{value.negative, 1, from.emin()};
    return is_subnormal(value, from) ? (one + value).times_power_of_two(-1) : value;
  });
  for (const int power : {-1, 1, from.mantissa_bits}) {
    add(fmt::format("multiplying by 2^{}", power), from,
        [power](const Exact& value) { return value.times_power_of_two(power); });
  }
  return hypotheses;
}

bool explains(const Hypothesis& hypothesis, const Behaviour::Run& run) {
  return std::ranges::all_of(std::array{run.inputs.first, run.inputs.last}, [&](Bits input) {
    const Permitted answer = hypothesis.answer(input);
    // To permit everything is to explain nothing.
    return answer.contains(run.output) && (!answer.everything() || run.permitted->everything());
  });
}

}  // namespace

std::string matching_hypothesis(const Behaviour& behaviour, const std::string& inputs) {
  // The wrong runs first, since most hypotheses fall at once there.
  std::vector<Behaviour::Run> runs = behaviour.runs;
  if (std::ranges::partition(runs, &Behaviour::Run::is_wrong).begin() == runs.begin()) return "";
  const Conversion& conversion = behaviour.conversion;
  for (const Hypothesis& hypothesis : conversion.is_decode() ? decode_hypotheses(conversion)
                                                             : EncodeHypotheses(conversion).all()) {
    if (std::ranges::all_of(runs,
                            [&](const Behaviour::Run& run) { return explains(hypothesis, run); }))
      return fmt::format("On {} this matches {}.",
                         behaviour.has_every_input ? "every input" : inputs, hypothesis.name);
  }
  return "";
}

}  // namespace mxconform
