#include "suites/stochastic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "oracle/notation.hpp"
#include "oracle/stochastic.hpp"
#include "suites/digest.hpp"
#include "suites/element_call.hpp"
#include "suites/element_inputs.hpp"
#include "suites/pattern.hpp"

namespace mxconform {
namespace {

// Hardware shares a random word among up to this many neighbours. Each of them carries another
// input, so that the trials of one input never share a word.
constexpr std::size_t kSharingLanes = 32;
constexpr std::size_t kTrialsPerCall = 1024;
constexpr double kFalseAlarmsPerTest = 1e-9 / (1 << 20);

// Points at 1/8, 1/2 and 7/8 of the way across each gap between elements, as the bits run.
std::vector<Bits> points_between_elements(const Conversion& conversion) {
  const PermittedMap gaps(conversion);
  const Format& from = *conversion.from;
  std::vector<Bits> points;
  for (const Bits start : gaps.starts()) {
    const PermittedMap::Span gap = gaps.at(start);
    const auto add_before_end = [&](Bits distance) {
      const Bits point = gap.last + 1 - distance;
      if (gap.contains(point) && odds_of(conversion, point) &&
          (points.empty() || points.back() != point))
        points.push_back(point);
    };
    // Far below the smallest element, where a shift that is clamped or wraps round shows.
    for (const Bits binades : {65, 33, 12}) add_before_end(binades << from.mantissa_bits);
    // Next to zero, most bit patterns are tiny: the last four binades cover 1/16 to 1 of that gap.
    const Bits width = std::min(gap.last - gap.first + 2, Bits{4} << from.mantissa_bits);
    for (const Bits eighths : {1, 4, 7}) add_before_end(std::max<Bits>(width * eighths / 8, 1));
  }
  return points;
}

// At tier quick: the gaps at both ends of each sign, and a seeded choice of the rest.
std::vector<Bits> quick_sample(std::vector<Bits> points, std::uint64_t seed) {
  constexpr std::size_t kAtEachEnd = 9;
  constexpr std::size_t kSampleSize = 2 * kSharingLanes;
  if (points.size() <= kSampleSize) return points;
  std::vector<Bits> sample = cycled(points, 2 * kAtEachEnd, points.size() - kAtEachEnd);
  const std::vector<Bits> middle = cycled(points, 2 * kAtEachEnd, points.size() / 2 - kAtEachEnd);
  sample.insert(sample.end(), middle.begin(), middle.end());
  Random(seed, "frequencies").shuffle(points);
  sample.insert(sample.end(), points.begin(), points.end());
  sample.resize(kSampleSize);
  return sample;
}

}  // namespace

// Hoeffding's inequality.
double frequency_tolerance(std::uint64_t trials) {
  return std::sqrt(std::log(2 / kFalseAlarmsPerTest) / (2 * static_cast<double>(trials)));
}

void judge_frequency(const Operation& operation, const Conversion& conversion, Bits input,
                     const Odds& odds, std::uint64_t away, std::uint64_t trials, const Site& site,
                     Tally& tally) {
  const double expected = std::ldexp(static_cast<double>(odds.chance), -Odds::kBits);
  const double seen = static_cast<double>(away) / static_cast<double>(trials);
  const double allowed = frequency_tolerance(trials) + std::ldexp(1.0, -operation.random_bits) +
                         std::ldexp(1.0, -Odds::kBits);
  if (std::abs(seen - expected) <= allowed) return;
  Finding& finding = tally.blame(clause::kStochasticFrequency);
  finding.unit = "frequencies";
  finding.digest_new(digest_of(std::array{input, away}));
  finding.pattern.narrow(pattern_of(*conversion.from, {input, input}));
  if (!finding.takes_example(input)) return;
  const std::string scale = conversion.divisor ? " / " + decimal(kF32, *conversion.divisor) : "";
  finding.example = {
      .got = fmt::format("{:.4f}", seen),
      .permitted = {fmt::format("{:.4f}..{:.4f}", std::max(expected - allowed, 0.0),
                                std::min(expected + allowed, 1.0))},
      .description = fmt::format(
          "{}{} gave {} in {:.1f}% of {} trials, permitted {:.1f}% +- {:.1f}",
          value_text(*conversion.from, input), scale, code_text(*conversion.to, odds.away_code),
          100 * seen, grouped(trials), 100 * expected, 100 * allowed),
      .site = site};
}

Case frequency_case(const Declaration& declaration, std::uint64_t seed, Bits scale, Tier tier) {
  const Conversion conversion = conversion_of(declaration.operation, scale);
  const bool is_quick = tier == Tier::kQuick;
  std::vector<Bits> points = points_between_elements(conversion);
  if (is_quick) points = quick_sample(points, seed);
  const std::uint64_t trials = is_quick ? 1 << 14 : 1 << 17;
  const std::uint64_t groups = divide_up(points.size(), kSharingLanes);
  const std::string name = is_quick ? "frequencies" : "every-frequency";

  const auto run = [=](Trial& trial) {
    ElementCaller caller(declaration, trial);
    while (trial.next()) {
      const std::vector<Bits> lanes = cycled(points, kSharingLanes, trial.index() * kSharingLanes);
      const ElementBatch batch{cycled(lanes, kSharingLanes * kTrialsPerCall), scale};
      std::array<Odds, kSharingLanes> odds{};
      std::ranges::transform(lanes, odds.begin(),
                             [&](Bits input) { return *odds_of(conversion, input); });
      std::array<std::uint64_t, kSharingLanes> away{};
      Random random(seed, name, trial.index());
      for (std::uint64_t done = 0; done < trials; done += kTrialsPerCall) {
        const std::vector<Bits>& outputs = caller.call_and_judge(batch, random);
        for (std::size_t i = 0; i < outputs.size(); ++i)
          away[i % kSharingLanes] += outputs[i] == odds[i % kSharingLanes].away_code ? 1 : 0;
      }
      for (std::size_t lane = 0; lane < kSharingLanes; ++lane) {
        judge_frequency(declaration.operation, conversion, lanes[lane], odds[lane], away[lane],
                        trials, trial.site(lane), trial.tally);
      }
    }
  };
  return {.name = name,
          .tier = tier,
          .planned = groups * kSharingLanes * trials,
          .indices = groups,
          .run = run,
          .indices_per_slice = 4};
}

}  // namespace mxconform
