// A result regrouped for reading: one fault shows in many cases, and an operation has many cases.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/record.hpp"

namespace mxconform {

struct Sighting {
  const CaseResult* result;
  const Finding* finding;
};

// One requirement that one operation breaks.
struct Fault {
  std::string anchor;               // in report.html
  std::vector<Sighting> sightings;  // the one that says most comes first

  const CaseResult& result() const { return *sightings.front().result; }
  const Finding& finding() const { return *sightings.front().finding; }
  // The baseline lists it in every case that shows it.
  bool is_known() const;
};

struct OperationResult {
  Operation operation;
  std::string anchor;
  std::vector<const CaseResult*> cases;
  std::vector<Fault> faults;
  Verdict verdict = Verdict::kPass;  // of its worst case
  std::uint64_t checked = 0;
  std::uint64_t not_judged = 0;
  std::map<std::string, ChoiceMade> choices;
};

// In the order in which they first ran; once for each part of a combined result. They point into
// `cases`.
std::vector<OperationResult> by_operation(std::span<const CaseResult> cases);

// Of every operation: failures before warnings, and new ones before known ones.
std::vector<const Fault*> gravest_first(const std::vector<OperationResult>& operations);

}  // namespace mxconform
