// Counts what a target chose where the text is open, without building text in the hot loop.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "oracle/permitted.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

class ChoiceLog {
 public:
  explicit ChoiceLog(Tally& tally) : tally_(tally) {}

  // `result` is permitted, and permitted.choice() is set.
  template <class InputText>
  void note(const Permitted& permitted, Bits result, std::uint64_t count, InputText input_text) {
    Chosen*& chosen = seen_[{permitted.choice(), kind_of(permitted, result)}];
    if (chosen == nullptr) chosen = &start(permitted, result, input_text());
    chosen->count += count;
  }

 private:
  // Equal for results that are the same choice.
  static Bits kind_of(const Permitted& permitted, Bits result);
  Chosen& start(const Permitted& permitted, Bits result, const std::string& input);

  Tally& tally_;
  std::map<std::pair<const Choice*, Bits>, Chosen*> seen_;
};

}  // namespace mxconform
