#include "bench/mutation/plain_sums.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace mxconform {
namespace {

constexpr std::size_t kDotRows = 256;
constexpr std::size_t kGemmRows = 16;
// Of an f16 or bf16 operand.
constexpr double kLargestValue = 256;

double number_of(const Format& format, Bits code) {
  if (!format.is_finite(code)) return NAN;
  const int unit = 1 - format.bias - format.mantissa_bits;
  if (format.encoding == Encoding::kTwosComplement)
    return std::ldexp(static_cast<std::int8_t>(code), unit);
  const auto field = static_cast<int>((code & format.magnitude_mask()) >> format.mantissa_bits);
  const Bits steps =
      (code & format.mantissa_mask()) + (field == 0 ? 0 : format.mantissa_mask() + 1);
  const double size = std::ldexp(static_cast<double>(steps), unit + std::max(field - 1, 0));
  return format.is_negative(code) ? -size : size;
}

// `draw` gives shares of full scale. Each takes the next code up, or the largest.
void fill(const Format& format, const std::function<double()>& draw, Matrix& matrix) {
  std::map<double, Bits> codes;
  for (Bits code = 0; code <= format.last_code(); ++code) {
    if (format.is_finite(code)) codes.emplace(number_of(format, code), code);
  }
  const double largest = format.bits > 8 ? kLargestValue : codes.rbegin()->first;
  for (std::uint16_t& code : matrix.codes)
    code = codes.lower_bound(std::clamp(draw(), -1.0, 1.0) * largest)->second;
}

// The RMS error over the RMS sum. Every scale is 1, and the addend 0.
double relative_error(const Operation& operation, const ProductBatch& batch, Results results) {
  double errors = 0;
  double sums = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const DotRow row = batch.row(i);
    double sum = 0;
    for (std::size_t k = 0; k < batch.shape.length; ++k) {
      sum += number_of(*operation.a.element, row.a.codes[k]) *
             number_of(*operation.b.element, row.b.codes[k]);
    }
    errors += std::pow(number_of(*operation.value, results[i]) - sum, 2);
    sums += sum * sum;
  }
  return std::sqrt(errors / sums);
}

// Roundings to nearest add up as the square root of their count, to about a tenth of this.
double largest_error(const Operation& operation, std::size_t length) {
  const std::map<std::string, int> fraction_bits{{"", 13}, {"f32", 23}};
  return std::ldexp(4 * std::sqrt(static_cast<double>(length)),
                    -fraction_bits.at(operation.accumulate)) +
         std::ldexp(1.0, -operation.value->mantissa_bits);
}

}  // namespace

std::string far_from_plain_sums(const Operation& operation, const Multiplier& multiply) {
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat
  const auto gaussian = [&] { return std::normal_distribution(0.0, 0.25)(engine); };
  const auto large = [&] { return std::uniform_real_distribution(0.5, 1.0)(engine); };
  const auto highest = [] { return 1.0; };
  const auto lowest = [] { return -1.0; };
  const struct {
    const char* name;
    std::function<double()> a;
    std::function<double()> b;
    std::vector<std::size_t> lengths;
  } kinds[] = {{"full-scale", highest, highest, {32, 64}},
               {"negative full-scale", lowest, highest, {32, 64}},
               {"large positive", large, large, {32, 64}},
               {"Gaussian", gaussian, gaussian, {32, 256, 4096}}};
  const std::size_t rows = operation.kind == Kind::kDot ? kDotRows : kGemmRows;
  for (const auto& kind : kinds) {
    for (const std::size_t length : kind.lengths) {
      ProductBatch batch(operation, natural_shape(operation, {rows, rows, length}));
      fill(*operation.a.element, kind.a, batch.a);
      fill(*operation.b.element, kind.b, batch.b);
      const double error = relative_error(operation, batch, multiply(batch));
      if (error <= largest_error(operation, length)) continue;
      return fmt::format("float64: {} rows of {} have a relative error of {:.2g}", kind.name,
                         length, error);
    }
  }
  return "";
}

}  // namespace mxconform
