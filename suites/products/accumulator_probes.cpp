#include "suites/products/accumulator_probes.hpp"

#include <algorithm>
#include <array>

#include "suites/products/inputs.hpp"

namespace mxconform {
namespace {

using Purpose = Probe::Purpose;

constexpr std::size_t kDenseProbes = 48;
constexpr std::size_t kMostProbes = kDenseProbes + 13 * kWidestProbe + 3;
// Whether x - x comes before or after the small term decides if a float adder loses it.
constexpr std::array<std::size_t, 3> kOrders[] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {2, 3, 0}};

struct Exponents {
  int lowest = 0;
  int highest = 0;
};

// The normal powers of two that two factors can multiply to.
class Reach {
 public:
  // A missing factor is 1.
  Reach(const Format* a, const Format* b) : a_(of(a)), b_(of(b)) {}

  int lowest() const { return a_.lowest + b_.lowest; }
  int highest() const { return a_.highest + b_.highest; }
  int width() const { return highest() - lowest(); }

  // The larger of two exponents `ratio` apart, both as near to 0 as they can be.
  int larger_of_pair(int ratio) const {
    return std::clamp((ratio + 1) / 2, lowest() + ratio, highest());
  }
  std::pair<int, int> split(int exponent) const {
    const int of_a = std::clamp(exponent / 2, a_.lowest, a_.highest);
    const int of_b = std::clamp(exponent - of_a, b_.lowest, b_.highest);
    return {exponent - of_b, of_b};
  }

 private:
  static Exponents of(const Format* format) {
    return format == nullptr ? Exponents() : Exponents{format->emin(), format->emax()};
  }

  Exponents a_;
  Exponents b_;
};

// Null where a probe cannot choose its own scales.
const Format* scale_format(const Operation& operation, const Operand& operand) {
  return has_free_scales(operation, operand) ? operand.block->scale : nullptr;
}

class ProbeWriter {
 public:
  ProbeWriter(const Operation& operation, std::size_t length)
      : operation_(operation),
        a_(*operation.a.element),
        b_(*operation.b.element),
        length_(length),
        block_(block_length(operation)),
        products_(&a_, &b_),
        scales_(scale_format(operation, operation.a), scale_format(operation, operation.b)),
        rows_(operation, {kMostProbes, kMostProbes, length, Pairing::kRowByRow}) {}

  // Normal elements of many sizes, up to 2^highest.
  void dense(bool is_one_block, bool varies_scales, int highest, Random& random) {
    start({Purpose::kFit, is_one_block});
    const auto element = [&](const Format& format) {
      const int exponent =
          random.between(std::max(format.emin(), -7), std::min(format.emax(), highest));
      const Bits code =
          std::min(power_of_two_code(format, exponent) + random.below(format.mantissa_mask() + 1),
                   format.largest_code());
      return random.below(2) == 0 ? code : negated(format, code);
    };
    for (std::size_t k = 0; k < (is_one_block ? std::min(block_, length_) : length_); ++k) {
      rows_.a.code(row(), k) = element(a_);
      rows_.b.code(row(), k) = element(b_);
      if (varies_scales && k % block_ == 0)
        scale(k / block_, std::max(random.between(-12, 0), scales_.lowest()));
    }
  }

  void in_one_block(int ratio) {
    if (ratio > products_.width() || length_ < 4) return;
    const int large = products_.larger_of_pair(ratio);
    if (!result_holds(large, large - ratio)) return;
    for (const auto& [plus, minus, small] : kOrders) {
      start({Purpose::kSurvival, true, ratio});
      product(plus, large);
      product(minus, large, false, true);
      product(small, large - ratio);
    }
    // Which way a term that does not fit is rounded.
    start({});
    product(0, large - ratio, true, true);
    product(2, large);
    product(3, large, false, true);
    for (const bool negative : {false, true}) {
      start({});
      product(0, large);
      product(1, large - ratio, true, negative);
    }
    // 1.5 x 1.5 carries, so the sum has a bit more than its terms. Only the last step shows how
    // that is rounded: a later one would cut it in alignment.
    for (const auto& [and_a_half, negative] :
         {std::pair(false, false), {true, false}, {true, true}}) {
      start({});
      product(length_ - 1, large, true, negative);
      rows_.b.code(row(), length_ - 1) |= (b_.mantissa_mask() + 1) / 2;
      product(length_ - 2, large - ratio, and_a_half, negative);
    }
  }

