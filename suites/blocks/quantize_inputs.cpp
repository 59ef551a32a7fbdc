#include "suites/blocks/quantize_inputs.hpp"

#include <algorithm>

#include "oracle/exact.hpp"
#include "oracle/quantize_steps.hpp"
#include "suites/elements/inputs.hpp"

namespace mxconform {
namespace {

enum class Special {
  kZero,
  kMinusZero,
  kSubnormal,
  kSmallestSubnormal,
  kInfinity,
  kQuietNan,
  kSignallingNan,
  kFullNan,
  kInfinityAndNan,
  kNanAmongZeros,
  kAllInfinity,
  kLargest,
  kCount
};

// The mantissa, in the source's width, of the largest element.
Bits largest_element_mantissa(const Operation& operation) {
  const Format& element = *operation.a.element;
  return (element.largest_code() & element.mantissa_mask())
         << (operation.value->mantissa_bits - element.mantissa_bits);
}

Bits binades(const Format& source) { return source.infinity_code() >> source.mantissa_bits; }

void keep_finite_sorted(const Format& source, std::vector<Bits>& amaxes) {
  std::erase_if(amaxes, [&](Bits amax) { return amax == 0 || amax > source.largest_code(); });
  std::ranges::sort(amaxes);
  amaxes.erase(std::unique(amaxes.begin(), amaxes.end()), amaxes.end());
}

}  // namespace

std::vector<Bits> amax_boundaries(const Operation& operation) {
  const Format& source = *operation.value;
  const Bits binade = Bits{1} << source.mantissa_bits;
  // NVFP4's scale steps at 6 times each midpoint of E4M3, which has six leading bits.
  const int leading_bits = operation.a.has_fine_scale() && !operation.a.has_wide_scale() ? 5 : 3;
  std::vector<Bits> points{largest_element_mantissa(operation)};
  for (Bits leading = 0; leading < Bits{1} << leading_bits; ++leading)
    points.push_back(leading << (source.mantissa_bits - leading_bits));
  points.push_back(binade - (binade >> (operation.a.element->mantissa_bits + 1)));
  if (operation.rule == ScaleRule::kV11)
    points.push_back(points[0] + (binade >> (operation.a.element->mantissa_bits + 1)));

  std::vector<Bits> mantissas;
  for (const Bits point : points) {
    for (const int distance : {-1, 0, 1, 2}) mantissas.push_back((point + distance) % binade);
  }
  for (Bits bit = 1; bit < binade; bit *= 2) mantissas.insert(mantissas.end(), {bit, binade - bit});
  std::ranges::sort(mantissas);
  mantissas.erase(std::unique(mantissas.begin(), mantissas.end()), mantissas.end());

  std::vector<Bits> amaxes;
  for (Bits field = 0; field < binades(source); ++field) {
    for (const Bits mantissa : mantissas) amaxes.push_back(field * binade + mantissa);
  }
  amaxes.erase(amaxes.begin());  // zero
  return amaxes;
}

std::vector<Bits> sample_amaxes(const Operation& operation) {
  const Format& source = *operation.value;
  const Bits mantissas[] = {largest_element_mantissa(operation), source.mantissa_mask(), 0};
  const auto at_smallest_scale = static_cast<Bits>(operation.a.element->emax());
  std::vector<Bits> amaxes;
  for (Bits field = 0; field < binades(source); ++field) {
    const bool is_edge = field < 2 || field - at_smallest_scale < 3 ||
                         field == static_cast<Bits>(source.bias) || field + 2 >= binades(source);
    for (std::size_t i = 0; i < std::size(mantissas); ++i) {
      if (is_edge || i == field % 2)
        amaxes.push_back((field << source.mantissa_bits) + mantissas[i]);
    }
  }
  keep_finite_sorted(source, amaxes);
  return amaxes;
}

std::vector<Bits> boundaries_under(const Operation& operation, Bits amax, Bits tensor_scale,
                                   int step, bool wide) {
  const Permitted scale = permitted_scale(operation, amax, tensor_scale);
  const Bits expected = std::min((scale.choice() != nullptr ? 0 : scale.codes().front()) + step,
                                 scale.format().largest_code());
  const Conversion conversion = element_conversion(
      operation, divisor_under(*operation.a.block, expected, tensor_scale).value_or(kFloatOne),
      operation.rounding);
  std::vector<Bits> values = wide ? wide_boundaries(conversion) : boundaries(conversion);
  std::erase_if(values,
                [&](Bits value) { return (value & operation.value->magnitude_mask()) > amax; });
  return values;
}

void fill_at_scale_boundaries(const Operation& operation, Bits last_scale, BlockTensor& list,
                              Random& random) {
  // In last places: on the boundary, beside it, and just past the error that a reciprocal may make.
  const std::vector<int> distances{0, 0, -1, 1, -16, 16};
  const Format& source = *operation.value;
  const BlockFormat& format = *operation.a.block;
  const auto near = [&](const Exact& value) {
    const auto code = static_cast<std::int64_t>(nearest_code(value, source));
    return std::clamp<std::int64_t>(code + random.pick(distances), 0, source.largest_code());
  };
  const auto halfway = [](const Format& grid, Bits halves) {
    return (value_of(grid, halves / 2) + value_of(grid, (halves + 1) / 2)).times_power_of_two(-1);
  };
  const Exact tensor_scale = value_of(kF32, list.tensor_scale);
  for_each_block(list, [&](const BlockPlace& block) {
    const Bits below = block.number % last_scale;
    const std::int64_t amax =
        format.scale->is_wide()
            ? random_amax(operation, random)
            : near(halfway(*format.scale, 2 * below + 1) * largest(*format.element) * tensor_scale);
    const Permitted scales = permitted_scale(operation, amax, list.tensor_scale);
    const Bits scale = scales.codes().empty() ? 0 : scales.codes().front();
    const Exact divisor = value_of(*format.scale, scale) * tensor_scale;
    const BlockValues values = std::span(list.values).subspan(block.first, block.size);
    for (std::uint32_t& value : values) {
      const Bits halves = random.below(2 * format.element->largest_code() + 1);
      value = std::min(near(halfway(*format.element, halves) * divisor), amax);
    }
    values[random.below(values.size())] = amax;
    for (std::uint32_t& value : values) value |= random.next() & source.sign_bit();
  });
}

void fill_round_amax(const Format& source, Bits amax, const std::vector<Bits>& elements,
                     BlockTensor& list) {
  const std::size_t size = list.shape.length;
  std::size_t next = 0;
  for (std::size_t block = 0; block < list.blocks; ++block) {
    for (std::size_t i = 0; i < size; ++i) {
      const bool holds_amax = i == (block + amax) % size;
      list.values[block * size + i] =
          holds_amax ? amax | (block % 2 == 0 ? 0 : source.sign_bit()) : elements[next];
      if (!holds_amax && ++next == elements.size()) next = 0;
    }
  }
}

Bits random_amax(const Operation& operation, Random& random) {
  const Format& source = *operation.value;
  // Fine scales of one byte span few binades. Otherwise few enough that their maps stay in the
  // cache.
  const bool is_near = operation.a.has_fine_scale() && !operation.a.has_wide_scale();
  const int reach =
      is_near ? 3 : std::min(source.emax(), operation.a.has_wide_scale() ? 10 : 100) - 2;
  const int centre = is_near ? std::min(operation.a.element->emax() - 2, source.emax() - reach) : 0;
  const int exponent = centre + random.between(-8, 8) * reach / 8;
  return (static_cast<Bits>(source.bias + exponent) << source.mantissa_bits) +
         random.below(source.mantissa_mask() + 1);
}

void fill_below(const Operation& operation, Bits amax, BlockValues values, Random& random) {
  const Format& source = *operation.value;
  const Format& element = *operation.a.element;
  const auto element_binades = element.emax() - element.emin() + element.mantissa_bits + 2;
  const Bits reach = std::min(amax, static_cast<Bits>(element_binades) << source.mantissa_bits) + 1;
  for (std::uint32_t& value : values) {
    const Bits word = random.next();
    value = (amax - (((word >> 32) * reach) >> 32)) | (word & source.sign_bit());
  }
}

std::size_t special_block_count(std::size_t places) {
  return static_cast<std::size_t>(Special::kCount) * 2 * places;
}

void fill_special(const Operation& operation, std::size_t number, std::size_t places,
                  BlockValues values, Random& random) {
  const Format& source = *operation.value;
  const auto kind = static_cast<Special>(number % static_cast<std::size_t>(Special::kCount));
  const std::size_t variant = number / static_cast<std::size_t>(Special::kCount);
  const Bits sign = variant % 2 == 0 ? 0 : source.sign_bit();
  const Bits infinity = sign | source.infinity_code();
  const Bits quiet_nan = infinity | Bits{1} << (source.mantissa_bits - 1);
  const std::size_t position = position_of(variant / 2, places, values.size());
  const auto set = [&](Bits others_up_to, Bits odd_one) {
    fill_below(operation, others_up_to, values, random);
    values[position] = odd_one;
  };
  const Bits ordinary = random_amax(operation, random);
  switch (kind) {
    case Special::kZero:
      return void(std::ranges::fill(values, sign));
    case Special::kMinusZero:
      return set(0, sign);
    case Special::kSubnormal:
      return set(source.mantissa_mask() >> random.below(source.mantissa_bits), sign | 1);
    case Special::kSmallestSubnormal:
      return set(0, sign | 1);
    case Special::kInfinity:
      return set(ordinary, infinity);
    case Special::kQuietNan:
      return set(ordinary, quiet_nan);
    case Special::kSignallingNan:
      return set(ordinary, infinity | 1);
    case Special::kFullNan:
      return set(ordinary, sign | source.magnitude_mask());
    case Special::kInfinityAndNan:
      set(ordinary, quiet_nan);
      values[(position + 1 + random.below(values.size() - 1)) % values.size()] = infinity;
      return;
    case Special::kNanAmongZeros:
      return set(0, quiet_nan);
    case Special::kAllInfinity:
      return void(std::ranges::fill(values, infinity));
    default:
      return set(source.largest_code(), sign | source.largest_code());
  }
}

}  // namespace mxconform
