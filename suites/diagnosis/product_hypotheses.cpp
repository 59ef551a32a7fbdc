// Locates a fault in a dot product or GEMM: which results, and which block along K.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "suites/diagnosis/product_pattern.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostWitnesses = 16;
// With fewer, one of the many hypotheses would fit by chance.
constexpr std::size_t kFewestWitnesses = 4;
constexpr std::size_t kMostBlocks = 256;

// A way to misread the operands.
struct Hypothesis {
  std::string text;
  std::function<void(ProductBatch&)> apply;
};

Hypothesis left_out(std::string text, std::size_t first, std::size_t end, std::size_t step = 1) {
  return {std::move(text), [=](ProductBatch& batch) {
            for (std::size_t row = 0; row < batch.shape.a_rows; ++row) {
              for (std::size_t k = first; k < std::min(end, batch.shape.length); k += step)
                batch.a.code(row, k) = 0;
            }
          }};
}

// `change` gets the scales of each row of one operand.
Hypothesis rescaled(std::string text, Matrix ProductBatch::* side,
                    const std::function<void(std::span<std::uint32_t>)>& change) {
  return {std::move(text), [=](ProductBatch& batch) {
            for (std::size_t row = 0; row < batch.shape.a_rows; ++row)
              change((batch.*side).scales_of(row));
          }};
}

void add_scale_hypotheses(const Operation& operation, const Operand& operand,
                          Matrix ProductBatch::* side, char name, std::size_t blocks,
                          std::vector<Hypothesis>& all) {
  if (!operand.is_scaled()) return;
  using Scales = std::span<std::uint32_t>;
  const Format& format = *operand.block->scale;
  all.push_back(rescaled(fmt::format("{}'s scales were ignored", name), side, [&](Scales scales) {
    std::ranges::fill(scales, power_of_two_code(format, 0));
  }));
  if (&format == &kF32) {
    for (const auto& [text, half] : {std::pair("rounded", 0x8000), {"cut", 0}}) {
      all.push_back(rescaled(fmt::format("{}'s scales were {} to bf16", name, text), side,
                             [half = half](Scales scales) {
                               for (std::uint32_t& scale : scales)
                                 scale = (scale + half) & 0xffff0000;
                             }));
    }
  }
  // The rest count blocks, which must be the operand's own.
  if (blocks == 1 || operand.block->length != block_length(operation)) return;
  all.push_back(rescaled(fmt::format("{}'s first scale were used for every block", name), side,
                         [](Scales scales) { std::ranges::fill(scales, +scales[0]); }));
  for (std::size_t g = 0; g < blocks; ++g) {
    all.push_back(
        rescaled(fmt::format("block {} were added twice", g), side, [g, &format](Scales scales) {
          scales[g] = (scales[g] + (1 << format.mantissa_bits)) & format.last_code();
        }));
    for (const std::size_t other : {g - 1, g + 1}) {
      if (other >= blocks) continue;
      all.push_back(
          rescaled(fmt::format("block {} of {} had the scale of block {}", g, name, other), side,
                   [=](Scales scales) { scales[g] = scales[other]; }));
    }
    if (g == 0) continue;
    all.push_back(rescaled(
        fmt::format("each block of {} from {} on had the scale of the one before", name, g), side,
        [g](Scales scales) { std::shift_right(scales.begin() + g - 1, scales.end(), 1); }));
  }
}

std::vector<Hypothesis> hypotheses(const Operation& operation, std::size_t length) {
  const std::size_t block = block_length(operation);
  const std::size_t blocks = divide_up(length, block);
  std::vector<Hypothesis> all;
  if (blocks > kMostBlocks) return all;
  if (operation.addend != nullptr) {
    all.push_back({"the addend were left out",
                   [](ProductBatch& batch) { std::ranges::fill(batch.addends, 0); }});
  }
  // Where a block has another length, the judge's would mean nothing to the reader.
  const auto is_own = [&](const Operand& operand) {
    return !operand.is_scaled() || operand.block->length == block;
  };
  const bool counts_blocks = is_own(operation.a) && is_own(operation.b);
  for (std::size_t first = 0; blocks > 1 && first < length; first += block) {
    all.push_back(
        left_out(fmt::format("the elements from k = {} on were left out", first), first, length));
    all.push_back(left_out(
        counts_blocks ? fmt::format("block {} were left out", first / block)
                      : fmt::format("the {} elements from k = {} were left out", block, first),
        first, first + block));
  }
  for (std::size_t k = 0; k < block; ++k)
    all.push_back(left_out(fmt::format("element {} of {} were left out", k,
                                       counts_blocks ? "a block" : fmt::format("every {}", block)),
                           k, length, block));
  add_scale_hypotheses(operation, operation.a, &ProductBatch::a, 'A', blocks, all);
  add_scale_hypotheses(operation, operation.b, &ProductBatch::b, 'B', blocks, all);
  return all;
}

