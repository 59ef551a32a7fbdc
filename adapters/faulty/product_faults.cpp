// Faults of dot products and GEMM kernels.
#include <algorithm>
#include <vector>

#include "faults.hpp"
#include "reference/accumulators.hpp"
#include "reference/tensors.hpp"

namespace reference {
namespace {

constexpr const char* kDot = "dot/e4m3/e4m3/f32";
constexpr const char* kGemm = "gemm/e2m1/e2m1/f32";

Change with_terms(Number (*term)(const Factors&, size_t k)) {
  return with_sum([term](const Operation&, const Factors& factors) {
    return sum_of(factors, [&](size_t k) { return term(factors, k); });
  });
}

Number with_raw_b_scale(const Factors& factors, size_t k) {
  const Number& scale = factors.b_scales[k / 32];
  const Number byte = Number::of(scale.is_finite() ? scale.exponent + 127 : 255);
  return factors.a[k] * factors.b[k] * factors.a_scales[k / 32] * byte;
}

// Each row as it is in memory, `columns` long. Past the end of the storage it reads as zeros.
std::vector<u8> overread(const mxconform_tensor& tensor, size_t columns, u8 mask) {
  const Items items(tensor);
  const u8* end = static_cast<u8*>(tensor.storage) + tensor.storage_bytes;
  std::vector<u8> bytes;
  for (size_t row = 0; row < items.rows(); ++row) {
    for (size_t i = 0; i < columns; ++i)
      bytes.push_back(items.at(row, i) < end ? items.get(row, i) & mask : 0);
  }
  return bytes;
}

void advance_in_whole_tiles(Call call, const Kernel& kernel) {
  call.length = (call.length + 31) / 32 * 32;
  std::vector<u8> copies[4];
  for (size_t i = 0; i < 4; ++i) {
    const bool is_scale = i % 2 == 0;
    copies[i] =
        overread(call.inputs[i], is_scale ? call.length / 16 : call.length, is_scale ? 0xFF : 0xF);
    call.inputs[i] = tensor_of(copies[i], call.inputs[i].rows);
  }
  kernel(call);
}

// Each wrong result is judged in exact arithmetic, so large shapes would only make a run slow.
void accept_one_tile(Implementation& self) {
  self.shapes.rows.most = self.shapes.columns.most = 32;
}

Change with_length(size_t (*shorten)(size_t length)) {
  return around_calls([shorten](Call call, const Kernel& kernel) {
    call.length = shorten(call.length);
    kernel(call);
  });
}

Change with_elements(Number (*replace)(const Number&, const Format&)) {
  return with_decoding([replace](u64 code, const Format& format) {
    const Number value = decode(code, format);
    return format.is_e8m0() ? value : replace(value, format);
  });
}

}  // namespace

Variants product_faults() {
  return {
      {"small-n-raw-scale",
       "For N < 8, B's scale byte multiplies as an integer",
       {kGemm},
       only_when([](const Call& call) { return call.outputs[0].columns < 8; },
                 with_terms(with_raw_b_scale))},
      {"k-tail-overread",
       "K advances in whole tiles of 32, running into the next row",
       {"gemm/nvfp4/nvfp4/f32"},
       around_calls(advance_in_whole_tiles)},
      {"late-nan-scale-lost",
       "A NaN scale counts as 1 after the fourth block",
       {kDot},
       with_terms([](const Factors& factors, size_t k) {
         const bool is_lost = k >= 4 * 32 && !factors.scale(k / 32).is_finite();
         return is_lost ? factors.a[k] * factors.b[k] : factors.scaled_product(k);
       })},
      {"zero-block-skipped",
       "A block of zeros is skipped even under a NaN scale",
       {kDot},
       with_terms([](const Factors& factors, size_t k) {
         const auto block = factors.a.subspan(k / 32 * 32, 32);
         const bool is_skipped =
             !factors.scale(k / 32).is_finite() && std::ranges::all_of(block, &Number::is_zero);
         return is_skipped ? Number{} : factors.scaled_product(k);
       })},
      {"scale-sum-wraps",
       "The two scale codes are added in a signed byte",
       {kDot},
       with_terms([](const Factors& factors, size_t k) {
         Number scale = factors.scale(k / 32);
         scale.exponent = ((scale.exponent + 128) & 0xFF) - 128;
         return factors.a[k] * factors.b[k] * scale;
       })},
      {"opposite-infinities",
       "Inf - Inf gives the first of them",
       {"dot/e5m2/e5m2/f32"},
       with_sum([](const Operation& operation, const Factors& factors) {
         Number first;
         for (size_t k = 0; k < factors.a.size(); ++k) {
           const Number product = factors.scaled_product(k);
           if (product.kind == Number::kNan) return product;
           if (first.is_finite()) first = product;
         }
         return first.is_finite() ? FloatAccumulator{}(operation, factors) : first;
       })},
      {"wrong-block-scale",
       "From the fifth block on, B's scale is that of the block before",
       {kGemm},
       both(accept_one_tile, with_terms([](const Factors& factors, size_t k) {
              const size_t block = k / 32;
              return factors.a[k] * factors.b[k] * factors.a_scales[block] *
                     factors.b_scales[block - (block >= 4)];
            }))},
      {"last-block-dropped",
       "The last of an odd number of blocks is left out, unless it is alone",
       {"dot/e2m1/e2m1/f32"},
       with_length([](size_t length) {
         return length > 64 && (length - 1) % 64 < 32 ? length - 1 - (length - 1) % 64 : length;
       })},
      {"ragged-tail-dropped",
       "The elements after the last whole block are left out",
       {kGemm, kDot},
       with_length([](size_t length) { return length > 32 ? length / 32 * 32 : length; }),
       [](const Operation& operation) { return operation.is_product(); }},
      {"long-k-cut", "Stops after 1,024 elements", {kGemm}, with_length([](size_t length) {
         return std::min<size_t>(length, 1024);
       })},
      {"block-repeated",
       "The third block is added twice",
       {"dot/e2m1/e2m1/f32"},
       with_terms([](const Factors& factors, size_t k) {
         return factors.scaled_product(k) * Number{1, k / 32 == 2};
       })},
      {"lane-dropped",
       "One product of each block is left out",
       {kDot},
       with_terms([](const Factors& factors, size_t k) {
         return k % 32 == 21 ? Number{} : factors.scaled_product(k);
       }),
       [](const Operation& operation) { return operation.is_product(); }},
      {"one-operand-swapped",
       "B's nibbles are read in the other order",
       {"dot/e4m3/e2m1/f32:b-pack=low-first"},
       [](Implementation& self) { self.b.packing = Packing::kHighFirst; }},
      {"last-tile-unwritten",
       "Columns after the last whole tile of 64 are not computed",
       {kGemm},
       around_calls([](Call call, const Kernel& kernel) {
         size_t& columns = call.outputs[0].columns;
         if (columns > 64) columns -= columns % 64;
         kernel(call);
       })},
      {"addend-ignored",
       "The addend is left out",
       {"dot/e4m3/e4m3/f32:addend=f32", "dot/e2m1/e2m1/bf16:addend=bf16"},
       [](Implementation& self) { self.addend.reset(); },
       [](const Operation& operation) {
         return operation.addend.has_value() && !operation.has_tensor_scale;
       }},
      {"dot-subnormals-flushed",
       "Subnormal elements multiply as zero",
       {kDot},
       with_elements([](const Number& value, const Format& format) {
         return value.is_finite() && value.floor_log2() < format.emin() ? Number{} : value;
       })},
      {"dot-nan-element-lost",
       "NaN elements multiply as zero",
       {kDot},
       with_elements([](const Number& value, const Format&) {
         return value.is_finite() ? value : Number{};
       })},
      {"dot-skips-zeros",
       "Zero times Inf or NaN gives zero",
       {"dot/e5m2/e5m2/f32"},
       with_terms([](const Factors& factors, size_t k) {
         const bool skipped = factors.a[k].is_zero() && factors.scale(k / 32).is_finite();
         return skipped ? Number{} : factors.scaled_product(k);
       })},
      {"dot-nan-scale-lost",
       "Scale code 255 multiplies as 2^128",
       {kDot, kGemm},
       with_decoding([](u64 code, const Format& format) {
         return format.is_e8m0() && code == 255 ? Number{1, 128} : decode(code, format);
       })},
      {"dot-scale-0-is-zero",
       "Scale code 0 multiplies as zero",
       {kDot},
       with_decoding([](u64 code, const Format& format) {
         return code == 0 ? Number{} : decode(code, format);
       })},
  };
}

}  // namespace reference
