// What the oracle permits for rows of inputs, in a form that a testbench can compare.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "oracle/quantize_steps.hpp"
#include "suites/core/rows.hpp"

namespace mxconform {

// Rows of test vectors. After the inputs, each output has a column with one permitted result and a
// mask of the bits in which all of them agree. A product also has the ends of its range.
struct Sheet {
  Rows rows;
  // Of a column that lists the permitted results in words; empty if there is none.
  std::string_view text_name;
  std::vector<const std::string*> texts;  // valid until the next answer
};

Sheet sheet_for(const Operation& operation, const Rows& blank);
bool is_answer_column(std::string_view name);

class Answerer {
 public:
  Answerer(const Operation& operation, bool with_texts)
      : operation_(operation), with_texts_(with_texts) {}

  // Fills in the rest from the inputs.
  void answer(Sheet& sheet);

 private:
  void answer_elements(Sheet& sheet);
  void answer_quantize(Sheet& sheet, std::size_t row);
  void answer_dequantize(Rows& rows, std::size_t row);
  void answer_packing(Rows& rows, std::size_t row) const;
  void answer_limit(Sheet& sheet, std::size_t row);
  void answer_products(Sheet& sheet);
  void set_text(Sheet& sheet, std::size_t row, std::string text);

  const Operation& operation_;
  bool with_texts_;
  std::map<Bits, PermittedMap> by_scale_;
  std::map<Bits, QuantizeMaps> by_tensor_scale_;
  std::map<Bits, std::vector<std::optional<Permitted>>> dequantized_;  // by tensor scale
  std::map<const Permitted*, std::string> element_texts_;
  std::deque<std::string> texts_;
};

}  // namespace mxconform
