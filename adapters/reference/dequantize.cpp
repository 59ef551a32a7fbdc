// dequantize, pack and unpack.
#include <array>
#include <vector>

#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

// Under a scale of one byte, looks each value up in a table that is made when that scale is first
// met.
template <class Bits>
class Dequantizer {
 public:
  explicit Dequantizer(const Implementation& self) : self_(self) {
    for (u64 code = 0; code >> self.a.element.bits == 0; ++code)
      elements_.push_back(self.decode(code, self.a.element));
  }

  void operator()(const Call& call) {
    if (self_.has_tensor_scale) set_tensor_scale(Items(call.inputs[2]).get(0));
    const Operand& operand = self_.a;
    Codes packed(call.inputs[1], operand, call.length);
    const Scales scales(call.inputs[0], operand, packed.rows(), call.length);
    const Items results(call.outputs[0], operand.transposed);
    codes_.resize(operand.block_width(call.length));
    values_.resize(codes_.size());
    for_each_block(operand, packed.rows(), call.length,
                   [&](size_t row, size_t block, size_t count) {
                     packed.read(row, block, count, codes_.data());
                     multiply(scales.get(row, block), count);
                     results.write(row, block * operand.block_length, count, values_.data());
                   });
  }

 private:
  void multiply(u32 scale_bits, size_t count) {
    const u8 mask = elements_.size() - 1;
    const u8* codes = codes_.data();
    Bits* values = values_.data();
    if (self_.a.scale.bits > 8) {
      const Number scale = scale_of(scale_bits);
      for (size_t i = 0; i < count; ++i) values[i] = product(scale, elements_[codes[i] & mask]);
      return;
    }
    const Bits* table = table_for(scale_bits);
    for (size_t first = 0; first < count; first += 8) {
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) values[first + i] = table[codes[first + i] & mask];
    }
  }

  Number scale_of(u32 bits) const {
    return self_.decode(bits, self_.a.scale) * decode(tensor_scale_, kF32);
  }
  Bits product(const Number& scale, const Number& element) const {
    return self_.round(scale * element, self_.values);
  }

  void set_tensor_scale(u32 scale) {
    if (scale == tensor_scale_) return;
    tensor_scale_ = scale;
    for (auto& table : tables_) table.clear();
  }

  const Bits* table_for(u8 scale_code) {
    std::vector<Bits>& table = tables_[scale_code];
    if (!table.empty()) return table.data();
    const Number scale = scale_of(scale_code);
    for (const Number& element : elements_) table.push_back(product(scale, element));
    return table.data();
  }

  Implementation self_;
  std::vector<Number> elements_;
  u32 tensor_scale_ = bits_of(1);
  std::vector<std::vector<Bits>> tables_{256};
  // One row of a block.
  std::vector<u8> codes_;
  std::vector<Bits> values_;
};

}  // namespace

Kernel dequantize_kernel(const Implementation& implementation) {
  if (implementation.values.bits == 16) return Dequantizer<u16>(implementation);
  return Dequantizer<u32>(implementation);
}

Kernel packing_kernel(const Implementation& implementation) {
  Operand from = implementation.a;
  Operand to = implementation.a;
  (implementation.kind == Kind::kPack ? from : to).packing = Packing::kBytes;
  return [from, to](const Call& call) {
    Codes source(call.inputs[0], from, call.length);
    Codes results(call.outputs[0], to, call.length);
    for_each_block(from, source.rows(), call.length, [&](size_t row, size_t block, size_t count) {
      std::array<u8, 32> codes{};
      source.read(row, block, count, codes.data());
      results.write(row, block, count, codes.data());
    });
  };
}

}  // namespace reference
