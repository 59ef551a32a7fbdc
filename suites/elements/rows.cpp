// The judge of recorded encodes, decodes and scaled encodes.

#include <algorithm>
#include <boost/icl/closed_interval.hpp>
#include <boost/icl/interval_set.hpp>
#include <map>
#include <unordered_map>

#include "suites/core/row_runs.hpp"
#include "suites/diagnosis/behaviour.hpp"
#include "suites/elements/judge.hpp"
#include "suites/elements/stochastic.hpp"
#include "suites/elements/suite.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostJudges = 1024;
// Over fewer, Hoeffding's bound allows nearly any frequency.
constexpr std::uint64_t kFewestTrials = 256;
constexpr std::size_t kMostInputsCounted = std::size_t{1} << 20;

// The lowest ranges of wrong inputs, whatever the order of the rows. One too many shows the cut.
using WrongInputs = boost::icl::interval_set<Bits, std::less, boost::icl::closed_interval<Bits>>;

void add(InputRange inputs, WrongInputs& ranges) {
  const bool is_full = ranges.iterative_size() > Finding::kMostRanges;
  if (is_full && inputs.first > ranges.rbegin()->upper()) return;
  ranges.add({inputs.first, inputs.last});
  if (ranges.iterative_size() > Finding::kMostRanges + 1) ranges.erase(std::prev(ranges.end()));
}

class ElementRowJudge {
 public:
  ElementRowJudge(const Operation& operation, Tally& tally)
      : operation_(operation),
        tally_(tally),
        is_scaled_(operation.kind == Kind::kScaledEncode),
        unit_scale_(!is_scaled_                                ? 0
                    : operation.scale_type == ScaleType::kCode ? kE8m0.bias
                                                               : kFloatOne) {}

  void judge(const Rows& rows) {
    rows_ = &rows;
    const Column& outputs = rows["output"];
    for_each_run(rows, &outputs, [&](const RowRun& run) {
      run_ = run;
      judge_run(outputs.items[run.row]);
    });
    if (operation_.rounding == Rounding::kStochastic) count_trials(rows);
  }

  void finish(bool holds_tier_full) {
    for (Finding& finding : tally_.findings) {
      for (const auto& range : wrong_[finding.id])
        finding.add_range({range.lower(), range.upper()});
    }
    if (operation_.rounding == Rounding::kStochastic) return judge_frequencies();
    const Conversion conversion = conversion_of(operation_, unit_scale_);
    const bool has_every_input = !is_scaled_ && conversion.from->bits <= 32 && holds_tier_full;
    if (has_every_input) tally_.map = seen_.map();
    const std::string cause =
        matching_hypothesis({conversion, has_every_input, seen_.runs()},
                            is_scaled_ ? "every row with the scale 1" : "every row");
    for (Finding& finding : tally_.findings) {
      if (!cause.empty()) finding.diagnosis = cause;
    }
  }

 private:
  struct Trials {
    std::optional<Odds> odds;
    std::uint64_t line;
    std::uint64_t all = 0;
    std::uint64_t away = 0;
  };

  std::function<Site(Bits)> site_of() {
    return [this](Bits input) {
      return Site{.index = rows_->line(run_.row + (input - run_.inputs.first))};
    };
  }

  void judge_run(Bits output) {
    // Finding the steps under such a scale takes as long as judging many thousands of rows.
    if (is_scaled_ && operation_.scale_type == ScaleType::kFloat && !is_power_of_two(run_.scale))
      return judge_one_by_one(output);
    ElementJudge& judge = judge_under(run_.scale);
    for (Bits first = run_.inputs.first;;) {
      const PermittedMap::Span& span = judge.span_at(first);
      const InputRange inputs{first, std::min(span.last, run_.inputs.last)};
      const Finding* finding = judge.judge(inputs, output);
      if (finding != nullptr && !is_scaled_) add(inputs, wrong_[finding->id]);
      if (run_.scale == unit_scale_) seen_.add(span, inputs, output);
      if (inputs.last == run_.inputs.last) return;
      first = inputs.last + 1;
    }
  }

  static bool is_power_of_two(Bits scale) {
    return (scale & kF32.mantissa_mask()) == 0 && scale > 0 && scale < kF32.infinity_code();
  }

  void judge_one_by_one(Bits output) {
    const Conversion conversion = conversion_of(operation_, run_.scale);
    for (Bits input = run_.inputs.first; input <= run_.inputs.last; ++input) {
      const std::vector<PermittedStep> only{{0, permitted(conversion, input)}};
      ElementJudge(operation_, run_.scale, tally_, site_of(),
                   PermittedMap(only, conversion.from->last_code()))
          .judge({input, input}, output);
    }
  }

  ElementJudge& judge_under(Bits scale) {
    if (const auto found = judges_.find(scale); found != judges_.end()) return found->second;
    if (judges_.size() > kMostJudges)
      std::erase_if(judges_, [&](const auto& judge) { return judge.first != unit_scale_; });
    return judges_.try_emplace(scale, operation_, scale, tally_, site_of()).first->second;
  }

  // Words of the user's choosing need not be uniform, and a repeated row is no new trial.
  void count_trials(const Rows& rows) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      if (!rows.is_fresh.empty() && !rows.is_fresh[row]) continue;
      const std::pair input(rows.item("scale", row, 0), rows.columns[0].items[row]);
      auto found = trials_.find(input);
      if (found == trials_.end()) {
        if (trials_.size() == kMostInputsCounted) continue;
        const auto odds = odds_of(conversion_of(operation_, input.first), input.second);
        found = trials_.emplace(input, Trials{odds, rows.line(row)}).first;
      }
      Trials& trials = found->second;
      ++trials.all;
      if (trials.odds && rows.columns.back().items[row] == trials.odds->away_code) ++trials.away;
    }
  }

  void judge_frequencies() {
    for (const auto& [input, trials] : trials_) {
      if (!trials.odds || trials.all < kFewestTrials) continue;
      ++tally_.counters[kFrequenciesJudged];
      judge_frequency(operation_, conversion_of(operation_, input.first), input.second,
                      *trials.odds, trials.away, trials.all, {.index = trials.line}, tally_);
    }
  }

  const Operation& operation_;
  Tally& tally_;
  bool is_scaled_;
  Bits unit_scale_;
  const Rows* rows_ = nullptr;
  RowRun run_{};
  std::unordered_map<Bits, ElementJudge> judges_;
  SeenBehaviour seen_;
  std::map<std::string, WrongInputs> wrong_;        // by clause id
  std::map<std::pair<Bits, Bits>, Trials> trials_;  // by scale and input
};

}  // namespace

RowJudge element_row_judge(const Operation& operation, Tally& tally) {
  return row_judge_of<ElementRowJudge>(operation, tally);
}

}  // namespace mxconform
