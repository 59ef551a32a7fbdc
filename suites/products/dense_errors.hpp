// Tests the errors of many dense sums together, for what no one of them can show: too much noise, a
// gain or a bias. docs/dot-products.md gives the tests.
#pragma once

#include <functional>
#include <unordered_set>
#include <vector>

#include "suites/core/tally.hpp"

namespace mxconform {

// Fewer terms say nothing of what is typical.
inline constexpr int kFewestDenseTerms = 16;
// The counter of the results that were tested together.
inline constexpr const char* kTestedTogether = "results tested together";

struct DenseSample {
  double sum;
  double weight;
  double error;
  double slack;  // what the result's own rounding, and the range, explain of the error
  // As in its TypicalError.
  double size;
  double lean;
  double sway;
  bool is_wrong;  // by itself
};

class DenseErrors {
 public:
  explicit DenseErrors(Tally& tally) : tally_(tally) {}

  // `locate` gives the result's site, and its place as the description. A row that repeats one of
  // its group is no new evidence, and is left out.
  void add(const DenseSample& sample, const std::function<Example()>& locate);
  // Tests the last group, however small.
  void finish();

 private:
  Tally& tally_;
  std::vector<DenseSample> group_;
  std::unordered_set<double> seen_;
  Example first_;
};

}  // namespace mxconform
