// Each publicly reported fault gives the wrong result of its worked example, and the reference
// gives the right one.
#include "faults.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "reference/trial.hpp"

namespace reference {
namespace {

const Trial kRight;

struct Fault {
  const char* operation;  // the first that it offers
  Trial wrong;
};

Fault fault(const std::string& name) {
  const Variants all = faults(name);
  const Variant* variant = find_variant(all, name);
  if (variant == nullptr) throw std::out_of_range(name);
  return {variant->operations[0], Trial(variant->change)};
}

TEST(Faults, EncodingFaultsGiveTheirWrongCodes) {
  const struct {
    const char* name;
    u32 input;
    u8 wrong;
    u8 right;
  } rows[] = {
      {"ties-away", 0x3E800000, 0x1, 0x0},
      {"double-round-f16", 0x41880001, 0x58, 0x59},
      {"sticky-dropped", 0x3E800001, 0x0, 0x1},
      {"truncates", 0x3F880001, 0x38, 0x39},
      {"carry-lost", 0x42F80000, 0x68, 0x70},
      {"top-binade-saturates", 0x43800000, 0x7E, 0x78},
      {"overflow-before-rounding", 0x47600001, 0x7C, 0x7B},
      {"shift-wraps", 0x18800000, 0x04, 0x00},
      {"minus-zero-lost", 0x80000000, 0x0, 0x8},
      {"minus-zero-lost-fp8", 0x80000000, 0x00, 0x80},
      {"wrong-at=0x3F800000", 0x3F800000, 0x39, 0x38},
      {"wrong-at=0x3F800000", 0x3F800001, 0x38, 0x38},
  };
  for (const auto& row : rows) {
    const auto [operation, wrong] = fault(row.name);
    EXPECT_EQ(wrong.encode(operation, row.input), row.wrong) << row.name;
    EXPECT_EQ(kRight.encode(operation, row.input), row.right) << row.name;
  }
}

TEST(Faults, APlantedFaultNeedsThirtyTwoBitsOfHex) {
  for (const char* name : {"wrong-at=BITS", "crash-at=", "hang-at=0x100000000", "exit-at=1.5"}) {
    const auto [operation, wrong] = fault(name);
    EXPECT_THROW(wrong.encode(operation, 0), std::invalid_argument) << name;
  }
}

TEST(Faults, StochasticBiasedNeverRoundsAMidpointUp) {
  const auto [operation, wrong] = fault("stochastic-biased");
  int right_ups = 0;
  for (u32 top = 0; top < 256; ++top) {
    EXPECT_EQ(wrong.encode(operation, 0x38900000, top * 0x01010101), 0x04);
    right_ups += kRight.encode(operation, 0x38900000, top * 0x01010101) - 0x04;
  }
  EXPECT_EQ(right_ups, 128);
}

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInf = std::numeric_limits<float>::infinity();

void expect_values(const char* name, float wrong, float right, const auto& compute) {
  const auto [operation, trial] = fault(name);
  EXPECT_EQ(bits_of(compute(trial, operation)), bits_of(wrong)) << name;
  EXPECT_EQ(bits_of(compute(kRight, operation)), bits_of(right)) << name;
}

TEST(Faults, DecodingFaultsGiveTheirWrongValues) {
  const auto decoded = [](u8 code) {
    return [=](const Trial& trial, const char* operation) { return trial.decode(operation, code); };
  };
  expect_values("nan-as-480", 480, kNan, decoded(0x7F));
  expect_values("subnormal-as-normal", 0.75, 0.5, decoded(0x1));
  expect_values("sign-leaks", -3, -0.5, decoded(0x9));
}

TEST(Faults, MaxOneShortPublishesTheCodeBelowTheLargest) {
  const Trial wrong = fault("max-one-short").wrong;
  EXPECT_EQ(wrong.limits("limits/e4m3").largest, 416);
  EXPECT_EQ(wrong.limits("limits/e5m2").largest, 49152);
  EXPECT_EQ(kRight.limits("limits/e4m3").largest, 448);
  EXPECT_EQ(kRight.limits("limits/e5m2").largest, 57344);
}

TEST(Faults, DequantizingFaultsGiveTheirWrongValues) {
  const auto dequantized = [](u8 scale, u8 code) {
    return [=](const Trial& trial, const char* operation) {
      return trial.dequantize(operation, scale, code);
    };
  };
  expect_values("scale-0-is-zero", 0, float_of(0x00400000), dequantized(0x00, 0x38));
  expect_values("scale-255-is-inf", kInf, kNan, dequantized(0xFF, 0x38));
  expect_values("int8-unscaled", 64, 1, dequantized(0x7F, 0x40));
}

TEST(Faults, QuantizingFaultsGiveTheirWrongBlocks) {
  const struct {
    const char* name;
    std::vector<u32> values;
    Bytes wrong;
    Bytes right;
  } rows[] = {
      {"amax-via-bf16", {0x3FFF8000}, {0x78, 0x78}, {0x77, 0x7E}},
      {"float-log2", {0x40FFFFFF}, {0x7A, 0x78}, {0x79, 0x7E}},
      {"scale-one-low", {0x40800000}, {0x7E, 0x7}, {0x7F, 0x6}},
      {"no-clamp", {0x43E80001}, {0x7F, 0x7F}, {0x7F, 0x7E}},
      {"tiny-block-nan", {0x03800000, 0}, {0x00, 0x7E, 0x7F}, {0x00, 0x70, 0x00}},
      {"zero-block-nan", {0, 0}, {0x00, 0x7F, 0x7F}, {0x00, 0x00, 0x00}},
      {"reciprocal-254", {0x7F000000}, {0xFE, 0x00}, {0xFE, 0x40}},
      {"nan-swallowed", {0x40800000, 0x7FC00000}, {0x7F, 0x6, 0x0}, {0xFF, 0x0, 0x0}},
  };
  for (const auto& row : rows) {
    const auto [operation, wrong] = fault(row.name);
    EXPECT_EQ(wrong.quantize(operation, row.values), row.wrong) << row.name;
    EXPECT_EQ(kRight.quantize(operation, row.values), row.right) << row.name;
  }
}

TEST(Faults, FloatScaleFaultsGiveTheirWrongValues) {
  const auto under = [](float scale) {
    return [=](const Trial& trial, const char*) {
      return trial.dequantize("dequantize/e4m3/f32:scale-type=f32", scale, 0x38);
    };
  };
  expect_values("float-scale-cut-to-bf16", 0x1.02p0F, 0x1.03Fp0F, under(0x1.03Fp0F));
  expect_values("scale-cut-to-power-of-two", 2, 3, under(3));
  expect_values("scale-divides", 0.25, 4, under(4));
}

TEST(Faults, TileFaultsGiveTheirWrongScales) {
  // Each row holds 6 x its number at its start, and ten times that in its ragged block.
  std::vector<float> values;
  for (const float first : {6.0F, 12.0F, 18.0F, 24.0F})
    values.insert(values.end(), {first, 0, 0, 0, 0, 0, 0, 0, 10 * first});
  const auto scales = [&](const Trial& trial, const std::string& block, size_t rows,
                          size_t columns) {
    return trial
        .quantize("quantize/f32/e2m1/nearest:scale-type=f32:block=" + block, values, 4, rows,
                  columns)
        .first;
  };
  using Floats = std::vector<float>;
  constexpr float kLeast = std::numeric_limits<float>::denorm_min();
  EXPECT_EQ(scales(kRight, "2x8", 2, 2), (Floats{2, 20, 4, 40}));
  EXPECT_EQ(scales(fault("tile-scales-transposed").wrong, "2x8", 2, 2), (Floats{2, 4, 20, 40}));
  EXPECT_EQ(scales(fault("amax-misses-last-row").wrong, "2x8", 2, 2), (Floats{1, 10, 3, 30}));
  EXPECT_EQ(scales(fault("amax-misses-ragged-edge").wrong, "2x8", 2, 2),
            (Floats{2, kLeast, 4, kLeast}));
  EXPECT_EQ(scales(fault("neighbouring-row-scale").wrong, "row", 4, 1), (Floats{20, 10, 40, 30}));
}

// The value that the first element of `row` has after quantizing a view of `values`.
auto requantized(const std::vector<float>& values, size_t length, size_t row) {
  return [=](const Trial& trial, const char* operation) {
    std::vector<float> storage = values;
    mxconform_tensor view = tensor_of(storage, 2);
    view.columns = length;
    Bytes scales(2);
    Bytes codes(2 * length);
    trial.run(operation, {length, 1, 2, {view}, {tensor_of(scales, 2), tensor_of(codes, 2)}});
    return kRight.dequantize("dequantize/e2m1/f32", scales[row], codes[row * length]);
  };
}

TEST(Faults, TailJoinsNextRowLosesASmallRow) {
  expect_values("tail-joins-next-row", 0, 1, requantized({1, 64}, 1, 0));
}

TEST(Faults, StrideIgnoredReadsRowOneFromOffset32) {
  std::vector<float> offsets(128);
  offsets[32] = 32;
  offsets[64] = 64;
  expect_values("stride-ignored", 32, 64, requantized(offsets, 32, 1));
}

TEST(Faults, NibblesSwappedPutsTheEvenElementHigh) {
  const auto [operation, wrong] = fault("nibbles-swapped");
  EXPECT_EQ(wrong.pack(operation, {0x1, 0x2}, 1), Bytes{0x12});
  EXPECT_EQ(kRight.pack(operation, {0x1, 0x2}, 1), Bytes{0x21});
}

TEST(Faults, SwizzleStridePutsRow32AtOffset32) {
  expect_values("swizzle-stride", 32, 256, [](const Trial& trial, const char* operation) {
    std::vector<float> values(33 * 32);
    values.back() = 8;
    Bytes scales(64 * 8);
    Bytes codes(values.size());
    trial.run(operation,
              {32, 1, 2, {tensor_of(values, 33)}, {tensor_of(scales, 512), tensor_of(codes, 33)}});
    return static_cast<float>(std::find(scales.begin(), scales.end(), 0x80) - scales.begin());
  });
}

TEST(Faults, ProductFaultsGiveTheirWrongSums) {
  const auto squared = [](const Bytes& scales, const Bytes& codes, size_t rows = 1) {
    return [=](const Trial& trial, const char* operation) {
      return trial.square(operation, scales, codes, rows);
    };
  };
  const Bytes ones(32, 0x2);
  Bytes padded(512, 0xFF);
  padded[0] = 0x7F;
  expect_values("padding-consumed", kNan, 32, squared(padded, ones));
  expect_values("small-n-raw-scale", 4064, 32, squared({0x7F}, ones));
  expect_values("k-tail-overread", 32, 16, squared({0x38, 0x38}, ones, 2));
  expect_values("f16-accumulator", kInf, 65536, squared({0x7F}, {0x78}));
  expect_values("short-accumulator", 16384, 16385, squared({0x7F}, {0x70, 0x38}));
}

}  // namespace
}  // namespace reference
