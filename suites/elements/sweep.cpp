// Every input of an element operation, in order.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "suites/core/map_recorder.hpp"
#include "suites/elements/call.hpp"
#include "suites/elements/inputs.hpp"
#include "suites/elements/repeated_faults.hpp"
#include "suites/elements/suite.hpp"
#include "suites/elements/sweep_loop.hpp"

namespace mxconform {
namespace {

// Inputs and outputs together stay in the first-level cache.
constexpr std::uint64_t kDefaultBatch = 4096;
constexpr std::uint64_t kLargestBatch = std::uint64_t{1} << 22;
// Long enough that talking to the worker costs about 1% of the fastest target's time.
constexpr std::uint64_t kSliceInputs = std::uint64_t{1} << 26;
constexpr std::size_t kMostDeviceSteps = std::size_t{1} << 16;
// No conversion steps from a code to this partner of it, so it cannot pass for a result.
constexpr std::uint8_t kPoisonMask = 0x5a;

struct SweepPlan {
  Declaration declaration;
  std::uint64_t seed;
  std::vector<Bits> scales;
  std::uint64_t inputs;  // under each scale
  std::uint64_t batch;
  bool target_finds_steps;

  bool keeps_map() const {
    return scales.size() == 1 && declaration.operation.rounding != Rounding::kStochastic;
  }
  std::uint32_t word_for(Bits input) const { return Random(seed, "", input).next(); }
  std::uint64_t inputs_per_index() const { return target_finds_steps ? inputs : batch; }
  std::uint64_t indices_per_scale() const { return inputs / inputs_per_index(); }
};

// Consecutive inputs under one scale. Outputs are judged a run at a time, when they change.
class Sweep {
 public:
  Sweep(const SweepPlan& plan, Trial& trial)
      : plan_(plan),
        trial_(trial),
        scale_(plan.scales[trial.index() / plan.indices_per_scale()]),
        first_index_(trial.index() - trial.index() % plan.indices_per_scale()),
        random_(plan.seed, "sweep", first_index_),
        judge_(plan.declaration.operation, scale_, trial.tally,
               [this](Bits input) {
                 return Site{first_index_ + input / plan_.inputs_per_index(), plan_.batch,
                             input % plan_.batch};
               }),
        repeats_(*conversion_of(plan.declaration.operation).from, scale_, plan.batch, trial.tally),
        next_((trial.index() - first_index_) * plan.inputs_per_index()),
        run_start_(next_) {}

  bool reached_last_input() const { return next_ == plan_.inputs; }

  void run_index() {
    const Bits end = next_ + plan_.inputs_per_index();
    if (plan_.target_finds_steps && ask_for_steps(end)) return;
    while (next_ < end) run_batch();
  }

  void finish() {
    change_output(next_, 0);
    if (shaped_) trial_.check_guards();
    // The guards are checked once, so any batch of the slice may have written them.
    for (Finding& finding : trial_.tally.findings) {
      if (finding.breaks(clause::kStaysInOutput)) finding.example.site = {};
    }
    if (keeps_map_) trial_.tally.map = recorder_.finish(next_);
  }

 private:
  bool is_scaled() const { return plan_.scales.size() > 1; }

  // The run of `output_` ends before `input`.
  void change_output(Bits input, Bits output) {
    while (run_start_ < input) {
      const PermittedMap::Span& span = judge_.span_at(run_start_);
      const InputRange run{run_start_, std::min(span.last, input - 1)};
      Finding* finding = judge_.judge(run, output_);
      if (keeps_map_) recorder_.record(run.first, output_, *span.permitted);
      if (finding != nullptr) {
        if (!is_scaled()) finding->add_range(run);
        if (!keeps_map_ || recorder_.is_full())
          repeats_.remember(run, output_, span.last, *finding);
      }
      run_start_ = run.last + 1;
    }
    output_ = output;
  }

