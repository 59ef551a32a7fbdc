#include "harness/workers/adapter_target.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mxconform {
namespace {

// A fresh worker for each 64-fold narrowing; a hang costs one time-out each.
constexpr std::uint64_t kParts = 64;
constexpr std::size_t kLongestMessage = 8192;

// One row of each input, as --input takes it.
std::string row_text(Batch& batch, std::size_t row) {
  std::string text;
  for (const Buffer& input : batch.inputs()) {
    if (input.tensor().type == MXCONFORM_U32) continue;
    for (std::size_t column = 0; column < input.columns(); ++column) {
      const Bits item = input.get(input.rows() == batch.independent_rows ? row : 0, column);
      text += fmt::format("{}0x{:0{}x}", text.empty() ? "" : ",", item,
                          2 * item_bytes(input.tensor().type));
    }
  }
  return text;
}

}  // namespace

void AdapterTarget::beat() {
  heartbeat_.beats.store(heartbeat_.beats.load(std::memory_order_relaxed) + 1,
                         std::memory_order_relaxed);
}

template <class Function>
void AdapterTarget::enter(Function function) {
  ++heartbeat_.calls_begun;
  beat();
  const char* error = function();
  beat();
  heartbeat_.warm.store(true, std::memory_order_relaxed);
  if (error != nullptr)
    throw TargetError(std::string(std::string_view(error).substr(0, kLongestMessage)));
}

void AdapterTarget::begin(std::uint64_t index) {
  // A property begins its one index again for each trial.
  if (heartbeat_.index.load(std::memory_order_relaxed) != index) heartbeat_.calls_begun = 0;
  heartbeat_.index.store(index, std::memory_order_relaxed);
}

void AdapterTarget::run(Batch& batch) {
  const mxconform_call& call = batch.call();
  heartbeat_.rows = call.input_count > 0 ? call.inputs[0].rows : 0;
  heartbeat_.offset = call.input_count > 0 ? batch.inputs()[0].offset_bytes() : 0;
  heartbeat_.rows_are_independent = batch.independent_rows > 0;
  enter([&] { return operation_.run(operation_.context, &call); });
}

void AdapterTarget::sweep(mxconform_sweep& sweep) {
  heartbeat_.rows = heartbeat_.offset = 0;
  heartbeat_.rows_are_independent = false;
  enter([&] { return operation_.sweep(operation_.context, &sweep); });
}

std::size_t AdapterTarget::scale_offset(ScaleTable table, std::size_t row, std::size_t block) {
  return operation_.scale_offset(operation_.context, row, block, table.rows, table.blocks);
}

void AdapterTarget::probe(Batch& batch, IndexRange suspects) {
  heartbeat_.suspects = suspects;
  auto& input = heartbeat_.suspect_input;
  input.fill('\0');
  row_text(batch, suspects.first).copy(input.data(), input.size() - 1);
  run(batch);
}

// With suspects, it looks for the row that makes one call crash, hang or throw. The call keeps its
// length and addresses, and each suspect its position; the other rows become copies of the first.
void AdapterTarget::call(Batch& batch) {
  if (request_.suspects.end == 0 || heartbeat_.calls_begun < request_.call) return run(batch);

  std::vector<std::vector<Bits>> originals;
  for (const Buffer& input : batch.inputs())
    input.read<Bits>(originals.emplace_back(input.rows() * input.columns()));
  const auto set_rows = [&](IndexRange rows, bool to_own) {
    for (std::size_t i = 0; i < originals.size(); ++i) {
      Buffer& input = batch.inputs()[i];
      if (input.rows() != batch.independent_rows) continue;
      for (std::size_t row = rows.first; row < rows.end; ++row) {
        for (std::size_t column = 0; column < input.columns(); ++column)
          input.set(row, column, originals[i][(to_own ? row : 0) * input.columns() + column]);
      }
    }
  };
  set_rows({0, batch.independent_rows}, false);
  probe(batch, {0, 1});
  const IndexRange all = request_.suspects;
  const std::uint64_t width = divide_up(all.end - all.first, kParts);
  for (std::uint64_t first = all.first; first < all.end; first += width) {
    const IndexRange part{first, std::min(first + width, all.end)};
    set_rows(part, true);
    probe(batch, part);
    set_rows(part, false);
  }
  throw NothingHappened();
}

}  // namespace mxconform
