// What an element operation gave in one case, as runs of inputs with one output.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "oracle/permitted_map.hpp"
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

inline bool has_one_answer(const Operation& operation) {
  return operation.is_elementwise() && operation.rounding != Rounding::kStochastic;
}

// Both are empty unless the operation has one answer, and the case kept all of its outputs.
std::optional<Behaviour> behaviour_in_map(const Operation& operation,
                                          const std::vector<MapStep>& map);
std::optional<Behaviour> behaviour_in(const Operation& operation, const Case& plan,
                                      const Tally& tally);

// The tally of the sweep that left a map, not yet concluded. Sites are not kept.
Tally judge_again(const Operation& operation, const Behaviour& behaviour);

class SeenBehaviour {
 public:
  // `inputs` lie in `span`, whose answer must outlive this.
  void add(const PermittedMap::Span& span, InputRange inputs, Bits output);

  // By their first inputs; those of one span may overlap. Empty if there were too many.
  std::vector<Behaviour::Run> runs() const;
  // Only if every input was added.
  std::vector<MapStep> map() const;

 private:
  static constexpr std::size_t kMostRuns = std::size_t{1} << 16;

  using Key = std::pair<Bits, Bits>;  // the span's first input, and the output
  struct Hash {
    std::size_t operator()(const Key& key) const { return key.first * 0x9e3779b1 + key.second; }
  };

  std::unordered_map<Key, Behaviour::Run, Hash> runs_;
};

// "On `inputs` this matches rounding toward zero."; empty unless a known mistake gives every
// result.
std::string matching_hypothesis(const Behaviour& behaviour, const std::string& inputs);

}  // namespace mxconform
