#include <algorithm>
#include <functional>
#include <utility>

#include "spec/catalogue.hpp"
#include "suites/core/float_state.hpp"
#include "suites/core/property.hpp"
#include "suites/core/tape.hpp"
#include "suites/diagnosis/accumulator_fit.hpp"
#include "suites/products/call.hpp"
#include "suites/products/inputs.hpp"
#include "suites/products/suite.hpp"

namespace mxconform {
namespace {

using std::placeholders::_1;
using std::placeholders::_2;
using std::placeholders::_3;

constexpr int kPropertyTrials = 25;
// An interpreted kernel takes 10 ms a call, and a finding names a single result anyway.
constexpr int kMostShrinkCalls = 100;
constexpr std::size_t kPartnerRows = 6;
// Twice the most products that any known adder takes in a step.
constexpr std::size_t kProbeLength = 128;

// M, N and K, smallest first: round the usual tiles of 8 to 256, with ragged and long K.
constexpr ProductShape kQuickShapes[] = {
    {1, 1, 32},    {1, 1, 1},    {5, 2, 16},      {6, 3, 31},    {5, 7, 33},
    {8, 8, 64},    {7, 9, 48},   {9, 8, 96},      {16, 16, 128}, {17, 15, 160},
    {33, 31, 100}, {9, 17, 224}, {1, 65, 256},    {65, 1, 288},  {63, 66, 64},
    {257, 9, 32},  {9, 258, 96}, {129, 130, 160}, {8, 9, 1056},  {17, 16, 4128}};
// Whole tiles, where kernels take their fast path, then one element more. A count of tiles that is
// rounded up wrongly shows in one or the other.
constexpr ProductShape kWholeTiles[] = {
    {256, 16, 256}, {16, 256, 256}, {128, 128, 128}, {129, 8, 257}, {8, 129, 257}};
constexpr ProductShape kLargeShapes[] = {{9, 9, 65568}, {513, 515, 544}, {256, 256, 4096}};
constexpr std::size_t kRandomShapes = 400;

struct DenseCall {
  ProductShape shape;
  Layer layer = Layer::kGaussian;
};

// Libraries have other kernels for one row, for whole tiles, and for a long K that they split.
constexpr DenseCall kDenseCalls[] = {{{32, 32, 32}},
                                     {{8, 8, 32}, Layer::kPositive},
                                     {{32, 32, 128}, Layer::kOutliers},
                                     {{128, 128, 1024}},
                                     {{1, 256, 1024}},
                                     {{8, 8, 7168}, Layer::kOutliers},
                                     {{16, 16, 8192}},
                                     {{2, 4, 8192}, Layer::kPositive}};
constexpr DenseCall kManyDenseCalls[] = {{{32, 32, 32}, Layer::kPositive},
                                         {{64, 64, 256}},
                                         {{64, 64, 512}, Layer::kPositive},
                                         {{256, 128, 512}, Layer::kOutliers},
                                         {{1, 1024, 4096}, Layer::kOutliers},
                                         {{32, 32, 16384}},
                                         {{8, 16, 65536}}};
constexpr std::size_t kLongRow = 8192;
// Of activations and weights; of weights and gradients; of outliers; and far out, either way.
constexpr std::pair<int, int> kTensorScaleExponents[] = {
    {-9, -17}, {-17, -9}, {-15, -24}, {5, 4}, {-40, 40}, {40, -40}, {-50, -50}, {40, 40}};
// The chains that go into one call. A gemm crosses them.
constexpr std::size_t kChainsAtOnce = 16;

using Generator = std::function<ProductBatch(std::uint64_t index, Random& random)>;

// One call of a case whose calls each have a shape and a generator of their own.
struct PlannedCall {
  ProductShape shape;
  std::function<ProductBatch(const Operation&, ProductShape, Random&)> generate;
};

auto on_side(decltype(lone_positions)* generate, Side side) {
  return std::bind(generate, _1, _2, side, _3);
}

// How a case calls and judges.
struct Manner {
  Tier tier = Tier::kQuick;
  Errors errors = Errors::kIgnored;
  bool odd_batches_are_awkward = false;
};

Side side_of(std::uint64_t index) { return index % 2 == 0 ? Side::kA : Side::kB; }

// Where even the shortest row that is accepted is too long for a 16-bit accumulator, no dense sum
// could be judged. So its end becomes zeros.
void keep_judgeable(const Operation& operation, ProductBatch& batch) {
  const Accumulator accumulator = declared_accumulator(operation);
  if (accumulator.cuts != Cuts::kSums) return;
  const std::size_t most_terms = std::size_t{1} << (accumulator.rounding_bits - 3);
  const std::size_t length = batch.shape.length;
  for (std::size_t row = 0; length > most_terms && row < batch.shape.a_rows; ++row)
    std::fill_n(&batch.a.code(row, most_terms / 2), length - most_terms / 2, 0);
}

// The probes that go into one call. A gemm crosses them, and only its diagonal is read.
std::size_t probes_at_once(const Operation& operation, std::size_t probes) {
  return operation.kind == Kind::kGemm ? 32 : probes;
}

// Calls with the probes, and fits an accumulator to their results.
struct AccumulatorProber {
  AccumulatorProber(const Plan& plan, Trial& trial) : plan(plan), trial(trial) {}

