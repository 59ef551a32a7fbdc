#include "accumulators.hpp"

#include <vector>

namespace reference {
namespace {

Number add(const FloatAccumulator& accumulator, const Number& a, const Number& b) {
  if (a.is_zero() && b.is_zero()) return {};
  return rounded(a + b, accumulator.format, accumulator.rounding);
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

}  // namespace

Number sum_of(const Factors& factors, const std::function<Number(size_t k)>& term) {
  static ExactSum sum;
  sum.add(factors.addend);
  for (size_t k = 0; k < factors.a.size(); ++k) sum.add(term(k));
  return sum.take();
}

Number exact_dot(const Operation& /*operation*/, const Factors& factors) {
  return sum_of(factors, [&](size_t k) { return factors.scaled_product(k); });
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
    blocks.push_back(rounded(add_up(*this, products) * factors.scale(block), kF32, rounding));
  }
  return add_up({kF32, order, rounding}, blocks);
}

}  // namespace reference
