#include "accumulators.hpp"

#include <algorithm>
#include <climits>
#include <vector>

namespace reference {
namespace {

Number add(const FloatAccumulator& accumulator, const Number& a, const Number& b) {
  if (a.is_zero() && b.is_zero()) return {};
  static ExactSum sum;
  sum.add(a);
  sum.add(b);
  return rounded(sum.take(), accumulator.format, accumulator.rounding);
}

Number add_up(const FloatAccumulator& accumulator, std::span<const Number> terms) {
  if (accumulator.order == Order::kPairwise && terms.size() > 2) {
    const size_t half = terms.size() / 2;
    return add(accumulator, add_up(accumulator, terms.first(half)),
               add_up(accumulator, terms.subspan(half)));
  }
  Number sum;
  for (size_t i = 0; i < terms.size(); ++i) {
    const Number& term = terms[accumulator.order == Order::kDescending ? terms.size() - 1 - i : i];
    if (!term.is_zero()) sum = add(accumulator, sum, term);
  }
  return sum;
}

// A value, and the exponent by which the hardware aligns it.
struct Term {
  Number value;
  int exponent;
};

Number fuse(std::span<const Term> terms, int aligned_bits) {
  int largest = INT_MIN;
  for (const Term& term : terms) {
    if (!term.value.is_zero()) largest = std::max(largest, term.exponent);
  }
  if (largest == INT_MIN) return {};
  static ExactSum infinities;
  i128 count = 0;
  for (const Term& term : terms) {
    if (term.value.is_finite()) {
      count += term.value.count_of(largest - aligned_bits);
    } else {
      infinities.add(term.value);
    }
  }
  const Number special = infinities.take();
  return special.is_finite() ? Number::of(count, largest - aligned_bits) : special;
}

Number cut_to_f32(const Number& number, int fraction_bits) {
  if (!number.is_finite() || number.is_zero()) return number;
  if (number.floor_log2() > kF32.emax()) return Number::infinity(number.negative);
  const int unit = std::max(number.floor_log2(), kF32.emin()) - fraction_bits;
  return Number::of(number.count_of(unit), unit);
}

}  // namespace

Number rounded(const Number& number, const Format& format, Rounding rounding) {
  return decode(round_to(number, format, rounding), format);
}

Number FloatAccumulator::operator()(const Operation& /*operation*/, const Factors& factors) const {
  const size_t length = factors.block_length();
  static std::vector<Number> products;
  static std::vector<Number> blocks;
  products.resize(length);
  blocks.assign(1, factors.addend);
  for (size_t block = 0; block < factors.a_scales.size(); ++block) {
    for (size_t i = 0; i < length; ++i) {
      products[i] = factors.a[block * length + i] * factors.b[block * length + i];
    }
    blocks.push_back(rounded(add_up(*this, products) * factors.scale(block), format, rounding));
  }
  return add_up(*this, blocks);
}

Number FusedAccumulator::operator()(const Operation& operation, const Factors& factors) const {
  // decode() leaves an exponent at the last place, so this restores the operands' own exponents.
  const int places = operation.a.element.mantissa_bits + operation.b.element.mantissa_bits;
  static std::vector<Term> terms;
  Number sum = factors.addend;
  for (size_t first = 0; first < factors.a.size(); first += products_per_step) {
    terms.assign(1, {sum, std::max(sum.floor_log2(), kF32.emin())});
    for (size_t k = first; k < std::min(first + products_per_step, factors.a.size()); ++k) {
      const Number product = factors.scaled_product(k);
      terms.push_back({product, product.exponent + places});
    }
    sum = cut_to_f32(fuse(terms, aligned_bits), result_bits);
  }
  return sum;
}

}  // namespace reference