  const Plan& plan;
  Trial& trial;

  static void list(const Plan& plan, const Probes& probes, Random& random, Rows& rows,
                   const RowSink& sink) {
    ProductCaller::list(plan, {probes.batch}, random, rows, sink);
  }
  void call_and_judge(const Probes& probes, Random& random) const;
};

void AccumulatorProber::call_and_judge(const Probes& probes, Random& random) const {
  const Operation& operation = plan.operation();
  const std::size_t count = probes.probes.size();
  const std::size_t at_once = probes_at_once(operation, count);
  ProductCaller caller(plan, trial);
  std::vector<std::uint32_t> results;
  for (std::size_t first = 0; first < count; first += at_once) {
    const std::size_t rows = std::min(at_once, count - first);
    ProductBatch part = probes.batch.rows(operation, first, rows);
    const std::size_t stride = operation.kind == Kind::kGemm ? rows + 1 : 1;
    part.shape = natural_shape(operation, part.shape);
    if (!part.addends.empty()) {
      part.addends.assign(part.shape.results(), 0);
      for (std::size_t i = 0; i < rows; ++i)
        part.addends[i * stride] = probes.batch.addends[first + i];
    }
    const std::vector<std::uint32_t> all = caller.call_and_judge({part}, random);
    for (std::size_t i = 0; i < rows; ++i) results.push_back(all[i * stride]);
  }
  const AccumulatorFit fit = fit_accumulator(operation, probes, results);
  const std::size_t length = probes.batch.shape.length;
  trial.tally.note(choice::kAccumulator, fit_value(fit, length),
                   {count, "", fit_text(fit, length)});
}

class ProductPlan : public Plan {
 public:
  explicit ProductPlan(const Plan& plan)
      : Plan(plan), block_(block_length(operation())), length_(length_of(1)) {
    // A result of a gemm is the dot product of two of its rows.
    if (!declaration.is_table) return;
    declaration.operation.kind = Kind::kDot;
    for (Operand* operand : {&declaration.operation.a, &declaration.operation.b}) {
      if (operand->has_tiles())
        operand->block =
            block_format(*operand->element, *operand->block->scale, operand->block->length);
    }
  }

  Case make(const std::string& name, std::uint64_t planned, std::uint64_t indices, Manner manner,
            const Generator& generate) const {
    const Case traits{.name = name,
                      .tier = manner.tier,
                      .planned = planned,
                      .indices = indices,
                      .unit = "results",
                      .indices_per_slice = manner.tier == Tier::kQuick
                                               ? indices
                                               : std::clamp<std::uint64_t>(indices / 8, 1, 64),
                      .conclude = manner.errors == Errors::kMeasured ? note_worst_error : nullptr,
                      .cost = manner.tier == Tier::kDeep ? kSweptRow : kListedRow};
    return driven<ProductCaller, Plan>(
        traits, *this, [=, plan = *this](std::uint64_t index, Random& random) {
          ProductBatch batch = generate(index, random);
          if (manner.errors != Errors::kIgnored && batch.shape.length == plan.length_)
            keep_judgeable(plan.operation(), batch);
          return ProductInputs{std::move(batch), manner.errors,
                               manner.odd_batches_are_awkward && index % 2 == 1};
        });
  }

  // A kernel may take another path for a long row than for one block.
  std::size_t short_or_long(std::uint64_t index) const {
    return index % 2 == 0 ? length_ : length_of(8);
  }

