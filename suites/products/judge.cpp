#include "suites/products/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "oracle/dot_model.hpp"
#include "oracle/notation.hpp"
#include "oracle/typical_error.hpp"
#include "suites/core/digest.hpp"
#include "suites/diagnosis/product_pattern.hpp"
#include "suites/products/dense_errors.hpp"
#include "suites/products/range.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kLongestInput = 256;
constexpr std::size_t kMostProductsShown = 3;
constexpr std::size_t kMostSamplesOfACall = 1024;

// Bucket 0 is for no error, and the last for Inf and NaN. Those next to them are open-ended.
constexpr int kErrorBuckets = 64;
constexpr int kBucketOfOne = 56;

int bucket_of(double error) {
  if (error == 0) return 0;
  if (std::isinf(error)) return kErrorBuckets - 1;
  return std::clamp(std::ilogb(error) + kBucketOfOne, 1, kErrorBuckets - 2);
}

std::string counter_of(int bucket) {
  return std::string(kErrorCounter) + (bucket == 0 ? "0"
                                       : bucket == kErrorBuckets - 1
                                           ? "not finite"
                                           : fmt::format("2^{}", bucket - kBucketOfOne));
}

void measure(const Format& format, std::span<const Estimate> estimates, Results results,
             Errors errors, Tally& tally) {
  const double least = std::ldexp(1.0, format.emin());
  const double most = std::ldexp(1.0, format.emax());
  std::array<std::uint64_t, kErrorBuckets> counts{};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double weight = estimates[i].weight;
    if (errors == Errors::kMeasuredInRange && weight != 0 && (weight < least || weight >= most))
      continue;
    if (const auto error = relative_error(format, estimates[i], results[i]))
      ++counts[bucket_of(*error)];
  }
  for (int bucket = 0; bucket < kErrorBuckets; ++bucket) {
    if (counts[bucket] > 0) tally.counters[counter_of(bucket)] += counts[bucket];
  }
}

bool is_about_model(const Clause* clause) {
  return clause == &clause::kConfirmedModel || clause == &clause::kUnconfirmedModel ||
         clause == &clause::kOwnModel;
}

const Clause* clause_of_mismatch(const Model& model, const Operation& operation,
                                 const DotRow& row) {
  if (model.is_own) return &clause::kOwnModel;
  return is_confirmed(model, operation, row) ? &clause::kConfirmedModel
                                             : &clause::kUnconfirmedModel;
}

std::string diagnosis_of(const Clause* clause, const Operation& operation,
                         const ProductBatch& batch, Results results,
                         std::span<const std::size_t> wrong) {
  if (clause == &clause::kDefaultPrecision)
    return "If the accumulator is meant to be narrower, declare it with :accumulate=.";
  const bool may_be_structural =
      clause == &clause::kDot || clause == &clause::kLongDot || clause == &clause::kLongSumError;
  return may_be_structural ? diagnose_products(operation, batch, results, wrong) : "";
}

// "0x3c (1.5) x 0x40 (2) at k = 5, under the scales 0x7f and 0x80,"
std::string terms_text(const Operation& operation, const DotRow& row) {
  const Format& a = *operation.a.element;
  const Format& b = *operation.b.element;
  std::vector<std::size_t> nonzero;
  for (std::size_t k = 0; k < row.a.codes.size(); ++k) {
    if ((row.a.codes[k] != 0 && row.b.codes[k] != 0) || !a.is_finite(row.a.codes[k]) ||
        !b.is_finite(row.b.codes[k]))
      nonzero.push_back(k);
  }
  std::vector<std::string> parts;
  if (nonzero.empty() || nonzero.size() > kMostProductsShown) {
    parts.push_back(fmt::format("{} products other than zero", nonzero.size()));
  } else {
    for (const std::size_t k : nonzero) {
      parts.push_back(fmt::format("{} x {} at k = {}", value_text(a, row.a.codes[k]),
                                  value_text(b, row.b.codes[k]), k));
    }
  }
  std::string text = fmt::to_string(fmt::join(parts, " + "));
  const std::size_t block = block_length(operation);
  if (row.a.codes.size() <= block || nonzero.size() == 1) {
    std::vector<std::string> scales;
    for (const auto& [operand, factor] :
         {std::pair(&operation.a, &row.a), {&operation.b, &row.b}}) {
      if (factor->scales.empty()) continue;
      const Bits scale = factor->scales[nonzero.empty() ? 0 : nonzero[0] / block];
      scales.push_back(operand->has_wide_scale() ? value_text(*operand->block->scale, scale)
                                                 : hex(kE8m0, scale));
    }
    if (!scales.empty()) text += fmt::format(", scaled by {},", fmt::join(scales, " and "));
  }
  if (row.addend != 0) text += fmt::format(" plus {}", value_text(*operation.addend, row.addend));
  return text;
}

}  // namespace

