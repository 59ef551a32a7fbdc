// What a conversion of one value may give.
#pragma once

#include <optional>

#include "oracle/permitted.hpp"
#include "spec/operation.hpp"

namespace mxconform {

struct Exact;

// value -> code. NaN gives any NaN, or anything where the format has none; Inf overflows.
Permitted encode(const Exact& value, const Format& format, Overflow mode, Rounding rounding);

// value -> a wide result: exact where the result type holds it, otherwise either neighbour.
Permitted widen(const Exact& value, const Format& result, const Clause& clause);

// An element operation: encode, decode, or scaled-encode under one scale.
struct Conversion {
  const Format* from;
  const Format* to;
  Overflow overflow = Overflow::kSaturate;
  Rounding rounding = Rounding::kTiesToEven;
  // The input is divided by this float32 first.
  std::optional<Bits> divisor;

  bool is_decode() const { return from->bits <= 8; }
  auto operator<=>(const Conversion&) const = default;
};

// `scale` is the scale of a scaled-encode, in the type that the operation declares.
Conversion conversion_of(const Operation& operation, Bits scale = 0);

Permitted permitted(const Conversion& conversion, Bits input);

// What a scaled-encode breaks in place of `clause`: the specifications define no division by a
// scale.
const Clause& clause_under_scale(const Conversion& conversion, const Clause* clause);

// Up to eight float32 roundings, each of at most 2^-24.
inline constexpr int kQuotientErrorExponent = -21;

// value / divisor -> code, for a divisor that is no power of two. Implementations multiply by a
// float32 reciprocal, so the quotient may be off by a few float32 roundings.
Permitted encode_quotient(const Exact& value, const Exact& divisor, const Format& format,
                          Overflow mode, Rounding rounding);

// How often stochastic rounding should go each way.
struct Odds {
  static constexpr int kBits = 32;

  Bits away_code;
  // The chance of `away_code`, in units of 2^-kBits, rounded down.
  std::uint64_t chance;
};

// Empty unless the input lies strictly between two finite elements.
std::optional<Odds> odds_of(const Conversion& conversion, Bits input);

}  // namespace mxconform