  // Quick: at one position for each eighth of A's codes.
  Case every_code_pair() const {
    constexpr std::size_t kParts = 8;
    return make("code-pairs", pair_count(), kParts, {},
                [plan = *this](std::uint64_t part, Random& random) {
                  const Operation& operation = plan.operation();
                  const Codes all = sample_codes(*operation.a.element, random);
                  const std::size_t size = all.size() / kParts;
                  const Codes a(all.begin() + part * size, all.begin() + (part + 1) * size);
                  const Codes b = sample_codes(*operation.b.element, random);
                  const std::size_t length = plan.short_or_long(part);
                  return code_pairs(operation, a, b, length, random.below(length));
                });
  }

  Case code_pairs_everywhere() const {
    const std::size_t positions = std::min(length_, block_);
    return make(
        "code-pairs-everywhere", pair_count() * positions, positions, {Tier::kFull},
        [plan = *this](std::uint64_t k, Random& random) { return plan.pairs_at(k, random); });
  }

  Case every_wide_code(Side side) const {
    constexpr std::size_t kCodes = 2048;
    return make(side == Side::kA ? "every-a" : "every-b", (1 << 16) * kPartnerRows,
                (1 << 16) / kCodes, {Tier::kFull},
                [plan = *this, side](std::uint64_t index, Random& random) {
                  const Operation& operation = plan.operation();
                  const Format& other = *(side == Side::kA ? operation.b : operation.a).element;
                  Codes wide(kCodes);
                  for (std::size_t i = 0; i < kCodes; ++i) wide[i] = index * kCodes + i;
                  Codes partners{plain_code(other, 0), plain_code(other, 0, true, true)};
                  while (partners.size() < kPartnerRows)
                    partners.push_back(random.below(other.last_code() + 1));
                  if (side == Side::kB) std::swap(wide, partners);
                  return code_pairs(operation, wide, partners, plan.length_, index % plan.length_);
                });
  }

  // Each entry is the scales of A and those of B.
  Case scales(const std::string& name, Tier tier,
              const std::vector<std::pair<Codes, Codes>>& sets) const {
    std::uint64_t planned = 0;
    for (const auto& [a, b] : sets) planned += a.size() * b.size();
    return make(name, 2 * planned, 2 * sets.size(), {tier},
                [plan = *this, sets](std::uint64_t index, Random& random) {
                  const std::size_t length = plan.short_or_long(index);
                  const auto& [a, b] = sets[index / 2];
                  return scale_pairs(plan.operation(), a, b, length, random.below(length));
                });
  }

  Case code_and_scale_pairs() const {
    const Codes a = every_scale(operation().a);
    const Codes b = every_scale(operation().b);
    return make("code-and-scale-pairs", pair_count() * a.size() * b.size(), a.size() * b.size(),
                {Tier::kDeep}, [plan = *this, a, b](std::uint64_t index, Random& random) {
                  ProductBatch batch = plan.pairs_at(random.below(plan.length_), random);
                  std::ranges::fill(batch.a.scales, a[index / b.size()]);
                  std::ranges::fill(batch.b.scales, b[index % b.size()]);
                  return batch;
                });
  }

  // Where rows share their scales, each pair takes a call: first the edges, then random ones.
  Case scale_samples(const std::string& name, Tier tier, std::uint64_t calls) const {
    return make(name, calls, calls, {tier}, [plan = *this](std::uint64_t index, Random& random) {
      const auto pick = [&](const Operand& operand, bool is_turn) {
        const Codes edges = edge_scales(operand);
        return Codes{is_turn && index / 2 < edges.size() ? edges[index / 2]
                                                         : random.pick(every_scale(operand))};
      };
      const Codes a = pick(plan.operation().a, index % 2 == 0);
      const Codes b = pick(plan.operation().b, index % 2 == 1);
      const std::size_t length = plan.short_or_long(index / 2);
      return scale_pairs(plan.operation(), a, b, length, random.below(length));
    });
  }

  // For one block and for `blocks`, and for each operand: so many rows for each position.
  Case by_position(const std::string& name, std::size_t blocks, std::size_t rows_each,
                   decltype(lone_positions)* generate) const {
    std::vector<PlannedCall> calls;
    for (const std::size_t length : {length_, length_of(blocks)}) {
      const std::size_t rows = rows_each * std::min<std::size_t>(length, 256);
      calls.push_back({{rows, kPartnerRows, length}, on_side(generate, Side::kA)});
      calls.push_back({{kPartnerRows, rows, length}, on_side(generate, Side::kB)});
    }
    return of_calls(name, {}, calls);
  }