  // Stochastic rounding flickers between two neighbours, and no map keeps its runs. True if the
  // chunk from `first` on holds only those two, and is thereby judged.
  bool pass_neighbours(const std::uint8_t* chunk, Bits first) {
    if (keeps_map_) return false;
    const PermittedMap::Span span = judge_.span_at(first);
    const std::span codes = span.permitted->codes();
    const Bits last = first + kSweepChunk - 1;
    if (span.last < last || span.permitted->choice() != nullptr || codes.size() != 2) return false;
    const auto nearer = static_cast<std::uint8_t>(codes[0]);
    const auto farther = static_cast<std::uint8_t>(codes[1]);
    std::uint8_t others = 0;
    for (std::size_t i = 0; i < kSweepChunk; ++i)
      others |= static_cast<std::uint8_t>((chunk[i] != nearer) & (chunk[i] != farther));
    if (others != 0) return false;
    change_output(first, chunk[kSweepChunk - 1]);
    trial_.tally.checked += last - first;
    run_start_ = last;
    return true;
  }

  template <class T>
  void find_steps(const T* outputs, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      if (outputs[i] == output_) continue;
      change_output(next_ + i, outputs[i]);
      const auto [repeated, finding] = repeats_.count<T>({outputs + i, end - i}, run_start_);
      if (repeated == 0) continue;
      if (!is_scaled()) finding->add_range({run_start_, run_start_ + repeated - 1});
      run_start_ += repeated;
      i += repeated;
      output_ = outputs[i];
    }
  }

  void run_batch() {
    Batch& batch = trial_.batch;
    const std::size_t length = plan_.batch;
    if (!shaped_) shape_element_call(plan_.declaration, length, {.scale = scale_}, random_, batch);
    shaped_ = true;
    if (plan_.declaration.operation.takes_random_words()) renew_random_words();
    Buffer& inputs = batch.inputs()[0];
    Buffer& outputs = batch.outputs()[0];

    const bool sets_aside = std::ranges::any_of(plan_.declaration.set_aside, [&](InputRange range) {
      return range.first < next_ + length && next_ <= range.last;
    });
    if (inputs.tensor().type == MXCONFORM_F32 && !sets_aside) {
      fill_ascending(inputs.data<std::uint32_t>(), length, next_);
      trial_.target.call(batch);
      scan_and_poison(outputs.data<std::uint8_t>(), length);
    } else {
      items_.resize(length);
      std::iota(items_.begin(), items_.end(), next_);
      if (sets_aside) {
        std::ranges::replace_if(
            items_, [&](Bits input) { return is_set_aside(plan_.declaration, input); },
            stand_in(plan_.declaration));
      }
      inputs.write<Bits>(items_);
      trial_.target.call(batch);
      outputs.read<Bits>(items_);
      if (sets_aside) {
        judge_all_but_set_aside();
      } else {
        find_steps(items_.data(), 0, length);
      }
      std::memset(outputs.data<void>(), static_cast<int>(output_ ^ kPoisonMask),
                  length * item_bytes(outputs.tensor().type));
    }
    next_ += length;
  }

  void judge_all_but_set_aside() {
    std::uint64_t& count = trial_.tally.counters[kSetAside];
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const bool is_aside = is_set_aside(plan_.declaration, next_ + i);
      if (is_aside || items_[i] != output_) change_output(next_ + i, items_[i]);
      run_start_ += is_aside ? 1 : 0;
      count += is_aside ? 1 : 0;
    }
  }

  void scan_and_poison(std::uint8_t* outputs, std::size_t length) {
    std::size_t done = poison_while_equal(outputs, length, output_, output_ ^ kPoisonMask);
    if (done == length) return;
    while (done < length) {
      if (!pass_neighbours(outputs + done, next_ + done))
        find_steps(outputs, done, done + kSweepChunk);
      done += kSweepChunk;
      done += poison_while_equal(outputs + done, length - done, output_, 0);
    }
    std::memset(outputs, static_cast<int>(output_ ^ kPoisonMask), length);
  }

  // Only the choice between two neighbours hangs on them here, so one new word for each batch will
  // do.
  void renew_random_words() {
    const std::uint32_t word = plan_.word_for(next_);
    for (auto& lane : std::span(trial_.batch.inputs().back().data<std::uint32_t>(), plan_.batch))
      lane ^= word ^ last_word_;
    last_word_ = word;
  }