std::vector<std::string> permitted_list(const PermittedSums& permitted) {
  const Format& format = *permitted.format;
  std::vector<std::string> list;
  if (!permitted.only_nan) list.push_back(hex(format, permitted.lowest));
  if (!permitted.only_nan && permitted.lowest != permitted.highest)
    list[0] += ".." + hex(format, permitted.highest);
  if (permitted.may_be_plus_inf && permitted.may_be_minus_inf) {
    list.emplace_back("inf");
  } else if (permitted.may_be_plus_inf || permitted.may_be_minus_inf) {
    list.push_back(
        hex(format, format.infinity_code() | (permitted.may_be_minus_inf ? format.sign_bit() : 0)));
  }
  if (permitted.only_nan || permitted.may_be_nan) list.emplace_back("nan");
  return list;
}

ProductJudge::ProductJudge(const Operation& operation)
    : operation_(operation),
      declared_(declared_accumulator(operation)),
      least_(least_accumulator(operation)) {}

struct ProductJudge::Ruling {
  const Clause* broken = nullptr;
  bool is_narrow = true;
  std::optional<DenseSample> sample;
};

bool ProductJudge::permits(const Accumulator& accumulator, const DotRow& row,
                           const Estimate& estimate, Bits result) const {
  return is_surely_permitted(operation_, accumulator, estimate, result) ||
         permitted_sums(operation_, accumulator, row).contains(result);
}

// A result that some accumulator could give under MX 6.1 breaks only the declaration.
const Clause* ProductJudge::broken_by(const PermittedSums& permitted, const DotRow& row,
                                      const Estimate& estimate, Bits result) const {
  if (permitted.contains(result)) return nullptr;
  if (!permits(least_, row, estimate, result)) return permitted.clause;
  Accumulator looser = declared_;
  looser.cuts = Cuts::kUnknown;
  if (permitted.is_statistical && permits(looser, row, estimate, result))
    return &clause::kLongSumError;
  looser.result_rounding.reset();
  if (permitted.is_exact && declared_.result_rounding && permits(looser, row, estimate, result))
    return &clause::kResultRounding;
  return operation_.accumulate.empty() ? &clause::kDefaultPrecision : &clause::kDeclaredPrecision;
}

ProductJudge::Ruling ProductJudge::rule_on(const DotRow& row, const Estimate& estimate, Range range,
                                           Bits result, bool wants_sample) const {
  const auto is_cleared = [&](double typical_bound) {
    return range != Range::kUnsure &&
           is_surely_permitted(operation_, declared_, estimate, result, typical_bound) &&
           (range == Range::kBeyond ||
            is_surely_narrow(operation_, declared_, estimate, typical_bound));
  };
  Ruling ruling{.is_narrow = range != Range::kBeyond};
  const bool cleared = is_cleared(0);
  if (cleared && !wants_sample) return ruling;

  const Format& format = *operation_.value;
  const bool has_typical = declared_.has_typical_error() && std::isfinite(estimate.sum);
  wants_sample &= has_typical && estimate.terms >= kFewestDenseTerms && format.is_finite(result);
  TypicalError typical;
  if (wants_sample || (has_typical && range == Range::kSafe && is_long(declared_, estimate)))
    typical = typical_error(operation_, declared_, row);
  const auto in_full = [unit = as_double(typical.unit)](std::int64_t count) {
    return static_cast<double>(count) * unit;
  };
  double range_loss = 0;
  if (!cleared && !is_cleared(in_full(typical.bound))) {
    const PermittedSums permitted = permitted_sums(operation_, declared_, row);
    ruling.broken = broken_by(permitted, row, estimate, result);
    ruling.is_narrow &= permitted.is_narrow;
    range_loss = as_double(permitted.range_loss);
  }
  if (wants_sample && range != Range::kBeyond) {
    ruling.sample = {
        .sum = estimate.sum,
        .weight = estimate.weight,
        .error = as_double(format, result) - estimate.sum,
        .slack = result_slack(format, declared_, result) + in_full(typical.rescaling) + range_loss,
        .size = in_full(typical.size),
        .lean = in_full(typical.lean),
        .sway = in_full(typical.sway),
        .is_wrong = ruling.broken != nullptr};
  }
  return ruling;
}

Example ProductJudge::example(const Clause& clause, const DotRow& row, Bits result) const {
  const Format& format = *operation_.value;
  PermittedSums permitted = permitted_sums(operation_, declared_, row);
  if (is_about_model(&clause)) {
    ModelledRow modelled(operation_);
    modelled.load(row);
    const Bits expected = modelled.result(*declared_.model);
    permitted = {&format, &clause, expected, expected, format.is_nan(expected)};
  }
  return {row.a.codes.size() <= kLongestInput ? input_text(operation_, row) : "",
          hex(format, result), permitted_list(permitted),
          fmt::format("{} gave {}, {} {}", terms_text(operation_, row), value_text(format, result),
                      is_about_model(&clause) ? "the model gives" : "permitted", permitted.text())};
}