  // Each shape twice: dense, and then awkwardly placed.
  Case shapes(Tier tier) const {
    std::vector<ProductShape> shapes(std::begin(kQuickShapes), std::end(kQuickShapes));
    if (tier == Tier::kFull) {
      Random random(seed, "many-shapes");
      shapes.clear();
      for (std::size_t length = 1; length <= kRandomShapes; ++length)
        shapes.push_back(
            {1 + random.below(length / 4 + 1), 1 + random.below(length / 4 + 1), length});
      shapes.insert(shapes.end(), std::begin(kLargeShapes), std::end(kLargeShapes));
    }
    std::vector<PlannedCall> calls;
    for (std::size_t i = 0; i < 2 * shapes.size(); ++i)
      calls.push_back({fitted(shapes[i / 2]), on_side(signed_blocks, side_of(i + i / 2))});
    Case made = of_calls(tier == Tier::kQuick ? "shapes" : "many-shapes",
                         {.tier = tier, .odd_batches_are_awkward = true}, calls);
    const bool is_gemm = operation().kind == Kind::kGemm;
    if (tier == Tier::kQuick)
      made.not_run =
          excluded_shapes(declaration.shapes, {is_gemm ? "M" : "rows", is_gemm ? "N" : "", "K"});
    return made;
  }

  Case whole_tiles() const {
    std::vector<PlannedCall> calls;
    for (const ProductShape& shape : kWholeTiles)
      calls.push_back({fitted(shape), on_side(signed_blocks, side_of(calls.size()))});
    // Several of its own blocks each way, with a ragged edge.
    for (const Side side : {Side::kA, Side::kB}) {
      const Operand& operand = side == Side::kA ? operation().a : operation().b;
      if (!operand.is_scaled() || has_free_scales(operation(), operand) ||
          operand.block->length == kWhole)
        continue;
      const std::size_t rows = 2 * operand.block->rows + 1;
      calls.push_back({fitted({side == Side::kA ? rows : 5,
                               side == Side::kA && operation().kind == Kind::kGemm ? 5 : rows,
                               3 * operand.block->length + 8}),
                       on_side(signed_blocks, side)});
    }
    return of_calls("whole-tiles", {}, calls);
  }

  Case random(const std::string& name, Manner manner, const std::vector<Flavour>& flavours) const {
    const bool is_quick = manner.tier == Tier::kQuick;
    std::vector<PlannedCall> calls;
    for (std::size_t round = 0; round < (is_quick ? 1 : 8); ++round) {
      // The longest is for kernels that split K, and may add the parts in another precision.
      for (const std::size_t blocks : {1, 2, 8, 32}) {
        const std::size_t side = is_quick ? (blocks > 8 ? 4 : 24) : blocks > 2 ? 32 : 128;
        const std::size_t dots = (is_quick ? 512 : 16384) / blocks;
        const std::size_t rows = operation().kind == Kind::kGemm ? side : dots;
        for (const Flavour flavour : flavours) {
          calls.push_back({natural_shape(operation(), {rows, rows, length_of(blocks)}),
                           std::bind(random_products, _1, _2, flavour, _3)});
        }
      }
    }
    return of_calls(name, manner, calls);
  }

  Case of_calls(const std::string& name, Manner manner, std::vector<PlannedCall> calls) const {
    std::uint64_t planned = 0;
    for (PlannedCall& call : calls) {
      call.shape.length = fit(call.shape.length, declaration.shapes.length);
      planned += call.shape.results();
    }
    return make(name, planned, calls.size(), manner,
                [calls, operation = operation()](std::uint64_t index, Random& random) {
                  return calls[index].generate(operation, calls[index].shape, random);
                });
  }

  Case carries() const {
    const auto full_scale = std::bind(full_scale_rows, _1, _2);
    std::vector<PlannedCall> calls{{{kFullScaleRows, kFullScaleColumns, block_}, full_scale},
                                   {{kFullScaleRows, kFullScaleColumns, 8 * block_}, full_scale},
                                   {{kFullestRows, 2, kLongRow}, full_scale}};
    const auto add_chains = [&](std::size_t first, std::size_t length, Spread spread) {
      calls.push_back({natural_shape(operation(), {kChainsAtOnce, kChainsAtOnce, length}),
                       std::bind(carry_chains, _1, _2, first, spread, _3)});
    };
    for (std::size_t first = 0; first < chain_count(operation()); first += kChainsAtOnce)
      add_chains(first, block_, Spread::kOneBlock);
    add_chains(0, 32 * block_, Spread::kOwnBlocks);
    if (operation().addend != nullptr) calls.push_back({{32, 16, block_}, wide_addends});
    return of_calls("carries", {}, calls);
  }

