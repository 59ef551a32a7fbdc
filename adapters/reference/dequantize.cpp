// dequantize, pack and unpack.
#include <array>
#include <vector>

#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

// Looks each value up in a table for its scale, which is made when that scale is first met.
template <class Bits>
class Dequantizer {
 public:
  explicit Dequantizer(const Implementation& self) : self_(self) {}

  void operator()(const Call& call) {
    if (self_.has_tensor_scale) set_tensor_scale(Items(call.inputs[2]).get(0));
    const Operand& operand = self_.a;
    const Codes packed(call.inputs[1], operand);
    const Scales scales(call.inputs[0], operand, packed.rows(), call.length);
    const Items results(call.outputs[0], operand.transposed);
    const u8 mask = (1U << operand.element.bits) - 1;
    for_each_block(operand, packed.rows(), call.length,
                   [&](size_t row, size_t block, size_t count) {
                     std::array<u8, 32> codes{};
                     std::array<Bits, 32> values;
                     packed.read(row, block, count, codes.data());
                     const Bits* table = table_for(scales(row, block));

#pragma GCC unroll 32
                     for (size_t i = 0; i < codes.size(); ++i) values[i] = table[codes[i] & mask];
                     results.write(row, block * operand.block_length, count, values.data());
                   });
  }

 private:
  void set_tensor_scale(u32 scale) {
    if (scale == tensor_scale_) return;
    tensor_scale_ = scale;
    for (auto& table : tables_) table.clear();
  }

  const Bits* table_for(u8 scale_code) {
    std::vector<Bits>& table = tables_[scale_code];
    if (!table.empty()) return table.data();
    const Number scale = self_.decode(scale_code, self_.a.scale) * decode(tensor_scale_, kF32);
    for (u64 code = 0; code >> self_.a.element.bits == 0; ++code) {
      table.push_back(self_.round(scale * self_.decode(code, self_.a.element), self_.values));
    }
    return table.data();
  }

  Implementation self_;
  u32 tensor_scale_ = bits_of(1);
  std::vector<std::vector<Bits>> tables_{256};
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
    const Codes source(call.inputs[0], from);
    const Codes results(call.outputs[0], to);
    for_each_block(from, source.rows(), call.length, [&](size_t row, size_t block, size_t count) {
      std::array<u8, 32> codes{};
      source.read(row, block, count, codes.data());
      results.write(row, block, count, codes.data());
    });
  };
}

}  // namespace reference
