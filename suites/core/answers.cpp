#include "suites/core/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "oracle/dot_model.hpp"
#include "oracle/exact.hpp"
#include "oracle/limits.hpp"
#include "oracle/notation.hpp"
#include "oracle/quantize.hpp"
#include "suites/elements/affine.hpp"
#include "suites/products/judge.hpp"
#include "suites/products/rows.hpp"
#include "tables/packing.hpp"

namespace mxconform {
namespace {

struct OutputNames {
  std::string_view output;
  std::string_view expected;
  std::string_view mask;
};

constexpr OutputNames kOutputNames[] = {{"output", "expected", "mask"},
                                        {"scale", "expected_scale", "scale_mask"},
                                        {"amax", "expected_amax", "amax_mask"},
                                        {"reciprocal", "expected_reciprocal", "reciprocal_mask"}};

struct Masked {
  Bits expected = 0;
  Bits mask = 0;

  // So that it also admits whatever `other` does.
  void widen(const Masked& other) { mask &= other.mask & ~(expected ^ other.expected); }
};

Masked exactly(const Format& format, Bits code) { return {code, format.last_code()}; }

Masked any_nan(const Format& format) {
  return {format.nan_code(), format.has_infinity()                          ? format.infinity_code()
                             : format.specials == Specials::kMinusZeroIsNan ? format.last_code()
                                                                            : format.nan_code()};
}

Masked masked(const Permitted& permitted) {
  if (permitted.everything() || permitted.all_but_nan()) return {};
  const Format& format = permitted.format();
  Masked all = permitted.codes().empty() ? any_nan(format) : exactly(format, permitted.codes()[0]);
  for (const Bits code : permitted.codes()) all.widen(exactly(format, code));
  if (permitted.any_nan()) all.widen(any_nan(format));
  return all;
}

// The bits above the highest in which two codes differ.
Bits common_prefix(const Format& format, Bits first, Bits second) {
  return format.last_code() & (~Bits{0} << std::bit_width(first ^ second));
}

Bits mask_of_range(const Format& format, const PermittedSums& sums) {
  const Bits magnitudes = format.magnitude_mask();
  if (!sums.contains(0) && !sums.contains(format.sign_bit()))
    return common_prefix(format, sums.lowest, sums.highest);
  return magnitudes & common_prefix(format, 0, (sums.lowest | sums.highest) & magnitudes);
}

// A bare "nan" would be read as a missing number.
std::string text_of(std::vector<std::string> results) {
  std::ranges::replace(results, "nan", "any-nan");
  return fmt::to_string(fmt::join(results, " "));
}

// The cells of one output.
class Cells {
 public:
  Cells(Rows& rows, std::string_view name)
      : expected_(&*std::ranges::find(rows.columns, name, &Column::name)) {}

  void set(std::size_t item, const Masked& answer) const {
    expected_[0].items[item] = answer.expected;
    expected_[1].items[item] = answer.mask;
  }
  void fill(std::size_t first, std::size_t count, const Masked& answer) const {
    std::fill_n(&expected_[0].items[first], count, answer.expected);
    std::fill_n(&expected_[1].items[first], count, answer.mask);
  }