  // What short rows show exactly, for kernels that take another path where K is long.
  Case long_rows() const {
    std::vector<PlannedCall> calls{
        {{8, 8, kLongRow}, on_side(signed_blocks, Side::kA)},
        {{16, 2, kLongRow}, on_side(scattered_specials, Side::kA)},
        {{2, 16, kLongRow}, on_side(scattered_specials, Side::kB)},
        {natural_shape(operation(), {kStallingRows, kStallingRows, kLongRow}), stalling_rows}};
    const auto lone_product = [](const Operation& operation, ProductShape shape, Random& random) {
      const auto pick = [&](const Operand& operand) {
        return Codes{random.pick(every_scale(operand))};
      };
      const Codes a = pick(operation.a);
      const Codes b = pick(operation.b);
      return scale_pairs(operation, a, b, shape.length, random.below(shape.length));
    };
    // Whether float scales keep their bits there too.
    if (operation().a.has_wide_scale() || operation().b.has_wide_scale())
      calls.insert(calls.end(), 64, {{1, 1, kLongRow}, lone_product});
    return of_calls("long-rows", {}, calls);
  }

  Case tensor_scales() const {
    std::vector<PlannedCall> calls;
    for (const std::pair<int, int>& exponents : kTensorScaleExponents) {
      for (const bool is_inexact : {false, true})
        calls.push_back({{4, 4, 2 * block_},
                         std::bind(under_tensor_scales, _1, _2, exponents, is_inexact, _3)});
    }
    return of_calls("tensor-scales", {}, calls);
  }

  Case dense(const std::string& name, Tier tier, std::span<const DenseCall> wanted) const {
    std::vector<PlannedCall> calls;
    for (auto [shape, layer] : wanted) {
      // A dot has no tiles to fill.
      if (operation().kind == Kind::kDot && shape.a_rows > 16) shape.a_rows = shape.b_rows = 16;
      calls.push_back({shape, std::bind(dense_products, _1, _2, layer, _3)});
    }
    return of_calls(name, {tier, Errors::kTestedTogether}, calls);
  }

  Case accumulator() const {
    const auto make_probes = [operation = operation(),
                              length = fit(kProbeLength, declaration.shapes.length)](
                                 std::uint64_t, Random& random) {
      return accumulator_probes(operation, length, random);
    };
    Random any(0, "");
    const std::size_t count = make_probes(0, any).probes.size();
    const std::size_t at_once = probes_at_once(operation(), count);
    const auto results = [&](std::size_t rows) {
      return natural_shape(operation(), {rows, rows}).results();
    };
    return driven<AccumulatorProber, Plan>(
        {.name = "accumulator",
         .planned = count / at_once * results(at_once) + results(count % at_once),
         .unit = "results",
         .cost = kListedRow},
        *this, make_probes);
  }

  // Any shape, placed anywhere, gives permitted results.
  Case properties() const {
    return property_case(
        "properties", seed, kPropertyTrials,
        [plan = *this](std::span<const std::uint64_t> words, Trial& trial) {
          const std::uint64_t word = words[0];
          const ProductShape shape = plan.fitted(
              {1 + word % 24, 1 + (word >> 8) % 24, 4 * words.size() - 3 + (word >> 16) % 4});
          Random random(words.back(), "properties");
          const std::uint64_t flavour = (word >> 24) % 8;
          const ProductBatch batch =
              flavour < 3 ? signed_blocks(plan.operation(), shape, side_of(flavour), random)
                          : random_products(plan.operation(), shape,
                                            static_cast<Flavour>(flavour - 3), random);
          ProductCaller(plan, trial)
              .call_and_judge({batch, Errors::kIgnored, (word >> 32) % 2 == 1}, random);
        },
        kMostShrinkCalls);
  }

