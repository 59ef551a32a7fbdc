#include "suites/products/dense_errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "oracle/notation.hpp"
#include "suites/core/digest.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {
namespace {

// In a larger group, the slight faults of our model would stand out from the noise.
constexpr std::size_t kLargestGroup = 1024;
// A correct target passes each limit with a chance of exp(-kSurprise), which is 2e-16.
constexpr double kSurprise = 36;

// What is left to explain, in units of the sample's own size.
double score_of(const DenseSample& sample) {
  return std::copysign(std::max(std::abs(sample.error) - sample.slack, 0.0), sample.error) /
         sample.size;
}

// How much of one pattern the errors hold, by least squares.
struct Trend {
  template <class Pattern>
  Trend(const std::vector<DenseSample>& group, Pattern pattern) {
    double squares = 0;
    double scores = 0;
    double lean = 0;
    double sway = 0;
    for (const DenseSample& sample : group) {
      const double along = pattern(sample) / sample.size;
      squares += along * along;
      scores += along * score_of(sample);
      measured += along * sample.error / sample.size;
      lean += along * sample.lean / sample.size;
      sway += along * sample.sway / sample.size;
    }
    if (squares == 0) return;
    const double allowed = std::sqrt(2 * kSurprise * squares) + std::abs(sway) +
                           (scores * lean > 0 ? std::abs(lean) : 0);
    stands_out = std::abs(scores) > allowed;
    explains = scores * scores / squares;
    limit = (allowed + std::abs(measured - scores)) / squares;
    measured /= squares;
  }

  double measured = 0;
  double limit = 0;
  double explains = 0;  // of the sum of the squared scores
  bool stands_out = false;
};

struct Breach {
  const Clause* clause;
  std::string text;
};

std::optional<Breach> breach_in(const std::vector<DenseSample>& group) {
  double scores = 0;
  double errors = 0;
  double sums = 0;
  for (const DenseSample& sample : group) {
    scores += score_of(sample) * score_of(sample);
    errors += sample.error * sample.error;
    sums += sample.sum * sample.sum;
  }
  const auto count = static_cast<double>(group.size());
  // Laurent and Massart's bound on a sum of squares.
  const double most_scores = count + 2 * std::sqrt(count * kSurprise) + 2 * kSurprise;
  const Trend gain(group, [](const DenseSample& sample) { return sample.sum; });
  const Trend bias(group, [](const DenseSample&) { return 1.0; });
  const bool is_gain = gain.stands_out && (!bias.stands_out || gain.explains >= bias.explains);
  const Trend& trend = is_gain ? gain : bias;
  // A trend is named only if it is most of what is wrong.
  const bool is_noisy = scores > most_scores;
  if (trend.stands_out && (!is_noisy || trend.explains > scores / 2)) {
    if (is_gain) {
      return Breach{&clause::kTypicalGain,
                    fmt::format("are {:.3g}% too {} on average, and rounding explains {:.2g}%",
                                100 * std::abs(gain.measured),
                                gain.measured > 0 ? "large" : "small", 100 * gain.limit)};
    }
    return Breach{
        &clause::kTypicalBias,
        fmt::format("are too {} by {:.3g} on average, and rounding explains {:.2g}",
                    bias.measured > 0 ? "high" : "low", std::abs(bias.measured), bias.limit)};
  }
  // The noise of results that are wrong by themselves is no further fault.
  if (!is_noisy || std::ranges::any_of(group, &DenseSample::is_wrong)) return std::nullopt;
  return Breach{&clause::kTypicalNoise,
                fmt::format("have an RMS error of {:.3g} for an RMS sum of {:.3g}, which is {:.3g} "
                            "times what rounding explains",
                            std::sqrt(errors / count), std::sqrt(sums / count),
                            std::sqrt(scores / most_scores))};
}

}  // namespace

void DenseErrors::add(const DenseSample& sample, const std::function<Example()>& locate) {
  // This is the same for a row that is only negated, scaled or put in another order.
  const double likeness =
      std::abs(sample.sum) / sample.weight + sample.weight / power_of_two(binade_of(sample.weight));
  if (!seen_.insert(likeness).second) return;
  if (group_.empty()) first_ = locate();
  group_.push_back(sample);
  if (group_.size() == kLargestGroup) finish();
}

void DenseErrors::finish() {
  if (group_.empty()) return;
  tally_.counters[kTestedTogether] += group_.size();
  if (const std::optional<Breach> breach = breach_in(group_)) {
    Finding& finding = tally_.blame(*breach->clause);
    finding.unit = "groups of results";
    std::uint64_t digest = first_.site.index;
    for (const DenseSample& sample : group_)
      digest = digest_of(std::array{std::bit_cast<Bits>(sample.error)}, digest);
    finding.digest_new(digest);
    if (finding.takes_example(first_.site.index)) {
      finding.example = first_;
      finding.example.description +=
          fmt::format("from here on, {} dense results {}", grouped(group_.size()), breach->text);
    }
  }
  group_.clear();
  seen_.clear();
}

}  // namespace mxconform
