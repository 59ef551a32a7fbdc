#include "suites/products/call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "suites/core/set_aside.hpp"
#include "suites/diagnosis/other_layout.hpp"
#include "suites/products/dense_errors.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostRowsInCall = 8192;
constexpr std::size_t kProbesOfASmallCall = 8;
constexpr std::size_t kTermsOfAProbe = 6;

template <class To, class From>
std::vector<To> gathered(const std::vector<From>& items, std::size_t row_length,
                         std::span<const std::size_t> rows) {
  std::vector<To> result(rows.size() * row_length);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::copy_n(&items[rows[i] * row_length], row_length, &result[i * row_length]);
  return result;
}

// With 1, 1.5, 2 or 3 times the scale 1 or 2, whose sums every accumulator holds or nearly holds.
void fill_plainly(const Operand& operand, Matrix& matrix, Random& random) {
  const Format& element = *operand.element;
  const bool has_no_two = element.emax() == 0;
  for (auto& code : matrix.codes)
    code = std::min((2 * element.bias + random.below(has_no_two ? 2 : 4))
                        << (element.mantissa_bits - 1),
                    element.largest_code());
  if (!operand.is_scaled()) return;
  const Format& scale = *operand.block->scale;
  for (auto& code : matrix.scales) code = (scale.bias + random.below(2)) << scale.mantissa_bits;
}

// Returns the number of results whose inputs it has replaced.
std::uint64_t replace_set_aside(const Declaration& declaration, ProductBatch& batch) {
  const Operation& operation = declaration.operation;
  const auto replace_in = [&](const Operand& operand, Matrix& matrix) {
    std::vector<bool> replaced(matrix.shape.rows);
    for (std::size_t row = 0; row < replaced.size(); ++row) {
      replaced[row] = replace_in_block(declaration, operand, matrix.scales_of(row),
                                       std::span(&matrix.code(row, 0), matrix.shape.length));
    }
    return replaced;
  };
  const std::vector<bool> of_a = replace_in(operation.a, batch.a);
  const std::vector<bool> of_b = replace_in(operation.b, batch.b);
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < batch.shape.results(); ++i) {
    const bool in_addend =
        operation.addend != nullptr &&
        replace_odd(declaration, *operation.addend, std::span(&batch.addends[i], 1));
    count += in_addend || of_a[batch.shape.a_row(i)] || of_b[batch.shape.b_row(i)];
  }
  return count;
}

// The table of scales for those rows. A tile has those of its first row.
std::vector<std::uint32_t> table_of(const Operation& operation, const Operand& operand,
                                    const Matrix& matrix, std::span<const std::size_t> rows) {
  if (has_free_scales(operation, operand))
    return gathered<std::uint32_t>(matrix.scales, matrix.blocks, rows);
  std::vector<std::uint32_t> table;
  for (std::size_t i = 0; i < rows.size(); i += operand.block->rows)
    std::ranges::copy(own_scales(operation, operand, matrix.row(rows[i]).scales),
                      std::back_inserter(table));
  return table;
}

}  // namespace

ProductCaller::ProductCaller(const Plan& plan, Trial& trial)
    : declaration_(plan.declaration),
      operation_(plan.operation()),
      trial_(trial),
      judge_(operation_) {}

std::vector<ProductCaller::Band> ProductCaller::bands(std::size_t count,
                                                      mxconform_extent accepted) {
  std::vector<Band> all;
  for (std::size_t first = 0; first < count; first += all.back().used) {
    const std::size_t rows = fit(std::min(count - first, kMostRowsInCall), accepted);
    all.push_back({first, std::min(rows, count - first), rows});
  }
  return all;
}

ProductBatch ProductCaller::with_shared_scales(const Declaration& declaration, ProductBatch batch) {
  const Operation& operation = declaration.operation;
  const bool is_dot = operation.kind == Kind::kDot;
  // The tiles of a dot span the rows of a call, which are those of its results.
  if (is_dot && (operation.a.has_tiles() || operation.b.has_tiles()))
    batch = batch.rows(operation, 0, batch.shape.results());
  const mxconform_shapes& accepted = declaration.shapes;
  for (const Band band : bands(batch.shape.a_rows, accepted.rows))
    share_scales(operation, operation.a, batch.a, band.first, band.used);
  for (const Band band : bands(batch.shape.b_rows, is_dot ? accepted.rows : accepted.columns))
    share_scales(operation, operation.b, batch.b, band.first, band.used);
  return batch;
}

Placement ProductCaller::placement(Random* awkward) const {
  if (awkward != nullptr) return awkward_placement(declaration_.shapes, *awkward);
  Placement plain = plain_placement(declaration_.shapes);
  plain.padding = 0;
  return plain;
}

