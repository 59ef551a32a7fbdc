#include "suites/products/screen.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

namespace mxconform {
namespace {

constexpr std::size_t kLanes = 8;
// Of one operand, decoded at a time: they fit in the second-level cache.
constexpr std::size_t kTileElements = 32768;
// Stands for the last bit of a zero. Four of them fit in 16 bits, and one outweighs all else.
constexpr std::int16_t kNoBit = 8000;
// Far more than the few roundings of the comparisons below.
constexpr double kMargin = 1 + 0x1p-20;

struct Number {
  double value = 1;
  double weight = 1;
  std::int16_t last_bit = 0;
};

Number number_of(const Format& format, Bits code) {
  if (!format.is_finite(code)) {
    const double special = format.is_nan(code) ? std::numeric_limits<double>::quiet_NaN()
                                               : std::numeric_limits<double>::infinity();
    return {format.is_negative(code) ? -special : special, special};
  }
  const auto [count, unit] = dyadic_of(format, code);
  if (count == 0) return {0, 0, kNoBit};
  const double value = static_cast<double>(count) * power_of_two(unit);
  return {value, std::abs(value),
          static_cast<std::int16_t>(unit + std::countr_zero(static_cast<std::uint64_t>(count)))};
}

const std::vector<Number>& elements_of(const Format& format) {
  thread_local std::map<const Format*, std::vector<Number>> tables;
  std::vector<Number>& table = tables[&format];
  for (Bits code = table.size(); code <= format.last_code(); ++code) {
    Number& element = table.emplace_back(number_of(format, code));
    if (weighs_as_normal(format) && element.weight != 0)
      element.weight = std::max(element.weight, power_of_two(format.emin()));
  }
  return table;
}

// Rows of one operand with their scales applied, which is exact, and padded with zeros.
class DecodedRows {
 public:
  DecodedRows(const Operation& operation, const Operand& operand, const Matrix& matrix,
              std::size_t capacity)
      : stride(round_up(matrix.shape.length, kLanes)),
        values(capacity * stride),
        weights(values.size()),
        last_bits(values.size(), kNoBit),
        operand_(operand),
        matrix_(matrix),
        elements_(elements_of(*operand.element)),
        block_(block_length(operation)),
        tensor_scale_(number_of(kF32, matrix.tensor_scale)) {}

  void decode(std::size_t row, std::size_t slot) {
    const Factor factor = matrix_.row(row);
    for (std::size_t first = 0, block = 0; first < factor.codes.size(); first += block_, ++block) {
      const Number own = factor.scales.empty()
                             ? Number()
                             : number_of(*operand_.block->scale, factor.scales[block]);
      const double scale = own.value * tensor_scale_.value;
      const int last_bit = std::min<int>(own.last_bit + tensor_scale_.last_bit, kNoBit);
      const std::size_t end = std::min(first + block_, factor.codes.size());
      for (std::size_t k = first, at = slot * stride + first; k < end; ++k, ++at) {
        const Number element = elements_[factor.codes[k]];
        values[at] = element.value * scale;
        weights[at] = element.weight * std::abs(scale);
        last_bits[at] = static_cast<std::int16_t>(element.last_bit + last_bit);
      }
    }
  }

  std::size_t stride;
  std::vector<double> values;
  std::vector<double> weights;
  std::vector<std::int16_t> last_bits;

