#include "suites/core/row_order.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "suites/core/random.hpp"

namespace mxconform {
namespace {

// A value's significand, cut after the bit that makes a tie.
struct Cut {
  Bits head;
  // 0 for no bit set; 1 + k for bit k alone; kOnes + k for all bits from k up; or kMixed.
  Bits tail;

  static constexpr Bits kOnes = 64;
  static constexpr Bits kMixed = 128;

  // `kept` fraction bits stay in the result; it is negative below the smallest element.
  Cut(const Format& source, int kept, Bits value) {
    const int low_bits = std::max(source.mantissa_bits - kept - 1, 0);
    const Bits leading = exponent_of(source, value) == 0 ? 0 : source.mantissa_mask() + 1;
    const Bits significand = leading | (value & source.mantissa_mask());
    const Bits low = significand & ((Bits{1} << low_bits) - 1);
    head = significand >> low_bits;
    tail = low == 0                                           ? 0
           : std::has_single_bit(low)                         ? 1 + std::countr_zero(low)
           : std::has_single_bit((Bits{1} << low_bits) - low) ? kOnes + std::countr_zero(low)
                                                              : kMixed;
  }

  // On a boundary, just above one, just below one, or elsewhere.
  Bits side() const { return tail <= 1 || tail == kOnes ? tail : kMixed; }
};

// Shuffled, and then one row of each case in turn, so that small cases come early.
std::vector<std::size_t> by_turns(const std::vector<std::size_t>& case_of_row) {
  std::vector<Bits> shuffled(case_of_row.size());
  std::iota(shuffled.begin(), shuffled.end(), 0);
  Random(0, "turns").shuffle(shuffled);
  std::map<std::size_t, std::vector<std::size_t>> by_case;
  for (const Bits row : shuffled) by_case[case_of_row[row]].push_back(row);
  std::vector<std::size_t> order;
  for (std::size_t turn = 0; order.size() < shuffled.size(); ++turn) {
    for (const auto& [number, rows] : by_case) {
      if (turn < rows.size()) order.push_back(rows[turn]);
    }
  }
  return order;
}

void add_rounding(const Format& source, Bits value, const Format& element, Bits code,
                  const Column* scales, Bits scale, RowFeatures& features) {
  const auto power_of = [](const Format& format, Bits bits) {
    return std::max(static_cast<int>(exponent_of(format, bits)) - format.bias, format.emin());
  };
  const int power =
      power_of(source, value) - (scales == nullptr ? 0 : power_of(*scales->format, scale));
  const int kept = element.mantissa_bits - std::max(element.emin() - power, 0);
  const Cut cut(source, std::max(kept, -2), value);
  if (scales == nullptr)
    features.add(std::abs(power) <= kF32.bias ? kMedium : kFine, "binade", power);
  if (!source.is_finite(value) || exponent_of(source, value) == 0) {
    const Cut own(source, 1, value);
    features.add(kCoarse, "tiny or special input", signed_class(source, value), own.head,
                 own.side());
  }
  // Far outside the element's range, no bit of the value matters.
  if (kept < -2 || power > element.emax() + 1 || !source.is_finite(value)) return;
  features.add(kCoarse, "rounding", signed_class(element, code), cut.head % 4, cut.side());
  if (kept < element.mantissa_bits)
    features.add(kCoarse, "subnormal result", kept, cut.head, cut.side());
  if (class_of(element, code) >= kLargest) {
    features.add(kCoarse, "overflow", code, power, std::has_single_bit(cut.head), cut.head % 4,
                 cut.side());
  } else if (cut.head % 2 == 1 ? cut.tail < Cut::kOnes : cut.tail >= Cut::kOnes) {
    // One lost bit would make it a tie.
    features.add(kMedium, "one bit from a tie", kept == element.mantissa_bits, cut.head % 4,
                 cut.tail);
  }
  features.add(kFine, "code and side", code, cut.head % 2, cut.side());
}

void add_amax(const Format& source, std::span<const Bits> values, const Format& element,
              Bits scale_class, RowFeatures& features) {
  const auto amax =
      std::ranges::max_element(values, {}, [&](Bits v) { return v & source.magnitude_mask(); });
  const Cut cut(source, element.mantissa_bits, *amax);
  const bool is_alone = std::ranges::count(values, *amax) == 1;
  features.add(kCoarse, "class of amax", signed_class(source, *amax), scale_class, is_alone);
  features.add(kCoarse, "mantissa of amax", cut.head, cut.side());
  features.add(kMedium, "place of amax", amax - values.begin(), source.is_finite(*amax),
               source.is_negative(*amax));
  features.add(kFine, "binade of amax", exponent_of(source, *amax), std::has_single_bit(cut.head),
               cut.side());
}

}  // namespace

Bits exponent_of(const Format& format, Bits code) {
  return std::min(format.magnitude(code), format.magnitude_mask()) >> format.mantissa_bits;
}

Bits class_of(const Format& format, Bits code) {
  if (!format.is_finite(code)) return format.is_nan(code) ? kNan : kInf;
  const Bits magnitude = std::min(format.magnitude(code), format.largest_code());
  if (magnitude == 0 || magnitude == format.largest_code())
    return magnitude == 0 ? kZero : kLargest;
  const Bits exponent = exponent_of(format, code);
  if (exponent <= 1) return exponent == 0 ? kSubnormal : kLeastBinade;
  return exponent == exponent_of(format, format.largest_code()) ? kTopBinade : kNormal;
}

Bits signed_class(const Format& format, Bits code) {
  return 2 * class_of(format, code) + (format.is_negative(code) ? 1 : 0);
}

void conversion_features(const Rows& sheet, std::size_t row, RowFeatures& features) {
  const Column& expected = sheet["expected"];
  const Column* chosen = sheet.find("expected_scale");
  const Column* scales = chosen != nullptr ? chosen : sheet.find("scale");
  const Column& inputs = sheet["input"];
  const Bits scale = scales == nullptr ? 0 : scales->items[row];
  const Bits scale_class = scales == nullptr ? 0 : class_of(*scales->format, scale);
  features.add(kMedium, "scale", scale);
  if (chosen != nullptr)
    add_amax(*inputs.format, inputs.cell(row), *expected.format, scale_class, features);
  for (std::size_t i = 0; i < std::min(inputs.width, expected.width); ++i) {
    const Bits input = inputs.cell(row)[i];
    const Bits output = expected.cell(row)[i];
    features.add(kCoarse, "classes", signed_class(*inputs.format, input),
                 class_of(*expected.format, output), scale_class);
    if (inputs.format->bits > 8) {
      add_rounding(*inputs.format, input, *expected.format, output, scales, scale, features);
    } else {
      features.add(kMedium, "code", input);
      features.add(kFine, "code in place", i, input);
      features.add(kFine, "class under scale", scale, class_of(*inputs.format, input));
    }
  }
}

bool RowFeatures::take_if_new(Grain grain) {
  if (std::ranges::all_of(keys_, [&](Key key) { return key.grain != grain || seen_[key.bit]; }))
    return false;
  for (const Key key : keys_) seen_[key.bit] = true;
  return true;
}

std::vector<std::size_t> revealing_order(const Suite& suite, const Rows& sheet,
                                         const std::vector<std::size_t>& case_of_row) {
  std::vector<std::size_t> rest = by_turns(case_of_row);
  std::vector<std::size_t> order;
  RowFeatures features;
  for (const Grain grain : {kExtreme, kCoarse, kMedium, kFine}) {
    std::vector<std::size_t> passed_over;
    for (const std::size_t row : rest) {
      features.start(case_of_row[row]);
      suite.row_features(sheet, row, features);
      (features.take_if_new(grain) ? order : passed_over).push_back(row);
    }
    rest = std::move(passed_over);
  }
  order.insert(order.end(), rest.begin(), rest.end());
  return order;
}

}  // namespace mxconform
