// Judges the results of an element operation under one scale.
#pragma once

#include <functional>
#include <string>

#include "oracle/permitted_map.hpp"
#include "suites/core/choice_log.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

// The type in which a scaled-encode receives its scale.
const Format& scale_format(const Operation& operation);

class ElementJudge {
 public:
  // `site_of` is asked only for a wrong input. A `map` saves finding all of the oracle's steps.
  ElementJudge(const Operation& operation, Bits scale, Tally& tally,
               std::function<Site(Bits input)> site_of, std::optional<PermittedMap> map = {});

  const PermittedMap& map() const { return map_; }

  const PermittedMap::Span& span_at(Bits input) {
    if (!span_.contains(input)) span_ = map_.at(input);
    return span_;
  }

  // Every input of `inputs`, which lie in one span, gave `output`. Null if that is permitted.
  Finding* judge(InputRange inputs, Bits output) {
    const Permitted& permitted = *span_at(inputs.first).permitted;
    if (permitted.choice() != nullptr || permitted.everything() || !permitted.contains(output))
      return judge_closely(inputs, output, permitted);
    tally_.checked += inputs.last - inputs.first + 1;
    return nullptr;
  }

  // As --input takes it.
  std::string input_text(Bits input) const;

 private:
  Finding* judge_closely(InputRange inputs, Bits output, const Permitted& permitted);

  const Operation& operation_;
  Bits scale_;
  Conversion conversion_;
  PermittedMap map_;
  PermittedMap::Span span_;
  Tally& tally_;
  ChoiceLog choices_;
  std::function<Site(Bits)> site_of_;
};

}  // namespace mxconform