// The first and last column that holds a wrong result.
std::pair<std::size_t, std::size_t> columns_of(const ProductShape& shape,
                                               std::span<const std::size_t> wrong) {
  const auto [left, right] =
      std::ranges::minmax(wrong, {}, [&](std::size_t i) { return shape.b_row(i); });
  return {shape.b_row(left), shape.b_row(right)};
}

// Wrong results, and others from among them, which an explanation must get right too.
std::vector<std::size_t> witnesses_of(const ProductShape& shape,
                                      std::span<const std::size_t> wrong) {
  const std::size_t count = std::min(wrong.size(), kMostWitnesses);
  const auto [left, right] = columns_of(shape, wrong);
  Random random(0, "witnesses");
  std::vector<std::size_t> witnesses;
  for (std::size_t i = 0; i < count; ++i) {
    witnesses.push_back(wrong[i * wrong.size() / count]);
    const std::size_t other = wrong.front() + random.below(wrong.back() - wrong.front() + 1);
    if (left <= shape.b_row(other) && shape.b_row(other) <= right) witnesses.push_back(other);
  }
  return witnesses;
}

std::string cause_text(const Operation& operation, const ProductBatch& batch, Results results,
                       std::span<const std::size_t> wrong) {
  const Bits unwritten = poison_of(*operation.value);
  if (std::ranges::all_of(wrong, [&](std::size_t i) { return results[i] == unwritten; }))
    return "In this call the wrong results were never written.";
  if (wrong.size() < kFewestWitnesses) return "";

  const std::vector<std::size_t> witnesses = witnesses_of(batch.shape, wrong);
  const std::size_t count = witnesses.size();
  ProductBatch rows(operation, {count, count, batch.shape.length, Pairing::kRowByRow});
  for (std::size_t i = 0; i < count; ++i) rows.set_row(i, batch.row(witnesses[i]));
  const auto explains = [&](const Hypothesis& hypothesis, std::size_t tried) {
    ProductBatch misread = rows.rows(operation, 0, tried);
    hypothesis.apply(misread);
    const std::vector<Estimate> estimates = estimate(operation, misread);
    std::size_t i = 0;
    while (i < tried && is_surely_permitted(operation, {}, estimates[i], results[witnesses[i]]))
      ++i;
    return i == tried;
  };
  for (const Hypothesis& hypothesis : hypotheses(operation, batch.shape.length)) {
    // One row refutes nearly all of them.
    if (explains(hypothesis, 1) && explains(hypothesis, count))
      return fmt::format("In this call the wrong results that were tried are as if {}.",
                         hypothesis.text);
  }
  return "";
}

std::string region_text(const ProductShape& shape, std::span<const std::size_t> wrong) {
  const auto [left, right] = columns_of(shape, wrong);
  return fmt::format("In this call {} of {} results are wrong, in rows {} to {}, columns {} to {}.",
                     wrong.size(), shape.results(), shape.a_row(wrong.front()),
                     shape.a_row(wrong.back()), left, right);
}

}  // namespace

std::string diagnose_products(const Operation& operation, const ProductBatch& batch,
                              Results results, std::span<const std::size_t> wrong) {
  std::string text = cause_text(operation, batch, results, wrong);
  if (operation.kind == Kind::kGemm && batch.shape.pairing == Pairing::kCrossed && wrong.size() > 1)
    text += (text.empty() ? "" : "\n") + region_text(batch.shape, wrong);
  return text;
}

}  // namespace mxconform
