// Operands as a model has them: bell-shaped activations and weights, quantized block by block.
#include <algorithm>
#include <cmath>
#include <vector>

#include "suites/products/inputs.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {
namespace {

constexpr double kWeightDeviation = 0.02;
constexpr std::size_t kChannelsForAnOutlier = 128;
constexpr double kOutlierFactor = 12;

// The sum of four uniform numbers, with a deviation of about 1. Unlike the standard's
// distributions, it is the same on every machine.
double bell(Random& random) {
  const std::uint64_t word = random.next();
  const auto sum = static_cast<int>((word & 0xffff) + (word >> 16 & 0xffff) +
                                    (word >> 32 & 0xffff) + (word >> 48));
  return (sum - 2 * 0xffff) * (1.75 / 0x10000);
}

// These are inputs, so it does not matter where a tie goes.
Bits code_near(const Format& format, double value) {
  const int exponent = std::max(binade_of(value), format.emin());
  const auto halves =
      static_cast<Bits>(std::abs(value) * power_of_two(format.mantissa_bits + 1 - exponent));
  const Bits code = std::min(
      (static_cast<Bits>(exponent - format.emin()) << format.mantissa_bits) + (halves + 1) / 2,
      format.largest_code());
  // A branch on the sign would be mispredicted half of the time.
  return code ^ ((code ^ negated(format, code)) & -Bits{value < 0});
}

double amax_of(std::span<const double> values) {
  double amax = 0;
  for (const double value : values) amax = std::max(amax, std::abs(value));
  return amax;
}

bool has_narrow_fine_scale(const Operand& operand) {
  return operand.has_fine_scale() && !operand.has_wide_scale();
}

class Quantizer {
 public:
  Quantizer(const Operation& operation, const Accumulator& accumulator, const Operand& operand)
      : operation_(operation), operand_(operand), element_(*operand.element) {
    // Where f16 has to hold sums of unscaled elements, its users keep those small.
    if (accumulator.unscaled_range == &kF16 || (!operand.is_scaled() && operation.value == &kF16))
      ceiling_ = std::min(ceiling_, 3.0);
  }

  void operator()(std::span<const double> values, Layer layer, Matrix& matrix) const {
    const double amax = amax_of(values);
    if (operation_.has_tensor_scale && has_narrow_fine_scale(operand_)) {
      const Format& scale = *operand_.block->scale;
      matrix.tensor_scale =
          layer == Layer::kGaussian
              ? power_of_two_code(kF32, binade_of(amax) - 4)
              : code_near(kF32, amax / ceiling_ / as_double(scale, scale.largest_code()));
    }
    const double tensor_scale = as_double(kF32, matrix.tensor_scale);
    // Unscaled FP8 fills its range through a factor that the kernel never sees.
    double divisor = operand_.block != nullptr ? amax / ceiling_ : 1;
    const std::size_t length = matrix.shape.length;
    const std::size_t block = block_length(operation_);
    const std::vector<double> amaxes =
        operand_.is_scaled() ? amax_of_each_block(values, matrix.shape) : std::vector<double>();
    for (std::size_t row = 0; row < matrix.shape.rows; ++row) {
      for (std::size_t first = 0; first < length; first += block) {
        const auto part = values.subspan(row * length + first, std::min(block, length - first));
        if (operand_.is_scaled()) {
          const Bits scale = scale_for(amaxes[block_at(matrix.shape, row, first)] / tensor_scale);
          matrix.scales_of(row)[first / block] = scale;
          divisor = as_double(*operand_.block->scale, scale) * tensor_scale;
        }
        const double factor = 1 / divisor;
        for (std::size_t k = 0; k < part.size(); ++k)
          matrix.code(row, first + k) = code_near(element_, part[k] * factor);
      }
    }
  }

 private:
  std::size_t block_at(Shape shape, std::size_t row, std::size_t k) const {
    return row / operand_.block->rows * scale_table(operand_, shape).blocks +
           k / operand_.block->length;
  }

  std::vector<double> amax_of_each_block(std::span<const double> values, Shape shape) const {
    std::vector<double> amaxes(block_at(shape, shape.rows - 1, shape.length - 1) + 1);
    for (std::size_t row = 0; row < shape.rows; ++row) {
      for (std::size_t k = 0; k < shape.length; k += operand_.block->length) {
        double& amax = amaxes[block_at(shape, row, k)];
        amax = std::max(
            amax, amax_of(values.subspan(row * shape.length + k,
                                         std::min(operand_.block->length, shape.length - k))));
      }
    }
    return amaxes;
  }

  Bits scale_for(double amax) const {
    const Format& scale = *operand_.block->scale;
    if (operand_.has_fine_scale()) return std::max<Bits>(code_near(scale, amax / ceiling_), 1);
    return power_of_two_code(scale, std::max(binade_of(amax) - binade_of(ceiling_), scale.emin()));
  }

  const Operation& operation_;
  const Operand& operand_;
  Format element_;  // a copy, which the loop that writes codes need not read again
  double ceiling_ = as_double(element_, element_.largest_code());
};

}  // namespace

ProductBatch dense_products(const Operation& operation, ProductShape shape, Layer layer,
                            Random& random) {
  const Accumulator accumulator = declared_accumulator(operation);
  // Small values would underflow: in an f16 operand, or in a scale with no tensor scale above it.
  const bool has_little_range = accumulator.operand_range == &kF16 ||
                                (has_narrow_fine_scale(operation.b) && !operation.has_tensor_scale);
  const double deviations[] = {has_little_range ? 2.0 : 1.0,
                               has_little_range ? 2.0 : kWeightDeviation};
  std::vector<double> channels(shape.length, deviations[0]);
  for (double& channel : channels) {
    if (layer == Layer::kOutliers && random.below(kChannelsForAnOutlier) == 0)
      channel *= kOutlierFactor;
  }

  ProductBatch batch(operation, shape);
  std::vector<double> values;
  for (const auto& [operand, matrix] :
       {std::pair(&operation.a, &batch.a), {&operation.b, &batch.b}}) {
    values.clear();
    for (std::size_t row = 0; row < matrix->shape.rows; ++row) {
      for (const double channel : channels)
        values.push_back(channel *
                         (layer == Layer::kPositive ? std::abs(bell(random)) : bell(random)));
    }
    Quantizer(operation, accumulator, *operand)(values, layer, *matrix);
    std::ranges::fill(channels, deviations[1]);
  }
  const double typical_sum = deviations[0] * deviations[1] * std::sqrt(shape.length);
  for (std::uint32_t& addend : batch.addends)
    addend = code_near(*operation.addend, bell(random) * typical_sum / 2);
  return batch;
}

}  // namespace mxconform
