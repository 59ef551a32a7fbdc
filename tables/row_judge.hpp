// Gives recorded rows to the judges that a target's outputs get. A finding's site is its line.
#pragma once

#include <memory>

#include "suites/core/rows.hpp"
#include "suites/core/tally.hpp"
#include "tables/coverage.hpp"

namespace mxconform {

// A row that cannot be judged.
class BadRow : public InputError {
 public:
  BadRow(std::uint64_t line, std::string_view column, const std::string& message)
      : InputError(message), line(line), column(column) {}

  std::uint64_t line;
  std::string_view column;
};

class RowJudge {
 public:
  virtual ~RowJudge() = default;
  // `coverage` has just ticked them.
  virtual void judge(const Rows& rows, const Coverage& coverage) = 0;
  // Settles what only all rows show.
  virtual void finish(const Coverage& /*coverage*/) {}
};

// The operation and the tally must outlive the judge.
std::unique_ptr<RowJudge> row_judge(const Operation& operation, Tally& tally);

std::unique_ptr<RowJudge> element_row_judge(const Operation& operation, Tally& tally);
std::unique_ptr<RowJudge> block_row_judge(const Operation& operation, Tally& tally);
std::unique_ptr<RowJudge> product_row_judge(const Operation& operation, Tally& tally);

// The end of the rows from `first` on that have its tensor scales. Throws BadRow if those are out
// of range.
std::size_t end_of_tensor(const Rows& rows, std::size_t first);

// The counter of the inputs whose frequency of rounding each way was judged.
inline constexpr const char* kFrequenciesJudged = "frequencies judged";

}  // namespace mxconform
