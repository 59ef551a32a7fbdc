#include <fmt/core.h>
#include <gmock/gmock.h>

#include "oracle/dot_model.hpp"
#include "suites/accumulator_fit.hpp"
#include "suites/product_inputs.hpp"
#include "suites/product_screen.hpp"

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
    const ProductBatch batch = code_pairs(operation, every_code(element), partners, 16, 3);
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

TEST(Screen, ClearsTheResultsOfAFloatSum) {
  const Operation operation = parse_operation("gemm/e4m3/e5m2/f32:addend=f32:accumulate=f32");
  Random random(1, "clears");
  const ProductBatch batch = random_products(operation, {9, 130, 300}, Flavour::kAnyCode, random);
  const auto results =
      results_of({.products_per_step = 1, .aligned_bits = kEveryBit}, operation, batch);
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