 private:
  Column* expected_;  // the mask follows it
};

}  // namespace

Sheet sheet_for(const Operation& operation, const Rows& blank) {
  Sheet sheet{blank};
  std::vector<Column>& columns = sheet.rows.columns;
  columns.resize(blank.inputs().size());
  for (const Column& output : std::span(blank.columns).subspan(columns.size())) {
    const OutputNames& names = *std::ranges::find(kOutputNames, output.name, &OutputNames::output);
    for (const std::string_view name : {names.expected, names.mask})
      columns.emplace_back(output).name = name;
  }
  if (operation.is_product()) {
    for (const std::string_view name : {"lowest", "highest"})
      columns.emplace_back(blank.columns.back()).name = name;
  }
  sheet.text_name = operation.kind == Kind::kQuantize ? "permitted_scale"
                    : blank["output"].width == 1      ? "permitted"
                                                      : "";
  return sheet;
}

bool is_answer_column(std::string_view name) {
  return name == "lowest" || name == "highest" || name == "permitted" ||
         name == "permitted_scale" ||
         std::ranges::any_of(kOutputNames, [&](const OutputNames& names) {
           return name == names.expected || name == names.mask;
         });
}

void Answerer::set_text(Sheet& sheet, std::size_t row, std::string text) {
  if (with_texts_) sheet.texts[row] = &texts_.emplace_back(std::move(text));
}

void Answerer::answer_elements(Sheet& sheet) {
  Rows& rows = sheet.rows;
  const Cells cells(rows, "expected");
  const std::vector<Bits>& inputs = rows.columns[0].items;
  const Column* scales = rows.find("scale");
  const auto scale_of = [&](std::size_t row) { return scales == nullptr ? 0 : scales->items[row]; };
  for (std::size_t row = 0, end = 0; row < rows.count; row = end) {
    const Bits scale = scale_of(row);
    auto map = by_scale_.find(scale);
    if (map == by_scale_.end())
      map = by_scale_.try_emplace(scale, conversion_of(operation_, scale)).first;
    const PermittedMap::Span span = map->second.at(inputs[row]);
    while (end < rows.count && span.contains(inputs[end]) && scale_of(end) == scale) ++end;
    cells.fill(row, end - row, masked(*span.permitted));
    if (!with_texts_) continue;
    std::string& text = element_texts_[span.permitted];
    if (text.empty()) text = text_of(permitted_list(*span.permitted));
    std::fill_n(&sheet.texts[row], end - row, &text);
  }
}

// The elements depend on the scale, so their masks keep only what every permitted scale gives.
void Answerer::answer_quantize(Sheet& sheet, std::size_t row) {
  Rows& rows = sheet.rows;
  const Format& source = *operation_.value;
  const Format& scale_format = *operation_.a.block->scale;
  const Bits tensor_scale = rows.item("tensor_scale", row, kFloatOne);
  QuantizeMaps& maps =
      by_tensor_scale_.try_emplace(tensor_scale, operation_, tensor_scale).first->second;
  const std::span<const Bits> values = rows["input"].cell(row);
  Bits amax = 0;
  for (const Bits value : values) amax = std::max(amax, value & source.magnitude_mask());

  const bool is_finite = amax <= source.largest_code();
  const Permitted* scales = maps.scales().at(amax).permitted;
  const bool is_open = is_special_block(*scales);
  const Masked scale = is_finite ? masked(*scales) : Masked{scale_format.nan_code()};
  Cells(rows, "expected_scale").set(row, scale);
  const std::vector<std::uint32_t> block(values.begin(), values.end());
  if (with_texts_)
    set_text(sheet, row, text_of(BlockScales(operation_, maps, block).permitted().list));

  const Cells cells(rows, "expected");
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto under = [&](Bits code) {
      const PermittedMap* elements = maps.elements(code);
      return elements == nullptr ? Masked() : masked(*elements->at(values[i]).permitted);
    };
    Masked element = under(scale.expected);
    // Under the rule `any`, a scale further off may pass too.
    if (is_open || operation_.rule == ScaleRule::kAny) {
      element.mask = 0;
    } else {
      for (const Bits other : scales->codes().subspan(1)) element.widen(under(other));
    }
    cells.set(row * values.size() + i, element);
  }
  if (operation_.returns_amax) {
    Cells(rows, "expected_amax")
        .set(row, is_finite ? exactly(kF32, amax_as_float(source, amax))
                            : masked(permitted_special_amax(source, block)));
  }
  if (operation_.returns_reciprocal) {
    const bool is_fixed = scale.mask == scale_format.last_code();
    Cells(rows, "expected_reciprocal")
        .set(row, {is_finite ? reciprocal_as_float(scale.expected) : 0,
                   is_fixed ? kF32.last_code() : 0});
  }
}

void Answerer::answer_dequantize(Rows& rows, std::size_t row) {
  const Bits tensor_scale = rows.item("tensor_scale", row, kFloatOne);
  const Bits scale = rows["scale"].items[row];
  std::vector<std::optional<Permitted>>& known = dequantized_[tensor_scale];
  known.resize(std::size_t{1} << 16);
  const Cells cells(rows, "expected");
  std::size_t item = row * rows.length;
  for (const Bits code : rows["input"].cell(row)) {
    std::optional<Permitted>& permitted = known[scale << 8 | code];
    if (!permitted)
      permitted = dequantize(*operation_.a.block, scale, code, *operation_.value, tensor_scale);
    cells.set(item++, masked(*permitted));
  }
}

