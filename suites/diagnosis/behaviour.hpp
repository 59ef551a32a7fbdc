// What an element operation gave in one case, as runs of inputs with one output.
#pragma once

#include <optional>
#include <vector>

#include "oracle/convert.hpp"
#include "suites/core/case.hpp"

namespace mxconform {

struct Behaviour {
  // It lies within one of the oracle's steps.
  struct Run {
    InputRange inputs;
    Bits output;
    std::uint64_t count;  // of the inputs that were tried
    const Permitted* permitted;

    bool is_wrong() const { return !permitted->contains(output); }
  };

  Conversion conversion;
  bool has_every_input;
  std::vector<Run> runs;  // in ascending order
};

// Both are empty unless the operation is an element operation with one right answer, and the case
// kept all of its outputs.
std::optional<Behaviour> behaviour_in_map(const Operation& operation,
                                          const std::vector<MapStep>& map);
std::optional<Behaviour> behaviour_in(const Operation& operation, const Case& plan,
                                      const Tally& tally);

// The tally of the sweep that left a map, not yet concluded. Sites are not kept.
Tally judge_again(const Operation& operation, const Behaviour& behaviour);

}  // namespace mxconform
