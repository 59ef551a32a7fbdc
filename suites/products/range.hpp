// Tells, from the exponents of each row, whether a sum's intermediates stay clear of the ends of
// the accumulator's ranges. Only the results in doubt then need the oracle.
#pragma once

#include <algorithm>
#include <vector>

#include "suites/products/screen.hpp"

namespace mxconform {

// Magnitudes other than zero lie between 2^lowest and 2^highest.
struct Binades {
  int lowest = 0;
  int highest = 0;

  Binades operator+(Binades other) const {
    return {lowest + other.lowest, highest + other.highest};
  }
  Binades operator|(Binades other) const {
    return {std::min(lowest, other.lowest), std::max(highest, other.highest)};
  }
};

// From best to worst.
enum class Range {
  kSafe,  // nothing can overflow or underflow
  kUnsure,
  kBeyond,  // every term may be lost
};

class RangeScreen {
 public:
  // The batch must outlive it.
  RangeScreen(const Operation& operation, const Accumulator& accumulator,
              const ProductBatch& batch);

  Range range_of(std::size_t result, const Estimate& estimate) const;

 private:
  struct Row {
    Binades scales;  // with and without the tensor's
    Range operands;
  };

  std::vector<Row> survey(const Operand& operand, const Matrix& matrix) const;

  bool is_exact_;
  // The normal ranges in which each is held.
  Binades result_;
  Binades unscaled_;
  Binades scaled_;
  Binades operands_;
  const ProductShape& shape_;
  std::vector<Row> a_;
  std::vector<Row> b_;
};

}  // namespace mxconform
