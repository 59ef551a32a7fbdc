#include "suites/product_judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "oracle/dot_model.hpp"
#include "oracle/notation.hpp"
#include "suites/digest.hpp"
#include "suites/product_diagnosis.hpp"
#include "suites/product_pattern.hpp"
#include "suites/product_screen.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kLongestInput = 256;
constexpr std::size_t kMostProductsShown = 3;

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
  return clause == &clause::kConfirmedModel || clause == &clause::kUnconfirmedModel;
}

// "0x3c (1.5) x 0x40 (2) at k = 5, under the scales 0x7f and 0x80,"
std::string terms_text(const Operation& operation, const DotRow& row) {
  const Format& a = *operation.a.element;
  const Format& b = *operation.b.element;
  std::vector<std::size_t> telling;
  for (std::size_t k = 0; k < row.a.codes.size(); ++k) {
    if ((row.a.codes[k] != 0 && row.b.codes[k] != 0) || !a.is_finite(row.a.codes[k]) ||
        !b.is_finite(row.b.codes[k]))
      telling.push_back(k);
  }
  std::vector<std::string> parts;
  if (telling.empty() || telling.size() > kMostProductsShown) {
    parts.push_back(fmt::format("{} products other than zero", telling.size()));
  } else {
    for (const std::size_t k : telling) {
      parts.push_back(fmt::format("{} x {} at k = {}", value_text(a, row.a.codes[k]),
                                  value_text(b, row.b.codes[k]), k));
    }
  }
  std::string text = fmt::to_string(fmt::join(parts, " + "));
  const std::size_t block = block_length(operation);
  if (row.a.codes.size() <= block || telling.size() == 1) {
    std::vector<std::string> scales;
    for (const Factor* factor : {&row.a, &row.b}) {
      if (!factor->scales.empty())
        scales.push_back(hex(kE8m0, factor->scales[telling.empty() ? 0 : telling[0] / block]));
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
  if (permitted.may_overflow) list.emplace_back("inf");
  if (permitted.only_nan || permitted.may_be_nan) list.emplace_back("nan");
  return list;
}

ProductJudge::ProductJudge(const Operation& operation)
    : operation_(operation),
      declared_(declared_accumulator(operation)),
      least_(least_accumulator(operation)) {}

// A result that some legal accumulator could give breaks only the declaration.
const Clause* ProductJudge::broken_by(const DotRow& row, const Estimate& estimate,
                                      Bits result) const {
  const PermittedSums permitted = permitted_sums(operation_, declared_, row);
  if (permitted.contains(result)) return nullptr;
  const bool is_legal = !operation_.accumulate.empty() &&
                        (is_surely_permitted(operation_, least_, estimate, result) ||
                         permitted_sums(operation_, least_, row).contains(result));
  return is_legal ? &clause::kDeclaredPrecision : permitted.clause;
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
    if (!is_surely_permitted(operation_, declared_, estimates[i], results[i]) &&
        !permitted_sums(operation_, declared_, batch.row(i)).contains(results[i]))
      return false;
  }
  return true;
}

void ProductJudge::judge(const ProductBatch& batch, Results results, const Provenance& provenance,
                         Errors errors, Tally& tally) const {
  const std::vector<Estimate> estimates = estimate(operation_, batch);
  if (errors != Errors::kIgnored) measure(*operation_.value, estimates, results, errors, tally);
  tally.checked += results.size();

  // By requirement, so that findings come in the same order on every run.
  std::map<std::string_view, std::pair<const Clause*, std::vector<std::size_t>>> breaches;
  std::optional<std::string> layout_fault;
  ModelledRow modelled(operation_);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Clause* broken = is_surely_permitted(operation_, declared_, estimates[i], results[i])
                               ? nullptr
                               : broken_by(batch.row(i), estimates[i], results[i]);
    if (broken != nullptr && provenance.layout_fault) {
      if (!layout_fault) layout_fault = provenance.layout_fault();
      if (!layout_fault->empty()) broken = &clause::kLayout;
    }
    if (broken == nullptr && declared_.model) {
      const DotRow row = batch.row(i);
      modelled.load(row);
      if (modelled.reproduces(*declared_.model, results[i])) continue;
      broken = is_confirmed(*declared_.model, operation_, row) ? &clause::kConfirmedModel
                                                               : &clause::kUnconfirmedModel;
    }
    if (broken == nullptr) continue;
    auto& [clause, wrong] = breaches[broken->requirement];
    clause = broken;
    wrong.push_back(i);
  }

  for (const auto& [requirement, breach] : breaches) {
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
    if (provenance.place) finding.example.description.insert(0, provenance.place(first) + ": ");
    finding.example.site = provenance.site(first);
    const bool is_structural = clause == &clause::kDot || clause == &clause::kLongDot;
    finding.diagnosis = clause == &clause::kLayout ? *layout_fault
                        : is_structural ? diagnose_products(operation_, batch, results, wrong)
                                        : "";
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
    return fmt::format("below 2^{}", bucket - kBucketOfOne + 1);
  };
  const int worst = up_to.back().first;
  const int median =
      std::ranges::find_if(up_to, [&](const auto& at) { return 2 * at.second >= total; })->first;
  tally.note(
      choice::kWorstError,
      worst == 0 || worst >= kErrorBuckets - 2
          ? limit(worst)
          : fmt::format("{} of the sum of magnitudes (median: {})", limit(worst), limit(median)),
      {total, ""});
}

}  // namespace mxconform
