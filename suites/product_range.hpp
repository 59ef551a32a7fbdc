// Tells, from the exponents of each row, whether a sum's intermediates stay clear of the ends of
// the accumulator's ranges. Only the results in doubt then need the oracle.
#pragma once

#include <vector>

#include "suites/product_screen.hpp"

namespace mxconform {

enum class Range {
  kSafe,  // nothing can overflow or underflow
  kUnsure,
  kBeyond,  // every term may be lost
};

class RangeScreen {
 public:
  // The arguments must outlive it.
  RangeScreen(const Operation& operation, const Accumulator& accumulator,
              const ProductBatch& batch);

  Range range_of(std::size_t result, const Estimate& estimate) const;

 private:
  // A row's scales, with and without the tensor's, lie between 2^lowest and 2^highest.
  struct RowScales {
    int lowest;
    int highest;
    Range operands;
  };

  std::vector<RowScales> survey(const Operand& operand, const Matrix& matrix) const;

  const Format& result_;
  const Accumulator& accumulator_;
  const ProductShape& shape_;
  std::vector<RowScales> a_;
  std::vector<RowScales> b_;
};

}  // namespace mxconform
