#include "tables/row_judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/limits.hpp"
#include "suites/blocks/input.hpp"
#include "suites/elements/affine.hpp"
#include "suites/elements/limits.hpp"

namespace mxconform {
namespace {

class AffineRowJudge : public RowJudge {
 public:
  AffineRowJudge(const Operation& operation, Tally& tally)
      : operation_(operation), tally_(tally), choices_(tally) {}

  void judge(const Rows& rows, const Coverage& /*coverage*/) override {
    for (std::size_t row = 0; row < rows.count; ++row) {
      judge_affine(
          operation_,
          {rows["input"].items[row], rows["scale"].items[row], rows.item("offset", row, 0)},
          rows["output"].items[row], {.index = rows.line(row)}, choices_, tally_);
    }
  }

 private:
  const Operation& operation_;
  Tally& tally_;
  ChoiceLog choices_;
};

class LimitRowJudge : public RowJudge {
 public:
  LimitRowJudge(const Format& format, Tally& tally)
      : format_(format), limits_(limits_of(format)), tally_(tally) {}

  void judge(const Rows& rows, const Coverage& /*coverage*/) override {
    for (std::size_t row = 0; row < rows.count; ++row, ++tally_.checked) {
      const Bits number = rows["input"].items[row];
      if (number >= limits_.size() || limits_[number].permitted.empty()) {
        throw BadRow(rows.line(row), "input",
                     fmt::format("{} has no constant number {}", format_.name, number));
      }
      std::optional<Example> fault = fault_in(limits_[number], rows["output"].items[row]);
      if (!fault) continue;
      ++tally_.wrong;
      Finding& finding = tally_.blame(*format_.encoding_clause);
      fault->site.index = rows.line(row);
      if (finding.takes_example(number)) finding.example = std::move(*fault);
    }
  }

 private:
  const Format& format_;
  std::vector<Limit> limits_;
  Tally& tally_;
};

}  // namespace

std::unique_ptr<RowJudge> row_judge(const Operation& operation, Tally& tally) {
  if (operation.is_elementwise()) return element_row_judge(operation, tally);
  if (operation.is_product()) return product_row_judge(operation, tally);
  if (operation.kind == Kind::kAffine) return std::make_unique<AffineRowJudge>(operation, tally);
  if (operation.kind == Kind::kLimits)
    return std::make_unique<LimitRowJudge>(*operation.a.element, tally);
  return block_row_judge(operation, tally);
}

std::size_t end_of_tensor(const Rows& rows, std::size_t first) {
  std::size_t end = rows.count;
  for (const Column& column : rows.inputs()) {
    if (!column.name.ends_with("tensor_scale")) continue;
    const Bits scale = column.items[first];
    try {
      check_tensor_scale(scale);
    } catch (const InputError& cause) {
      throw BadRow(rows.line(first), column.name, cause.what());
    }
    std::size_t row = first;
    while (row < end && column.items[row] == scale) ++row;
    end = row;
  }
  return end;
}

}  // namespace mxconform
