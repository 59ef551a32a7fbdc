#include "suites/diagnosis/accumulator_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "oracle/dot_model.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {
namespace {

using Purpose = Probe::Purpose;

constexpr int kFewestBits = 7;

struct Observation {
  ModelledRow row;
  Bits result;
  bool is_one_block;
};

bool reproduces(const Model& model, const std::vector<Observation>& all) {
  return std::ranges::all_of(
      all, [&](const Observation& seen) { return seen.row.reproduces(model, seen.result); });
}

// The running sum is at least as wide as the widest result.
int widest_fraction(const Format& format, const std::vector<Observation>& all) {
  Bits fractions = Bits{1} << format.mantissa_bits;
  for (const Observation& seen : all) fractions |= seen.result & format.mantissa_mask();
  return format.mantissa_bits - std::countr_zero(fractions);
}

std::vector<Model> fitting_adders(const Format& format, const std::vector<Observation>& all,
                                  int length) {
  std::vector<int> sum_widths{widest_fraction(format, all)};
  if (sum_widths[0] != kF32.mantissa_bits) sum_widths.push_back(kF32.mantissa_bits);
  std::vector<Model> fitting;
  for (int step = 1; step < 2 * length; step *= 2) {
    for (int bits = kFewestBits; bits <= kWidestProbe + 1; ++bits) {
      for (const int sum_width : sum_widths) {
        for (const Rounding rounding : {Rounding::kTowardZero, Rounding::kTiesToEven,
                                        Rounding::kTiesAway, Rounding::kDownward}) {
          for (const Rounding alignment : {Rounding::kTowardZero, Rounding::kDownward}) {
            const Model model{.products_per_step = step,
                              .aligned_bits = bits > kWidestProbe ? kEveryBit : bits,
                              .result_bits = sum_width,
                              .rounding = rounding,
                              .alignment = alignment};
            if (reproduces(model, all)) fitting.push_back(model);
          }
        }
      }
    }
  }
  return fitting;
}

template <class T>
std::pair<T, T> extremes(const std::vector<Model>& models, T Model::* field) {
  const auto [least, most] = std::ranges::minmax(models, {}, field);
  return {least.*field, most.*field};
}

std::string range_text(std::pair<int, int> range, int unlimited) {
  if (range.second >= unlimited) return fmt::format("at least {}", range.first);
  return range.first == range.second ? fmt::to_string(range.first)
                                     : fmt::format("{} to {}", range.first, range.second);
}

std::string adder_text(const std::vector<Model>& models, int length) {
  const auto aligned = extremes(models, &Model::aligned_bits);
  const auto steps = extremes(models, &Model::products_per_step);
  const auto widths = extremes(models, &Model::result_bits);
  const auto roundings = extremes(models, &Model::rounding);
  const bool floors = extremes(models, &Model::alignment).first == Rounding::kDownward;
  std::string text =
      aligned.first == kEveryBit
          ? "loses no bit in alignment"
          : fmt::format("keeps {} fraction bits after alignment{}", range_text(aligned, kEveryBit),
                        floors ? " (rounded down)" : "");
  text +=
      fmt::format(", {} product{} a step", range_text(steps, length), steps.second == 1 ? "" : "s");
  if (roundings.first != roundings.second || widths.first != widths.second) return text;
  return text + (roundings.first == Rounding::kTowardZero
                     ? fmt::format(", truncates to {} fraction bits", widths.first)
                     : fmt::format(", rounds to {} fraction bits ({})", widths.first,
                                   name_of(roundings.first)));
}

std::string adder_value(const std::vector<Model>& models, int length) {
  const auto range = [&](int Model::* field, int unlimited) {
    const auto [least, most] = extremes(models, field);
    if (most >= unlimited) return fmt::format("{}..", least);
    return least == most ? fmt::to_string(least) : fmt::format("{}..{}", least, most);
  };
  const auto widths = extremes(models, &Model::result_bits);
  const auto roundings = extremes(models, &Model::rounding);
  const bool floors = extremes(models, &Model::alignment).first == Rounding::kDownward;
  std::string value =
      fmt::format("aligned={},step={}",
                  extremes(models, &Model::aligned_bits).first == kEveryBit
                      ? "all"
                      : range(&Model::aligned_bits, kEveryBit) + (floors ? ",floors" : ""),
                  range(&Model::products_per_step, length));
  if (roundings.first != roundings.second || widths.first != widths.second) return value;
  return fmt::format("{},sum={},round={}", value, widths.first, name_of(roundings.first));
}

void fit_subnormals(const Format& format, const Probes& probes, Results results,
                    AccumulatorFit& fit) {
  std::vector<std::string> parts;
  for (const auto& [purpose, what] : {std::pair(Purpose::kSubnormalElement, "elements"),
                                      {Purpose::kSubnormalResult, "results"}}) {
    bool tried = false;
    bool flushed = false;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (probes.probes[i].purpose != purpose) continue;
      tried = true;
      flushed |= (results[i] & format.magnitude_mask()) == 0;
    }
    if (tried) parts.push_back(fmt::format("{} {}", what, flushed ? "flushed" : "kept"));
    if (flushed) fit.flushed.emplace_back(what);
  }
  if (!parts.empty()) fit.subnormals = fmt::format("subnormal {}", fmt::join(parts, ", "));
}

}  // namespace

