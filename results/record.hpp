// The record of a run: everything that result.json holds.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "spec/catalogue.hpp"
#include "suites/core/case.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

enum class Verdict { kPass, kWarn, kError, kFail };
enum class Conformance { kConformant, kNonconformant, kPartial, kNotOffered, kFailing };
enum class Accident { kCrash, kHang, kException, kExit };

template <>
struct Names<Verdict> {
  static constexpr std::string_view kValues[] = {"pass", "warn", "error", "fail"};
};
template <>
struct Names<Conformance> {
  static constexpr std::string_view kValues[] = {"conformant", "nonconformant", "partial",
                                                 "not-offered", "failing"};
};
template <>
struct Names<Accident> {
  static constexpr std::string_view kValues[] = {"crash", "hang", "exception", "exit"};
};

// The value under `key`, or an empty one.
template <class Map>
const Map::mapped_type& value_at(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type none{};
  return map.contains(key) ? map.at(key) : none;
}

// One operation as its adapter describes it; see mxconform_operation.
struct OfferedOperation {
  std::string name;
  std::string not_offered;
  std::string engine;
  std::string signature;
  std::size_t batch = 0;
  mxconform_shapes shapes{};
  bool finds_steps = false;
  bool has_scale_offset = false;
  std::size_t part = 0;  // see CaseResult
};

// A target as its adapter describes it; see mxconform_adapter.
struct Description {
  std::string name;
  std::string version;
  std::string unavailable;
  std::uint32_t device_count = 0;
  std::vector<OfferedOperation> operations;
  std::map<std::string, std::string> facts;
  std::map<std::string, std::string> variants;
};

// A slice that was lost.
struct SliceError {
  Accident kind = Accident::kCrash;
  std::string message;
  IndexRange slice;
  std::string input;  // empty if it could not be narrowed to one
  Site site;
  std::string replay;
};

struct CaseResult {
  std::string operation;
  std::string name;
  Tier tier = Tier::kQuick;
  std::string unit;
  std::uint64_t planned = 0;
  std::string not_run;
  Tally tally;
  std::vector<SliceError> errors;
  Verdict verdict = Verdict::kError;
  std::size_t part = 0;   // in a combined result, the part that it came from, counted from 1
  std::string inputs_of;  // an earlier version, if this case has had other inputs since

  // Where nothing was judged, nothing has passed.
  bool is_complete() const {
    return errors.empty() && tally.checked > 0 && tally.checked + tally.not_judged() == planned;
  }
};

// One of `count` shares of a plan, numbered from 0.
struct Shard {
  static constexpr std::size_t kMost = 100'000;

  std::size_t index = 0;
  std::size_t count = 0;  // 0 if the run is not sharded

  bool operator==(const Shard&) const = default;
};

// What the user asked for.
struct Selection {
  Tier tier = Tier::kFull;
  std::uint64_t seed = 1;
  std::vector<std::string> only;
  std::vector<std::string> cases;
  std::string input;
  std::int64_t index = -1;  // one batch of the selected cases
  bool strict = false;
  Shard shard;
  std::string formats_file;               // as --formats named it
  std::vector<FormatDefinition> formats;  // what it held

  bool is_shard() const { return shard.count > 0; }
  bool keeps_every_case() const {
    return cases.empty() && input.empty() && index < 0 && !is_shard();
  }
};

struct FormatVerdict {
  Conformance conformance = Conformance::kNotOffered;
  // What is broken; or what is not offered, not run or in error.
  std::vector<std::string> reasons;
};

// Something that --baseline or --require holds against a run.
struct Objection {
  Verdict verdict = Verdict::kFail;  // or kError, where something was not tested
  std::string operation;             // empty if it concerns the whole run
  std::string message;
};

struct Gate {
  bool has_baseline = false;
  std::vector<std::string> required;  // formats
  std::vector<Objection> objections;
};

struct Part;

inline std::set<std::string> ids_of_choices() {
  std::set<std::string> ids;
  for (const Choice* any : choice::kAll) ids.emplace(any->id);
  return ids;
}

struct Result {
  std::string suite_version;
  std::string specification;
  std::string argument;  // the target as the user named it
  Description target;
  std::map<std::string, std::string> machine;
  Selection selection;
  double seconds = 0;
  std::map<std::string, FormatVerdict> formats;
  std::vector<CaseResult> cases;
  std::string adapter_sha256;
  std::string plan_sha256;
  std::map<std::string, std::string> meta;  // the vendor's own words
  Gate gate;
  std::vector<std::string> lacks;  // the shards that a merge missed, in words
  std::vector<Part> parts;         // empty unless it is a combined result
  bool resumed = false;            // some of its slices ran in an earlier attempt
  std::set<std::string> known_choices = ids_of_choices();  // to the version that made it
  // That version held an undeclared accumulator to no default, and counted as checked what it could
  // not narrow.
  bool is_lenient = false;

  // The run that a case or an operation came from.
  const Result& run_of(std::size_t part) const;
};

// One of the results that a combined result joins. Its cases have moved there.
struct Part {
  Result result;
  std::string result_sha256;  // of its own result.json
  // It tried all that a "must" asks of the operations that it ran. Settled by combine.
  bool in_full = false;
};

inline const Result& Result::run_of(std::size_t part) const {
  return part == 0 ? *this : parts.at(part - 1).result;
}

}  // namespace mxconform
