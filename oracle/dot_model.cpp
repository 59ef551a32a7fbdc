#include "oracle/dot_model.hpp"

#include <algorithm>
#include <bit>

#include "oracle/exact.hpp"

namespace mxconform {
namespace {

using Wide = __int128;
using Product = ModelledRow::Product;
using Products = std::span<const Product>;

constexpr int kNoExponent = -100'000;

// count x 2^unit, and the exponent by which an adder aligns it.
struct Term {
  Wide count = 0;
  int unit = 0;
  int exponent = kNoExponent;
};

int floor_log2(Wide count, int unit) {
  const auto magnitude = static_cast<unsigned __int128>(count < 0 ? -count : count);
  const auto high = static_cast<std::uint64_t>(magnitude >> 64);
  const auto width =
      high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(magnitude));
  return unit + static_cast<int>(width) - 1;
}

// As a whole number of 2^unit.
Wide count_in(const Term& term, int unit, Rounding rounding) {
  if (term.count == 0) return 0;
  if (term.unit >= unit) return term.count << (term.unit - unit);
  const int dropped = std::min(unit - term.unit, 126);
  const Wide floor = term.count >> dropped;
  const Wide rest = term.count - (floor << dropped);
  if (rounding == Rounding::kTowardZero) return floor + (rest != 0 && term.count < 0);
  if (rounding == Rounding::kDownward) return floor;
  if (rounding == Rounding::kUpward) return floor + (rest != 0);
  const Wide half = Wide{1} << (dropped - 1);
  const bool tie_goes_up = rounding == Rounding::kTiesAway ? term.count > 0 : (floor & 1) != 0;
  return floor + (rest > half || (rest == half && tie_goes_up));
}

// To a float with `bits` fraction bits and the subnormals of `range`.
Term rounded(const Term& term, int bits, Rounding rounding, const Format& range = kF32) {
  if (term.count == 0) return {};
  const int unit = std::max(floor_log2(term.count, term.unit), range.emin()) - bits;
  const Wide count = count_in(term, unit, rounding);
  if (count == 0) return {};
  return {count, unit, std::max(floor_log2(count, unit), range.emin())};
}

Term add_aligned(const Term& first, const Term& second, int bits, Rounding rounding) {
  const int exponent = std::max(first.exponent, second.exponent);
  const int unit = exponent - bits;
  return {count_in(first, unit, rounding) + count_in(second, unit, rounding), unit, exponent};
}

Term add_floats(const Term& first, const Term& second) {
  return rounded(add_aligned(first, second, kEveryBit, Rounding::kTowardZero), kF32.mantissa_bits,
                 Rounding::kTiesToEven);
}

// Cuts `sum` and the chosen products to `bits` bits below their largest exponent, and adds them.
template <class Chosen>
Term fuse(const Term& sum, Products products, Chosen chosen, int bits,
          Rounding rounding = Rounding::kTowardZero, int Product::* field = &Product::exponent) {
  int exponent = sum.exponent;
  for (const Product& product : products) {
    if (chosen(product.k)) exponent = std::max(exponent, product.*field);
  }
  const int unit = exponent - bits;
  Wide count = count_in(sum, unit, rounding);
  for (const Product& product : products) {
    if (chosen(product.k))
      count += count_in({product.value.count, product.value.unit}, unit, rounding);
  }
  return {count, unit, exponent};
}

Term fused_step(const Model& model, const Term& sum, Products products) {
  return rounded(fuse(
                     sum, products, [](int) { return true; }, model.aligned_bits, model.alignment),
                 model.result_bits, model.rounding);
}

// Two f16 instructions that start from zero, then a float32 addition.
Term two_halves_step(const Model& model, const Term& sum, Products products) {
  Term inner;
  for (const int half : {0, 1}) {
    inner = rounded(fuse(
                        inner, products, [half](int k) { return k % 4 / 2 == half; },
                        model.aligned_bits, model.alignment, &Product::exponent_as_f16),
                    model.result_bits, model.rounding);
  }
  return add_floats(sum, inner);
}

// Exact sums of 16 products, each aligned by its scales alone.
Term block_sums_step(const Model& model, const Term& sum, Products products) {
  constexpr int kGroup = 16;
  std::vector<Product> sums;
  for (const Product& product : products) {
    // FP4 products are whole numbers of a unit that their scales fix.
    const int unit = product.scale_exponent - 16;
    if (sums.empty() || sums.back().k / kGroup != product.k / kGroup)
      sums.push_back({product.k, {0, unit}, product.scale_exponent});
    sums.back().value.count += product.value.count << (product.value.unit - unit);
  }
  std::erase_if(sums, [](const Product& group) { return group.value.count == 0; });
  return fused_step(model, sum, sums);
}

Term cdna_step(const Model& model, const Term& sum, Products products) {
  constexpr Rounding kFloor = Rounding::kDownward;
  Term total;
  for (int group = 0; group < 4; ++group) {
    const auto in_group = [&](int k) {
      return (model.adder == Adder::kCdna3 ? k % 2 : k / 8 % 4) == group;
    };
    total = add_aligned(total, fuse({}, products, in_group, model.aligned_bits), 24, kFloor);
  }
  const int exponent = std::max(total.exponent, sum.exponent);
  const Wide kept = sum.exponent < exponent - 25 ? 0 : count_in(sum, exponent - 24, kFloor);
  const Term both{count_in(total, exponent - 32, kFloor) + (kept << 8), exponent - 32};
  return rounded(rounded(both, 31, kFloor), model.result_bits, model.rounding);
}

Term step(const Model& model, const Term& sum, Products products) {
  switch (model.adder) {
    case Adder::kFused:
      return fused_step(model, sum, products);
    case Adder::kTwoHalves:
      return two_halves_step(model, sum, products);
    case Adder::kBlockSums:
      return block_sums_step(model, sum, products);
    default:
      return cdna_step(model, sum, products);
  }
}

Bits result_code(const Term& sum, const Format& format, Rounding rounding) {
  const int places = format.mantissa_bits;
  const Term result = rounded(sum, places, rounding, format);
  if (result.count == 0) return 0;
  // As in IEEE 754, a finite sum that is rounded toward zero stays finite.
  const bool stays_finite =
      sum.exponent <= kF32.emax() &&
      (rounding == Rounding::kTowardZero ||
       rounding == (result.count < 0 ? Rounding::kUpward : Rounding::kDownward));
  const Bits binades_above_lowest = result.unit + places - format.emin();
  const auto count = static_cast<Bits>(result.count < 0 ? -result.count : result.count);
  return std::min((binades_above_lowest << places) + count,
                  stays_finite ? format.largest_code() : format.infinity_code()) |
         (result.count < 0 ? format.sign_bit() : 0);
}

int exponent_in(const Format& format, const Dyadic& element) {
  return weighs_as_normal(format) ? element.unit + format.mantissa_bits
                                  : floor_log2(element.count, element.unit);
}

int exponent_as_f16(const Dyadic& element) {
  return std::max(floor_log2(element.count, element.unit), kF16.emin());
}

}  // namespace