bool ProductJudge::permits_all(const ProductBatch& batch, Results results) const {
  const std::vector<Estimate> estimates = estimate(operation_, batch);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!permits(declared_, batch.row(i), estimates[i], results[i])) return false;
  }
  return true;
}

void ProductJudge::judge(const ProductBatch& batch, Results results, const Provenance& provenance,
                         Errors errors, Tally& tally, DenseErrors* dense) const {
  const std::vector<Estimate> estimates = estimate(operation_, batch);
  const RangeScreen ranges(operation_, declared_, batch);
  if (errors == Errors::kMeasured || errors == Errors::kMeasuredInRange)
    measure(*operation_.value, estimates, results, errors, tally);
  const auto place_of = [&](std::size_t i) {
    return provenance.place ? provenance.place(i) + ": " : "";
  };

  // By id, so that findings come in the same order on every run.
  std::map<std::string_view, std::pair<const Clause*, std::vector<std::size_t>>> breaches;
  std::optional<std::string> layout_fault;
  std::uint64_t not_judged = 0;
  const std::optional<Model>& model = declared_.model;
  const bool fixes_every_bit = model && model->is_own;
  // More would cost time and show nothing new. An odd stride reaches every column of a tile.
  const std::size_t sample_stride =
      batch.shape.pairing == Pairing::kCrossed ? results.size() / kMostSamplesOfACall | 1 : 1;
  ModelledRow modelled(operation_);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const DotRow row = batch.row(i);
    if (model) modelled.load(row);
    const bool mismatches = model && !modelled.reproduces(*model, results[i]);
    if (fixes_every_bit && !mismatches) continue;
    auto [broken, is_narrow, sample] =
        rule_on(row, estimates[i], ranges.range_of(i, estimates[i]), results[i],
                dense != nullptr && !fixes_every_bit && i % sample_stride == 0);
    if (sample)
      dense->add(*sample,
                 [&] { return Example{.description = place_of(i), .site = provenance.site(i)}; });
    if (broken != nullptr && provenance.layout_fault) {
      if (!layout_fault) layout_fault = provenance.layout_fault();
      if (!layout_fault->empty()) broken = &clause::kLayout;
    }
    if (broken == nullptr && mismatches) broken = clause_of_mismatch(*model, operation_, row);
    if (broken == nullptr) {
      not_judged += is_narrow ? 0 : 1;
      continue;
    }
    auto& [clause, wrong] = breaches[broken->id];
    clause = broken;
    wrong.push_back(i);
  }
  tally.checked += results.size() - not_judged;
  tally.leave_unjudged(not_judged);

  for (const auto& [id, breach] : breaches) {
    const auto& [clause, wrong] = breach;
    tally.wrong += wrong.size();
    Finding& finding = tally.blame(*clause, wrong.size());
    for (const std::size_t i : wrong)
      finding.digest_new(digest_of(std::array<Bits, 2>{i, results[i]}, provenance.rank));
    for (const std::size_t i : wrong)
      finding.pattern.narrow(product_pattern(operation_, batch.row(i), estimates[i], results[i]));
    if (!finding.takes_example(provenance.rank)) continue;
    const std::size_t first = wrong.front();
    finding.example = example(*clause, batch.row(first), results[first]);
    finding.example.description.insert(0, place_of(first));
    finding.example.site = provenance.site(first);
    finding.diagnosis = clause == &clause::kLayout
                            ? *layout_fault
                            : diagnosis_of(clause, operation_, batch, results, wrong);
  }
}

void note_worst_error(Tally& tally) {
  std::vector<std::pair<int, std::uint64_t>> up_to;  // each bucket, and the results at or below it
  std::uint64_t total = 0;
  for (int bucket = 0; bucket < kErrorBuckets; ++bucket) {
    const auto counter = tally.counters.find(counter_of(bucket));
    if (counter != tally.counters.end()) up_to.emplace_back(bucket, total += counter->second);
  }
  if (total == 0) return;
  const auto limit = [](int bucket) -> std::string {
    if (bucket == 0) return "none";
    if (bucket >= kErrorBuckets - 2) return "unbounded";
    return fmt::format("2^{}", bucket - kBucketOfOne + 1);
  };
  const int worst = up_to.back().first;
  const int median =
      std::ranges::find_if(up_to, [&](const auto& at) { return 2 * at.second >= total; })->first;
  if (worst == 0 || worst >= kErrorBuckets - 2) {
    tally.note(choice::kWorstError, limit(worst), {total});
    return;
  }
  tally.note(choice::kWorstError, fmt::format("bounded:{},median={}", limit(worst), limit(median)),
             {total, "",
              fmt::format("below {} of the sum of magnitudes (median: {}{})", limit(worst),
                          median == 0 ? "" : "below ", limit(median))});
}

}  // namespace mxconform
