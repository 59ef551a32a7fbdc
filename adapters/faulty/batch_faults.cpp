// Faults of vector code, which depend on where a value sits rather than on what it is.
#include <algorithm>
#include <cstdint>

#include "faults.hpp"
#include "reference/tensors.hpp"

namespace reference {
namespace {

constexpr const char* kEncode = "encode/f32/e4m3/sat";
constexpr const char* kDecode = "decode/e2m1/f32";
constexpr const char* kScaledEncode = "scaled-encode/bf16/e2m1/sat";

bool converts_values(const Operation& operation) {
  return operation.kind == Kind::kEncode || operation.kind == Kind::kDecode ||
         operation.kind == Kind::kScaledEncode;
}

Change after_calls(void (*spoil)(const Items& results)) {
  return around_calls([spoil](const Call& call, const Kernel& kernel) {
    kernel(call);
    spoil(Items(call.outputs[0]));
  });
}

// Rounds ties away from zero, but only at the positions that `is_affected` picks.
Change ties_away_where(bool (*is_affected)(const Batch&, size_t index)) {
  return [is_affected](Implementation& self) {
    self.encode = [is_affected](Encoder encoder, const Batch& batch) {
      encode_batch(encoder, batch);
      encoder.rounding = Rounding::kTiesAway;
      for (size_t i = 0; i < batch.count; ++i) {
        if (is_affected(batch, i)) batch.codes[i] = encode(encoder, batch.values[i]);
      }
    };
  };
}

bool is_aligned(const void* address, size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

void swap_pairs(const Items& results) {
  for (size_t i = 0; i + 1 < results.rows(); i += 2) {
    const u64 first = results.get(i);
    results.set(i, 0, results.get(i + 1));
    results.set(i + 1, 0, first);
  }
}

void keep_stale_result(const Items& results) {
  static u64 previous = 0;
  if (results.rows() == 0) return;
  const u64 fresh = results.get(results.rows() - 1);
  results.set(results.rows() - 1, 0, previous);
  previous = fresh;
}

void skip_tail(const Call& call, const Kernel& kernel) {
  Call whole_vectors = call;
  whole_vectors.length -= call.length % 16;
  kernel(whole_vectors);
}

void spread_nan(const Encoder& encoder, const Batch& batch) {
  encode_batch(encoder, batch);
  for (size_t i = 0; i + 1 < batch.count; i += 2) {
    if (is_nan(batch.values[i])) batch.codes[i + 1] = batch.codes[i];
  }
}

}  // namespace

Variants batch_faults() {
  return {
      {"pair-swapped",
       "The halves of each pair change places",
       {kEncode, kDecode, kScaledEncode},
       after_calls(swap_pairs),
       converts_values},
      {"stale-output",
       "The last result is that of the call before",
       {kEncode, kDecode},
       after_calls(keep_stale_result)},
      {"tail-skipped",
       "Converts whole vectors of 16 only",
       {kEncode, kDecode, kScaledEncode},
       around_calls(skip_tail),
       converts_values},
      {"long-batch-remainder",
       "Splits a long batch among four threads and loses the remainder",
       {kEncode, kDecode},
       around_calls([](Call call, const Kernel& kernel) {
         if (call.length > 32768) call.length -= call.length % 4;
         kernel(call);
       })},
      {"tail-ties-away",
       "The scalar loop after the last whole vector rounds ties away",
       {kEncode},
       ties_away_where([](const Batch& batch, size_t i) { return i >= batch.count / 16 * 16; })},
      {"lane-ties-away",
       "One lane of 64 rounds ties away",
       {kEncode, kScaledEncode},
       ties_away_where([](const Batch&, size_t i) { return i % 64 == 37; })},
      {"block-lane-ties-away",
       "One element of each block rounds ties away",
       {"quantize/f32/e4m3/floor", "quantize/bf16/e2m1/floor"},
       ties_away_where([](const Batch&, size_t i) { return i % 32 == 13; })},
      {"unaligned-ties-away",
       "The path for an unaligned input rounds ties away",
       {kEncode},
       ties_away_where([](const Batch& batch, size_t) { return !is_aligned(batch.values, 16); })},
      {"unaligned-head-lost",
       "Gives zero for the first result if the output is unaligned",
       {kEncode, kDecode},
       after_calls([](const Items& results) {
         if (results.rows() != 0 && !is_aligned(results.at(0, 0), 16)) results.set(0, 0, 0);
       })},
      {"nan-spreads",
       "A NaN also replaces the other half of its pair",
       {kEncode},
       [](Implementation& self) { self.encode = spread_nan; }},
      {"writes-past-output",
       "Fills up the last pair of an odd batch",
       {kEncode, kDecode},
       after_calls([](const Items& results) {
         if (results.rows() % 2 != 0) results.set(results.rows(), 0, 0);
       })},
      {"writes-input",
       "Uses its input as scratch space",
       {kEncode, "quantize/f32/e2m1/floor"},
       around_calls([](const Call& call, const Kernel& kernel) {
         kernel(call);
         Items(call.inputs[0]).set(0, 0, 0);
       })},
      {"writes-before-output",
       "Clears the byte before its output",
       {kEncode},
       after_calls([](const Items& results) { results.at(0, 0)[-1] = 0; })},
      {"noise",
       "Returns a hash of its input",
       {kEncode},
       [](Implementation& self) {
         self.encode = [](const Encoder&, const Batch& batch) {
           std::transform(batch.values, batch.values + batch.count, batch.codes, noise_of);
         };
       }},
  };
}

}  // namespace reference
