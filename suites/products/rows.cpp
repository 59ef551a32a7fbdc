// Dot products as the rows of a table.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "oracle/dot_model.hpp"
#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "suites/products/dense_errors.hpp"
#include "suites/products/judge.hpp"
#include "suites/products/suite.hpp"

namespace mxconform {
namespace {

// MX 6.1 defines the dot product of two blocks, and 6.2 that of longer vectors.
constexpr std::size_t kGemmLength = 128;

// The rows from `first` on that share its tensor scales, paired row by row.
ProductBatch products_in(const Operation& operation, const Rows& rows, std::size_t first) {
  const std::size_t count = end_of_tensor(rows, first) - first;
  ProductBatch batch(operation, {count, count, rows.length, Pairing::kRowByRow});
  rows.get("a", first, batch.a.codes);
  rows.get("b", first, batch.b.codes);
  for (const auto& [name, operand, matrix] :
       {std::tuple("a_scale", &operation.a, &batch.a), {"b_scale", &operation.b, &batch.b}}) {
    if (!operand->is_scaled()) continue;
    std::vector<std::uint32_t> own(rows[name].width);
    for (std::size_t row = 0; row < count; ++row) {
      rows.get(name, first + row, own);
      spread_scales(operation, *operand, own, matrix->scales_of(row));
    }
  }
  rows.get("c", first, batch.addends);
  batch.a.tensor_scale = rows.item("a_tensor_scale", first, kFloatOne);
  batch.b.tensor_scale = rows.item("b_tensor_scale", first, kFloatOne);
  return batch;
}

// The bits above the highest in which two codes differ.
Bits common_prefix(const Format& format, Bits first, Bits second) {
  return format.last_code() & (~Bits{0} << std::bit_width(first ^ second));
}

Bits mask_of_range(const Format& format, const PermittedSums& sums) {
  const Bits magnitudes = format.magnitude_mask();
  if (!sums.contains(0) && !sums.contains(format.sign_bit()))
    return common_prefix(format, sums.lowest, sums.highest);
  return magnitudes & common_prefix(format, 0, (sums.lowest | sums.highest) & magnitudes);
}

// It also tries every model on each row.
class ProductRowJudge {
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

  void judge(const Rows& rows) {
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

  void finish(bool /*holds_tier_full*/) {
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

void answer_products(const Operation& operation, Sheet& sheet) {
  Rows& rows = sheet.rows;
  const Format& format = *operation.value;
  const Accumulator accumulator = declared_accumulator(operation);
  ModelledRow modelled(operation);
  for (std::size_t row = 0; row < rows.count;) {
    const ProductBatch batch = products_in(operation, rows, row);
    for (std::size_t i = 0; i < batch.shape.results(); ++i, ++row) {
      PermittedSums sums = permitted_sums(operation, accumulator, batch.row(i));
      Bits expected = sums.lowest;
      if (accumulator.model) {
        modelled.load(batch.row(i));
        expected = modelled.result(*accumulator.model);
        sums = {&format, sums.clause, expected, expected, format.is_nan(expected)};
      } else if (sums.lowest != sums.highest && !sums.only_nan) {
        const Bits nearest = nearest_code(exact_dot(operation, batch.row(i)), format);
        if (sums.contains(nearest)) expected = nearest;
      }
      const bool is_range = !sums.only_nan && !sums.may_be_nan;
      Cells(rows, "expected")
          .set(row, sums.only_nan ? any_nan(format)
                                  : Masked{expected, is_range ? mask_of_range(format, sums) : 0});
      Cells(rows, "lowest")
          .set(row, is_range ? Masked{sums.lowest, sums.highest}
                             : Masked{format.nan_code(), format.nan_code()});
      if (!sheet.texts.empty()) sheet.texts[row] = sheet.keep_text(permitted_list(sums));
    }
  }
}

}  // namespace

RowJudge product_row_judge(const Operation& operation, Tally& tally) {
  return row_judge_of<ProductRowJudge>(operation, tally);
}

Rows product_rows(const Operation& operation) {
  require_plain_layout(operation);
  declared_accumulator(operation);
  const std::size_t block = block_length(operation);
  std::vector<Column> columns;
  std::vector<SpareColumn> spares;
  std::size_t longest = block;
  const auto add = [&](const Operand& operand, std::string_view codes, std::string_view scales) {
    if (operand.is_scaled()) {
      const Format& scale = *operand.block->scale;
      const std::size_t each = operand.block->length;
      columns.push_back(
          {scales, &scale, 1, false, each == kWhole ? 0 : each, power_of_two_code(scale, 0)});
      if (each != kWhole) longest = std::max(longest, each);
    } else {
      spares.push_back({scales, "", "the operation says that this operand has no scales"});
    }
    columns.push_back({codes, operand.element, block, false, 1});
  };
  add(operation.a, "a", "a_scale");
  add(operation.b, "b", "b_scale");
  if (operation.addend != nullptr) {
    columns.push_back({.name = "c", .format = operation.addend, .if_absent = 0});
  } else {
    spares.push_back({"c", fmt::format(":addend={}", operation.value->name),
                      "neither the operation nor the recorded rows have an addend"});
  }
  if (operation.has_tensor_scale)
    columns.insert(columns.end(), {{"a_tensor_scale", &kF32}, {"b_tensor_scale", &kF32}});
  columns.push_back(
      {.name = "output", .format = operation.value, .is_output = true, .is_range = true});
  Rows rows(columns);
  rows.spares = spares;
  rows.usual_length =
      std::min(operation.kind == Kind::kGemm ? std::max(kGemmLength, 2 * longest) : longest,
               kLongestPlannedRow / block * block);
  if (operation.accumulate.empty())
    rows.facts["precision"] = "held to 13 fraction bits; declare another with :accumulate=";
  return rows;
}

Answerer product_answerer(const Operation& operation) {
  return std::bind_front(answer_products, std::cref(operation));
}

}  // namespace mxconform
