#include "models.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <vector>

namespace reference {
namespace {

// A value, and the exponent by which the hardware aligns it.
struct Term {
  Number value;
  int exponent = 0;
};

using Terms = std::span<const Term>;

// The exponent field's value: a subnormal has that of the smallest normal.
int exponent_in(const Format& format, const Number& value) {
  const bool has_subnormals = format.sign != Sign::kTwosComplement && !format.is_e8m0();
  return has_subnormals ? std::max(value.floor_log2(), format.emin()) : value.floor_log2();
}

Term as_addend(const Number& sum) { return {sum, exponent_in(kF32, sum)}; }

int scale_exponent(const Operation& operation, const Factors& factors, size_t block) {
  return exponent_in(operation.a.scale, factors.a_scales[block]) +
         exponent_in(operation.b.scale, factors.b_scales[block]);
}

// The scaled products, with the sum of their factors' exponents. `operands` overrides the formats.
std::vector<Term> products_of(const Operation& operation, const Factors& factors,
                              const Format* operands = nullptr) {
  std::vector<Term> terms(factors.a.size());
  for (size_t k = 0; k < terms.size(); ++k) {
    terms[k] = {
        factors.scaled_product(k),
        exponent_in(operands != nullptr ? *operands : operation.a.element, factors.a[k]) +
            exponent_in(operands != nullptr ? *operands : operation.b.element, factors.b[k]) +
            scale_exponent(operation, factors, k / factors.block_length())};
  }
  return terms;
}

Terms part_of(Terms terms, size_t first, size_t count) {
  return terms.subspan(first, std::min(count, terms.size() - first));
}

// Of every 2 x `run` terms, the first `run` (`half` 0) or the others (`half` 1).
std::vector<Term> alternate(Terms terms, size_t run, size_t half) {
  std::vector<Term> chosen;
  for (size_t k = 0; k < terms.size(); ++k) {
    if (k / run % 2 == half) chosen.push_back(terms[k]);
  }
  return chosen;
}

// Cuts each term, and `carried`, to `bits` places below the largest exponent, and adds exactly.
Term fuse(Terms terms, int bits, const Term& carried = {}) {
  int largest = carried.value.is_zero() ? INT_MIN : carried.exponent;
  Number special = carried.value.is_finite() ? Number{} : carried.value;
  for (const Term& term : terms) {
    if (!term.value.is_zero()) largest = std::max(largest, term.exponent);
    if (!term.value.is_finite()) special = special + term.value;
  }
  if (largest == INT_MIN) return {{}, INT_MIN / 2};
  if (!special.is_finite()) return {special};
  i128 count = carried.value.count_of(largest - bits);
  for (const Term& term : terms) count += term.value.count_of(largest - bits);
  return {Number::of(count, largest - bits), largest};
}

// To float32's range and `bits` fraction bits. From 2^128 on it is Inf in every direction.
Number narrowed(const Number& sum, int bits, Rounding rounding) {
  if (!sum.is_finite() || sum.is_zero()) return sum;
  if (sum.floor_log2() > kF32.emax()) return Number::infinity(sum.negative);
  return rounded(sum, {"", 9 + bits, bits, kF32.bias, kF32.largest_code >> (23 - bits), 0, true},
                 rounding);
}

// NVIDIA: each step fuses its terms together with the running sum.
struct Fused {
  int terms_per_step;
  int aligned_bits;
  int result_bits;
  Rounding rounding = Rounding::kTowardZero;

