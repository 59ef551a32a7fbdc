// The bits that a model of a hardware adder gives for a dot product.
#pragma once

#include <optional>
#include <vector>

#include "oracle/dot.hpp"

namespace mxconform {

// A row's products, worked out once for any number of models.
class ModelledRow {
 public:
  explicit ModelledRow(const Operation& operation) : operation_(&operation) {}

  // Tensor scales are ignored: no model has them.
  void load(const DotRow& row);
  Bits result(const Model& model) const;
  // Any two NaNs are the same result, and so are the two zeros.
  bool reproduces(const Model& model, Bits observed) const;

  struct Product {
    int k;
    Dyadic value;
    int exponent;         // the sum of the factors' exponent fields, not normalised
    int exponent_as_f16;  // the same once the elements are converted to f16
    int scale_exponent;
  };

 private:
  const Operation* operation_;
  int length_ = 0;
  std::vector<Product> products_;  // other than zero, in order
  Dyadic addend_;
  std::optional<Bits> non_finite_result_;
};

// Whether the row is of the kind on which captures confirm the model.
bool is_confirmed(const Model& model, const Operation& operation, const DotRow& row);

}  // namespace mxconform
