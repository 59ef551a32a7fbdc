// The cases behind a saved result, planned again with no target.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/record.hpp"

namespace mxconform {

class StoredPlan {
 public:
  explicit StoredPlan(const Result& result) : result_(result) {}

  // Null unless the case left tapes that were made with the inputs of today's plan.
  const Case* taped_case(const CaseResult& finished);

 private:
  const Result& result_;
  std::map<std::pair<std::size_t, std::string>, std::vector<Case>> by_operation_;
};

}  // namespace mxconform
