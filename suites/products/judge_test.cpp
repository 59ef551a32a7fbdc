#include "suites/products/judge.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "oracle/dot_model.hpp"
#include "suites/diagnosis/accumulator_fit.hpp"
#include "suites/products/dense_errors.hpp"
#include "suites/products/inputs.hpp"
#include "suites/products/range.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {
namespace {

std::vector<Operation> operations(const std::vector<std::string>& names) {
  std::vector<Operation> all;
  all.reserve(names.size());
  for (const std::string& name : names) all.push_back(parse_operation("gemm/" + name));
  return all;
}

// All 36 pairs of MX types, and the other kinds of operand, result and declaration.
std::vector<Operation> every_kind_of_product() {
  std::vector<std::string> names{"nvfp4/nvfp4/f32:tensor-scale=f32:addend=f32",
                                 "nvfp4/nvfp4/f16",
                                 "e4m3/e5m2/f16:addend=f16",
                                 "e2m1/e4m3/bf16:addend=f32",
                                 "bf16/e2m1/f32",
                                 "e5m2/f16/f32",
                                 "e4m3fnuz/e5m2fnuz/f32",
                                 "e4m3/e4m3/f32:a-scales=none:b-scales=none:accumulate=hopper",
                                 "e2m1/int8/f32:b-scales=none:accumulate=f32",
                                 "e4m3/e2m1/f32:accumulate=f16",
                                 "e3m2/e2m3/f16:accumulate=bf16",
                                 "e4m3/e4m3/bf16:promote=32:round=toward-zero",
                                 "e4m3/e2m1/f32:accumulate=exact:round=upward",
                                 "e3m2/e2m1/f16:accumulate=f32:round=ties-to-even",
                                 "e5m2/e5m2/bf16:accumulate=exact"};
  for (const BlockFormat& a : kBlockFormats) {
    for (const BlockFormat& b : kBlockFormats) {
      if (a.is_mx() && b.is_mx())
        names.push_back(std::string(a.name) + "/" + std::string(b.name) + "/f32");
    }
  }
  return operations(names);
}

std::vector<ProductBatch> mixed_batches(const Operation& operation, Random& random) {
  std::vector<ProductBatch> batches{
      special_values(operation, {8, 3, 40}, Side::kA, random),
      scale_pairs(operation, edge_scales(operation.a), edge_scales(operation.b), 32, 5),
      signed_blocks(operation, {3, 3, 70}, Side::kB, random)};
  for (const Flavour flavour : {Flavour::kModerate, Flavour::kPositive, Flavour::kCancelling,
                                Flavour::kAnyCode, Flavour::kSparse}) {
    for (const std::size_t length : {2, 32, 70})
      batches.push_back(random_products(operation, {3, 3, length}, flavour, random));
  }
  for (const Layer layer : {Layer::kOutliers, Layer::kPositive})
    batches.push_back(dense_products(operation, {2, 2, 600}, layer, random));
  batches.push_back(full_scale_rows(operation, {kFullestRows, 2, 128}));
  return batches;
}

PermittedSums permitted(const Operation& operation, const DotRow& row) {
  return permitted_sums(operation, declared_accumulator(operation), row);
}

std::vector<std::uint32_t> results_of(const Model& model, const Operation& operation,
                                      const ProductBatch& batch) {
  ModelledRow row(operation);
  std::vector<std::uint32_t> results(batch.shape.results());
  for (std::size_t i = 0; i < results.size(); ++i) {
    row.load(batch.row(i));
    results[i] = row.result(model);
  }
  return results;
}

TEST(SignedBlocks, HaveOnePermittedResultAtAnyLength) {
  Random random(1, "signed");
  for (const Operation& operation : every_kind_of_product()) {
    for (const std::size_t length : {1, 32, 160, 4128}) {
      const ProductBatch batch =
          signed_blocks(operation, {2, 2, length}, length == 160 ? Side::kA : Side::kB, random);
      for (std::size_t i = 0; i < batch.shape.results(); ++i) {
        const PermittedSums sums = permitted(operation, batch.row(i));
        ASSERT_TRUE(sums.is_exact && sums.lowest == sums.highest)
            << operation.name << " " << length << " " << sums.text();
      }
    }
  }
}

TEST(CodePairs, JudgeEveryElementCodeExactlyWithSomePartner) {
  for (const BlockFormat& format : kBlockFormats) {
    const std::string_view name = format.name;
    const Operation operation = parse_operation(fmt::format("dot/{0}/{0}/f32", name));
    const Format& element = *format.element;
    const Codes partners{plain_code(element, 0), plain_code(element, element.emax())};
    Codes codes(element.last_code() + 1);
    std::iota(codes.begin(), codes.end(), 0);
    const ProductBatch batch = code_pairs(operation, codes, partners, 16, 3);
    for (std::size_t code = 0; code <= element.last_code(); ++code) {
      ASSERT_TRUE(permitted(operation, batch.row(2 * code)).is_exact ||
                  permitted(operation, batch.row(2 * code + 1)).is_exact)
          << name << " " << code;
    }
  }
}

TEST(ScalePairs, JudgeEveryScaleOfEitherOperandExactlyWithSomePartner) {
  const Operation operation = parse_operation("dot/e2m1/e2m1/f32");
  const Codes all = every_scale(operation.a);
  const Codes edges = edge_scales(operation.a);
  for (const Bits scale : all) {
    for (const ProductBatch& batch : {scale_pairs(operation, {scale}, edges, 32, 0),
                                      scale_pairs(operation, edges, {scale}, 32, 0)}) {
      bool is_judged = false;
      for (std::size_t i = 0; i + 1 < edges.size(); ++i)
        is_judged |= permitted(operation, batch.row(i)).is_exact;
      ASSERT_TRUE(is_judged) << scale;
    }
  }
}

// Tried at and beyond both ends of the permitted range, where it would go wrong.
TEST(Screen, ClearsNothingThatTheOracleRefuses) {
  Random random(1, "screen");
  int refused = 0;
  for (const Operation& operation : every_kind_of_product()) {
    const Format& format = *operation.value;
    const Accumulator accumulator = declared_accumulator(operation);
    for (const ProductBatch& batch : mixed_batches(operation, random)) {
      const std::vector<Estimate> estimates = estimate(operation, batch);
      for (std::size_t i = 0; i < estimates.size(); ++i) {
        const PermittedSums sums = permitted(operation, batch.row(i));
        for (const Bits near : {sums.lowest, sums.highest, Bits{0}, format.infinity_code()}) {
          for (const Bits code : {near - 1, near, near + 1, near ^ format.sign_bit()}) {
            if (code > format.last_code() || sums.contains(code)) continue;
            ++refused;
            ASSERT_FALSE(is_surely_permitted(operation, accumulator, estimates[i], code))
                << operation.name << ": " << input_text(operation, batch.row(i)) << " " << code;
          }
        }
      }
    }
  }
  EXPECT_GT(refused, 100'000);
}

TEST(Screen, CountsAsJudgedOnlyWhatTheOracleNarrows) {
  Random random(1, "narrow");
  std::map<std::pair<Range, bool>, int> seen;
  for (const Operation& operation : every_kind_of_product()) {
    const Accumulator accumulator = declared_accumulator(operation);
    for (const ProductBatch& batch : mixed_batches(operation, random)) {
      const std::vector<Estimate> estimates = estimate(operation, batch);
      const RangeScreen ranges(operation, accumulator, batch);
      for (std::size_t i = 0; i < estimates.size(); ++i) {
        const PermittedSums sums = permitted(operation, batch.row(i));
        const Range range = ranges.range_of(i, estimates[i]);
        ++seen[{range, sums.is_narrow}];
        if (range != Range::kSafe || !is_surely_narrow(operation, accumulator, estimates[i]))
          continue;
        ASSERT_TRUE(sums.is_narrow && sums.range_loss.count == 0)
            << operation.name << ": " << input_text(operation, batch.row(i));
      }
    }
  }
  const auto count = [&](Range range, bool is_narrow) { return seen[{range, is_narrow}]; };
  EXPECT_GT(count(Range::kSafe, true), 5 * count(Range::kUnsure, true));
  EXPECT_GT(count(Range::kBeyond, false), 20 * count(Range::kBeyond, true));
}

TEST(Screen, ClearsTheResultsOfAFloatSum) {
  const Operation operation = parse_operation("gemm/e4m3/e5m2/f32:addend=f32:accumulate=f32");
  Random random(1, "clears");
  const ProductBatch batch = random_products(operation, {9, 130, 300}, Flavour::kAnyCode, random);
  const auto results = results_of(
      {.products_per_step = 1, .aligned_bits = kEveryBit, .rounding = Rounding::kTiesToEven},
      operation, batch);
  const std::vector<Estimate> estimates = estimate(operation, batch);
  for (std::size_t i = 0; i < results.size(); ++i)
    ASSERT_TRUE(
        is_surely_permitted(operation, declared_accumulator(operation), estimates[i], results[i]));
}

TEST(Models, AreLegalAndKeepToTheirOwnBounds) {
  Random random(1, "models");
  for (const Model& model : kModels) {
    for (const char* types :
         {"e4m3/e5m2/f32", "int8/e2m3/f32", "e2m1/e2m1/f32", "nvfp4/nvfp4/f16"}) {
      const Operation operation = parse_operation(
          std::string("gemm/") + types + ":addend=f32:accumulate=" + std::string(model.name));
      if (!model.takes(operation)) continue;
      for (const ProductBatch& batch : mixed_batches(operation, random)) {
        const auto results = results_of(model, operation, batch);
        for (std::size_t i = 0; i < results.size(); ++i) {
          const DotRow row = batch.row(i);
          ASSERT_TRUE(
              permitted(operation, row).contains(results[i]) &&
              permitted_sums(operation, least_accumulator(operation), row).contains(results[i]))
              << operation.name << " " << input_text(operation, row);
        }
      }
    }
  }
}

// A block's sum in two's complement, with just too few bits for the largest sum of either sign.
TEST(FullScaleRows, CatchAnAdderThatIsOneBitShortForEveryPairOfFormats) {
  for (const Operation& operation : every_kind_of_product()) {
    if (operation.value != &kF32 || operation.accumulate == "f16") continue;
    const ProductBatch batch = full_scale_rows(operation, {2, 2, block_length(operation)});
    const std::vector<Estimate> sums = estimate(operation, batch);
    const double most = std::ranges::max(sums, {}, &Estimate::sum).sum;
    const double span = std::exp2(std::floor(std::log2(most)) + 1);
    std::array<bool, 2> caught{};
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const auto wrapped =
          static_cast<float>(sums[i].sum - span * std::floor(sums[i].sum / span + 0.5));
      caught.at(sums[i].sum < 0 ? 1 : 0) |=
          !permitted(operation, batch.row(i)).contains(std::bit_cast<std::uint32_t>(wrapped));
    }
    // Only (-2) x (-2) reaches INT8's last power of two.
    EXPECT_TRUE(caught[0] && (caught[1] || most == 128)) << operation.name;
  }
}

TEST(CarryChains, CatchAnAdderThatKeepsOneBitTooFewForEveryPairOfFormats) {
  Random random(1, "chains");
  for (const Operation& operation : every_kind_of_product()) {
    const Accumulator accumulator = declared_accumulator(operation);
    if (accumulator.is_exact() || accumulator.promote != 0 || operation.value != &kF32) continue;
    const ProductBatch batch =
        carry_chains(operation, {16, 16, 1024, Pairing::kRowByRow}, 0, Spread::kOwnBlocks, random);
    const auto wrong = [&](int bits) {
      const auto results = results_of({.aligned_bits = bits - 1}, operation, batch);
      return !ProductJudge(operation).permits_all(batch, results);
    };
    EXPECT_FALSE(wrong(accumulator.exact_bits)) << operation.name;
    EXPECT_TRUE(wrong(accumulator.exact_bits - 1)) << operation.name;
  }
}

Tally judged_together(const Operation& operation, const ProductBatch& batch, Results results) {
  Tally tally;
  DenseErrors dense(tally);
  ProductJudge(operation).judge(batch, results, {.site = [](std::size_t) { return Site(); }},
                                Errors::kIgnored, tally, &dense);
  dense.finish();
  return tally;
}

// The same products, in an order that the oracle does not know.
ProductBatch with_blocks_shuffled(const ProductBatch& batch, Random& random) {
  std::vector<std::uint64_t> order(batch.a.blocks);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  ProductBatch shuffled = batch;
  for (const auto& [from, to] : {std::pair(&batch.a, &shuffled.a), {&batch.b, &shuffled.b}}) {
    for (std::size_t block = 0; block < from->scales.size(); ++block) {
      const std::size_t source = block - block % order.size() + order[block % order.size()];
      to->scales[block] = from->scales[source];
      std::copy_n(&from->codes[32 * source], 32, &to->codes[32 * block]);
    }
  }
  return shuffled;
}

TEST(DenseSums, OfTheWeakestAccumulatorsPassInAnyOrder) {
  const Model floors{.products_per_step = 1,
                     .aligned_bits = 23,
                     .rounding = Rounding::kDownward,
                     .alignment = Rounding::kDownward};
  const Model truncates_f16{.products_per_step = 1, .aligned_bits = kEveryBit, .result_bits = 10};
  const std::pair<const char*, Model> adders[] = {{"", kModels[0]},
                                                  {"", kModels[1]},
                                                  {":accumulate=f32", floors},
                                                  {":accumulate=f16", truncates_f16}};
  Random random(1, "dense");
  for (const auto& [declared, model] : adders) {
    for (const char* types : {"e4m3/e4m3/f32:addend=f32", "e2m1/e2m1/f32", "int8/e5m2/f32"}) {
      const Operation operation = parse_operation(std::string("gemm/") + types + declared);
      for (const Layer layer : {Layer::kGaussian, Layer::kOutliers, Layer::kPositive}) {
        for (const ProductShape shape : {ProductShape{16, 16, 96}, {8, 8, 4096}}) {
          const ProductBatch batch = dense_products(operation, shape, layer, random);
          const Tally tally = judged_together(
              operation, batch, results_of(model, operation, with_blocks_shuffled(batch, random)));
          ASSERT_TRUE(tally.findings.empty())
              << operation.name << ": " << tally.findings[0].example.description;
          ASSERT_GT(tally.counters.at(kTestedTogether), shape.results() / 2);
        }
      }
    }
  }
}

TEST(DenseSums, OneZeroOfTypicalSizeAmongRightOnesFailsAlone) {
  const Operation operation = parse_operation("gemm/e4m3/e4m3/f32");
  Random random(1, "zeroed");
  const ProductBatch batch = dense_products(operation, {4, 8, 7168}, Layer::kGaussian, random);
  const std::vector<std::uint32_t> right = results_of(kModels[1], operation, batch);
  // The deviation of such sums is 0.02 x sqrt(7168), or 1.7.
  int tried = 0;
  for (std::size_t i = 0; i < right.size(); ++i) {
    if (std::abs(std::bit_cast<float>(right[i])) < 0.6F) continue;
    std::vector<std::uint32_t> results = right;
    results[i] = 0;
    const Tally tally = judged_together(operation, batch, results);
    ASSERT_TRUE(tally.wrong == 1 && tally.findings.size() == 1) << i;
    ++tried;
  }
  EXPECT_GT(tried, 16);
}

AccumulatorFit identified(const Model& model, const Operation& operation, Random& random) {
  const Probes probes = accumulator_probes(operation, 128, random);
  return fit_accumulator(operation, probes, results_of(model, operation, probes.batch));
}

TEST(Identification, RecoversTheParametersOfRandomModels) {
  const std::vector<Operation> products =
      operations({"e4m3/e4m3/f32", "e5m2/e5m2/f32:a-scales=none:b-scales=none", "e5m2/e2m1/f32"});
  for (std::uint64_t trial = 0; trial < 60; ++trial) {
    Random random(1, "identification", trial);
    Model drawn{.products_per_step = 1 << random.below(7), .aligned_bits = random.between(10, 35)};
    // A sum wider than the aligned terms is seldom rounded, so its rounding need not show.
    drawn.result_bits = random.between(10, std::min(drawn.aligned_bits, 23));
    drawn.rounding = random.pick(std::vector{Rounding::kTowardZero, Rounding::kTiesToEven});
    drawn.alignment = random.pick(std::vector{Rounding::kTowardZero, Rounding::kDownward});
    // With one product a step, the sum's rounding hides how much more the alignment keeps.
    if (drawn.products_per_step == 1) drawn.aligned_bits = drawn.result_bits;
    const auto parameters = [](const Model& model) {
      return std::tuple(model.products_per_step, model.aligned_bits, model.result_bits,
                        model.rounding, model.alignment);
    };
    const AccumulatorFit fit = identified(drawn, random.pick(products), random);
    ASSERT_EQ(fit.fused.size(), 1) << trial << ": " << fit_text(fit, 128);
    ASSERT_EQ(parameters(fit.fused[0]), parameters(drawn)) << trial;
  }
}

TEST(Identification, NamesEachKnownModelAndNoOther) {
  Random random(1, "named");
  for (const Model& model : kModels) {
    const Operation operation =
        parse_operation(model.widest_element == 4 ? "dot/e2m1/e2m1/f32" : "dot/e4m3/e4m3/f32");
    EXPECT_THAT(identified(model, operation, random).named, testing::ElementsAre(model.name));
  }
}

TEST(Identification, SeesFlushedSubnormals) {
  const Operation operation = parse_operation("dot/e4m3/e4m3/f32");
  Random random(1, "subnormals");
  const Probes probes = accumulator_probes(operation, 128, random);
  std::vector<std::uint32_t> results = results_of(kModels[0], operation, probes.batch);
  for (std::uint32_t& result : results) {
    if ((result & kF32.infinity_code()) == 0) result = 0;
  }
  EXPECT_EQ(fit_accumulator(operation, probes, results).subnormals,
            "subnormal elements kept, results flushed");
}

TEST(InputText, IsReadBackAsTheSameRow) {
  Random random(1, "text");
  for (const Operation& operation : every_kind_of_product()) {
    const ProductBatch batch = random_products(operation, {1, 1, 64}, Flavour::kAnyCode, random);
    const ProductBatch read =
        parse_product_input(operation, split(input_text(operation, batch.row(0)), ','));
    EXPECT_EQ(std::tie(read.a.codes, read.b.codes, read.a.scales, read.b.scales, read.addends,
                       read.b.tensor_scale),
              std::tie(batch.a.codes, batch.b.codes, batch.a.scales, batch.b.scales, batch.addends,
                       batch.b.tensor_scale))
        << operation.name;
  }
}

}  // namespace
}  // namespace mxconform
