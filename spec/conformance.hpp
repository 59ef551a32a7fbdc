// Which operations an MX format needs, and which operations speak for it.
#pragma once

#include <string>
#include <vector>

#include "spec/operation.hpp"

namespace mxconform {

// One "must" that some operation has to cover.
struct Need {
  std::string pattern;  // for people: "quantize/*/e4m3/*"
  Kind kind;
  const Format* element;
  const Format* source = nullptr;  // null: any
  Overflow overflow = Overflow::kSaturate;
};

std::vector<Need> needs_of(const BlockFormat& format);
bool meets(const Operation& operation, const Need& need);

// Whether the specifications bind this operation. They do not bind an f64 source, an optional
// rounding or a format that is not MX; a fault there breaks only the target's own declaration.
bool is_bound_by_specification(const Operation& operation);
// How grave it is for this operation to break a clause of that level.
Level level_for(const Operation& operation, Level level);

// Whether the operation works on the format's elements. One on E8M0 concerns no format by itself.
bool concerns(const Operation& operation, const BlockFormat& format);

bool is_mx(const Operation& operation);

}  // namespace mxconform
