#include "bench/mutation/stray_inputs.hpp"

#include <algorithm>

namespace mxconform {
namespace {

bool one_in(std::uint64_t odds, Random& random) { return random.below(odds) == 0; }

Bits stray_mantissa(const Format& format, Random& random) {
  const int width = format.mantissa_bits;
  const int leading = random.between(0, one_in(4, random) ? width : std::min(width, 9));
  const Bits head = random.next() << (width - leading);
  const Bits nudges[] = {0, 1, Bits{1} << random.below(width + 1),
                         random.next() >> random.between(64 - width, 63)};
  const Bits nudge = nudges[random.below(4)];
  return (one_in(2, random) ? head + nudge : head - nudge) & format.mantissa_mask();
}

Bits with_field(const Format& format, int field, Random& random) {
  const Bits sign = random.next() & format.sign_bit();
  return sign | static_cast<Bits>(field) << format.mantissa_bits | stray_mantissa(format, random);
}

int top_field(const Format& format) { return (1 << format.exponent_bits) - 1; }

int stray_field(const Format& format, Random& random) {
  const int from_end = random.between(0, std::min(17, top_field(format)));
  const int fields[] = {from_end, top_field(format) - from_end,
                        random.between(0, top_field(format))};
  return fields[random.below(3)];
}

void fill_codes(const Format& format, std::size_t terms, Matrix& matrix, Random& random) {
  const bool keeps_specials = one_in(8, random);
  const Bits ceiling = one_in(2, random) ? format.magnitude_mask()
                                         : format.magnitude_mask() >> random.below(format.bits - 1);
  const Bits signs = one_in(4, random) ? 0 : format.sign_bit();
  for (std::uint16_t& code : matrix.codes) {
    code = random.below(matrix.shape.length) < terms ? random.next() & (ceiling | signs) : 0;
    if (!keeps_specials && !format.is_finite(code)) code = format.largest_code();
  }
}

void fill_scales(const Operand& operand, double position, Matrix& matrix, Random& random) {
  if (!operand.is_scaled()) return;
  const Format& format = *operand.block->scale;
  const auto largest = static_cast<int>(format.largest_code());
  const int spread = (1 << random.below(6)) - 1;
  for (std::uint32_t& code : matrix.scales) {
    const int wanted = static_cast<int>(position * largest) + random.between(-spread, spread);
    code = one_in(500, random) ? format.nan_code() : std::clamp(wanted, 0, largest);
  }
}

}  // namespace

Bits stray_value(const Format& format, Random& random) {
  return with_field(format, stray_field(format, random), random);
}

Bits stray_value_near(const Format& format, int exponent, int binades, Random& random) {
  const int field = format.bias + exponent + random.between(-binades, binades);
  return with_field(format, std::clamp(field, 0, top_field(format) - 1), random);
}

void fill_stray_block(const Format& format, std::span<std::uint32_t> values, Random& random) {
  const int top = stray_field(format, random) - format.bias;
  const int binades = (1 << random.below(6)) - 1;
  const std::uint64_t zero_odds = one_in(4, random) ? 2 : 1000;
  const bool is_lone = one_in(8, random);
  for (std::uint32_t& value : values) {
    value = is_lone || one_in(zero_odds, random)
                ? random.next() & format.sign_bit()
                : stray_value_near(format, top - binades, binades, random);
  }
  if (is_lone && !one_in(8, random))
    values[random.below(values.size())] = stray_value(format, random);
  while (one_in(16, random))
    values[random.below(values.size())] = with_field(format, top_field(format), random);
}

Shape stray_shape(Random& random) {
  const std::size_t rows = 1 + random.below(one_in(100, random) ? 400 : 10);
  return {rows, 1 + random.below(one_in(100, random) ? 1200 : 140)};
}

ProductBatch stray_products(const Operation& operation, Random& random) {
  const Shape shape = stray_shape(random);
  const std::size_t other_rows = shape.rows > 10 ? 2 : stray_shape(random).rows;
  ProductBatch batch(operation, natural_shape(operation, {shape.rows, other_rows, shape.length}));
  fill_codes(*operation.a.element, one_in(2, random) ? shape.length : 1 + random.below(4), batch.a,
             random);
  fill_codes(*operation.b.element, shape.length, batch.b, random);
  // Two times in three the scales undo each other, which keeps the sum in range.
  const double position = random.between(0, 256) / 256.0;
  fill_scales(operation.a, position, batch.a, random);
  fill_scales(operation.b, one_in(3, random) ? random.between(0, 256) / 256.0 : 1 - position,
              batch.b, random);
  for (std::uint32_t& addend : batch.addends) {
    addend = one_in(3, random)   ? 0
             : one_in(2, random) ? stray_value(*operation.addend, random)
                                 : stray_value_near(*operation.addend, 0, 12, random);
  }
  return batch;
}

}  // namespace mxconform
