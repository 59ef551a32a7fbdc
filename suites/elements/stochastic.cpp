#include "suites/elements/stochastic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "oracle/convert.hpp"
#include "oracle/notation.hpp"
#include "suites/core/digest.hpp"
#include "suites/diagnosis/pattern.hpp"
#include "suites/elements/call.hpp"
#include "suites/elements/inputs.hpp"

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

// 2^-4 to 2^-10 of the way from each end of two gaps: the last subnormal one, and the last of all.
// Only odds that are well above the declared bias can tell anything.
std::vector<Bits> points_near_elements(const Conversion& conversion, int random_bits) {
  const PermittedMap gaps(conversion);
  PermittedMap::Span chosen[2]{};
  for (const Bits start : gaps.starts()) {
    const std::optional<Odds> odds = odds_of(conversion, start);
    if (odds) chosen[odds->away_code != conversion.to->mantissa_mask() + 1] = gaps.at(start);
  }
  std::vector<Bits> points;
  for (const PermittedMap::Span& gap : chosen) {
    for (int halvings = 4; halvings <= std::min(10, random_bits - 2); ++halvings) {
      const Bits distance = (gap.last - gap.first + 2) >> halvings;
      if (distance > 0)
        points.insert(points.end(), {gap.first - 1 + distance, gap.last + 1 - distance});
    }
  }
  return points;
}

double chance_of(const Odds& odds) {
  return std::ldexp(static_cast<double>(odds.chance), -Odds::kBits);
}

double bias_of(const Operation& operation) {
  return std::ldexp(1.0, -operation.random_bits) + std::ldexp(1.0, -Odds::kBits);
}

// Bernstein's inequality, which is far tighter than Hoeffding's for odds near 0 or 1.
double small_odds_tolerance(const Operation& operation, const Odds& odds, std::uint64_t trials) {
  const double variance = std::min(chance_of(odds), 1 - chance_of(odds)) + bias_of(operation);
  const double nats = std::log(2 / kFalseAlarmsPerTest) / static_cast<double>(trials);
  return nats / 3 + std::sqrt(nats * nats / 9 + 2 * nats * variance);
}

void judge_within(double tolerance, const Operation& operation, const Conversion& conversion,
                  Bits input, const Odds& odds, std::uint64_t away, std::uint64_t trials,
                  const Site& site, Tally& tally) {
  const double expected = chance_of(odds);
  const double seen = static_cast<double>(away) / static_cast<double>(trials);
  const double allowed = tolerance + bias_of(operation);
  if (std::abs(seen - expected) <= allowed) return;
  Finding& finding = tally.blame(clause::kStochasticFrequency);
  finding.unit = "frequencies";
  finding.digest_new(digest_of(std::array{input, away}));
  finding.pattern.narrow(pattern_of(*conversion.from, {input, input}));
  if (!finding.takes_example(input)) return;
  const std::string scale = conversion.divisor ? " / " + decimal(kF32, *conversion.divisor) : "";
  const int digits = allowed < 0.01 ? 2 : 1;
  finding.example = {
      .got = fmt::format("{:.4f}", seen),
      .permitted = {fmt::format("{:.4f}..{:.4f}", std::max(expected - allowed, 0.0),
                                std::min(expected + allowed, 1.0))},
      .description = fmt::format(
          "{}{} gave {} in {:.{}f}% of {} trials, permitted {:.{}f}% +- {:.{}f}",
          value_text(*conversion.from, input), scale, code_text(*conversion.to, odds.away_code),
          100 * seen, digits, grouped(trials), 100 * expected, digits, 100 * allowed, digits),
      .site = site};
}

Case counting_case(const Plan& plan, Bits scale, const std::string& name,
                   const std::vector<Bits>& points, std::uint64_t trials,
                   const std::function<double(const Odds&)>& tolerance) {
  const Conversion conversion = conversion_of(plan.operation(), scale);
  const std::uint64_t groups = divide_up(points.size(), kSharingLanes);
  const auto batch_at = [=](std::uint64_t index) {
    const std::vector<Bits> lanes = cycled(points, kSharingLanes, index * kSharingLanes);
    return ElementBatch{cycled(lanes, kSharingLanes * kTrialsPerCall), scale};
  };
  const auto list = [=](Rows rows, const RowSink& sink) {
    for (std::uint64_t index = 0; index < groups; ++index) {
      Random random(plan.seed, name, index);
      for (std::uint64_t done = 0; done < trials; done += kTrialsPerCall)
        ElementCaller::list(plan, batch_at(index), random, rows, sink);
    }
  };
  const auto run = [=](Trial& trial) {
    ElementCaller caller(plan, trial);
    while (trial.next()) {
      const ElementBatch batch = batch_at(trial.index());
      const auto lanes = std::span(batch.inputs).first(kSharingLanes);
      std::array<Odds, kSharingLanes> odds{};
      std::ranges::transform(lanes, odds.begin(),
                             [&](Bits input) { return *odds_of(conversion, input); });
      std::array<std::uint64_t, kSharingLanes> away{};
      Random random(plan.seed, name, trial.index());
      for (std::uint64_t done = 0; done < trials; done += kTrialsPerCall) {
        const std::vector<Bits>& outputs = caller.call_and_judge(batch, random);
        for (std::size_t i = 0; i < outputs.size(); ++i)
          away[i % kSharingLanes] += outputs[i] == odds[i % kSharingLanes].away_code ? 1 : 0;
      }
      for (std::size_t lane = 0; lane < kSharingLanes; ++lane) {
        judge_within(tolerance(odds[lane]), plan.operation(), conversion, lanes[lane], odds[lane],
                     away[lane], trials, trial.site(lane), trial.tally);
      }
    }
  };
  return {.name = name,
          .planned = groups * kSharingLanes * trials,
          .indices = groups,
          .run = run,
          .indices_per_slice = 4,
          .list = list};
}

}  // namespace

// Hoeffding's inequality.
double frequency_tolerance(std::uint64_t trials) {
  return std::sqrt(std::log(2 / kFalseAlarmsPerTest) / (2 * static_cast<double>(trials)));
}

void judge_frequency(const Operation& operation, const Conversion& conversion, Bits input,
                     const Odds& odds, std::uint64_t away, std::uint64_t trials, const Site& site,
                     Tally& tally) {
  judge_within(frequency_tolerance(trials), operation, conversion, input, odds, away, trials, site,
               tally);
}

Case frequency_case(const Plan& plan, Bits scale, Tier tier) {
  const bool is_quick = tier == Tier::kQuick;
  std::vector<Bits> points = points_between_elements(conversion_of(plan.operation(), scale));
  if (is_quick) points = quick_sample(points, plan.seed);
  const std::uint64_t trials = is_quick ? 1 << 14 : 1 << 17;
  Case made = counting_case(plan, scale, is_quick ? "frequencies" : "every-frequency", points,
                            trials, [=](const Odds&) { return frequency_tolerance(trials); });
  made.tier = tier;
  return made;
}

std::optional<Case> small_odds_case(const Plan& plan, Bits scale) {
  // Enough that odds of 2^-10 cannot pass for none.
  constexpr std::uint64_t kTrials = 1 << 17;
  const Operation& operation = plan.operation();
  const std::vector<Bits> points =
      points_near_elements(conversion_of(operation, scale), operation.random_bits);
  if (points.empty()) return std::nullopt;
  Case made = counting_case(plan, scale, "small-odds", points, kTrials, [=](const Odds& odds) {
    return small_odds_tolerance(operation, odds, kTrials);
  });
  made.list = nullptr;  // its 4 million rows would repeat 28 inputs
  return made;
}

}  // namespace mxconform
