// What the results of the probes say about an accumulator. Nothing is claimed that one contradicts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "suites/products/accumulator_probes.hpp"

namespace mxconform {

struct AccumulatorFit {
  // Every result is a neighbour of the exact sum; nothing more is then fitted.
  bool is_exact = false;
  // Every fused adder, and every named model, that reproduces all of the results.
  std::vector<Model> fused;
  std::vector<std::string_view> named;
  // No model fits sums across blocks, so `fused` reproduces only the probes of one block.
  bool only_in_one_block = false;
  // The largest ratio tried, and the first at which a small term did not survive (0 if none).
  int widest_ratio = 0;
  int lost_at = 0;
  std::string subnormals;
  std::vector<std::string_view> flushed;  // of "elements" and "results"
};

AccumulatorFit fit_accumulator(const Operation& operation, const Probes& probes, Results results);

// "keeps 13 fraction bits after alignment, 32 products a step, truncates to 13 fraction bits; ..."
std::string fit_text(const AccumulatorFit& fit, std::size_t length);
// "aligned=13,step=32,sum=13,round=toward-zero"
std::string fit_value(const AccumulatorFit& fit, std::size_t length);

}  // namespace mxconform
