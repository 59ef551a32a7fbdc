#include "spec/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace mxconform {
namespace {

constexpr std::size_t kLongestName = 256;

// An example of each kind, in the order of Kind, which also gives the number of its fields.
constexpr std::string_view kExamples[] = {"encode/f32/e4m3/sat", "decode/e4m3/f32",
                                          "limits/e4m3",         "pack/e2m1",
                                          "unpack/e2m1",         "scaled-encode/f32/e2m1/sat",
                                          "dequantize/e2m1/f32", "quantize/f32/e2m1/floor",
                                          "affine/f32/int8",     "dot/e4m3/e2m1/f32",
                                          "gemm/e4m3/e2m1/f32"};

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw InputError(std::string(otherwise));
}

int parse_count(std::string_view text, int most, std::string_view otherwise) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  require(error == std::errc() && end == text.end() && count >= 1 && count <= most, otherwise);
  return count;
}

// The options of one operation. Each kind takes those that it knows; any left over are errors.
class Options {
 public:
  explicit Options(std::span<const std::string> options) {
    for (const std::string& option : options) {
      const std::vector<std::string> sides = split(option, '=');
      require(sides.size() == 2 && !sides[1].empty(),
              fmt::format("write the option '{}' as :key=value", option));
      require(given_.emplace(sides[0], sides[1]).second,
              fmt::format("the option '{}' is given twice", sides[0]));
    }
  }

  std::optional<std::string> take(const std::string& key) {
    known_.push_back(key);
    auto node = given_.extract(key);
    return node ? std::optional(node.mapped()) : std::nullopt;
  }

  template <class Enum>
  void take(const std::string& key, Enum& value) {
    if (const auto text = take(key)) value = parse_name<Enum>(key + " value", *text);
  }

  // Whether the option is given as the first of `values`.
  bool is(const std::string& key, const std::vector<std::string>& values) {
    const auto text = take(key);
    return text && find_named(key + " value", *text, values,
                              [](const std::string& name) { return name; }) == values[0];
  }

  void finish() const {
    if (!given_.empty()) throw unknown_name("option", given_.begin()->first, known_);
  }

 private:
  std::map<std::string, std::string> given_;
  std::vector<std::string> known_;
};

const Format* value_format(std::string_view name) {
  return find_named("value type", name, kValueFormats, std::mem_fn(&Format::name));
}

const Format* block_value_format(std::string_view name) {
  const Format* format = value_format(name);
  require(format != &kF64, "only encode and decode take f64");
  return format;
}

Operand element_operand(std::string_view name) {
  return {&find_named("format", name, kCodeFormats, std::mem_fn(&Format::name))};
}

Operand block_operand(std::string_view name) {
  const BlockFormat& block =
      find_named("format", name, kBlockFormats, std::mem_fn(&BlockFormat::name));
  return {block.element, &block};
}

void take_packing(Options& options, const std::string& prefix, bool has_axis, Operand& operand) {
  Layout& layout = operand.layout;
  options.take(prefix + "pack", layout.packing);
  require(can_pack(layout.packing, *operand.element),
          fmt::format("{} packs {}-bit codes, and {} has {} bits", name_of(layout.packing),
                      packed_bits(layout.packing), operand.element->name, operand.element->bits));
  layout.packing = packing_in(operand.block, layout.packing);
  if (has_axis && options.is(prefix + "axis", {"0", "1"})) layout.axis = 0;
}