void ModelledRow::load(const DotRow& row) {
  const Operation& operation = *operation_;
  const Format a_format = *operation.a.element;
  const Format b_format = *operation.b.element;
  const int block = static_cast<int>(block_length(operation));
  length_ = static_cast<int>(row.a.codes.size());
  products_.clear();
  bool is_finite = operation.addend == nullptr || operation.addend->is_finite(row.addend);
  addend_ = operation.addend != nullptr ? dyadic_of(*operation.addend, row.addend) : Dyadic();
  for (int first = 0; first < length_; first += block) {
    Dyadic scale{1, 0};
    int scale_exponent = 0;
    for (const auto& [operand, factor] :
         {std::pair(&operation.a, &row.a), {&operation.b, &row.b}}) {
      if (!operand->is_scaled()) continue;
      const Format& format = *operand->block->scale;
      is_finite &= format.is_finite(factor->scales[first / block]);
      const Dyadic own = dyadic_of(format, factor->scales[first / block]);
      scale = scale * own;
      scale_exponent += own.unit + format.mantissa_bits;
    }
    for (int k = first; k < std::min(first + block, length_); ++k) {
      if ((row.a.codes[k] | row.b.codes[k]) == 0) continue;
      is_finite &= a_format.is_finite(row.a.codes[k]) && b_format.is_finite(row.b.codes[k]);
      const Dyadic a = dyadic_of(a_format, row.a.codes[k]);
      const Dyadic b = dyadic_of(b_format, row.b.codes[k]);
      const Dyadic value = a * b * scale;
      if (value.count == 0) continue;
      products_.push_back(
          {k, value, exponent_in(a_format, a) + exponent_in(b_format, b) + scale_exponent,
           exponent_as_f16(a) + exponent_as_f16(b) + scale_exponent, scale_exponent});
    }
  }
  non_finite_result_.reset();
  if (!is_finite) non_finite_result_ = code_of(exact_dot(operation, row), *operation.value);
}