void ProductCaller::add_operand(const Operand& operand, const Matrix& matrix,
                                std::span<const std::size_t> rows, Random* awkward, Batch& to) {
  const Shape shape{rows.size(), matrix.shape.length};
  if (operand.block == nullptr) {
    const int axis = operand.layout.axis;
    add_tensor(to, Direction::kInput, MXCONFORM_U16, shape, axis, placement(awkward))
        .write<std::uint32_t>(gathered<std::uint32_t>(matrix.codes, shape.length, rows), axis == 0);
    return;
  }
  const OperandLayout layout(operand, shape, trial_.target);
  if (operand.is_scaled()) {
    Placement of_scales = placement(awkward);
    if (operation_.zero_padding) of_scales.padding = 0;
    layout.write_scales(layout.add_scales(to, Direction::kInput, of_scales),
                        table_of(operation_, operand, matrix, rows));
  }
  layout.write_codes(layout.add_codes(to, Direction::kInput, placement(awkward)),
                     gathered<std::uint8_t>(matrix.codes, shape.length, rows));
}

void ProductCaller::call_once(const ProductBatch& batch, Band down, Band across, Random* awkward,
                              std::vector<std::uint32_t>& results) {
  const ProductShape& shape = batch.shape;
  const bool is_gemm = operation_.kind == Kind::kGemm;
  const std::size_t width = is_gemm ? shape.b_rows : 1;
  std::vector<std::size_t> a_rows(down.rows);
  std::vector<std::size_t> b_rows(is_gemm ? across.rows : down.rows);
  for (std::size_t i = 0; i < a_rows.size(); ++i)
    a_rows[i] = is_gemm ? down[i] : shape.a_row(down[i]);
  for (std::size_t i = 0; i < b_rows.size(); ++i)
    b_rows[i] = is_gemm ? across[i] : shape.b_row(down[i]);

  Batch& call = trial_.batch;
  call.clear(shape.length);
  add_operand(operation_.a, batch.a, a_rows, awkward, call);
  add_operand(operation_.b, batch.b, b_rows, awkward, call);
  std::vector<std::uint32_t> items(down.rows * across.rows);
  if (operation_.addend != nullptr) {
    for (std::size_t row = 0; row < down.rows; ++row) {
      for (std::size_t column = 0; column < across.rows; ++column)
        items[row * across.rows + column] = batch.addends[down[row] * width + across[column]];
    }
    call.add_input(type_of(*operation_.addend), down.rows, across.rows, placement(awkward))
        .write<std::uint32_t>(items);
  }
  if (operation_.has_tensor_scale) {
    for (const Matrix* matrix : {&batch.a, &batch.b})
      call.add_input(MXCONFORM_F32, 1).set(0, 0, matrix->tensor_scale);
  }
  const Buffer& output =
      call.add_output(type_of(*operation_.value), down.rows, across.rows, placement(awkward));
  trial_.call();
  output.read<std::uint32_t>(items);
  for (std::size_t row = 0; row < down.used; ++row)
    std::copy_n(&items[row * across.rows], across.used, &results[down[row] * width + across.first]);
}

std::vector<std::uint32_t> ProductCaller::call(const ProductBatch& batch, Random* awkward) {
  const mxconform_shapes& accepted = declaration_.shapes;
  std::vector<std::uint32_t> results(batch.shape.results());
  if (operation_.kind == Kind::kDot) {
    for (const Band down : bands(results.size(), accepted.rows))
      call_once(batch, down, {0, 1, 1}, awkward, results);
    return results;
  }
  for (const Band down : bands(batch.shape.a_rows, accepted.rows)) {
    for (const Band across : bands(batch.shape.b_rows, accepted.columns))
      call_once(batch, down, across, awkward, results);
  }
  return results;
}

// Writes one operand in its declared layout, and reads it back in another.
ProductBatch ProductCaller::misread(ProductBatch batch, bool is_a, const Operand& read_as) {
  const Operand& operand = is_a ? operation_.a : operation_.b;
  Matrix& matrix = is_a ? batch.a : batch.b;
  std::vector<std::size_t> rows(matrix.shape.rows);
  std::iota(rows.begin(), rows.end(), 0);
  Batch written;
  written.clear(matrix.shape.length);
  add_operand(operand, matrix, rows, nullptr, written);
  const OperandLayout layout(read_as, matrix.shape, trial_.target);
  if (has_free_scales(operation_, operand))
    layout.read_scales(written.inputs().front(), matrix.scales);
  std::vector<std::uint8_t> codes(matrix.shape.size());
  layout.read_codes(written.inputs().back(), codes);
  std::ranges::copy(codes, matrix.codes.begin());
  return batch;
}