void take_layout(Options& options, const std::string& prefix, bool has_axis, Operand& operand) {
  take_packing(options, prefix, has_axis, operand);
  if (operand.block != nullptr) options.take(prefix + "scales", operand.layout.scales);
  if (const auto tile = operand.layout.scales == ScaleLayout::kOwn
                            ? options.take(prefix + "scale-tile")
                            : std::nullopt) {
    constexpr std::string_view kUsage =
        "scale-tile is ROWSxBLOCKS, each from 1 to 1024, such as 128x4";
    const std::vector<std::string> sides = split(*tile, 'x');
    require(sides.size() == 2, kUsage);
    operand.layout.own_tile.rows = parse_count(sides[0], 1024, kUsage);
    operand.layout.own_tile.blocks = parse_count(sides[1], 1024, kUsage);
  }
  require(!prefix.empty() || operand.is_scaled(), "only an operand of dot or gemm can be unscaled");
}

void take_rounding(Options& options, Operation& operation) {
  const bool to_scale = operation.a.element == &kE8m0;
  // MX gives a scale no tie rule, so only a name that spells one out is held to it.
  if (to_scale) operation.rounding = Rounding::kNearest;
  options.take("round", operation.rounding);
  require(to_scale || operation.rounding != Rounding::kNearest,
          "say how ties go: round=ties-to-even or round=ties-away");
  if (operation.rounding != Rounding::kStochastic) return;
  require(!to_scale && operation.kind != Kind::kQuantize,
          "only encode and scaled-encode to an element round stochastically");
  operation.seeds_itself = options.is("random", {"own", "given"});
  if (const auto text = options.take("random-bits"))
    operation.random_bits = parse_count(*text, 32, "random-bits is a number from 1 to 32");
}

void take_overflow(std::string_view name, Operation& operation) {
  operation.overflow = parse_name<Overflow>("overflow mode", name);
  require(
      operation.overflow == Overflow::kSaturate || operation.a.element->has_nan(),
      fmt::format("{} has neither Inf nor NaN to overflow to; use sat", operation.a.element->name));
}

void parse_packing(std::span<const std::string> fields, Options& options, Operation& operation) {
  operation.a = element_operand(fields[0]);
  const int bits = operation.a.element->bits;
  require(bits < 8, "only FP4 and FP6 codes are packed");
  operation.a.layout.packing = bits == 4 ? Packing::kLowFirst : Packing::kDense;
  take_packing(options, "", true, operation.a);
}

void parse_quantize(std::span<const std::string> fields, Options& options, Operation& operation) {
  operation.value = block_value_format(fields[0]);
  operation.a = block_operand(fields[1]);
  operation.rule = parse_name<ScaleRule>("scale rule", fields[2]);
  require(operation.rule == ScaleRule::kAny ||
              (operation.rule == ScaleRule::kNearest) == operation.a.is_nvfp4(),
          "nvfp4 takes the rule nearest or any; the other formats take floor, ceil, even, rceil or "
          "any");
  take_rounding(options, operation);
  take_layout(options, "", true, operation.a);
  operation.returns_amax = options.is("amax", {"f32"});
  if (!operation.a.is_nvfp4()) operation.returns_reciprocal = options.is("reciprocal", {"f32"});
}

void parse_product(std::span<const std::string> fields, Options& options, Operation& operation) {
  const auto operand = [&](std::string_view name, const std::string& prefix) {
    Operand result =
        name == kF16.name || name == kBf16.name ? Operand{value_format(name)} : block_operand(name);
    take_layout(options, prefix, operation.kind == Kind::kGemm, result);
    return result;
  };
  operation.a = operand(fields[0], "a-");
  operation.b = operand(fields[1], "b-");
  operation.value = block_value_format(fields[2]);
  if (const auto addend = options.take("addend")) operation.addend = block_value_format(*addend);
  operation.accumulate = options.take("accumulate").value_or("");
  if (const auto text = options.take("promote"))
    operation.promote = parse_count(*text, 1 << 16, "promote is a number of elements, such as 128");
  if (const auto text = options.take("round")) {
    operation.result_rounding = parse_name<Rounding>("round value", *text);
    require(operation.result_rounding <= Rounding::kDownward,
            "a product rounds by ties-to-even, ties-away, toward-zero, upward or downward");
  }
}

