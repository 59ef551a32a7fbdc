// What judging found. Tallies of slices merge into the tally of their case.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "spec/format.hpp"

namespace mxconform {

// Where an input stood when the target was called with it.
struct Site {
  std::uint64_t index = 0;     // of the batch in its case
  std::uint64_t length = 0;    // rows in the batch
  std::uint64_t position = 0;  // the input's row
  std::uint64_t offset = 0;    // of the batch, in bytes past an aligned address
};

struct InputRange {
  Bits first = 0;
  Bits last = 0;
};

struct Example {
  std::string input;  // as --input takes it; empty if only the whole batch shows the fault
  std::string got;
  std::vector<std::string> permitted;
  std::string description;
  Site site;
};

// What a set of wrong results have in common; suites/diagnosis/pattern.hpp reads and writes it.
struct Pattern {
  std::uint64_t traits = ~std::uint64_t{0};
  InputRange magnitudes{~Bits{0}, 0};

  void narrow(const Pattern& other);
};

// Every breach of one clause in one case.
struct Finding {
  static constexpr std::size_t kMostRanges = 1024;

  std::string id;      // of the clause
  std::string clause;  // its number
  Level level = Level::kMust;
  std::string requirement;
  std::uint64_t count = 0;
  std::string unit;  // of `count`, where it is not the case's
  Example example;
  std::uint64_t rank = ~std::uint64_t{0};  // of the example; the lowest is kept
  std::vector<InputRange> ranges;          // of wrong inputs, from ordered sweeps
  bool ranges_cut = false;
  std::string diagnosis;
  std::string replay;
  // A sum over every wrong input and output: equal only for the same fault.
  std::uint64_t digest = 0;
  std::uint64_t digested = 0;  // how many of `count` the digest covers so far
  Pattern pattern;
  std::string known;  // the baseline's reason, if it lists this very fault

  bool breaks(const Clause& other) const { return id == other.id; }
  // True if the caller is to write the example, so that text is built only when it is kept.
  bool takes_example(std::uint64_t candidate_rank);
  // `breaches` is the digest of those counted since the last call.
  void digest_new(std::uint64_t breaches);
  // In ascending order.
  void add_range(InputRange range);
};

struct Chosen {
  std::uint64_t count = 0;
  std::string input;  // the first that showed it
  std::string text;   // for people; the value, unless given
};

struct ChoiceMade {
  std::string clause;
  std::string topic;
  // A value is short and never reworded: "0x7f", "floor". What follows a colon is a measurement,
  // which other inputs may move: "bounded:2^-6".
  std::map<std::string, Chosen> values;
};

// A behaviour map's step: from `input` on, the output is one of `outputs`. There are several in a
// noisy open range, and none where the behaviour was not stored.
struct MapStep {
  Bits input = 0;
  std::vector<Bits> outputs;
};

// Everything that the target returned in one slice, compressed; see suites/core/tape.hpp.
struct Tape {
  std::uint64_t first_index = 0;
  std::string bytes;
  std::uint64_t inputs = 0;  // a digest of what the target was given; 0 if that is not known
};

// The counter of elements that lay on a tie under the scale that a quantizer chose, and were right.
inline constexpr const char* kTiesJudged = "element ties judged";
// The counter of results that the oracle could not narrow. They are not among those checked.
inline constexpr const char* kNotJudged = "not judged";

struct Tally {
  std::uint64_t checked = 0;
  std::uint64_t wrong = 0;  // of those checked, how many had a result that is not permitted
  std::vector<Finding> findings;
  std::map<std::string, ChoiceMade> choices;  // by id
  std::map<std::string, std::uint64_t> counters;
  std::vector<MapStep> map;
  std::vector<Tape> tapes;

  std::uint64_t not_judged() const;
  bool breaks(const Clause& clause) const;
  bool has_failure() const { return std::ranges::any_of(findings, fails, &Finding::level); }
  // Null if it was not made.
  const ChoiceMade* made(const Choice& choice) const;
  void leave_unjudged(std::uint64_t count);
  Finding& blame(const Clause& clause, std::uint64_t count = 1);
  Chosen& note(const Choice& choice, const std::string& value, const Chosen& chosen);
  // `later` is the tally of a later slice of the same case.
  void merge(Tally later);
};

}  // namespace mxconform
