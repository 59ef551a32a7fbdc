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
  bool needs_ties = false;  // no run meets it that judged no element on a tie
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

// That, or whether it decodes the format's scale.
bool bears_on(const Operation& operation, const BlockFormat& format);
bool is_mx(const Operation& operation);

// A part of the specifications that operations speak to.
struct Subject {
  std::string_view title;
  std::string_view clause;
  std::array<Kind, 2> kinds;
  bool is_of_scales = false;  // any kind, on the scale's format
};

inline constexpr Subject kSubjects[] = {
    {"Element codes", "OFP8 5.1, MX 5.3", {Kind::kDecode, Kind::kLimits}},
    {"Conversion to elements", "OFP8 5.2.1, MX 5.3", {Kind::kEncode, Kind::kScaledEncode}},
    {"Scale codes", "MX 5.4.1", {}, true},
    {"Value of a block", "MX 5.1", {Kind::kDequantize, Kind::kDequantize}},
    {"Dot products", "MX 6.1, 6.2", {Kind::kDot, Kind::kGemm}},
    {"Conversion to a block", "MX 6.3", {Kind::kQuantize, Kind::kQuantize}},
    {"Packing", "as declared", {Kind::kPack, Kind::kUnpack}},
};

bool speaks_to(const Operation& operation, const Subject& subject, const BlockFormat& format);

}  // namespace mxconform
