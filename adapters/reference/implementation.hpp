// An operation, and the hooks through which `faulty` and `legal` change how it is computed.
#pragma once

#include <functional>
#include <mxconform/call.hpp>
#include <span>

#include "loops.hpp"
#include "number.hpp"
#include "operation.hpp"

namespace reference {

using mxconform::Call;
using Kernel = std::function<void(const Call&)>;

// One block of a quantization, row after row. A ragged block is filled up with zeros.
struct Block {
  std::span<const u32> values;
  u32& amax;
  u32& scale;  // its code, or a float's bits
  std::span<u8> codes;
  size_t width;  // from one row to the next
  size_t rows;   // these two are of the part that lies in the tensor
  size_t length;
  const Number& tensor_scale;
};

// The operands of one result of dot or gemm, decoded and filled up to whole blocks with zeros.
// A block is here a run of 8, 16 or 32 elements in which neither operand's scale changes.
struct Factors {
  std::span<const Number> a;
  std::span<const Number> b;
  std::span<const Number> a_scales;  // a tensor scale is multiplied in
  std::span<const Number> b_scales;
  Number addend;

  size_t block_length() const { return a.size() / a_scales.size(); }
  Number scale(size_t block) const { return a_scales[block] * b_scales[block]; }
  Number scaled_product(size_t k) const { return a[k] * b[k] * scale(k / block_length()); }
};

struct Implementation : Operation {
  // In encode, scaled-encode and quantize, after any scale has been divided out.
  std::function<void(const Encoder&, const Batch&)> encode = encode_batch;
  // Of elements and scales, in decode, dequantize, dot and gemm.
  std::function<Number(u64 code, const Format&)> decode = reference::decode;
  // Of their results.
  std::function<u64(const Number&, const Format&)> round =
      [](const Number& number, const Format& format) { return round_to(number, format); };
  // In quantize: before the elements are computed, and after.
  std::function<void(const Block&)> amend_scale;
  std::function<void(const Block&)> amend_codes;
  bool fills_padding = true;  // of a tiled scale table
  // Takes the place of the exact sum.
  std::function<Number(const Factors&)> sum;
  // Takes the place of the whole call, which it may hand on to `kernel`.
  std::function<void(const Call&, const Kernel& kernel)> around;
  mxconform_shapes shapes{};
};

Kernel kernel_of(const Implementation& implementation);

// kernel_of() chooses among these.
Kernel encode_kernel(const Implementation& implementation);
Kernel decode_kernel(const Implementation& implementation);
Kernel limits_kernel(const Implementation& implementation);
Kernel packing_kernel(const Implementation& implementation);
Kernel quantize_kernel(const Implementation& implementation);
Kernel dequantize_kernel(const Implementation& implementation);
Kernel affine_kernel(const Implementation& implementation);
Kernel product_kernel(const Implementation& implementation);

// The E8M0 code that a rule gives for a finite amax.
u8 scale_under(Rule rule, const Format& element, u32 amax);
// The scale that an operation gives a block for another amax than its own.
u32 scale_for(const Operation& operation, const Block& block, u32 amax);

}  // namespace reference