void parse_fields(std::span<const std::string> fields, Options& options, Operation& operation) {
  switch (operation.kind) {
    case Kind::kEncode:
      operation.value = value_format(fields[0]);
      operation.a = element_operand(fields[1]);
      take_overflow(fields[2], operation);
      return take_rounding(options, operation);
    case Kind::kDecode:
      operation.a = element_operand(fields[0]);
      operation.value = value_format(fields[1]);
      return;
    case Kind::kLimits:
      operation.a = element_operand(fields[0]);
      return;
    case Kind::kPack:
    case Kind::kUnpack:
      return parse_packing(fields, options, operation);
    case Kind::kScaledEncode:
      operation.value = block_value_format(fields[0]);
      operation.a = element_operand(fields[1]);
      require(operation.a.element != &kE8m0, "e8m0 is a scale, not an element");
      take_overflow(fields[2], operation);
      options.take("scale", operation.scale_type);
      return take_rounding(options, operation);
    case Kind::kDequantize:
      operation.a = block_operand(fields[0]);
      operation.value = block_value_format(fields[1]);
      return take_layout(options, "", true, operation.a);
    case Kind::kQuantize:
      return parse_quantize(fields, options, operation);
    case Kind::kAffine:
      operation.value = block_value_format(fields[0]);
      require(fields[1] == "int8" || fields[1] == "uint8", "affine gives int8 or uint8");
      operation.has_offset = fields[1] == "uint8";
      return;
    case Kind::kDot:
    case Kind::kGemm:
      return parse_product(fields, options, operation);
  }
}

bool is_default(const Operation& operation, std::string_view option) {
  constexpr std::string_view kDefaults[] = {"round=ties-to-even", "random=given",  "random-bits=4",
                                            "scale=e8m0",         "scales=linear", "axis=1",
                                            "padding=hostile",    "scale-tile=1x1"};
  if (option.starts_with("a-") || option.starts_with("b-")) option.remove_prefix(2);
  if (option.starts_with("round=") && (operation.is_product() || operation.a.element == &kE8m0))
    return false;
  const bool only_packs = operation.kind == Kind::kPack || operation.kind == Kind::kUnpack;
  if (option == "pack=low-first" || option == "pack=dense") return only_packs;
  if (option == "pack=bytes") return !only_packs;
  return std::ranges::count(kDefaults, option) > 0;
}

Operation parse(std::string_view name) {
  require(!name.empty(), "the name is empty");
  require(name.size() <= kLongestName,
          fmt::format("a name has at most {} characters", kLongestName));
  std::vector<std::string> parts = split(name, ':');
  std::sort(parts.begin() + 1, parts.end());
  const std::vector<std::string> fields = split(parts[0], '/');

  Operation operation;
  operation.name = name;

  operation.kind = parse_name<Kind>("kind of operation", fields.empty() ? "" : fields[0]);
  const std::string_view example = kExamples[static_cast<std::size_t>(operation.kind)];
  require(fields.size() == split(example, '/').size(), fmt::format("write it like {}", example));

  Options options{std::span(parts).subspan(1)};
  parse_fields(std::span(fields).subspan(1), options, operation);
  if (operation.a.is_nvfp4()) operation.has_tensor_scale = options.is("tensor-scale", {"f32"});
  if (operation.kind == Kind::kQuantize || operation.kind == Kind::kDequantize ||
      operation.is_product()) {
    operation.zero_padding = options.is("padding", {"zero", "hostile"});
  }
  options.take("as");
  options.finish();
  std::erase_if(parts, [&](const std::string& option) { return is_default(operation, option); });
  operation.sorted_name = fmt::to_string(fmt::join(parts, ":"));
  return operation;
}

}  // namespace

Operation parse_operation(std::string_view name) {
  return at_place(fmt::format("operation '{}': ", name.substr(0, kLongestName)),
                  [&] { return parse(name); });
}

}  // namespace mxconform
