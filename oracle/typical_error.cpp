#include "oracle/typical_error.hpp"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/integer.hpp>
#include <climits>
#include <vector>

namespace mxconform {
namespace {

using Count = std::int64_t;
using Wide = __int128;

// The largest weight has this many bits, which leaves room for the sum of a million terms.
constexpr int kTermBits = 38;
// Hoeffding: n independent cuts, each below a step, pass 9 sqrt(n) steps with a chance of 5e-18.
constexpr Count kDeviations = 9;

struct Term {
  Count value;
  Count weight;
};

Count root(Wide square) {
  return static_cast<Count>(boost::multiprecision::sqrt(static_cast<unsigned __int128>(square))) +
         1;
}

Count shifted(Count count, int places) {
  return places >= 0 ? count * (Count{1} << places) : count >> std::min(-places, 63);
}

// A row's scaled products in fixed point. Kernels apply the tensor scales last, so those go into
// the unit.
class FixedRow {
 public:
  FixedRow(const Operation& operation, const DotRow& row) : terms(row.a.codes.size() + 1) {
    const Format a_format = *operation.a.element;
    const Format b_format = *operation.b.element;
    const std::size_t block = block_length(operation);
    std::vector<int> units(terms.size());
    int top = INT_MIN / 2;
    const auto put = [&](std::size_t k, Term term, int place) {
      terms[k] = term;
      units[k] = place;
      const auto width = std::bit_width(static_cast<std::uint64_t>(term.weight));
      if (term.weight != 0) top = std::max(top, place + static_cast<int>(width));
    };
    for (std::size_t first = 0; first < row.a.codes.size(); first += block) {
      const Dyadic scale =
          scale_of(operation.a, row.a, first / block) * scale_of(operation.b, row.b, first / block);
      for (std::size_t k = first; k < std::min(first + block, row.a.codes.size()); ++k) {
        const Dyadic a = dyadic_of(a_format, row.a.codes[k]);
        const Dyadic b = dyadic_of(b_format, row.b.codes[k]);
        const auto [count, place] = a * b * scale;
        const Count weight =
            weight_of(a, a_format) * weight_of(b, b_format) * std::abs(scale.count);
        put(k, {count, count == 0 ? 0 : weight}, place);
      }
    }
    const Dyadic tensors =
        dyadic_of(kF32, row.a.tensor_scale) * dyadic_of(kF32, row.b.tensor_scale);
    if (operation.addend != nullptr && tensors.count != 0) {
      constexpr int kPlaces = 76;  // leaves the quotient at least 28 bits
      const Dyadic addend = dyadic_of(*operation.addend, row.addend);
      const auto count = static_cast<Count>(addend.count * (Wide{1} << kPlaces) / tensors.count);
      put(terms.size() - 1, {count, std::abs(count)}, addend.unit - kPlaces - tensors.unit);
    }
    const int place = top - kTermBits;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (terms[k].weight == 0) continue;
      terms[k] = {shifted(terms[k].value, units[k] - place),
                  shifted(terms[k].weight, units[k] - place) + 1};
    }
    unit = {tensors.count, tensors.unit + place};
  }

  std::vector<Term> terms;  // the addend is the last
  Dyadic unit;

 private:
  static Dyadic scale_of(const Operand& operand, const Factor& factor, std::size_t block) {
    return operand.is_scaled() ? dyadic_of(*operand.block->scale, factor.scales[block])
                               : Dyadic{1, 0};
  }
};

// A running sum, and the largest sum of any run of consecutive terms.
struct Walk {
  Count sum = 0;
  Count lowest = 0;
  Count highest = 0;

  void add(Count term) {
    sum += term;
    lowest = std::min(lowest, sum);
    highest = std::max(highest, sum);
  }
  Count reach() const { return highest - lowest; }
};

// Terms that one accumulator adds up.
struct Stretch {
  explicit Stretch(std::span<const Term> all) : terms(all) {
    Walk walk;
    Wide squares = 0;
    for (const Term& term : terms) {
      walk.add(term.value);
      squares += Wide{term.weight} * term.weight;
      count += term.weight != 0 ? 1 : 0;
    }
    sum = walk.sum;
    norm = root(squares);
    // In any order that has nothing to do with the values, partial sums stay near the norm.
    peak = std::max(walk.reach(), norm);
  }

  // No less than the last place of a partial sum of so many bits.
  Count step(int bits) const { return (peak >> (bits - 1)) + 1; }

  std::span<const Term> terms;
  Count count = 0;
  Count sum = 0;
  Count norm = 0;
  Count peak = 0;
};

class Errors {
 public:
  // A matrix unit cuts each term toward zero, so terms of both signs make up for each other.
  void cut_terms(const Stretch& stretch, int bits) {
    const Count grid = add_noise(stretch, bits);
    Count drift = 0;
    // Partial sums below the peak have finer grids.
    for (const Count finer : {grid, (grid + 1) / 2, (grid + 3) / 4}) {
      Walk cuts;
      for (const Term& term : stretch.terms)
        cuts.add((term.value < 0 ? 1 : -1) * (std::abs(term.value) & (finer - 1)));
      drift = std::max(drift, cuts.reach());
      if (finer == grid) lean_ += cuts.sum, sway_ += cuts.sum / 2;
    }
    drift_ += drift;
  }