  // Scales reach ratios that narrow elements cannot.
  void across_blocks(int ratio) {
    if (ratio > scales_.width() || length_ < 2 * block_) return;
    const int large = scales_.larger_of_pair(ratio);
    if (!result_holds(large, large - ratio)) return;
    // Side by side, x and -x meet in one step. Far apart, they cannot cancel in a group's own sum.
    for (const auto& [negative, minus] :
         {std::pair(false, block_ + 1), {true, block_ + 1}, {false, 2 * block_ - 1}}) {
      start({Purpose::kFit, false, ratio});
      scale(0, large - ratio);
      product(0, 0, negative, negative);
      scale(1, large);
      product(block_, 0);
      product(minus, 0, false, true);
    }
  }

  void subnormals() {
    if (weighs_as_normal(a_) && result_holds(0, a_.emin() - 1 + partner_of(a_, b_))) {
      start({Purpose::kSubnormalElement});
      rows_.a.code(row(), 0) = (a_.mantissa_mask() + 1) / 2;
      rows_.b.code(row(), 0) = plain_code(b_, partner_of(a_, b_));
    }
    if (weighs_as_normal(b_) && result_holds(0, b_.emin() - 1 + partner_of(b_, a_))) {
      start({Purpose::kSubnormalElement});
      rows_.a.code(row(), 0) = plain_code(a_, partner_of(b_, a_));
      rows_.b.code(row(), 0) = (b_.mantissa_mask() + 1) / 2;
    }
    const int tiny = operation_.value->emin() - 2;
    if (tiny >= scales_.lowest()) {
      start({Purpose::kSubnormalResult});
      scale(0, tiny);
      product(0, 0);
    } else if (operation_.addend == operation_.value) {
      start({Purpose::kSubnormalResult});
      rows_.addends[row()] = (operation_.value->mantissa_mask() + 1) / 4;
    }
  }

  Probes finish() const { return {probes_, rows_.rows(operation_, 0, probes_.size())}; }

 private:
  // The exponent that brings a subnormal of `format` nearest to 1.
  static int partner_of(const Format& format, const Format& other) {
    return std::min(1 - format.emin(), other.emax());
  }

  bool result_holds(int large, int small) const {
    return large + 1 < operation_.value->emax() && small >= operation_.value->emin();
  }

  void start(Probe probe) { probes_.push_back(probe); }
  std::size_t row() const { return probes_.size() - 1; }

  void product(std::size_t k, int exponent, bool and_a_half = false, bool negative = false) {
    const auto [of_a, of_b] = products_.split(exponent);
    rows_.a.code(row(), k) = plain_code(a_, of_a, and_a_half, negative);
    rows_.b.code(row(), k) = plain_code(b_, of_b);
  }

  void scale(std::size_t block, int exponent) {
    const auto [of_a, of_b] = scales_.split(exponent);
    if (const Format* format = scale_format(operation_, operation_.a))
      rows_.a.scales_of(row())[block] = power_of_two_code(*format, of_a);
    if (const Format* format = scale_format(operation_, operation_.b))
      rows_.b.scales_of(row())[block] = power_of_two_code(*format, of_b);
  }

  const Operation& operation_;
  const Format& a_;
  const Format& b_;
  std::size_t length_;
  std::size_t block_;
  Reach products_;
  Reach scales_;
  std::vector<Probe> probes_;
  ProductBatch rows_;
};

}  // namespace

Probes accumulator_probes(const Operation& operation, std::size_t length, Random& random) {
  ProbeWriter writer(operation, length);
  // These come first, since one of them rules out almost every wrong model.
  for (std::size_t i = 0; i < kDenseProbes; ++i) {
    // Large elements make a float32 sum round, but overflow an f16 one.
    const int highest = i % 4 == 3 || operation.value == &kF16 ? 3 : 12;
    writer.dense(i % 3 == 0, i % 3 == 2, highest, random);
  }
  for (int ratio = 1; ratio <= kWidestProbe; ++ratio) {
    writer.in_one_block(ratio);
    writer.across_blocks(ratio);
  }
  writer.subnormals();
  return writer.finish();
}

}  // namespace mxconform
