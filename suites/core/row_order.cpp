#include "suites/core/row_order.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "suites/core/random.hpp"

namespace mxconform {
namespace {

enum Grain { kExtreme, kCoarse, kMedium, kFine, kGrains };
enum Class : Bits { kZero, kSubnormal, kLeastBinade, kNormal, kTopBinade, kLargest, kInf, kNan };

Bits magnitude_of(const Format& format, Bits code) {
  if (format.encoding != Encoding::kTwosComplement || !format.is_negative(code))
    return code & format.magnitude_mask();
  return std::min(format.last_code() + 1 - code, format.largest_code());
}

Bits exponent_of(const Format& format, Bits code) {
  return magnitude_of(format, code) >> format.mantissa_bits;
}

Bits class_of(const Format& format, Bits code) {
  if (!format.is_finite(code)) return format.is_nan(code) ? kNan : kInf;
  const Bits magnitude = magnitude_of(format, code);
  if (magnitude == 0 || magnitude == format.largest_code())
    return magnitude == 0 ? kZero : kLargest;
  const Bits exponent = exponent_of(format, code);
  if (exponent <= 1) return exponent == 0 ? kSubnormal : kLeastBinade;
  return exponent == exponent_of(format, format.largest_code()) ? kTopBinade : kNormal;
}

Bits signed_class(const Format& format, Bits code) {
  return 2 * class_of(format, code) + (format.is_negative(code) ? 1 : 0);
}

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

class Traits {
 public:
  Traits(const Operation& operation, const Rows& sheet)
      : operation_(operation),
        sheet_(sheet),
        expected_(sheet["expected"]),
        scales_(sheet.find(operation.kind == Kind::kQuantize ? "expected_scale" : "scale")),
        seen_(std::size_t{1} << kSeenBits) {}

  // If the row has a trait of that grain that none before had, all of its traits count as seen.
  bool take_if_new(std::size_t row, std::size_t case_number, Grain grain) {
    keys_.clear();
    add_traits(row, case_number);
    if (std::ranges::all_of(keys_, [&](Key key) { return key.grain != grain || seen_[key.bit]; }))
      return false;
    for (const Key key : keys_) seen_[key.bit] = true;
    return true;
  }

 private:
  static constexpr int kSeenBits = 26;
  struct Key {
    Grain grain;
    std::uint32_t bit;
  };

  template <class... Parts>
  void add(Grain grain, unsigned char name, Parts... parts) {
    Bits hash = name;
    ((hash = (std::rotl(hash, 23) + parts) * 0x9e3779b97f4a7c15), ...);
    keys_.push_back({grain, static_cast<std::uint32_t>(hash >> (64 - kSeenBits))});
  }

  void add_traits(std::size_t row, std::size_t case_number) {
    if (operation_.is_product()) return add_products(row, case_number);
    const Column& inputs = sheet_["input"];
    const Bits scale = scales_ == nullptr ? 0 : scales_->items[row];
    const Bits scale_class = scales_ == nullptr ? 0 : class_of(*scales_->format, scale);
    add(kMedium, 's', scale);
    if (operation_.kind == Kind::kQuantize) add_amax(inputs.cell(row), scale_class);
    for (std::size_t i = 0; i < std::min(inputs.width, expected_.width); ++i) {
      const Bits input = inputs.cell(row)[i];
      const Bits output = expected_.cell(row)[i];
      add(kCoarse, 'c', signed_class(*inputs.format, input), class_of(*expected_.format, output),
          scale_class);
      if (inputs.format->bits > 8) {
        add_rounding(*inputs.format, input, output, scale);
      } else {
        add(kMedium, 'k', input);
        add(kFine, 'p', i, input);
        add(kFine, 'u', scale, class_of(*inputs.format, input));
      }
    }
  }

  void add_rounding(const Format& source, Bits value, Bits code, Bits scale) {
    const Format& element = *expected_.format;
    const auto power_of = [](const Format& format, Bits bits) {
      return std::max(static_cast<int>(exponent_of(format, bits)) - format.bias, format.emin());
    };
    const int power =
        power_of(source, value) - (scales_ == nullptr ? 0 : power_of(*scales_->format, scale));
    const int kept = element.mantissa_bits - std::max(element.emin() - power, 0);
    const Cut cut(source, std::max(kept, -2), value);
    if (scales_ == nullptr) add(std::abs(power) <= kF32.bias ? kMedium : kFine, 'e', power);
    if (!source.is_finite(value) || exponent_of(source, value) == 0) {
      const Cut own(source, 1, value);
      add(kCoarse, 'z', signed_class(source, value), own.head, own.side());
    }
    // Far outside the element's range, no bit of the value matters.
    if (kept < -2 || power > element.emax() + 1 || !source.is_finite(value)) return;
    add(kCoarse, 'r', signed_class(element, code), cut.head % 4, cut.side());
    if (kept < element.mantissa_bits) add(kCoarse, 'b', kept, cut.head, cut.side());
    if (class_of(element, code) >= kLargest) {
      add(kCoarse, 'o', code, power, std::has_single_bit(cut.head), cut.head % 4, cut.side());
    } else if (cut.head % 2 == 1 ? cut.tail < Cut::kOnes : cut.tail >= Cut::kOnes) {
      // One lost bit would make it a tie.
      add(kMedium, 't', kept == element.mantissa_bits, cut.head % 4, cut.tail);
    }
    add(kFine, 'f', code, cut.head % 2, cut.side());
  }

