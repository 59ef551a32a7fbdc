// differential ORIGINAL.so MUTANT.so: gives both the same stray inputs, and has the suite's judge
// rule on each call in which they differ. A product is first held to plain float64 sums. Prints
// `same`, `legal`, `warned` or `failed`, and why.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/mutation/plain_sums.hpp"
#include "bench/mutation/stray_inputs.hpp"
#include "oracle/convert.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/elements/affine.hpp"
#include "suites/elements/call.hpp"
#include "suites/plan.hpp"
#include "suites/products/call.hpp"

namespace mxconform {
namespace {

constexpr std::uint64_t kCalls = 4096;
constexpr std::size_t kValuesInCall = 512;

const mxconform_operation& load(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const mxconform_request request{MXCONFORM_ABI_VERSION, 0, ""};
  const auto entry =
      reinterpret_cast<decltype(&mxconform_entry)>(dlsym(library, "mxconform_entry"));
  return entry(&request)->operations[0];
}

std::vector<std::uint8_t> bytes_of(std::span<Buffer> buffers) {
  std::vector<std::uint8_t> bytes;
  for (const Buffer& buffer : buffers)
    bytes.insert(bytes.end(), buffer.storage().begin(), buffer.storage().end());
  return bytes;
}

void restore(std::span<Buffer> buffers, std::span<const std::uint8_t> bytes) {
  for (const Buffer& buffer : buffers) {
    std::ranges::copy(bytes.first(buffer.storage().size()), buffer.storage().begin());
    bytes = bytes.subspan(buffer.storage().size());
  }
}

// Ends a call that needs no judging.
struct NoDifference : std::exception {};

class MutantBesideOriginal : public Target {
 public:
  MutantBesideOriginal(const mxconform_operation& original, const mxconform_operation& mutant)
      : original_(original), mutant_(mutant) {}

  std::uint64_t differing_calls() const { return differing_calls_; }

  void begin(std::uint64_t /*index*/) override { calls_mutant_alone_ = false; }
  // Until the next index.
  void call_mutant_alone() { calls_mutant_alone_ = true; }

  void call(Batch& batch) override {
    if (calls_mutant_alone_) return void(mutant_.run(mutant_.context, &batch.call()));
    const std::vector<std::uint8_t> before = bytes_of(batch.outputs());
    original_.run(original_.context, &batch.call());
    const auto every_byte = [&] {
      return std::pair(bytes_of(batch.inputs()), bytes_of(batch.outputs()));
    };
    const auto expected = every_byte();
    restore(batch.outputs(), before);
    mutant_.run(mutant_.context, &batch.call());
    if (every_byte() == expected) throw NoDifference();
    ++differing_calls_;
    calls_mutant_alone_ = true;
  }

  void sweep(mxconform_sweep& /*sweep*/) override { throw TargetError("a subject has no sweep"); }
  std::size_t scale_offset(ScaleTable /*table*/, std::size_t /*row*/,
                           std::size_t /*block*/) override {
    throw TargetError("a subject has no scale layout of its own");
  }

