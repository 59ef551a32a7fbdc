// The packing, the lane maps and the kernel's loop run on the CPU. In the instruction's place, a
// model reads the registers as the manual says and has `reference` multiply what it finds.
#include <gmock/gmock.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "cuda/tiles.hpp"
#include "device/matrix_route.hpp"
#include "device/on_cpu/host_tensor.hpp"
#include "device/on_cpu/manuals.hpp"
#include "hip/tiles.hpp"
#include "reference/variant.hpp"

namespace mxconform::device {
namespace {

struct Element {
  std::string name;
  unsigned bits;
};

const std::vector<Element>& elements() {
  static const std::vector<Element> all{
      {"e4m3", 8}, {"e5m2", 8}, {"e2m3", 6}, {"e3m2", 6}, {"e2m1", 4}};
  return all;
}

struct Matrix {
  Matrix(std::size_t rows, std::size_t length)
      : rows(rows), blocks(divide_up(length, 32)), codes(rows * length), scales(rows * blocks) {}

  std::size_t rows;
  std::size_t blocks;
  std::vector<std::uint8_t> codes;
  std::vector<std::uint8_t> scales;
};

struct Problem {
  Product product;
  Element a;
  Element b;
  bool scaled;

  std::string name() const {
    return operation({product == Product::kDot ? "dot" : "gemm", a.name.c_str(), b.name.c_str()},
                     scaled ? "/f32:addend=f32" : "/f32:addend=f32:a-scales=none:b-scales=none");
  }

  std::vector<float> solve(const reference::Kernel& kernel, Matrix x, Matrix y,
                           std::vector<float> c) const {
    const std::size_t length = x.codes.size() / x.rows;
    std::vector<mxconform_tensor> inputs;
    for (Matrix* side : {&x, &y}) {
      if (scaled) inputs.push_back(matrix_in(side->scales, side->rows, side->blocks));
      inputs.push_back(matrix_in(side->codes, side->rows, length));
    }
    std::vector<float> results(c.size());
    inputs.push_back(matrix_in(c, x.rows, c.size() / x.rows));
    kernel(call_with(length, inputs, {matrix_in(results, x.rows, c.size() / x.rows)}));
    return results;
  }

  reference::Kernel exact() const { return kernel_of(reference::implementation_of(name())); }
};

using Words = std::vector<std::uint32_t>;  // the last is the scale register

struct Lane {
  std::vector<Words> a;  // by step
  std::vector<Words> b;
  std::vector<float> results;
};

using Wave = std::map<unsigned, Lane>;

std::uint8_t item_of(const Words& words, unsigned index, unsigned bits) {
  unsigned item = 0;
  for (unsigned bit = index * bits; bit < (index + 1) * bits; ++bit) {
    item |= (words[bit / 32] >> bit % 32 & 1) << (bit - index * bits);
  }
  return item;
}

Matrix read_operand(const Wave& wave, std::vector<Words> Lane::* side,
                    const manual::Operand& operand, unsigned rows, unsigned depth) {
  const std::size_t steps = wave.at(0).a.size();
  Matrix matrix(rows, steps * depth);
  for (const auto& [index, lane] : wave) {
    for (std::size_t step = 0; step < steps; ++step) {
      const Words& words = (lane.*side)[step];
      for (unsigned i = 0; i < operand.items; ++i) {
        if (const auto cell = operand.element(index, i)) {
          matrix.codes.at((cell->row * steps + step) * depth + cell->column) =
              item_of(words, i, operand.item_bits) >> operand.code_shift;
        }
      }
      for (unsigned byte = 0; byte < 4 && operand.scale; ++byte) {
        if (const auto cell = operand.scale(index, byte)) {
          matrix.scales.at((cell->row * steps + step) * (depth / 32) + cell->column) =
              words.back() >> 8 * byte;
        }
      }
    }
  }
  return matrix;
}

// The whole chain along K at once, so that the result is rounded once and can be compared exactly.
void execute(const manual::Instruction& instruction, Problem problem, Wave& wave) {
  problem.product = Product::kGemm;
  const auto for_each_result = [&](auto visit) {
    for (auto& [index, lane] : wave) {
      for (unsigned i = 0; i < lane.results.size(); ++i) {
        const manual::Cell cell = instruction.result(index, i);
        visit(lane.results[i], cell.row * instruction.n + cell.column);
      }
    }
  };
  std::vector<float> c(std::size_t{instruction.m} * instruction.n);
  for_each_result([&](float held, std::size_t index) { c.at(index) = held; });
  const std::vector<float> d = problem.solve(
      problem.exact(), read_operand(wave, &Lane::a, instruction.a, instruction.m, instruction.k),
      read_operand(wave, &Lane::b, instruction.b, instruction.n, instruction.k), c);
  for_each_result([&](float& held, std::size_t index) { held = d.at(index); });
}

// The CPU runs lanes one by one, so the kernel runs twice: to hand over registers, and to get some.
template <unsigned kLaneCount, unsigned kAWords, unsigned kBWords, unsigned kResults>
struct Model {
  static constexpr unsigned kLanes = kLaneCount;
  using A = Fragment<kAWords>;
  using B = Fragment<kBWords>;
  using Results = Lanes<float, kResults>;

