#include "results/releases.hpp"

#include <algorithm>

namespace mxconform {
namespace {

// The cases of the first release, which every baseline has seen. This list never grows.
constexpr std::string_view kFirstCases[] = {"accumulator",  "alone",
                                            "boundaries",   "code-and-scale-pairs",
                                            "code-pairs",   "code-pairs-everywhere",
                                            "constants",    "every-a",
                                            "every-amax",   "every-b",
                                            "every-binade", "every-boundary",
                                            "every-code",   "every-frequency",
                                            "every-input",  "every-pair",
                                            "every-scale",  "extreme-words",
                                            "float-state",  "frequencies",
                                            "input",        "lanes",
                                            "lost-bits",    "many-random",
                                            "many-shapes",  "many-wide-random",
                                            "mixed-rows",   "one-amax",
                                            "positions",    "properties",
                                            "random",       "scale-edges",
                                            "scale-pairs",  "scales",
                                            "shapes",       "special-blocks",
                                            "specials",     "table",
                                            "tails",        "tensor-properties",
                                            "wide-random"};

// The topics of 0.1.0 and 0.2.0. Nor does this one.
constexpr std::string_view kFirstTopics[] = {"NaN code",
                                             "NaN code when the sign is set",
                                             "overflow when rounding toward zero",
                                             "NaN converts to",
                                             "NaN with the sign set converts to",
                                             "-2 and below convert to",
                                             "a tie between powers of two goes",
                                             "zero converts to",
                                             "a negative value converts to",
                                             "a value below 2^-127 converts to",
                                             "a value above 2^127 converts to",
                                             "infinity converts to",
                                             "a value between two results goes",
                                             "a value above the largest result gives",
                                             "a value above the largest float32 gives",
                                             "scale rule",
                                             "scale of a zero block",
                                             "scale of a block below the smallest scale",
                                             "scale of a block with Inf",
                                             "Inf in a block converts to",
                                             "scale of a block with NaN",
                                             "accumulator",
                                             "worst error"};

}  // namespace

std::string_view edition_of_inputs(std::string_view suite_version, const Operation& operation) {
  // 0.2.0 only added cases. 0.3.0 gives quantizers other blocks, and varies the tensor scale.
  const bool changed = operation.kind == Kind::kQuantize ||
                       (operation.kind == Kind::kDequantize && operation.has_tensor_scale);
  return suite_version == "0.2.0" || (suite_version == "0.3.0" && !changed) ? "0.1.0"
                                                                            : suite_version;
}

bool is_later_case(std::string_view name) { return std::ranges::count(kFirstCases, name) == 0; }

bool is_later_topic(std::string_view topic) { return std::ranges::count(kFirstTopics, topic) == 0; }

bool judges_as_today(std::string_view suite_version) {
  return suite_version != "0.1.0" && suite_version != "0.2.0";
}

}  // namespace mxconform
