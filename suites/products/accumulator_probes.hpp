// Dot products whose results show how an accumulator aligns, groups and rounds its terms.
#pragma once

#include <vector>

#include "suites/core/random.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

// The largest ratio between two terms of a probe is 2^kWidestProbe, if the formats reach so far.
inline constexpr int kWidestProbe = 40;

struct Probe {
  enum class Purpose { kFit, kSurvival, kSubnormalElement, kSubnormalResult };

  Purpose purpose = Purpose::kFit;
  bool is_one_block = true;
  // A survival probe is x - x + x / 2^ratio, in some order.
  int ratio = 0;
};

struct Probes {
  std::vector<Probe> probes;
  ProductBatch batch;  // row by row; a row for each probe
};

// Their number does not depend on `random`.
Probes accumulator_probes(const Operation& operation, std::size_t length, Random& random);

}  // namespace mxconform
