#include "suites/core/property.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <utility>

#include "suites/core/random.hpp"

namespace mxconform {
namespace {

constexpr int kMostWords = 70;

using Words = std::vector<std::uint64_t>;

// Rounds of every size from 0 to kMostWords; a last, shorter round takes larger steps.
int size_of(int trial, int trials) {
  constexpr int kRound = kMostWords + 1;
  const int rest = trials % kRound;
  const int step = trial % kRound;
  return trial < trials - rest ? step : step * kMostWords / std::max(rest - 1, 1);
}

// Draws up to `trials` lists of words, and shrinks the first on which `holds` is false. Baselines
// hold digests of the outcome, so the splits, the sizes and the repeated calls, which count toward
// the limit on shrinking, must stay those of rc::check.
void search(std::uint64_t seed, int trials, const std::function<bool(const Words&)>& holds) {
  const rc::Gen<Words> lists = rc::gen::nonEmpty(rc::gen::container<Words>(
      rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())));
  const auto refutes = [&](const Words& words) {
    if (holds(words)) return false;
    holds(words);
    return true;
  };
  rc::Random random(seed);
  for (int trial = 0; trial < trials; ++trial) {
    const rc::Shrinkable<Words> drawn = lists(random.split().split(), size_of(trial, trials));
    if (!refutes(drawn.value())) continue;
    holds(rc::shrinkable::findLocalMin(drawn, refutes).first);
    return;
  }
}

void check(const Property& property, std::uint64_t seed, int trials, int most_shrink_calls,
           Trial& trial) {
  const auto tally_of = [&](const Words& words) {
    Tally tally;
    Trial one(trial.range(), trial.target, trial.batch, tally);
    while (one.next()) property(words, one);
    return tally;
  };
  int counted = 0;
  const auto count = [&](Tally tally) {
    const int rank = counted++;
    // A trial is a check only if something in it was judged.
    for (const char* counter : {kNotJudged, kSetAside}) {
      if (tally.checked > 0 || !tally.findings.empty() || !tally.counters.contains(counter))
        continue;
      ++trial.tally.counters[counter];
      return;
    }
    for (Finding& finding : tally.findings) {
      finding.count = finding.digested = 1;
      finding.unit.clear();
      finding.rank = rank;
    }
    const std::uint64_t wrong = tally.findings.empty() ? 0 : 1;
    trial.tally.merge({.checked = 1, .wrong = wrong, .findings = std::move(tally.findings)});
  };

  Tally smallest;
  int shrink_calls = 0;
  search(seed, trials, [&](const Words& words) {
    if (!smallest.findings.empty() && ++shrink_calls > most_shrink_calls) return true;
    Tally tally = tally_of(words);
    // A warning must not end the search, or it could hide a failure.
    const bool failed = tally.has_failure();
    if (failed) {
      smallest = std::move(tally);
    } else if (smallest.findings.empty()) {
      count(std::move(tally));
    }
    return !failed;
  });
  if (smallest.findings.empty()) return;
  count(std::move(smallest));
  // The rest of the plan, so that the counts mean what they do in any other case.
  search(seed + 1, trials - counted, [&](const Words& words) {
    count(tally_of(words));
    return true;
  });
}

}  // namespace

Case property_case(std::string name, std::uint64_t seed, int trials, Property property,
                   int most_shrink_calls) {
  const std::uint64_t own_seed = Random(seed, name).next();
  return {.name = std::move(name),
          .planned = static_cast<std::uint64_t>(trials),
          .run = [=, property = std::move(property)](
                     Trial& trial) { check(property, own_seed, trials, most_shrink_calls, trial); },
          .unit = kTrialUnit,
          .cost = kPropertyTrial};
}

}  // namespace mxconform