void Answerer::answer_packing(Rows& rows, std::size_t row) const {
  const Packing packing = operation_.a.layout.packing;
  const std::span<const Bits> input = rows.columns[0].cell(row);
  const std::span<Bits> output = rows.columns[1].cell(row);
  std::ranges::fill(output, 0);
  std::ranges::fill(rows.columns[2].cell(row), rows.columns[2].format->last_code());
  for (std::size_t i = 0; i < rows.length; ++i) {
    if (operation_.kind == Kind::kPack) {
      pack_code(packing, output, i, input[i]);
    } else {
      output[i] = unpacked_code(packing, input, i);
    }
  }
}

void Answerer::answer_limit(Sheet& sheet, std::size_t row) {
  const Limit limit = limits_of(*operation_.a.element)[sheet.rows["input"].items[row]];
  Masked answer = exactly(kF64, limit.permitted[0]);
  std::vector<std::string> values;
  for (const Bits value : limit.permitted) {
    answer.widen(exactly(kF64, value));
    values.push_back(decimal(kF64, value));
  }
  Cells(sheet.rows, "expected").set(row, answer);
  set_text(sheet, row, fmt::format("{} is {}", limit.name, fmt::join(values, " or ")));
}

void Answerer::answer_products(Sheet& sheet) {
  Rows& rows = sheet.rows;
  const Format& format = *operation_.value;
  const Accumulator accumulator = declared_accumulator(operation_);
  ModelledRow modelled(operation_);
  for (std::size_t row = 0; row < rows.count;) {
    const ProductBatch batch = products_in(operation_, rows, row);
    for (std::size_t i = 0; i < batch.shape.results(); ++i, ++row) {
      PermittedSums sums = permitted_sums(operation_, accumulator, batch.row(i));
      Bits expected = sums.lowest;
      if (accumulator.model) {
        modelled.load(batch.row(i));
        expected = modelled.result(*accumulator.model);
        sums = {&format, sums.clause, expected, expected, format.is_nan(expected)};
      } else if (sums.lowest != sums.highest && !sums.only_nan) {
        const Bits nearest = nearest_code(exact_dot(operation_, batch.row(i)), format);
        if (sums.contains(nearest)) expected = nearest;
      }
      const bool is_range = !sums.only_nan && !sums.may_be_nan;
      Cells(rows, "expected")
          .set(row, sums.only_nan ? any_nan(format)
                                  : Masked{expected, is_range ? mask_of_range(format, sums) : 0});
      Cells(rows, "lowest")
          .set(row, is_range ? Masked{sums.lowest, sums.highest}
                             : Masked{format.nan_code(), format.nan_code()});
      if (with_texts_) set_text(sheet, row, text_of(permitted_list(sums)));
    }
  }
}

void Answerer::answer(Sheet& sheet) {
  Rows& rows = sheet.rows;
  texts_.clear();
  sheet.texts.resize(with_texts_ ? rows.count : 0);
  if (operation_.is_elementwise()) return answer_elements(sheet);
  if (operation_.is_product()) return answer_products(sheet);
  for (std::size_t row = 0; row < rows.count; ++row) {
    if (operation_.kind == Kind::kQuantize) {
      answer_quantize(sheet, row);
    } else if (operation_.kind == Kind::kDequantize) {
      answer_dequantize(rows, row);
    } else if (operation_.kind == Kind::kLimits) {
      answer_limit(sheet, row);
    } else if (operation_.kind == Kind::kAffine) {
      const Permitted permitted = permitted_affine(
          operation_,
          {rows["input"].items[row], rows["scale"].items[row], rows.item("offset", row, 0)});
      Cells(rows, "expected").set(row, masked(permitted));
      if (with_texts_) set_text(sheet, row, text_of(permitted_list(permitted)));
    } else {
      answer_packing(rows, row);
    }
  }
}

}  // namespace mxconform