  // False if the target has too many steps to return.
  bool ask_for_steps(Bits end) {
    const auto steps = std::make_unique_for_overwrite<mxconform_step[]>(kMostDeviceSteps);
    mxconform_sweep request{static_cast<std::uint32_t>(next_), static_cast<std::uint32_t>(end - 1),
                            static_cast<std::uint32_t>(scale_), kMostDeviceSteps, steps.get()};
    trial_.target.sweep(request);
    if (request.step_count > kMostDeviceSteps) return false;

    const std::span found(steps.get(), request.step_count);
    std::ranges::sort(found, {}, &mxconform_step::input);
    if (request.converted != end - next_) {
      throw TargetError(
          fmt::format("its sweep converted {} of {} inputs", request.converted, end - next_));
    }
    const auto contradict = [](mxconform_step left, mxconform_step right) {
      return left.input == right.input && left.output != right.output;
    };
    if (found.empty() || found.front().input != next_ || found.back().input >= end ||
        std::ranges::adjacent_find(found, contradict) != found.end()) {
      throw TargetError("its sweep returned steps that are no map of the range");
    }
    for (const mxconform_step step : found) change_output(step.input, step.output);
    next_ = end;
    return true;
  }

  const SweepPlan& plan_;
  bool keeps_map_ = plan_.keeps_map();
  Trial& trial_;
  Bits scale_;
  std::uint64_t first_index_;  // of this scale
  Random random_;
  ElementJudge judge_;
  RepeatedFaults repeats_;
  MapRecorder recorder_;
  Bits next_;
  Bits run_start_;
  Bits output_ = 0;
  bool shaped_ = false;
  std::uint32_t last_word_ = 0;
  std::vector<Bits> items_;
};

void run_slice(const SweepPlan& plan, Trial& trial) {
  while (trial.next()) {
    Sweep sweep(plan, trial);
    do {
      sweep.run_index();
    } while (!sweep.reached_last_input() && trial.next());
    sweep.finish();
  }
}

// Under the first scale: a table sweeps the others by itself.
void list_inputs(const SweepPlan& plan, Rows& rows, const RowSink& sink) {
  rows.resize(plan.batch);
  std::vector<std::uint32_t> words(plan.batch);
  for (Bits first = 0; first < plan.inputs; first += plan.batch) {
    std::iota(rows.columns[0].items.begin(), rows.columns[0].items.end(), first);
    Random random(plan.seed, "sweep");
    for (std::uint32_t& word : words) word = random.next() ^ plan.word_for(first);
    rows.put("random", words);
    sink(rows);
  }
}

}  // namespace

Case sweep_case(const Declaration& declaration, std::uint64_t seed) {
  const Operation& operation = declaration.operation;
  const Format& source = *conversion_of(operation).from;
  SweepPlan plan{declaration, seed, scales_of(operation, seed), source.last_code() + 1};
  plan.scales.resize(std::min<std::size_t>(plan.scales.size(), kE8m0.last_code() + 1));
  const std::uint64_t wanted =
      declaration.batch == 0 ? kDefaultBatch : std::bit_floor(declaration.batch);
  plan.batch = std::min(std::clamp<std::uint64_t>(wanted, kSweepChunk, kLargestBatch), plan.inputs);
  plan.target_finds_steps =
      declaration.finds_steps && &source == &kF32 && operation.rounding != Rounding::kStochastic;

  const int tier = (&source == &kF32 ? 1 : 0) + (plan.scales.size() > 1 ? 1 : 0);
  return {.name = operation.kind == Kind::kDecode ? "every-code" : "every-input",
          .tier = static_cast<Tier>(tier),
          .planned = plan.inputs * plan.scales.size(),
          .indices = plan.indices_per_scale() * plan.scales.size(),
          .run = [plan](Trial& trial) { run_slice(plan, trial); },
          .indices_per_slice = std::max<std::uint64_t>(kSliceInputs / plan.inputs_per_index(), 1),
          .conclude =
              [inputs = plan.inputs](Tally& tally) {
                if (!tally.map.empty() && tally.map.back().input == inputs) tally.map.pop_back();
              },
          .keeps = plan.keeps_map() ? Case::Keeps::kMap : Case::Keeps::kNothing,
          .cost = plan.target_finds_steps ? kSweptOnDevice : kSweptInput,
          .list = [plan](Rows rows, const RowSink& sink) { list_inputs(plan, rows, sink); },
          .swept_scales = plan.scales};
}

}  // namespace mxconform
