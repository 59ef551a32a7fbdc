#include "suites/elements/call.hpp"

namespace mxconform {
namespace {

// With nothing to record. No branch tells two neighbours apart, since stochastic rounding would
// mispredict it.
bool is_plainly_right(const Permitted& permitted, Bits output) {
  const std::span codes = permitted.codes();
  return permitted.choice() == nullptr && !codes.empty() &&
         std::min(codes.front() ^ output, codes.back() ^ output) == 0;
}

}  // namespace

Bits stand_in(const Declaration& declaration) {
  const Format& from = *conversion_of(declaration.operation).from;
  const Bits one = static_cast<Bits>(from.bias) << from.mantissa_bits;
  return is_set_aside(declaration, one) ? 0 : one;
}

void shape_element_call(const Declaration& declaration, std::size_t length,
                        const ElementBatch& values, Random& random, Batch& batch) {
  const Operation& operation = declaration.operation;
  const Conversion conversion = conversion_of(operation, values.scale);
  const std::size_t alignment = declaration.shapes.alignment;
  batch.clear(length);
  batch.independent_rows = length;
  batch.add_input(type_of(*conversion.from), length, 1,
                  {.offset = values.input_offset, .alignment = alignment});
  if (conversion.divisor)
    batch.add_input(type_of(scale_format(operation)), 1).set(0, 0, values.scale);
  if (operation.takes_random_words()) {
    auto* words = batch.add_input(MXCONFORM_U32, length).data<std::uint32_t>();
    for (std::size_t i = 0; i < length; ++i) words[i] = values.random_word.value_or(random.next());
  }
  batch.add_output(type_of(*conversion.to), length, 1,
                   {.offset = values.output_offset, .alignment = alignment});
}

void ElementCaller::list(const Plan& plan, const ElementBatch& values, Random& random, Rows& rows,
                         const RowSink& sink) {
  rows.resize(values.inputs.size());
  rows.put("input", values.inputs);
  rows.put("scale", std::array{values.scale});
  std::vector<std::uint32_t> words(plan.operation().takes_random_words() ? rows.count : 0);
  for (std::uint32_t& word : words) word = values.random_word.value_or(random.next());
  rows.put("random", words);
  sink(rows);
}

const std::vector<Bits>& ElementCaller::call_and_judge(const ElementBatch& values, Random& random) {
  shape_element_call(declaration_, values.inputs.size(), values, random, trial_.batch);
  trial_.batch.inputs()[0].write<Bits>(values.inputs);
  const bool sets_aside = !declaration_.set_aside.empty();
  const Bits spare = sets_aside ? stand_in(declaration_) : 0;
  for (std::size_t i = 0; sets_aside && i < values.inputs.size(); ++i) {
    if (is_set_aside(declaration_, values.inputs[i])) trial_.batch.inputs()[0].set(i, 0, spare);
  }
  trial_.call();
  outputs_.resize(values.inputs.size());

  trial_.batch.outputs()[0].read<Bits>(outputs_);

  if (!judge_ || scale_ != values.scale) {
    scale_ = values.scale;
    judge_.emplace(declaration_.operation, scale_, trial_.tally,
                   [this](Bits) { return trial_.site(position_); });
  }
  judge_->map().at_each(values.inputs, answers_);
  std::uint64_t plain = 0;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (sets_aside && is_set_aside(declaration_, values.inputs[i])) {
      ++trial_.tally.counters[kSetAside];
    } else if (is_plainly_right(*answers_[i], outputs_[i])) {
      ++plain;
    } else {
      position_ = i;
      judge_->judge({values.inputs[i], values.inputs[i]}, outputs_[i]);
    }
  }
  trial_.tally.checked += plain;
  return outputs_;
}

}  // namespace mxconform