  void add_amax(std::span<const Bits> values, Bits scale_class) {
    const Format& source = *operation_.value;
    const auto amax =
        std::ranges::max_element(values, {}, [&](Bits v) { return v & source.magnitude_mask(); });
    const Cut cut(source, expected_.format->mantissa_bits, *amax);
    const bool is_alone = std::ranges::count(values, *amax) == 1;
    add(kCoarse, 'a', signed_class(source, *amax), scale_class, is_alone);
    add(kCoarse, 'm', cut.head, cut.side());
    add(kMedium, 'w', amax - values.begin(), source.is_finite(*amax), source.is_negative(*amax));
    add(kFine, 'x', exponent_of(source, *amax), std::has_single_bit(cut.head), cut.side());
  }

  void add_products(std::size_t row, std::size_t case_number) {
    const Column& a = sheet_["a"];
    const Column& b = sheet_["b"];
    const Bits result = signed_class(*expected_.format, expected_.items[row]);
    Bits scale_classes = 0;
    bool has_even_scales = true;
    for (const Column& column : sheet_.inputs()) {
      if (column.elements_each <= 1) continue;
      has_even_scales &= std::ranges::min(column.cell(row)) == std::ranges::max(column.cell(row));
      scale_classes = 8 * scale_classes + class_of(*column.format, column.cell(row)[0]);
      add(kFine, 's', &column - sheet_.columns.data(), column.cell(row)[0]);
    }
    add(kCoarse, 'c', case_number, result, scale_classes);
    add_carries(a, b, row);
    Bits terms = 0;
    Bits negatives = 0;
    for (std::size_t k = 0; k < a.width; ++k) {
      const Bits left = a.cell(row)[k];
      const Bits right = b.cell(row)[k];
      if (left == 0 && right == 0) continue;
      add(kCoarse, 'p', case_number, class_of(*a.format, left), class_of(*b.format, right));
      if (left == 0 || right == 0) continue;
      add(kMedium, 'k', case_number, k);
      add(kFine, 'a', case_number, left);
      add(kFine, 'b', case_number, right);
      ++terms;
      negatives += a.format->is_negative(left) != b.format->is_negative(right) ? 1 : 0;
    }
    // One term against all others: a chain that borrows or cancels, by its length and its scales.
    if (terms > 1 && (negatives == 1 || negatives == terms - 1))
      add(kCoarse, 'n', case_number, terms, negatives, has_even_scales);
  }

  // Rows of equal terms fill the adder: to its top, or to some power of two.
  void add_carries(const Column& a, const Column& b, std::size_t row) {
    const Bits left = a.cell(row)[0];
    const Bits right = b.cell(row)[0];
    if (std::ranges::count(a.cell(row), left) < std::ssize(a.cell(row)) / 2 ||
        std::ranges::count(b.cell(row), right) < std::ssize(b.cell(row)))
      return;
    const Bits result = expected_.items[row];
    add(kMedium, 'e', exponent_of(*expected_.format, result),
        expected_.format->is_negative(result));
    const Bits last = a.cell(row).back();
    if (class_of(*a.format, left) == kLargest && class_of(*a.format, last) == kLargest &&
        class_of(*b.format, right) == kLargest)
      add(kExtreme, 'f', left, last, right);
  }

  const Operation& operation_;
  const Rows& sheet_;
  const Column& expected_;
  const Column* scales_;
  std::vector<bool> seen_;
  std::vector<Key> keys_;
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

}  // namespace

std::vector<std::size_t> revealing_order(const Operation& operation, const Rows& sheet,
                                         const std::vector<std::size_t>& case_of_row) {
  std::vector<std::size_t> rest = by_turns(case_of_row);
  std::vector<std::size_t> order;
  Traits traits(operation, sheet);
  for (const Grain grain : {kExtreme, kCoarse, kMedium, kFine}) {
    std::vector<std::size_t> passed_over;
    for (const std::size_t row : rest)
      (traits.take_if_new(row, case_of_row[row], grain) ? order : passed_over).push_back(row);
    rest = std::move(passed_over);
  }
  order.insert(order.end(), rest.begin(), rest.end());
  return order;
}

}  // namespace mxconform