 private:
  std::size_t length_of(std::size_t blocks) const {
    return fit(blocks * block_, declaration.shapes.length);
  }
  std::size_t pair_count() const {
    return std::size_t{1} << (std::min(operation().a.element->bits, 8) +
                              std::min(operation().b.element->bits, 8));
  }

  ProductShape fitted(ProductShape wanted) const {
    const mxconform_shapes& accepted = declaration.shapes;
    return natural_shape(operation(),
                         {fit(wanted.a_rows, accepted.rows), fit(wanted.b_rows, accepted.columns),
                          fit(wanted.length, accepted.length)});
  }

  ProductBatch pairs_at(std::size_t k, Random& random) const {
    const Codes a = sample_codes(*operation().a.element, random);
    return code_pairs(operation(), a, sample_codes(*operation().b.element, random), length_, k);
  }

  std::size_t block_;
  std::size_t length_;  // of one block, as far as that is accepted
};

}  // namespace

std::vector<Case> product_cases(const Declaration& declaration, std::uint64_t seed) {
  const ProductPlan plan({declaration, seed});
  const Operation& operation = plan.operation();
  const Operand& a = operation.a;
  const Operand& b = operation.b;

  const Accumulator least = least_accumulator(operation);
  const std::vector moderate{Flavour::kModerate, Flavour::kPositive, Flavour::kCancelling};
  const std::vector wide{Flavour::kAnyCode, Flavour::kSparse};

  // The cases that say most about a fault come first, since the terminal shows the first.
  std::vector<Case> cases{plan.shapes(Tier::kQuick), taped(plan.every_code_pair()),
                          taped(plan.by_position("positions", 4, 1, lone_positions))};
  if (a.has_tiles() || b.has_tiles()) {
    cases.insert(cases.end(), {plan.scale_samples("scale-samples", Tier::kQuick, 256),
                               plan.scale_samples("many-scale-samples", Tier::kFull, 8192)});
  } else if (a.is_scaled() || b.is_scaled()) {
    cases.insert(cases.end(),
                 {plan.scales("scale-edges", Tier::kQuick,
                              {{edge_scales(a), every_scale(b)}, {every_scale(a), edge_scales(b)}}),
                  plan.scales("scale-pairs", Tier::kFull, {{every_scale(a), every_scale(b)}}),
                  plan.code_and_scale_pairs()});
  }
  cases.insert(
      cases.end(),
      {taped(plan.by_position("specials", 5, 4, special_values)), taped(plan.accumulator()),
       taped(plan.random("random", {Tier::kQuick, Errors::kMeasured}, moderate)),
       plan.random("wide-random", {Tier::kQuick}, wide), plan.carries(), plan.long_rows(),
       plan.dense("dense", Tier::kQuick, kDenseCalls), plan.properties(),
       plan.code_pairs_everywhere(), plan.shapes(Tier::kFull),
       plan.random("many-random", {Tier::kFull, Errors::kMeasured}, moderate),
       plan.random("many-wide-random", {Tier::kFull}, wide),
       plan.dense("many-dense", Tier::kFull, kManyDenseCalls)});
  if (operation.kind == Kind::kGemm || a.has_tiled_scales() || b.has_tiled_scales() ||
      shares_scales(operation))
    cases.push_back(of_placement(plan.whole_tiles()));
  if (operation.has_tensor_scale) cases.push_back(plan.tensor_scales());
  if (a.block == nullptr) cases.push_back(plan.every_wide_code(Side::kA));
  if (b.block == nullptr) cases.push_back(plan.every_wide_code(Side::kB));
  // Only exact results can be asked not to depend on the state. Flushing loses the lowest scale.
  if (!declaration.on_device && a.is_scaled() && !a.has_fine_scale() && !a.has_tiles() &&
      !b.has_fine_scale() && a.element->emax() > 0 && least.operand_range != &kF16) {
    const Codes partner{b.is_scaled() ? power_of_two_code(*b.block->scale, 8) : 0};
    cases.push_back(float_state_case(plan.scales("", Tier::kQuick, {{{0, 1, 127}, partner}})));
  }
  return cases;
}

Case product_input_case(const Declaration& declaration, std::uint64_t seed,
                        std::string_view input) {
  const ProductBatch batch =
      parse_product_input(declaration.operation, split(input, ','), declaration.shapes.length);
  return ProductPlan({declaration, seed}).make("input", 1, 1, {}, [batch](std::uint64_t, Random&) {
    return ProductBatch(batch);
  });
}

}  // namespace mxconform