  // However each addition rounds, the sum lies between those of the terms rounded down and up.
  // Where a scale that is no power of two may come first, the terms' last bits are unknown.
  void cut_sums(const Stretch& stretch, int bits, bool knows_last_bits) {
    const Count grid = 2 * add_noise(stretch, bits);  // for another order, with a higher peak
    Wide down = 0;
    Wide up = 0;
    for (const Term& term : stretch.terms) {
      down += term.value & (grid - 1);
      up += -term.value & (grid - 1);
    }
    if (!knows_last_bits) down = up = Wide{stretch.count} * grid / 2;
    lean_ += stretch.sum < 0 ? up : -down;
    sway_ += std::max(down, up);
    drift_ += std::max(down, up);
  }

  // Each part is rounded to nearest, which together is as much as one more addition.
  void round_parts(const Stretch& whole, Count parts, int bits) {
    const Wide step = whole.step(bits);
    const Wide grid = std::bit_floor(static_cast<std::uint64_t>(step));
    variance_ += (parts + 1) * grid * grid / 12;
    allowance_ += (parts + 1) * step / 2;
  }

  // Each term may be off by so many times 2^-kOperandBits of itself.
  void round_operands(const Stretch& whole, Count roundings) {
    const Wide each = roundings * whole.norm >> kOperandBits;
    variance_ += each * each / 16;
    allowance_ += 4 * roundings * whole.peak >> kOperandBits;
    rescaling_ = roundings * std::abs(whole.sum) / 2 >> kOperandBits;
  }

  TypicalError total(Dyadic unit, const Stretch& whole) const {
    const auto fitted = [](Wide count) {
      constexpr Wide kMost = Wide{1} << 62;
      return static_cast<Count>(std::clamp(count, -kMost, kMost));
    };
    return {.unit = unit,
            .norm = whole.norm,
            .peak = whole.peak,
            .bound = fitted(drift_ + kDeviations * Wide{root(squared_steps_)} + allowance_),
            .size = std::max(root(variance_), fitted(drift_)),
            .lean = fitted(lean_),
            .sway = fitted(sway_),
            .rescaling = rescaling_};
  }

 private:
  // Returns the grid of the largest partial sums.
  Count add_noise(const Stretch& stretch, int bits) {
    const Wide step = stretch.step(bits);
    const Wide grid = std::bit_floor(static_cast<std::uint64_t>(step));
    squared_steps_ += stretch.count * step * step;
    variance_ += stretch.count * grid * grid / 3;
    return static_cast<Count>(grid);
  }

  Wide squared_steps_ = 0;
  Wide variance_ = 0;
  Wide drift_ = 0;
  Wide lean_ = 0;
  Wide sway_ = 0;
  Wide allowance_ = 0;
  Count rescaling_ = 0;
};

}  // namespace

TypicalError typical_error(const Operation& operation, const Accumulator& accumulator,
                           const DotRow& row) {
  const FixedRow fixed(operation, row);
  const std::span<const Term> terms = fixed.terms;
  const Stretch whole(terms);
  const int inexact = inexact_scalings(row);
  // The adder may work before such a scale is applied, on a grid up to twice as coarse.
  const bool is_rescaled =
      has_inexact_wide_scale(operation.a, row.a) || has_inexact_wide_scale(operation.b, row.b);
  Errors errors;
  const auto accumulate = [&](const Stretch& stretch) {
    if (accumulator.cuts == Cuts::kTerms) {
      errors.cut_terms(stretch, accumulator.rounding_bits - (is_rescaled ? 1 : 0));
    } else {
      errors.cut_sums(stretch, accumulator.rounding_bits, inexact == 0 && !is_rescaled);
    }
  };
  if (accumulator.promote == 0) {
    accumulate(whole);
  } else {
    std::vector<Term> sums;
    for (std::size_t first = 0; first < terms.size(); first += accumulator.promote) {
      const Stretch stretch(
          terms.subspan(first, std::min(accumulator.promote, terms.size() - first)));
      accumulate(stretch);
      sums.push_back({stretch.sum, stretch.peak});
    }
    errors.cut_sums(Stretch(sums), precision(kF32), false);
  }
  if (accumulator.rounds_operands) errors.round_operands(whole, 2 * Count{inexact});
  if (accumulator.splits > 1) {
    const std::size_t parts = divide_up(row.a.codes.size(), block_length(operation)) + 1;
    errors.round_parts(whole, std::min<Count>(parts, accumulator.splits),
                       precision(*operation.value));
  }
  return errors.total(fixed.unit, whole);
}

}  // namespace mxconform
