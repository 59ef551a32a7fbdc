// A conversion's behaviour, from rows in any order: for each of the oracle's steps and each output,
// the lowest and the highest input that gave it.
#pragma once

#include <unordered_map>
#include <vector>

#include "oracle/permitted_map.hpp"
#include "suites/diagnosis/behaviour.hpp"

namespace mxconform {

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

}  // namespace mxconform