std::string ProductCaller::other_layout_text(const ProductBatch& batch, Results results) {
  for (const bool is_a : {true, false}) {
    const Operand& operand = is_a ? operation_.a : operation_.b;
    if (operand.block == nullptr) continue;
    const auto reading = [&](const ProductBatch& given, Results got) -> Reading {
      return [=, this, got = std::vector(got.begin(), got.end())](const Operand& read_as) {
        return judge_.permits_all(misread(given, is_a, read_as), got);
      };
    };
    const auto probe = [&](Random& random) {
      ProductBatch plain = batch;
      fill_plainly(operation_.a, plain.a, random);
      fill_plainly(operation_.b, plain.b, random);
      // Few terms, so that each sum must be exact: a long one would pass under any layout.
      const std::size_t one_in = divide_up(plain.shape.length, kTermsOfAProbe);
      for (auto& code : plain.a.codes) code = random.below(one_in) == 0 ? code : 0;
      plain = with_shared_scales(declaration_, std::move(plain));
      return reading(plain, call(plain, nullptr));
    };
    const std::string layout =
        LayoutFinder().find(operand, (is_a ? batch.a : batch.b).shape, reading(batch, results),
                            results.size() < kProbesOfASmallCall ? kProbesOfASmallCall : 1, probe);
    if (!layout.empty())
      return fmt::format("Every result of this call is right if {} is read {}.", is_a ? 'A' : 'B',
                         layout);
  }
  return "";
}

void ProductCaller::list(const Plan& plan, const ProductInputs& inputs, Random& /*random*/,
                         Rows& rows, const RowSink& sink) {
  const std::size_t results = inputs.batch.shape.results();
  for (std::size_t first = 0; first < results; first += rows.count) {
    rows.resize(std::min(rows.batch(), results - first));
    const Operation& operation = plan.operation();
    const ProductBatch part =
        with_shared_scales(plan.declaration, inputs.batch.rows(operation, first, rows.count));
    std::vector<std::size_t> all(rows.count);
    std::iota(all.begin(), all.end(), 0);
    if (operation.a.is_scaled()) rows.put("a_scale", table_of(operation, operation.a, part.a, all));
    rows.put("a", part.a.codes);
    if (operation.b.is_scaled()) rows.put("b_scale", table_of(operation, operation.b, part.b, all));
    rows.put("b", part.b.codes);
    rows.put("c", part.addends);
    rows.put("a_tensor_scale", std::array{part.a.tensor_scale});
    rows.put("b_tensor_scale", std::array{part.b.tensor_scale});
    sink(rows);
  }
}

std::vector<std::uint32_t> ProductCaller::call_and_judge(const ProductInputs& inputs,
                                                         Random& random) {
  std::optional<ProductBatch> plainer;
  if (shares_scales(operation_)) plainer = with_shared_scales(declaration_, inputs.batch);
  std::uint64_t set_aside = 0;
  if (!declaration_.set_aside.empty())
    set_aside = replace_set_aside(declaration_, plainer ? *plainer : plainer.emplace(inputs.batch));
  const ProductBatch& batch = plainer ? *plainer : inputs.batch;
  const Errors errors = inputs.errors;
  Random* awkward = inputs.is_awkward ? &random : nullptr;
  const ProductShape& shape = batch.shape;
  std::vector<std::uint32_t> results = call(batch, awkward);

  const bool is_gemm = operation_.kind == Kind::kGemm;
  const Site site{trial_.index(), is_gemm ? shape.a_rows : shape.results(), 0,
                  trial_.site(0).offset};
  const Provenance provenance{
      .site =
          [&](std::size_t i) {
            return Site{site.index, site.length, is_gemm ? shape.a_row(i) : i, site.offset};
          },
      .place =
          [&](std::size_t i) {
            return is_gemm ? fmt::format("Row {}, column {}, with M = {}, N = {}, K = {}",
                                         shape.a_row(i), shape.b_row(i), shape.a_rows, shape.b_rows,
                                         shape.length)
                           : fmt::format("Row {}, with K = {}", i, shape.length);
          },
      .rank = trial_.index(),
      .layout_fault = [&]() -> std::string {
        if (awkward == nullptr) return other_layout_text(batch, results);
        const std::vector<std::uint32_t> plain = call(batch, nullptr);
        if (judge_.permits_all(batch, plain))
          return "The same operands give right results when dense, aligned and padded with zeros.";
        return other_layout_text(batch, plain);
      }};
  DenseErrors dense(trial_.tally);
  judge_.judge(batch, results, provenance, errors, trial_.tally,
               errors == Errors::kTestedTogether ? &dense : nullptr);
  dense.finish();
  count_set_aside(set_aside, trial_.tally);
  return results;
}

}  // namespace mxconform
