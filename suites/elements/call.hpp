// One call of an element operation: encode, decode or scaled-encode.
#pragma once

#include <optional>
#include <vector>

#include "suites/core/case.hpp"
#include "suites/core/random.hpp"
#include "suites/elements/judge.hpp"

namespace mxconform {

struct ElementBatch {
  std::vector<Bits> inputs;
  Bits scale = 0;
  std::size_t input_offset = 0;
  std::size_t output_offset = 0;
  std::optional<std::uint32_t> random_word;  // for every value, instead of a random one
};

// The plain input that takes the place of those that are set aside.
Bits stand_in(const Declaration& declaration);

// Lays out the operands for `length` values, with the scale and the random words in place.
void shape_element_call(const Declaration& declaration, std::size_t length,
                        const ElementBatch& values, Random& random, Batch& batch);

// Calls the target and judges what it gives, for the batches of one slice.
class ElementCaller {
 public:
  ElementCaller(const Plan& plan, Trial& trial) : declaration_(plan.declaration), trial_(trial) {}

  static void list(const Plan& plan, const ElementBatch& values, Random& random, Rows& rows,
                   const RowSink& sink);

  // Returns the outputs; for an input that is set aside, that of its stand-in.
  const std::vector<Bits>& call_and_judge(const ElementBatch& values, Random& random);

 private:
  const Declaration& declaration_;
  Trial& trial_;
  std::optional<ElementJudge> judge_;
  Bits scale_ = 0;
  std::size_t position_ = 0;
  std::vector<Bits> outputs_;
  std::vector<const Permitted*> answers_;
};

}  // namespace mxconform
