// What the oracle permits for rows of inputs, in a form that a testbench can compare.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "oracle/permitted.hpp"
#include "suites/core/rows.hpp"

namespace mxconform {

// One permitted result, and the bits in which all of them agree.
struct Masked {
  Bits expected = 0;
  Bits mask = 0;

  // So that it also admits whatever `other` does.
  void widen(const Masked& other) { mask &= other.mask & ~(expected ^ other.expected); }
};

inline Masked exactly(const Format& format, Bits code) { return {code, format.last_code()}; }
Masked any_nan(const Format& format);
Masked masked(const Permitted& permitted);

// The cells of one output.
class Cells {
 public:
  Cells(Rows& rows, std::string_view name)
      : expected_(&*std::ranges::find(rows.columns, name, &Column::name)) {}

  void set(std::size_t item, const Masked& answer) const {
    expected_[0].items[item] = answer.expected;
    expected_[1].items[item] = answer.mask;
  }
  void fill(std::size_t first, std::size_t count, const Masked& answer) const {
    std::fill_n(&expected_[0].items[first], count, answer.expected);
    std::fill_n(&expected_[1].items[first], count, answer.mask);
  }

 private:
  Column* expected_;  // the mask follows it
};

// Rows of test vectors. After the inputs, each output has a column of results and one of masks. A
// range also has its ends.
struct Sheet {
  Sheet(const Rows& blank, bool wants_texts);

  // Before it is answered.
  void clear_texts();
  // Kept until then. Only if it has texts.
  const std::string* keep_text(std::vector<std::string> results);

  Rows rows;
  // Of a column that lists the permitted results in words; empty if there is none.
  std::string_view text_name;
  std::vector<const std::string*> texts;  // empty if there is none

 private:
  std::deque<std::string> kept_;
};

bool is_answer_column(std::string_view name);

}  // namespace mxconform