 private:
  const mxconform_operation& original_;
  const mxconform_operation& mutant_;
  std::uint64_t differing_calls_ = 0;
  bool calls_mutant_alone_ = false;
};

void for_each_call(Trial& trial, const std::function<void(Random&)>& call) {
  while (!trial.tally.has_failure() && trial.next()) {
    Random random(1, "differential", trial.index());
    try {
      call(random);
    } catch (const NoDifference&) {
      continue;
    }
  }
}

void try_elements(const Declaration& declaration, Trial& trial) {
  const Format& source = *declaration.operation.value;
  const bool is_scaled = declaration.operation.kind == Kind::kScaledEncode;
  const Plan plan{declaration};
  ElementCaller caller(plan, trial);
  for_each_call(trial, [&](Random& random) {
    ElementBatch batch{std::vector<Bits>(kValuesInCall)};
    if (is_scaled) batch.scale = trial.index() * 256 / kCalls;
    const int exponent = is_scaled ? static_cast<int>(batch.scale) - kE8m0.bias : 0;
    for (Bits& input : batch.inputs) {
      input = random.below(2) == 0
                  ? stray_value(source, random)
                  : stray_value_near(source, exponent, 2 << random.below(5), random);
    }
    if (trial.index() % 4 == 0) batch.random_word = -random.below(2);
    caller.call_and_judge(batch, random);
  });
}

// The same words go to both, so only the trials in which they differ add noise. That shows a bias
// down to about 2^-11, where the judge of single results sees none.
std::string biased_input(const Operation& operation, const mxconform_operation& original,
                         const mxconform_operation& mutant) {
  constexpr std::size_t kTrials = 1 << 17;
  Random random(1, "bias");
  Batch batch;
  batch.clear(kTrials);
  Buffer& values = batch.add_input(MXCONFORM_F32, kTrials);
  std::generate_n(batch.add_input(MXCONFORM_U32, kTrials).data<std::uint32_t>(), kTrials,
                  [&] { return random.next(); });
  const std::span codes(batch.add_output(MXCONFORM_U8, kTrials).data<std::uint8_t>(), kTrials);
  for (int tried = 0; tried < 2048; ++tried) {
    const Bits input = stray_value_near(kF32, 0, 2 << random.below(4), random);
    if (!odds_of(conversion_of(operation), input)) continue;
    std::fill_n(values.data<std::uint32_t>(), kTrials, input);
    original.run(original.context, &batch.call());
    const std::vector<std::uint8_t> expected(codes.begin(), codes.end());
    mutant.run(mutant.context, &batch.call());
    if (std::ranges::equal(codes, expected)) continue;
    double higher = 0;
    double lower = 0;
    for (std::size_t i = 0; i < kTrials; ++i) {
      if (codes[i] != expected[i]) ++(codes[i] > expected[i] ? higher : lower);
    }
    // Each of the two may have the declared bias.
    const double allowed = std::ldexp(2.0 * kTrials, -operation.random_bits);
    if (std::abs(higher - lower) > allowed + 6 * std::sqrt(higher + lower))
      return fmt::format("{:#x} has a bias of {:.2g}", input, (higher - lower) / kTrials);
  }
  return "";
}

void try_blocks(const Declaration& declaration, Trial& trial) {
  const Operation& operation = declaration.operation;
  const BlockPlan plan(declaration, 0);
  BlockCaller caller(plan, trial);
  for_each_call(trial, [&](Random& random) {
    BlockTensor tensor{.form = trial.index() % 2 == 0 ? BlockTensor::Form::kAwkward
                                                      : BlockTensor::Form::kDense};
    reshape(operation, stray_shape(random), tensor);
    if (operation.kind == Kind::kQuantize) {
      for_each_block(tensor, [&](const BlockPlace& block) {
        fill_stray_block(*operation.value,
                         std::span(tensor.values).subspan(block.first, block.size), random);
      });
    } else {
      for (std::uint32_t& scale : tensor.scales)
        scale = random.next() & operation.a.block->scale->last_code();
      for (std::size_t i = 0; i < tensor.codes.size(); ++i)
        tensor.values[i] = tensor.codes[i] = random.next() & operation.a.element->last_code();
    }
    caller.call_and_judge(tensor, random);
  });
}

// One row in each call; the cases' own shapes are left to try the loops.
void try_affine(const Plan& plan, Trial& trial) {
  const Format& source = *plan.operation().value;
  for_each_call(trial, [&](Random& random) {
    const int exponent = random.between(-12, 12);
    const Bits scale = stray_value_near(kF32, exponent, 0, random) & kF32.magnitude_mask();
    const Bits offset = random.below(2) == 0 ? 0 : stray_value_near(kF32, 4, 4, random);
    std::vector<Bits> values(1 + random.below(64));
    for (Bits& value : values) {
      value = random.below(2) == 0 ? stray_value(source, random)
                                   : stray_value_near(source, 3 - exponent, 6, random);
    }
    AffineCaller(plan, trial)
        .call_and_judge({{1, values.size()}, values, {scale}, {offset}}, random);
  });
}

void try_products(const Declaration& declaration, Trial& trial) {
  const Plan plan{declaration};
  ProductCaller caller(plan, trial);
  for_each_call(trial, [&](Random& random) {
    caller.call_and_judge(
        {stray_products(declaration.operation, random), Errors::kIgnored, trial.index() % 2 == 0},
        random);
  });
}

// What the judge says of these calls is dropped.
std::string fault_in_sums(const Declaration& declaration, MutantBesideOriginal& target) {
  Batch batch;
  Tally tally;
  Trial trial({0, 1}, target, batch, tally);
  const Plan plan{declaration};
  ProductCaller caller(plan, trial);
  trial.next();
  target.call_mutant_alone();
  return far_from_plain_sums(declaration.operation, [&](const ProductBatch& products) {
    Random unused(0, "");
    return caller.call_and_judge({products}, unused);
  });
}

void try_operation(const Declaration& declaration, Trial& trial) {
  const Operation& operation = declaration.operation;
  switch (operation.kind) {
    case Kind::kEncode:
    case Kind::kScaledEncode:
      return try_elements(declaration, trial);
    case Kind::kQuantize:
    case Kind::kDequantize:
    case Kind::kPack:
    case Kind::kUnpack:
      return try_blocks(declaration, trial);
    case Kind::kAffine:
      return try_affine({declaration}, trial);
    case Kind::kDot:
    case Kind::kGemm:
      return try_products(declaration, trial);
    case Kind::kLimits:
      return for_each_call(trial, [&](Random&) { plan_cases(declaration, 0)[0].run(trial); });
    default:
      throw InputError("a decode has 256 inputs at most; compare its maps");
  }
}

void compare(const mxconform_operation& original, const mxconform_operation& mutant) {
  const Declaration declaration{parse_operation(original.name)};
  if (declaration.operation.takes_random_words()) {
    const std::string bias = biased_input(declaration.operation, original, mutant);
    if (!bias.empty()) return fmt::print("failed {}\n", bias);
  }
  const std::uint64_t calls = declaration.operation.kind == Kind::kLimits ? 1 : kCalls;
  MutantBesideOriginal target(original, mutant);
  if (declaration.operation.is_product()) {
    const std::string fault = fault_in_sums(declaration, target);
    if (!fault.empty()) return fmt::print("failed {}\n", fault);
  }
  Batch batch;
  Tally tally;
  Trial trial({0, calls}, target, batch, tally);
  try_operation(declaration, trial);
  if (tally.findings.empty()) {
    fmt::print("{} {} of {} calls differ\n", target.differing_calls() == 0 ? "same" : "legal",
               target.differing_calls(), calls);
    return;
  }
  const Finding& gravest = *std::ranges::min_element(tally.findings, {}, &Finding::level);
  fmt::print("{} {} (--input {})\n", tally.has_failure() ? "failed" : "warned",
             gravest.example.description, gravest.example.input);
}

}  // namespace
}  // namespace mxconform

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error("usage: differential ORIGINAL.so MUTANT.so");
  mxconform::compare(mxconform::load(arguments[1]), mxconform::load(arguments[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