  Number add(Terms terms, Number sum) const {
    for (size_t first = 0; first < terms.size(); first += terms_per_step) {
      const Term total = fuse(part_of(terms, first, terms_per_step), aligned_bits, as_addend(sum));
      sum = narrowed(total.value, result_bits, rounding);
    }
    return sum;
  }
  Number operator()(const Operation& operation, const Factors& factors) const {
    return add(products_of(operation, factors), factors.addend);
  }
};

// FP8 through two f16 instructions, after which the running sum is added in float32.
Number add_emulated(const Operation& operation, const Factors& factors) {
  constexpr Fused kInstruction{16, 25, 23};
  const std::vector<Term> products = products_of(operation, factors, &kF16);
  Number sum = factors.addend;
  for (size_t first = 0; first < products.size(); first += 32) {
    const Terms step = part_of(products, first, 32);
    const Number total =
        kInstruction.add(alternate(step, 2, 1), kInstruction.add(alternate(step, 2, 0), {}));
    sum = rounded(sum + total, kF32);
  }
  return sum;
}

// Blackwell's FP4: the terms are exact sums of 16 products, aligned by their scales.
Number add_block_sums(const Operation& operation, const Factors& factors) {
  std::vector<Term> sums(factors.a.size() / 16);
  ExactSum exact;
  for (size_t i = 0; i < sums.size(); ++i) {
    for (size_t k = 16 * i; k < 16 * (i + 1); ++k) exact.add(factors.scaled_product(k));
    sums[i] = {exact.take(), scale_exponent(operation, factors, 16 * i / factors.block_length())};
  }
  return Fused{4, 35, 23}.add(sums, factors.addend);
}

// Toward minus infinity, to a multiple of 2^unit.
Number floored(const Number& number, int unit) {
  if (!number.is_finite() || number.is_zero() || number.exponent >= unit) return number;
  const i128 count = number.count_of(unit);
  const bool lost_bits =
      Number::of(count, unit).count_of(number.exponent) != number.count_of(number.exponent);
  return Number::of(count - (number.negative && lost_bits), unit);
}

// AMD: one pass combines its partial sums in order, and then meets the running sum.
Number add_pass(Terms partial_sums, const Number& running) {
  Term sum = partial_sums[0];
  for (const Term& next : partial_sums.subspan(1)) {
    const int larger = std::max(sum.exponent, next.exponent);
    sum = {floored(sum.value, larger - 24) + floored(next.value, larger - 24), larger};
  }
  const Term c = as_addend(running);
  const int largest = running.is_zero() ? sum.exponent : std::max(sum.exponent, c.exponent);
  const bool drops_c = running.is_finite() && c.exponent < largest - 25;
  const Number total =
      floored(sum.value, largest - 32) + (drops_c ? Number{} : floored(running, largest - 24));
  return rounded(floored(total, exponent_in(kF32, total) - 31), kF32);
}

Number add_cdna3(const Operation& operation, const Factors& factors) {
  const std::vector<Term> products = products_of(operation, factors);
  Number sum = factors.addend;
  for (size_t first = 0; first < products.size(); first += 16) {
    const Terms pass = part_of(products, first, 16);
    sum =
        add_pass(std::array{fuse(alternate(pass, 1, 0), 24), fuse(alternate(pass, 1, 1), 24)}, sum);
  }
  return sum;
}

Number add_cdna4(const Operation& operation, const Factors& factors) {
  const std::vector<Term> products = products_of(operation, factors);
  std::vector<Term> eights;
  for (size_t first = 0; first < products.size(); first += 8)
    eights.push_back(fuse(part_of(products, first, 8), 13));
  const size_t in_pass = operation.a.element.bits == 8 || operation.b.element.bits == 8 ? 2 : 4;
  Number sum = factors.addend;
  for (size_t first = 0; first < eights.size(); first += in_pass)
    sum = add_pass(part_of(eights, first, in_pass), sum);
  return sum;
}

// fused-N-F-O, and then perhaps a rounding.
Adder own_model(const std::string& name) {
  Fused model{};
  int end = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): three digits cannot overflow.
  std::sscanf(name.c_str(), "fused-%3d-%3d-%3d%n", &model.terms_per_step, &model.aligned_bits,
              &model.result_bits, &end);
  if (end == 0 || model.terms_per_step < 1 || model.aligned_bits < 1 || model.aligned_bits > 100 ||
      model.result_bits < 1 || model.result_bits > 23)
    return nullptr;
  if (static_cast<size_t>(end) == name.size()) return model;
  const std::optional<Rounding> rounding = parse_rounding(name.substr(end + 1));
  if (!rounding) return nullptr;
  model.rounding = *rounding;
  return model;
}

}  // namespace

Adder model_named(const std::string& name) {
  if (name == "ada") return Fused{16, 13, 13};
  if (name == "hopper") return Fused{32, 13, 13};
  if (name == "blackwell") return Fused{32, 25, 23};
  if (name == "emulated") return add_emulated;
  if (name == "blackwell-mxf4") return add_block_sums;
  if (name == "cdna3") return add_cdna3;
  if (name == "cdna4") return add_cdna4;
  return own_model(name);
}

Adder in_parts(Adder adder, size_t (*elements)(const Operation&, const Factors&),
               const Format& format) {
  return [=, adder = std::move(adder)](const Operation& operation, const Factors& factors) {
    const size_t block = factors.block_length();
    const size_t blocks = (elements(operation, factors) + block - 1) / block;
    Number sum = factors.addend;
    for (size_t first = 0; first < factors.a_scales.size(); first += blocks) {
      const size_t count = std::min(blocks, factors.a_scales.size() - first);
      const Number part = adder(operation, {factors.a.subspan(first * block, count * block),
                                            factors.b.subspan(first * block, count * block),
                                            factors.a_scales.subspan(first, count),
                                            factors.b_scales.subspan(first, count)});
      sum = rounded(sum + rounded(part, format), format);
    }
    return sum;
  };
}

Adder promoted(Adder adder) {
  return in_parts(
      std::move(adder),
      [](const Operation& operation, const Factors&) { return operation.promote; }, kF32);
}

}  // namespace reference