  static inline std::function<void(Wave&)> execute_wave;
  static inline std::map<unsigned, Wave> waves;
  static inline bool executed = false;

  static void apply(const A& a, const B& b, Results& results) {
    Lane& lane = waves[blockIdx.x][threadIdx.x];
    if (executed) {
      std::ranges::copy(lane.results, results.items);
      return;
    }
    lane.a.emplace_back(a.words, a.words + kAWords).push_back(a.scale);
    lane.b.emplace_back(b.words, b.words + kBWords).push_back(b.scale);
    lane.results.assign(results.items, results.items + kResults);
  }

  static void start(std::size_t tiles, const DeviceRegisters& registers) {
    waves.clear();
    executed = false;
    Multiply<Model>::start(tiles, registers);
    for (auto& [index, wave] : waves) execute_wave(wave);
    executed = true;
    Multiply<Model>::start(tiles, registers);
  }
};

// Finite, and of like size, so that every element and every scale shows in the sum.
Matrix random_matrix(std::mt19937& random, const Element& element, std::size_t rows,
                     std::size_t length) {
  Matrix matrix(rows, length);
  for (std::uint8_t& code : matrix.codes) {
    code = random() % (1U << element.bits);
    if (element.bits == 8) code = (code & 0x8F) | (code & 0x10 ? 0x30 : 0x40);
  }
  for (std::uint8_t& scale : matrix.scales) scale = 124 + random() % 7;
  return matrix;
}

// Every extent takes more than one tile, and is not a whole number of them.
template <class Stand>
bool agrees(const Tile& tile, const manual::Instruction& instruction, const Element& a,
            const Element& b) {
  std::mt19937 random(1);
  for (const Product product : {Product::kDot, Product::kGemm}) {
    const Problem problem{product, a, b, static_cast<bool>(tile.a.scale)};
    const bool dot = product == Product::kDot;
    const std::size_t length = instruction.k + 37;
    const Matrix x = random_matrix(random, a, instruction.m + 3, length);
    const Matrix y = random_matrix(random, b, dot ? x.rows : instruction.n + 1, length);
    std::vector<float> c(x.rows * (dot ? 1 : y.rows));
    for (float& addend : c) addend = random() % 1000;
    Stand::execute_wave = [&](Wave& wave) { execute(instruction, problem, wave); };
    const auto through_tiles = [&](const Call& call) {
      multiply(tile, product, Stand::start, call);
    };
    if (problem.solve(through_tiles, x, y, c) != problem.solve(problem.exact(), x, y, c)) {
      return false;
    }
  }
  return true;
}

using Mma = Model<32, 4, 2, 4>;
using Wgmma = Model<128, 4, 1, 4>;
using Mfma16 = Model<64, 8, 8, 4>;
using Mfma32 = Model<64, 8, 8, 16>;

TEST(Tile, UnscaledFp8MatchesThePtxManual) {
  const Element& a = elements()[0];
  const Element& b = elements()[1];
  EXPECT_TRUE(agrees<Mma>(cuda::mma_tile(cuda::kByte, cuda::kByte), manual::m16n8k32(8, 8), a, b));
  EXPECT_TRUE(agrees<Wgmma>(cuda::wgmma_tile(), manual::m64n8k32(cuda::kLeadingByteOffset), a, b));
}

TEST(Tile, BlockScaledMmaMatchesThePtxManual) {
  unsigned pair = 0;
  for (const Element& a : elements()) {
    for (const Element& b : elements()) {
      const cuda::Selectors ids{pair % 4, pair / 4 % 2, pair / 2 % 4, pair / 5 % 4};
      ++pair;
      EXPECT_TRUE(agrees<Mma>(cuda::mxf8f6f4_tile(a.bits, b.bits, ids),
                              block_scaled(manual::m16n8k32(a.bits, b.bits), ids.byte_a,
                                           ids.thread_a, ids.byte_b, ids.thread_b),
                              a, b))
          << a.name << " " << b.name;
    }
  }
  const Element& fp4 = elements().back();
  EXPECT_TRUE(agrees<Mma>(cuda::mxf4_tile({0, 1, 2, 3}),
                          block_scaled(manual::m16n8k64(), 0, 1, 2, 3), fp4, fp4));
}

TEST(Tile, MfmaScaleMatchesTheCdna4Manual) {
  unsigned pair = 0;
  for (const Element& a : elements()) {
    for (const Element& b : elements()) {
      const unsigned byte_a = pair % 4;
      const unsigned byte_b = pair++ / 4 % 4;
      SCOPED_TRACE(a.name + " " + b.name);
      EXPECT_TRUE(agrees<Mfma16>(hip::mfma_scale_tile(16, a.bits, b.bits, byte_a, byte_b),
                                 manual::mfma_scale(16, a.bits, b.bits, byte_a, byte_b), a, b));
      EXPECT_TRUE(agrees<Mfma32>(hip::mfma_scale_tile(32, a.bits, b.bits, byte_a, byte_b),
                                 manual::mfma_scale(32, a.bits, b.bits, byte_a, byte_b), a, b));
    }
  }
}

TEST(Tile, TheModelNoticesAWrongLaneMap) {
  const Element& fp8 = elements().front();
  const Element& fp4 = elements().back();
  Tile neighbouring_fp8 = hip::mfma_scale_tile(16, 8, 8, 0, 0);
  neighbouring_fp8.a.element = [](unsigned row, unsigned k) {
    return Place{k / 32 * 16 + row, k % 32 * 8};
  };
  EXPECT_FALSE(agrees<Mfma16>(neighbouring_fp8, manual::mfma_scale(16, 8, 8, 0, 0), fp8, fp8));

  const manual::Instruction mma = block_scaled(manual::m16n8k32(4, 4), 0, 0, 0, 0);
  EXPECT_FALSE(agrees<Mma>(cuda::mxf8f6f4_tile(6, 4, {}), mma, fp4, fp4)) << "FP4 in the low bits";
  EXPECT_FALSE(agrees<Mma>(cuda::mxf8f6f4_tile(4, 4, {0, 1, 0, 0}), mma, fp4, fp4)) << "thread";
  EXPECT_FALSE(agrees<Mma>(cuda::mxf8f6f4_tile(4, 4, {0, 0, 1, 0}), mma, fp4, fp4)) << "byte";
}

}  // namespace
}  // namespace mxconform::device
