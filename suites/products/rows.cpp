#include "suites/products/rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/dot_model.hpp"
#include "oracle/notation.hpp"
#include "suites/products/dense_errors.hpp"
#include "suites/products/judge.hpp"
#include "tables/row_judge.hpp"

namespace mxconform {
namespace {

// It also tries every model on each row.
class ProductRowJudge : public RowJudge {
 public:
  ProductRowJudge(const Operation& operation, Tally& tally)
      : operation_(operation),
        judge_(operation),
        modelled_(operation),
        tally_(tally),
        dense_(tally) {
    for (const Model& model : kModels) {
      if (model.takes(operation)) matches_.emplace_back(&model, 0);
    }
  }

  void judge(const Rows& rows, const Coverage& /*coverage*/) override {
    for (std::size_t first = 0; first < rows.count;) {
      const ProductBatch batch = products_in(operation_, rows, first);
      const auto outputs = std::span(rows["output"].items).subspan(first, batch.shape.results());
      const std::vector<std::uint32_t> results(outputs.begin(), outputs.end());
      judge_.judge(batch, results,
                   {.site = [&](std::size_t i) { return Site{.index = rows.line(first + i)}; },
                    .rank = rows.line(first)},
                   Errors::kMeasuredInRange, tally_, &dense_);
      for (std::size_t i = 0; i < results.size() && !matches_.empty(); ++i) {
        modelled_.load(batch.row(i));
        for (auto& [model, count] : matches_)
          count += modelled_.reproduces(*model, results[i]) ? 1 : 0;
      }
      rows_ += results.size();
      first += results.size();
    }
  }

  void finish(const Coverage& /*coverage*/) override {
    dense_.finish();
    note_worst_error(tally_);
    std::vector<std::string_view> complete;
    for (const auto& [model, count] : matches_) {
      tally_.counters[fmt::format("{}{}", kModelCounter, model->name)] = count;
      if (count == rows_) complete.push_back(model->name);
    }
    std::ranges::stable_sort(matches_, std::greater(), &Match::second);
    std::vector<std::string> counts;
    counts.reserve(matches_.size());
    for (const auto& [model, count] : matches_)
      counts.push_back(fmt::format("{} {}", model->name, grouped(count)));
    if (counts.empty()) return;
    tally_.note(choice::kAccumulator,
                complete.empty() ? "unknown" : fmt::format("model={}", complete[0]),
                {rows_, "",
                 fmt::format("{} every row (rows matched: {})",
                             complete.empty() ? "no model reproduces"
                             : complete.size() == 1
                                 ? fmt::format("{} reproduces", complete[0])
                                 : fmt::format("{} each reproduce", fmt::join(complete, ", ")),
                             fmt::join(counts, "; "))});
  }

 private:
  using Match = std::pair<const Model*, std::uint64_t>;

  const Operation& operation_;
  ProductJudge judge_;
  ModelledRow modelled_;
  Tally& tally_;
  DenseErrors dense_;
  std::uint64_t rows_ = 0;
  std::vector<Match> matches_;
};

}  // namespace

ProductBatch products_in(const Operation& operation, const Rows& rows, std::size_t first) {
  const std::size_t count = end_of_tensor(rows, first) - first;
  ProductBatch batch(operation, {count, count, rows.length, Pairing::kRowByRow});
  const auto copy = [&](std::string_view name, auto& to) {
    if (!to.empty()) std::copy_n(rows[name].cell(first).data(), to.size(), to.begin());
  };
  copy("a", batch.a.codes);
  copy("b", batch.b.codes);
  copy("a_scale", batch.a.scales);
  copy("b_scale", batch.b.scales);
  copy("c", batch.addends);
  batch.a.tensor_scale = rows.item("a_tensor_scale", first, kFloatOne);
  batch.b.tensor_scale = rows.item("b_tensor_scale", first, kFloatOne);
  return batch;
}

std::unique_ptr<RowJudge> product_row_judge(const Operation& operation, Tally& tally) {
  return std::make_unique<ProductRowJudge>(operation, tally);
}

}  // namespace mxconform
