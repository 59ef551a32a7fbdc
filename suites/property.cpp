#include "suites/property.hpp"

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "suites/random.hpp"

namespace mxconform {
namespace {

constexpr int kMostWords = 70;
// Shrinking must end even on a slow target that fails erratically.
constexpr int kMostShrinkCalls = 2000;

void check(const Property& property, std::uint64_t seed, int trials, Trial& trial) {
  Tally smallest;
  bool shrinking = false;
  int shrink_calls = 0;
  std::exception_ptr error;  // RapidCheck would take it for a failed property and go on calling
  const auto holds = [&] {
    const auto words = *rc::gen::nonEmpty(rc::gen::container<std::vector<std::uint64_t>>(
        rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())));
    if (error || (shrinking && ++shrink_calls > kMostShrinkCalls)) return true;
    Tally tally;
    try {
      Trial one(trial.range(), trial.target, trial.batch, tally);
      while (one.next()) property(words, one);
    } catch (...) {
      error = std::current_exception();
      return true;
    }
    if (!shrinking) ++trial.tally.checked;
    // A warning must not end the search, or it could hide a failure.
    const bool failed = std::ranges::any_of(tally.findings, fails, &Finding::level);
    if (failed || smallest.findings.empty()) smallest = std::move(tally);
    shrinking |= failed;
    return !failed;
  };
  rc::detail::TestParams parameters;
  parameters.seed = seed;
  parameters.maxSuccess = trials;
  parameters.maxSize = kMostWords;
  rc::detail::TestListenerAdapter listener;
  rc::detail::checkTestable(holds, rc::detail::TestMetadata(), parameters, listener,
                            std::unordered_map<std::string, rc::detail::Reproduce>());
  if (error) std::rethrow_exception(error);

  trial.tally.wrong = smallest.findings.empty() ? 0 : 1;
  trial.tally.findings = std::move(smallest.findings);
  for (Finding& finding : trial.tally.findings) finding.count = finding.digested = 1;
}

}  // namespace

Case property_case(std::string name, std::uint64_t seed, int trials, Property property) {
  const std::uint64_t own_seed = Random(seed, name).next();
  return {.name = std::move(name),
          .planned = static_cast<std::uint64_t>(trials),
          .run = [=, property = std::move(property)](
                     Trial& trial) { check(property, own_seed, trials, trial); },
          .unit = "trials"};
}

}  // namespace mxconform
