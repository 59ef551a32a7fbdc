// ggml's MXFP4. Its blocks hold the scale beside the codes, so each row is copied in and out.
#include <ggml-cpu.h>
#include <ggml.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mxconform/adapter.hpp>
#include <stdexcept>
#include <vector>

namespace {

using mxconform::Call;
using mxconform::input;
using mxconform::output;
using u8 = std::uint8_t;

constexpr std::size_t kBlock = 32;

// ggml does not install the header that declares its blocks.
struct Mxfp4Block {
  u8 scale;
  std::array<u8, kBlock / 2> codes;
};

struct Q8Block {
  ggml_fp16_t scale;
  std::array<u8, kBlock> codes;
};

void gather(const Call& call, std::size_t row, std::vector<Mxfp4Block>& blocks) {
  const u8* scales = input<u8>(call, 0).row(row);
  const u8* codes = input<u8>(call, 1).row(row);
  for (Mxfp4Block& block : blocks) {
    block.scale = *scales++;
    std::memcpy(block.codes.data(), codes, block.codes.size());
    codes += block.codes.size();
  }
}

void quantize(const Call& call) {
  const auto values = input<float>(call, 0);
  std::vector<Mxfp4Block> blocks(call.length / kBlock);
  for (std::size_t row = 0; row < values.rows(); ++row) {
    ggml_quantize_chunk(GGML_TYPE_MXFP4, values.row(row), blocks.data(), 0, 1, call.length,
                        nullptr);
    u8* scales = output<u8>(call, 0).row(row);
    u8* codes = output<u8>(call, 1).row(row);
    for (const Mxfp4Block& block : blocks) {
      *scales++ = block.scale;
      std::memcpy(codes, block.codes.data(), block.codes.size());
      codes += block.codes.size();
    }
  }
}

void dequantize(const Call& call) {
  const auto values = output<float>(call, 0);
  std::vector<Mxfp4Block> blocks(call.length / kBlock);
  for (std::size_t row = 0; row < values.rows(); ++row) {
    gather(call, row, blocks);
    ggml_get_type_traits(GGML_TYPE_MXFP4)->to_float(blocks.data(), values.row(row), call.length);
  }
}

// The other operand is Q8_0, whose scale is an f16 and cannot hold every E8M0. With that scale at
// 2^-6 its codes are exactly MX's INT8 elements, unscaled.
void dot(const Call& call) {
  const auto results = output<float>(call, 0);
  std::vector<Mxfp4Block> a(call.length / kBlock);
  std::vector<Q8Block> b(a.size(), {ggml_fp32_to_fp16(0x1p-6F)});
  for (std::size_t row = 0; row < results.rows(); ++row) {
    gather(call, row, a);
    for (std::size_t i = 0; i < b.size(); ++i) {
      std::memcpy(b[i].codes.data(), input<u8>(call, 2).row(row) + i * kBlock, kBlock);
    }
    ggml_get_type_traits_cpu(GGML_TYPE_MXFP4)
        ->vec_dot(call.length, &results[row], 0, a.data(), 0, b.data(), 0, 1);
  }
}

}  // namespace

MXCONFORM_ADAPTER(lib, "ggml", ggml_version()) {
  if (ggml_type_size(GGML_TYPE_MXFP4) != sizeof(Mxfp4Block) ||
      ggml_type_size(GGML_TYPE_Q8_0) != sizeof(Q8Block) ||
      ggml_get_type_traits_cpu(GGML_TYPE_MXFP4)->vec_dot_type != GGML_TYPE_Q8_0) {
    throw std::runtime_error("this ggml's blocks are not those in adapters/ggml/ggml.cpp");
  }
  ggml_cpu_init();
  lib.fact("commit", ggml_commit());
  lib.fact("kernels", ggml_cpu_has_avx2() ? "AVX2" : "without AVX2");
  lib.add("quantize/f32/e2m1/floor:pack=split", quantize).length(kBlock).contiguous();
  lib.add("dequantize/e2m1/f32:pack=split", dequantize).length(kBlock).contiguous();
  lib.add("dot/e2m1/int8/f32:a-pack=split:b-scales=none:accumulate=f32", dot)
      .length(kBlock)
      .contiguous();
}
