// After a crash: gives plain blocks and rows in place of those that are set aside.
#pragma once

#include <algorithm>
#include <span>

#include "oracle/dyadic.hpp"
#include "suites/core/case.hpp"

namespace mxconform {

// What an assertion is likely to refuse in a block or a row, likeliest first.
enum Oddity : std::uint8_t {
  kNotFinite,
  kVanishing,  // a block of zeros to quantize, or the scale code 0
};

// A block or a row is one of many alike, so each oddity is tried in turn, whole.
inline bool set_aside_next_oddity(std::string_view /*input*/, Declaration& declaration) {
  const Bits next = declaration.set_aside.size();
  if (next <= kVanishing) declaration.set_aside.push_back({next, next});
  return next <= kVanishing;
}

// With 1. True if it has replaced any.
template <class Code>
bool replace_odd(const Declaration& declaration, const Format& format, std::span<Code> codes,
                 bool zero_is_odd = false) {
  bool has_replaced = false;
  for (Code& code : codes) {
    const bool is_odd = format.is_finite(code)
                            ? zero_is_odd && code == 0 && is_set_aside(declaration, kVanishing)
                            : is_set_aside(declaration, kNotFinite);
    if (is_odd) code = power_of_two_code(format, 0);
    has_replaced |= is_odd;
  }
  return has_replaced;
}

bool replace_in_block(const Declaration& declaration, const Operand& operand,
                      std::span<std::uint32_t> scales, auto codes) {
  const bool in_scales =
      operand.is_scaled() && replace_odd(declaration, *operand.block->scale, scales, true);
  return replace_odd(declaration, *operand.element, codes) || in_scales;
}

// The replacements were judged along with the rest, and are no checks unless they were wrong.
inline void count_set_aside(std::uint64_t count, Tally& tally) {
  if (count == 0) return;
  tally.checked -= std::min(count, tally.checked - tally.wrong);
  tally.counters[kSetAside] += count;
}

}  // namespace mxconform
