#include "reports/pictures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "oracle/block.hpp"
#include "oracle/dot.hpp"
#include "oracle/notation.hpp"
#include "reports/canvas.hpp"
#include "suites/plan.hpp"
#include "suites/products/judge.hpp"

namespace mxconform {
namespace {

using Style = Canvas::Style;

constexpr int kMostScalesShown = 10;

bool has_map(const CaseResult* finished) { return !finished->tally.map.empty(); }

bool maps_scales(const Operation& operation) {
  return map_axes(operation).value_or(MapAxes()).is_scale_by_amax;
}

// Those of a table are of the user's own rows, which the picture's bound does not fit.
bool has_errors(const CaseResult* finished) {
  const auto counter = finished->tally.counters.lower_bound(std::string(kErrorCounter));
  return counter != finished->tally.counters.end() && counter->first.starts_with(kErrorCounter) &&
         !finished->tally.tapes.empty();
}

// Over two binades from that of `amax`, in 128 samples, which a 16-bit source can hold.
std::vector<View> scale_picture(const OperationResult& result, Bits amax) {
  constexpr int kSampleBits = 6;
  constexpr Bits kSamples = 2 << kSampleBits;
  const Operation& operation = result.operation;
  const auto scales = std::ranges::find_if(result.cases, has_map);
  if (!maps_scales(operation) || operation.a.has_fine_scale() || scales == result.cases.end())
    return {};
  const Format& source = *operation.value;
  const std::vector<MapStep>& map = (*scales)->tally.map;
  const Bits binade = source.mantissa_mask() + 1;
  const Bits low = std::clamp(amax / binade * binade, binade, source.infinity_code() - 2 * binade);
  const ScaleRule rule = operation.rule == ScaleRule::kAny ? ScaleRule::kFloor : operation.rule;
  const auto due = [&](Bits at) {
    return std::max(scale_under(rule, source, at, *operation.a.element), 0);
  };

  struct Run {
    Bits first;
    Bits end;
    int scale;
  };
  std::vector<Run> runs;
  std::set<int> levels{due(low), due(low + binade), due(low + 2 * binade - 1)};
  for (std::size_t i = 0; i < map.size(); ++i) {
    const Bits first = std::max(map[i].input, low);
    const Bits end = std::min(i + 1 < map.size() ? map[i + 1].input : ~Bits{0}, low + 2 * binade);
    if (first >= end || map[i].outputs.size() != 1) continue;
    levels.insert(runs.emplace_back(Run{first, end, static_cast<int>(map[i].outputs[0])}).scale);
  }
  if (runs.empty() || levels.size() > kMostScalesShown) return {};

  Canvas canvas;
  canvas.axes();
  const auto x_of = [&](Bits at) { return Canvas::x_at(0.5 * (at - low) / binade); };
  const auto y_of = [&](int scale) {
    return Canvas::y_at((std::distance(levels.begin(), levels.find(scale)) + 0.5) / levels.size());
  };
  for (const int scale : levels) canvas.y_label(y_of(scale), fmt::format("{:#04x}", scale));
  for (int half = 0; half < 4; ++half) {
    canvas.x_label(x_of(low + half * binade / 2),
                   fmt::format("{}2^{}", half % 2 == 0 ? "" : "1.5 x ",
                               static_cast<int>(low / binade) - source.bias + half / 2));
  }
  const Bits width = 2 * binade / kSamples;
  for (Bits start = low, at = low; at < low + 2 * binade; at += width) {
    const int scale = due(at + width / 2);
    if (at + width < low + 2 * binade && due(at + width + width / 2) == scale) continue;
    canvas.line(Style::kPermitted, x_of(start), y_of(scale), x_of(at + width), y_of(scale));
    start = at + width;
  }
  for (const Run& run : runs) {
    canvas.line(Style::kObserved, x_of(run.first), y_of(run.scale), x_of(run.end), y_of(run.scale));
    if (run.first <= amax && amax < run.end && (*scales)->tally.wrong > 0 && run.scale != due(amax))
      canvas.cross(x_of(amax), y_of(run.scale));
  }
  return {canvas.finish(fmt::format(
      "Scale against amax. Bands are the rule {}, lines were observed.", name_of(rule)))};
}

// A histogram over powers of two, from the first case that measured errors.
std::vector<View> error_picture(const OperationResult& result) {
  constexpr int kLowest = -56;
  constexpr int kHighest = 8;
  constexpr std::size_t kLongestInBlocks = 32;
  const Operation& operation = result.operation;
  const auto random = std::ranges::find_if(result.cases, has_errors);
  if (random == result.cases.end()) return {};
  const auto count_of = [&](const std::string& error) {
    return value_at((*random)->tally.counters, std::string(kErrorCounter) + error);
  };
  std::map<int, std::uint64_t> counts;
  std::uint64_t most = 0;
  for (int power = kLowest; power <= kHighest; ++power) {
    const std::uint64_t count = count_of(fmt::format("2^{}", power));
    if (count > 0) most = std::max(most, counts[power] = count);
  }
  if (counts.empty()) return {};

  const Accumulator declared = declared_accumulator(operation);
  const std::size_t length = kLongestInBlocks * block_length(operation);
  const double summing = declared.is_exact() ? kLowest
                                             : std::log2(most_roundings(operation, length)) + 1 -
                                                   declared.rounding_bits;
  const double bound = std::max<double>(summing, -operation.value->mantissa_bits);
  const int low = std::min<int>(counts.begin()->first, std::floor(bound)) - 1;
  const int high = std::max<int>(counts.rbegin()->first, std::ceil(bound)) + 2;
  const auto x_of = [&](double power) { return Canvas::x_at((power - low) / (high - low)); };
  const auto y_of = [&](std::uint64_t count) { return Canvas::y_at(0.9 * count / most); };

  Canvas canvas;
  canvas.axes();
  canvas.y_label(y_of(most), grouped(most) + " results");
  for (int power = low; power < high; power += (high - low + 5) / 6)
    canvas.x_label(x_of(power), fmt::format("2^{}", power));
  for (const auto& [power, count] : counts) {
    canvas.box(power < bound ? Style::kRight : Style::kBar, x_of(power + 0.1), y_of(count),
               x_of(power + 0.8) - x_of(power), std::max(Canvas::kBottom - y_of(count), 1.0));
  }
  canvas.line(Style::kObserved, x_of(bound), Canvas::kTop + 8, x_of(bound), Canvas::kBottom);
  canvas.label(x_of(bound), Canvas::kTop, "bound");
  return {canvas.finish(
      fmt::format("Error of random products, as a share of the sum of magnitudes. The bound is "
                  "that for K = {}; "
                  "shorter sums have tighter ones. Not shown: {} with no error, {} not finite.",
                  length, grouped(count_of("0")), grouped(count_of("not finite"))))};
}

}  // namespace

std::vector<View> pictures_of(const OperationResult& result, const Fault& fault, StoredPlan& plan) {
  for (const auto& [finished, finding] : fault.sightings) {
    if (const auto behaviour = behaviour_in_map(result.operation, finished->tally.map))
      return element_pictures(*behaviour, *finding);
  }
  for (const auto& [finished, finding] : fault.sightings) {
    const bool is_of_scale =
        finding->breaks(clause::kDeclaredScale) || finding->breaks(clause::kScaleNearFloor);
    if (is_of_scale && has_map(finished) && !finding->example.input.empty()) {
      const Format& source = *result.operation.value;
      const Bits amax = parse_bits(source, split(finding->example.input, ',').front());
      return scale_picture(result, amax & source.magnitude_mask());
    }
    if (has_errors(finished)) return error_picture(result);
    const Case* taped = has_one_answer(result.operation) ? plan.taped_case(*finished) : nullptr;
    if (taped == nullptr) continue;
    if (const auto behaviour = behaviour_in(result.operation, *taped, finished->tally))
      return element_pictures(*behaviour, *finding);
  }
  return {};
}

std::vector<View> pictures_of(const OperationResult& result) {
  const Format* source = result.operation.value;
  if (!maps_scales(result.operation)) return error_picture(result);
  return scale_picture(result, static_cast<Bits>(source->bias) << source->mantissa_bits);
}

}  // namespace mxconform
