// Checks a saved result with no target present.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/record.hpp"

namespace mxconform {

struct Verification {
  // kFail for what does not follow, kError for what is missing.
  std::vector<Objection> objections;
  std::size_t cases_judged = 0;
  std::uint64_t checks_judged = 0;
  // By the name of a case: for how many operations its findings had to be taken on trust.
  std::map<std::string, std::size_t> on_trust;
};

Verification verify(const Result& result);

}  // namespace mxconform
