// Finds the stretches of an element operation's rows in which the input counts up, so that a
// recorded sweep is judged a stretch at a time.
#pragma once

#include "suites/core/rows.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

struct RowRun {
  std::size_t row;  // the first
  InputRange inputs;
  Bits scale;
};

// The scale stays the same in a run, and so does `steady`, if it is given.
template <class Visit>
void for_each_run(const Rows& rows, const Column* steady, Visit visit) {
  constexpr std::size_t kStride = 32;
  const Bits* inputs = rows.columns[0].items.data();
  const Column* scales = rows.find("scale");
  for (std::size_t row = 0; row < rows.count;) {
    // With no branch inside, so that it is vectorised.
    const auto goes_on = [&](std::size_t first, std::size_t count) {
      Bits differences = 0;
      for (std::size_t i = first; i < first + count; ++i)
        differences |= (inputs[i] - i) ^ (inputs[row] - row);
      for (const Column* column : {scales, steady}) {
        if (column == nullptr) continue;
        for (std::size_t i = first; i < first + count; ++i)
          differences |= column->items[i] ^ column->items[row];
      }
      return differences == 0 && inputs[first + count - 1] > inputs[row];
    };
    std::size_t end = row + 1;
    if (end < rows.count && goes_on(end, 1)) {
      while (end + kStride <= rows.count && goes_on(end, kStride)) end += kStride;
      while (end < rows.count && goes_on(end, 1)) ++end;
    }
    visit(RowRun{row, {inputs[row], inputs[end - 1]}, scales == nullptr ? 0 : scales->items[row]});
    row = end;
  }
}

}  // namespace mxconform
