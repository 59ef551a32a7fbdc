// The suite of affine.
#pragma once

#include "suites/core/suite.hpp"
#include "suites/core/tensor.hpp"

namespace mxconform {

struct AffineTensor {
  Shape shape;
  std::vector<Bits> values;
  // Float32, one for each row. Offsets are unused where the operation takes none.
  std::vector<Bits> scales;
  std::vector<Bits> offsets;
  bool is_awkward = false;
};

class AffineCaller {
 public:
  AffineCaller(const Plan& plan, Trial& trial) : declaration_(plan.declaration), trial_(trial) {}

  static void list(const Plan& plan, const AffineTensor& tensor, Random& random, Rows& rows,
                   const RowSink& sink);
  void call_and_judge(const AffineTensor& tensor, Random& random);

 private:
  const Declaration& declaration_;
  Trial& trial_;
};

std::vector<Case> affine_cases(const Declaration& declaration, std::uint64_t seed);
// `input` is VALUE,SCALE, then OFFSET if there is one.
Case affine_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);

}  // namespace mxconform
