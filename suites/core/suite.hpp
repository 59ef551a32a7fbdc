// All that is particular to a kind of operation. `run`, `check`, `vectors` and `explain` ask here.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "suites/core/case.hpp"
#include "suites/core/sheet.hpp"

namespace mxconform {

class RowFeatures;

// Judges rows that were recorded elsewhere, with the judge that a target's outputs get. A finding's
// site is its line.
struct RowJudge {
  std::function<void(const Rows&)> judge;  // throws BadRow
  // Settles what only all rows show.
  std::function<void(bool holds_tier_full)> finish = [](bool) {};
};

template <class Judge>
RowJudge row_judge_of(const Operation& operation, Tally& tally) {
  const auto judge = std::make_shared<Judge>(operation, tally);
  return {std::bind_front(&Judge::judge, judge), std::bind_front(&Judge::finish, judge)};
}

// Fills in a sheet from its inputs.
using Answerer = std::function<void(Sheet&)>;

// What a case's behaviour map leads from and to.
struct MapAxes {
  const Format* from;
  const Format* to;
  InputRange inputs;
  bool is_scale_by_amax = false;
};

// What is made from an operation or a tally may keep a reference to it. Members from
// `pattern_sentence` on may be null.
struct Suite {
  // The operands, as a table with no rows. Throws InputError if no table can show the operation.
  Rows (*rows)(const Operation&);
  // Throws InputError if the declaration is impossible.
  std::vector<Case> (*cases)(const Declaration&, std::uint64_t seed);
  RowJudge (*row_judge)(const Operation&, Tally&);
  Answerer (*answerer)(const Operation&);
  // Of a row of an answered sheet, so that rows unlike those before them can come first.
  void (*row_features)(const Rows& sheet, std::size_t row, RowFeatures&);
  // The oracle's working. `values` are numbers or 0x bit patterns, and may throw InputError.
  std::string (*explain)(const Operation&, std::span<const std::string> values);

  // What the wrong results of a finding have in common, if its judge narrows patterns.
  std::string (*pattern_sentence)(const Operation&, const Pattern&) = nullptr;
  // The case that tries what --input names.
  Case (*input_case)(const Declaration&, std::uint64_t seed, std::string_view input) = nullptr;
  // What the C++ header calls a callable for one value or block; empty if only a whole call will
  // do.
  std::string (*signature)(const Operation&) = nullptr;
  // After a crash, on `input` if that is known. False if the whole batch must go instead.
  bool (*set_aside)(std::string_view input, Declaration&) = nullptr;
  std::optional<MapAxes> (*map_axes)(const Operation&) = nullptr;
  // What it declares that a reader of its verdict must know: {"Scale rule", "floor"}. A lenient
  // run held it to no default.
  std::pair<std::string, std::string> (*declares)(const Operation&, bool is_lenient) = nullptr;
  // Its patterns tell the classes, magnitudes and sites of inputs, as pattern.hpp reads them.
  bool has_input_patterns = true;
};

extern const Suite kElementSuite;
extern const Suite kLimitsSuite;
extern const Suite kAffineSuite;
extern const Suite kPackingSuite;
extern const Suite kDequantizeSuite;
extern const Suite kQuantizeSuite;
extern const Suite kProductSuite;

}  // namespace mxconform