Bits ModelledRow::result(const Model& model) const {
  if (non_finite_result_) return *non_finite_result_;
  const bool has_fp8 = operation_->a.element->bits == 8 || operation_->b.element->bits == 8;
  const int stride = model.products_per_step * (model.adder == Adder::kCdna4 && !has_fp8 ? 2 : 1);
  auto next = products_.begin();
  // An overflow gives Inf, which no later step can change.
  const auto is_finite = [](const Term& sum) { return sum.exponent <= kF32.emax(); };
  const auto accumulate = [&](Term sum, int begin, int end) {
    for (int first = begin; first < end && is_finite(sum); first += stride) {
      const auto after = std::find_if(next, products_.end(), [&](const Product& later) {
        return later.k >= std::min(first + stride, end);
      });
      sum = step(model, sum, {next, after});
      next = after;
    }
    return sum;
  };
  Term sum = rounded({addend_.count, addend_.unit}, kF32.mantissa_bits, Rounding::kTowardZero);
  const int promote = static_cast<int>(operation_->promote);
  if (promote == 0) sum = accumulate(sum, 0, length_);
  for (int first = 0; promote != 0 && first < length_ && is_finite(sum); first += promote) {
    const Term part = accumulate({}, first, std::min(first + promote, length_));
    sum = is_finite(part) ? add_floats(sum, part) : part;
  }
  return result_code(sum, *operation_->value,
                     operation_->result_rounding.value_or(Rounding::kTiesToEven));
}

bool ModelledRow::reproduces(const Model& model, Bits observed) const {
  const Format& format = *operation_->value;
  const Bits expected = result(model);
  return expected == observed || (format.is_nan(expected) && format.is_nan(observed)) ||
         ((expected | observed) & format.magnitude_mask()) == 0;
}

// The captures hold 32 unscaled FP8 elements of one format, none above 4, with hardly an E5M2
// subnormal among them, and addends from 0 to 1.
bool is_confirmed(const Model& model, const Operation& operation, const DotRow& row) {
  const Format& format = *operation.a.element;
  if (model.confirmed == Confirmed::kNowhere || operation.b.element != &format ||
      (&format != &kE4m3 && &format != &kE5m2) || operation.value != &kF32 ||
      row.a.codes.size() != 32)
    return false;
  const auto is_like_captured = [&](const Factor& factor) {
    return std::ranges::all_of(factor.scales, [](Bits scale) { return scale == kE8m0.bias; }) &&
           std::ranges::all_of(factor.codes, [&](Bits code) {
             const Bits magnitude = code & format.magnitude_mask();
             return magnitude <= power_of_two_code(format, 2) &&
                    (&format == &kE4m3 || magnitude == 0 || magnitude > format.mantissa_mask());
           });
  };
  const bool addend_is_like_captured =
      row.addend == 0 || (model.confirmed == Confirmed::kWithAddend && operation.addend == &kF32 &&
                          operation.promote == 0 && row.addend >= power_of_two_code(kF32, -16) &&
                          row.addend < kFloatOne);
  return addend_is_like_captured && is_like_captured(row.a) && is_like_captured(row.b);
}

}  // namespace mxconform
