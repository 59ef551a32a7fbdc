#include "suites/core/tape.hpp"

#include <zstd.h>

#include <algorithm>
#include <utility>

namespace mxconform {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::size_t kMostTapeBytes = std::size_t{256} << 20;
constexpr int kCompressionLevel = 1;

// Wide items are stored as differences, byte by byte: a table's rows then repeat, whatever their
// scale.
class Recorder : public Target {
 public:
  explicit Recorder(Target& target) : target_(target) {}

  void begin(std::uint64_t index) override { target_.begin(index); }
  void sweep(mxconform_sweep& sweep) override { target_.sweep(sweep); }

  void call(Batch& batch) override {
    inputs_ = batch.digest_of_inputs(inputs_);
    target_.call(batch);
    for (const Buffer& output : batch.outputs())
      append(output.storage(), item_bytes(output.tensor().type));
  }

  std::size_t scale_offset(ScaleTable table, std::size_t row, std::size_t block) override {
    const std::uint64_t offset = target_.scale_offset(table, row, block);
    append({reinterpret_cast<const std::uint8_t*>(&offset), sizeof(offset)}, 1);
    return offset;
  }

  Tape finish(std::uint64_t first_index) const {
    std::string tape(ZSTD_compressBound(bytes_.size()), '\0');
    tape.resize(
        ZSTD_compress(tape.data(), tape.size(), bytes_.data(), bytes_.size(), kCompressionLevel));
    return {first_index, tape, inputs_};
  }

 private:
  void append(std::span<const std::uint8_t> stored, std::size_t item) {
    bytes_.insert(bytes_.end(), stored.begin(), stored.end());
    const std::span copy = std::span(bytes_).last(stored.size());
    for (std::size_t i = item; item > 1 && i < stored.size(); ++i) copy[i] -= stored[i - item];
  }

  Target& target_;
  Bytes bytes_;
  std::uint64_t inputs_ = 0;
};

class Player : public Target {
 public:
  Player(const std::string& tape, const std::function<void(Batch&)>& watch) : watch_(watch) {
    const auto size = ZSTD_getFrameContentSize(tape.data(), tape.size());
    if (size > kMostTapeBytes) throw misfit();
    bytes_.resize(size);
    if (ZSTD_decompress(bytes_.data(), size, tape.data(), tape.size()) != size) throw misfit();
  }

  void begin(std::uint64_t /*index*/) override {}
  void sweep(mxconform_sweep& /*sweep*/) override { throw misfit(); }

  void call(Batch& batch) override {
    inputs_ = batch.digest_of_inputs(inputs_);
    for (const Buffer& output : batch.outputs())
      take(output.storage(), item_bytes(output.tensor().type));
    watch_(batch);
  }

  std::size_t scale_offset(ScaleTable /*table*/, std::size_t /*row*/,
                           std::size_t /*block*/) override {
    std::uint64_t offset = 0;
    take({reinterpret_cast<std::uint8_t*>(&offset), sizeof(offset)}, 1);
    return offset;
  }

  void finish(std::uint64_t inputs) const {
    if (taken_ != bytes_.size() || (inputs != 0 && inputs != inputs_)) throw misfit();
  }

 private:
  static InputError misfit() { return InputError("its stored outputs do not fit its inputs"); }

  void take(std::span<std::uint8_t> stored, std::size_t item) {
    if (stored.size() > bytes_.size() - taken_) throw misfit();
    std::copy_n(&bytes_[taken_], stored.size(), stored.begin());
    taken_ += stored.size();
    for (std::size_t i = item; item > 1 && i < stored.size(); ++i) stored[i] += stored[i - item];
  }

  const std::function<void(Batch&)>& watch_;
  Bytes bytes_;
  std::uint64_t inputs_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace

Case taped(Case base) {
  base.keeps = Case::Keeps::kTapes;
  base.run = [run = std::move(base.run), slices = base.slices()](Trial& trial) {
    const IndexRange range = trial.range();
    const bool is_whole_slice = std::ranges::any_of(slices, [&](IndexRange slice) {
      return slice.first == range.first && slice.end == range.end;
    });
    if (!is_whole_slice || dynamic_cast<Player*>(&trial.target) != nullptr) return run(trial);
    Recorder recorder(trial.target);
    Trial recorded(range, recorder, trial.batch, trial.tally);
    run(recorded);
    trial.tally.tapes = {recorder.finish(range.first)};
  };
  return base;
}

std::optional<Tally> play_back(const Case& plan, const std::vector<Tape>& tapes,
                               const std::function<void(Batch&)>& watch) {
  const std::vector<IndexRange> slices = plan.slices();
  if (plan.keeps != Case::Keeps::kTapes ||
      !std::ranges::equal(slices, tapes, {}, &IndexRange::first, &Tape::first_index))
    return std::nullopt;
  Tally whole;
  Batch batch;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    Player player(tapes[i].bytes, watch);
    Tally tally;
    Trial trial(slices[i], player, batch, tally);
    plan.run(trial);
    player.finish(tapes[i].inputs);
    whole.merge(std::move(tally));
  }
  whole.tapes = tapes;
  return whole;
}

}  // namespace mxconform