AccumulatorFit fit_accumulator(const Operation& operation, const Probes& probes, Results results) {
  const Format& format = *operation.value;
  AccumulatorFit fit{.is_exact = true};
  fit_subnormals(format, probes, results, fit);
  const std::vector<Estimate> estimates = estimate(operation, probes.batch);
  std::vector<Observation> all;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Probe& probe = probes.probes[i];
    if (probe.purpose != Purpose::kFit && probe.purpose != Purpose::kSurvival) continue;
    const DotRow row = probes.batch.row(i);
    const bool is_exact = is_surely_permitted(operation, {}, estimates[i], results[i]) ||
                          permitted_sums(operation, {}, row).contains(results[i]);
    fit.is_exact &= is_exact;
    fit.widest_ratio = std::max(fit.widest_ratio, probe.ratio);
    if (!is_exact && probe.purpose == Purpose::kSurvival && fit.lost_at == 0)
      fit.lost_at = probe.ratio;
    // The models say nothing of an accumulator's range.
    if (!format.is_finite(results[i])) continue;
    all.push_back({ModelledRow(operation), results[i], probe.is_one_block});
    all.back().row.load(row);
  }
  if (fit.is_exact || 2 * all.size() < results.size()) return fit;

  const int length = static_cast<int>(probes.batch.shape.length);
  for (const Model& model : kModels) {
    if (model.takes(operation) && reproduces(model, all)) fit.named.push_back(model.name);
  }
  fit.fused = fitting_adders(format, all, length);
  if (!fit.fused.empty() || !fit.named.empty()) return fit;
  std::erase_if(all, [](const Observation& seen) { return !seen.is_one_block; });
  fit.fused = fitting_adders(format, all, length);
  fit.only_in_one_block = !fit.fused.empty();
  return fit;
}

std::string fit_text(const AccumulatorFit& fit, std::size_t length) {
  std::vector<std::string> parts;
  if (fit.is_exact) {
    parts.push_back(fmt::format("loses nothing before the result, with terms up to 2^{} apart",
                                fit.widest_ratio));
  } else if (!fit.fused.empty()) {
    parts.push_back((fit.only_in_one_block ? "within a block, " : "") +
                    adder_text(fit.fused, static_cast<int>(length)));
  } else if (fit.named.empty()) {
    parts.emplace_back("fits no model");
  }
  if (!fit.named.empty()) parts.push_back(fmt::format("matches {}", fmt::join(fit.named, " and ")));
  if (fit.fused.empty() && fit.lost_at > 0)
    parts.push_back(fmt::format("first loses a term beside one 2^{} times as large", fit.lost_at));
  if (!fit.subnormals.empty()) parts.push_back(fit.subnormals);
  return fmt::to_string(fmt::join(parts, "; "));
}

// Parameters go before a model's name, since we may learn of another model that has them.
std::string fit_value(const AccumulatorFit& fit, std::size_t length) {
  std::string value = fit.is_exact ? "exact" : "unknown";
  if (!fit.named.empty()) value = fmt::format("model={}", fit.named.front());
  if (!fit.fused.empty()) {
    value = (fit.only_in_one_block ? "one-block," : "") +
            adder_value(fit.fused, static_cast<int>(length));
  } else if (fit.lost_at > 0) {
    value += fmt::format(",lost-at={}", fit.lost_at);
  }
  for (const std::string_view what : fit.flushed) value += fmt::format(",flushes-{}", what);
  return value;
}

}  // namespace mxconform
