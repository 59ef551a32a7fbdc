#include "suites/diagnosis/product_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "suites/diagnosis/pattern.hpp"

namespace mxconform {
namespace {

// Numbers of bits in Pattern::traits, whose magnitudes are here those of K.
enum Trait {
  kNanScale,
  kLowestScale,
  kNanElement,
  kInfiniteElement,
  kOnlySubnormalProducts,
  kMissesNan,
  kIsNan,
  kIsInfinite,
  kIsZero,
  // Bit n from here is set if the relative error is below 2^-n.
  kErrorBits = 32,
};

constexpr const char* kPhrases[] = {"has a NaN scale",
                                    "has a scale code 0",
                                    "has a NaN element",
                                    "has an infinite element",
                                    "has a subnormal factor in each product",
                                    "should be NaN",
                                    "is NaN",
                                    "is Inf",
                                    "is zero"};

// An error this large says nothing of precision.
constexpr int kFewestRightBits = 4;

bool has_only_subnormal_products(const Operation& operation, const DotRow& row) {
  const Format& a = *operation.a.element;
  const Format& b = *operation.b.element;
  bool has_product = false;
  for (std::size_t k = 0; k < row.a.codes.size(); ++k) {
    if ((row.a.codes[k] & a.magnitude_mask()) == 0 || (row.b.codes[k] & b.magnitude_mask()) == 0)
      continue;
    if (!is_subnormal(a, row.a.codes[k]) && !is_subnormal(b, row.b.codes[k])) return false;
    has_product = true;
  }
  return has_product;
}

}  // namespace

Pattern product_pattern(const Operation& operation, const DotRow& row, const Estimate& estimate,
                        Bits result) {
  Pattern pattern{0, {row.a.codes.size(), row.a.codes.size()}};
  const auto mark = [&](Trait trait, bool holds) { pattern.traits |= Bits{holds} << trait; };
  for (const auto& [operand, factor] : {std::pair(&operation.a, &row.a), {&operation.b, &row.b}}) {
    for (const Bits scale : factor->scales) {
      mark(kNanScale, operand->block->scale->is_nan(scale));
      mark(kLowestScale, scale == 0);
    }
    for (const Bits code : factor->codes) {
      mark(kNanElement, operand->element->is_nan(code));
      mark(kInfiniteElement, operand->element->is_infinity(code));
    }
  }
  const Format& format = *operation.value;
  mark(kOnlySubnormalProducts, has_only_subnormal_products(operation, row));
  mark(kMissesNan, std::isnan(estimate.sum) && !format.is_nan(result));
  mark(kIsNan, format.is_nan(result));
  mark(kIsInfinite, format.is_infinity(result));
  mark(kIsZero, (result & format.magnitude_mask()) == 0);
  const double error = relative_error(format, estimate, result).value_or(1);
  if (error < 1) {
    const int right_bits = error == 0 ? 31 : std::min(-std::ilogb(error), 31);
    pattern.traits |= ((Bits{1} << right_bits) - 1) << kErrorBits;
  }
  return pattern;
}

std::string product_pattern_sentence(const Operation& /*operation*/, const Pattern& pattern) {
  std::vector<std::string> phrases;
  for (std::size_t trait = 0; trait < std::size(kPhrases); ++trait) {
    if ((pattern.traits >> trait & 1) != 0) phrases.emplace_back(kPhrases[trait]);
  }
  if (const int bits = std::countr_one(pattern.traits >> kErrorBits) - 1; bits >= kFewestRightBits)
    phrases.push_back(fmt::format("is off by less than 2^-{} of the sum of magnitudes", bits));
  const auto [least, most] = pattern.magnitudes;
  phrases.push_back(least == most ? fmt::format("has K = {}", least)
                                  : fmt::format("has a K from {} to {}", least, most));
  return fmt::format("Every wrong result {}.", listed(phrases));
}

}  // namespace mxconform