 private:
  const Operand& operand_;
  const Matrix& matrix_;
  const std::vector<Number>& elements_;
  std::size_t block_;
  Number tensor_scale_;
};

// Written lane by lane, since a compiler may not reorder a sum.
double sum_of_products(const double* a, const double* b, std::size_t length) {
  using Pair = double __attribute__((vector_size(16), aligned(8), may_alias));
  const auto* left = reinterpret_cast<const Pair*>(a);
  const auto* right = reinterpret_cast<const Pair*>(b);
  Pair sums[kLanes / 2] = {};
  for (std::size_t pair = 0; pair < length / 2; pair += kLanes / 2) {
    for (std::size_t i = 0; i < kLanes / 2; ++i) sums[i] += left[pair + i] * right[pair + i];
  }
  const Pair total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  return total[0] + total[1];
}

// Of the one row of `a` and a row of `b`.
Estimate multiply(const DecodedRows& a, const DecodedRows& b, std::size_t b_slot) {
  const std::size_t length = a.stride;
  const std::size_t at = b_slot * length;
  std::int16_t last_bit = kNoBit;
  int terms = 0;
  for (std::size_t k = 0; k < length; ++k) {
    const auto bit = static_cast<std::int16_t>(a.last_bits[k] + b.last_bits[at + k]);
    last_bit = std::min(last_bit, bit);
    terms += bit < kNoBit / 2;
  }
  return {sum_of_products(a.values.data(), &b.values[at], length),
          sum_of_products(a.weights.data(), &b.weights[at], length), last_bit, terms};
}

// The distance to the nearer of a finite code's neighbours.
double spacing(const Format& format, Bits code) {
  const Bits magnitude = code & format.magnitude_mask();
  return power_of_two(dyadic_of(format, magnitude > 0 ? magnitude - 1 : 0).unit);
}

bool is_to_nearest(std::optional<Rounding> rounding) {
  return rounding == Rounding::kNearest || rounding == Rounding::kTiesToEven ||
         rounding == Rounding::kTiesAway;
}

// How far a sum can lie from the result that it is rounded to, on its side of that result.
double rounding_reach(const Format& format, std::optional<Rounding> rounding, Bits result,
                      double excess) {
  if (!rounding) return spacing(format, result);
  if (is_to_nearest(rounding)) return spacing(format, result) / 2;
  const bool rounds_up = rounding == Rounding::kUpward ||
                         (rounding == Rounding::kTowardZero && format.is_negative(result));
  return rounds_up == (excess > 0) ? spacing(format, result) : 0;
}

// The relative size of the roundings that can touch one term, times their number.
double worst_roundings(const Operation& operation, int bits, int terms) {
  return static_cast<double>(most_roundings(operation, terms)) * power_of_two(1 - bits);
}

}  // namespace

double as_double(const Format& format, Bits code) { return number_of(format, code).value; }

std::vector<Estimate> estimate(const Operation& operation, const ProductBatch& batch) {
  const ProductShape& shape = batch.shape;
  std::vector<Estimate> estimates(shape.results());
  const bool is_crossed = shape.pairing == Pairing::kCrossed;
  const std::size_t tile =
      is_crossed ? std::min(divide_up(kTileElements, shape.length), shape.b_rows) : 1;
  DecodedRows a(operation, operation.a, batch.a, 1);
  DecodedRows b(operation, operation.b, batch.b, tile);
  for (std::size_t first = 0; first < shape.b_rows; first += tile) {
    const std::size_t slots = std::min(tile, shape.b_rows - first);
    for (std::size_t slot = 0; slot < slots; ++slot) b.decode(first + slot, slot);
    const auto [begin, end] =
        is_crossed ? std::pair(std::size_t{0}, shape.a_rows) : std::pair(first, first + 1);
    for (std::size_t row = begin; row < end; ++row) {
      a.decode(row, 0);
      Estimate* into = &estimates[(is_crossed ? row * shape.b_rows : 0) + first];
      for (std::size_t slot = 0; slot < slots; ++slot) into[slot] = multiply(a, b, slot);
    }
  }
  for (std::size_t i = 0; i < batch.addends.size(); ++i) {
    if (batch.addends[i] == 0) continue;
    const Number addend = number_of(*operation.addend, batch.addends[i]);
    Estimate& all = estimates[i];
    all = {all.sum + addend.value, all.weight + addend.weight,
           std::min<int>(all.last_bit, addend.last_bit), all.terms + (addend.weight != 0)};
  }
  return estimates;
}

bool is_surely_permitted(const Operation& operation, const Accumulator& accumulator,
                         const Estimate& estimate, Bits result, double typical_bound) {
  const Format& format = *operation.value;
  const auto [sum, weight, last_bit, terms] = estimate;
  const double got = number_of(format, result).value;
  if (!std::isfinite(sum)) return std::isnan(sum) ? std::isnan(got) : got == sum;

  const double noise = weight < power_of_two(last_bit + 52) ? 0 : (terms + 2) * 0x1p-51 * weight;
  if (!std::isfinite(got)) {
    return std::isinf(got) && (got < 0) == (sum < 0) &&
           std::abs(sum) > (power_of_two(format.emax() + 1) + noise) * kMargin;
  }
  const double error = (std::abs(got - sum) + noise) * kMargin;
  if (error == 0) return true;
  // Only the oracle knows whether the terms have both signs.
  if (got * sum < 0) return false;
  const double reach = rounding_reach(format, accumulator.result_rounding, result, got - sum);
  if (error < reach && (noise < std::abs(got - sum) || !accumulator.result_rounding ||
                        is_to_nearest(accumulator.result_rounding)))
    return true;
  // Each part of a promoted sum may be exact, although the whole is not.
  if (accumulator.is_exact() || accumulator.promote != 0 || terms < 2 ||
      weight < power_of_two(last_bit + accumulator.exact_bits) * kMargin)
    return false;
  double radius =
      std::min(worst_roundings(operation, accumulator.rounding_bits, terms), 1.0) * weight;
  // The typical bound is at least 9 sqrt(n) steps of the norm, and so 9 of the weight.
  if (is_long(accumulator, estimate)) {
    radius = std::min(
        radius, std::max(typical_bound, 8 * power_of_two(1 - accumulator.rounding_bits) * weight));
  }
  return error < radius;
}

bool is_surely_narrow(const Operation& operation, const Accumulator& accumulator,
                      const Estimate& estimate, double typical_bound) {
  const auto [sum, weight, last_bit, terms] = estimate;
  if (accumulator.is_exact() || terms == 0 || !std::isfinite(sum)) return true;
  double ku =
      accumulator.splits > 1 ? accumulator.splits * power_of_two(-precision(*operation.value)) : 0;
  if (accumulator.rounds_operands && operation.has_tensor_scale)
    ku += 4 * power_of_two(-kOperandBits);
  if (accumulator.promote != 0) ku += worst_roundings(operation, precision(kF32), terms + 1);
  if (weight * kMargin >= power_of_two(last_bit + accumulator.exact_bits))
    ku += worst_roundings(operation, accumulator.rounding_bits, terms);
  // Compounding at most doubles a total below 1, and a larger one narrows nothing.
  double radius = 2 * ku * weight * kMargin;
  if (typical_bound != 0 && is_long(accumulator, estimate))
    radius = std::min(radius, typical_bound * kMargin);
  return radius < std::abs(sum) || (terms > 1 && radius * radius * terms < weight * weight);
}

double result_slack(const Format& format, const Accumulator& accumulator, Bits result) {
  return power_of_two(dyadic_of(format, result).unit -
                      (is_to_nearest(accumulator.result_rounding) ? 1 : 0));
}

std::optional<double> relative_error(const Format& format, const Estimate& estimate, Bits result) {
  if (!std::isfinite(estimate.sum)) return std::nullopt;
  if (!format.is_finite(result)) return std::numeric_limits<double>::infinity();
  const double error = std::abs(number_of(format, result).value - estimate.sum);
  return error == 0 ? 0 : error / estimate.weight;
}

}  // namespace mxconform
