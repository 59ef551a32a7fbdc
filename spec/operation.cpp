#include "spec/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "spec/catalogue.hpp"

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

// Of every kind, without a- or b-.
constexpr std::string_view kOptions[] = {
    "accumulate", "addend",     "amax",       "axis",        "block",       "pack",
    "padding",    "promote",    "random",     "random-bits", "reciprocal",  "round",
    "scale",      "scale-tile", "scale-type", "scales",      "tensor-scale"};
constexpr int kLongestBlock = 1024;
constexpr std::size_t kLargestBlock = 65536;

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

  // `fields` are the name without its options.
  void finish(std::string_view fields) const {
    if (given_.empty()) return;
    const std::string& key = given_.begin()->first;
    const bool has_prefix = key.starts_with("a-") || key.starts_with("b-");
    if (std::ranges::count(kOptions, key.substr(has_prefix ? 2 : 0)) == 0)
      throw unknown_name("option", key, known_);
    throw InputError("{} has no option '{}' here; it takes {}", fields, key,
                     fmt::join(known_, ", "));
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

// Of the code formats that `admits`, and of `others`.
const Format* find_format(std::string_view what, std::string_view name,
                          bool (*admits)(const Format*), std::vector<const Format*> others = {}) {
  std::vector<const Format*> formats = code_formats();
  if (name == "ue8m0") name = kE8m0.name;
  const bool exists = std::ranges::count(formats, name, &Format::name) > 0;
  std::erase_if(formats, std::not_fn(admits));
  formats.insert(formats.end(), others.begin(), others.end());
  require(!exists || std::ranges::count(formats, name, &Format::name) > 0,
          fmt::format("{} is no {}: an element has a sign, and a scale has none", name, what));
  try {
    return find_named(what, name, formats, std::mem_fn(&Format::name));
  } catch (const InputError& error) {
    throw InputError("{} (--formats FILE defines your own)", error.what());
  }
}

bool is_signed(const Format* format) { return format->sign_bit() != 0; }

Operand element_operand(std::string_view name) {
  return {find_format("format", name, [](const Format*) { return true; })};
}

Operand block_operand(std::string_view name) {
  const BlockFormat& nvfp4 = kBlockFormats.back();
  // Only its name counts here, so that a misspelling of it is recognised.
  const Format stand_in{nvfp4.name};
  const Format* element = find_format("element format", name, is_signed, {&stand_in});
  if (element == &stand_in)
    return {nvfp4.element, block_format(*nvfp4.element, *nvfp4.scale, nvfp4.length)};
  return {element, block_format(*element, kE8m0, BlockFormat().length)};
}

// The length, and the rows.
std::pair<std::size_t, std::size_t> parse_block(const std::string& text) {
  if (text == "row") return {kWhole, 1};
  if (text == "tensor") return {kWhole, kWhole};
  const std::string usage = fmt::format(
      "block is row, tensor, LENGTH or ROWSxLENGTH, not '{}': each up to {}, LENGTH a multiple of "
      "8, and at most {} elements; for blocks down columns, add :axis=0",
      text, kLongestBlock, kLargestBlock);
  const std::vector<std::string> sides = split(text, 'x');
  require(sides.size() <= 2, usage);
  const std::size_t length = parse_count(sides.back(), kLongestBlock, usage);
  const std::size_t rows = sides.size() == 2 ? parse_count(sides[0], kLongestBlock, usage) : 1;
  require(length % 8 == 0 && rows * length <= kLargestBlock, usage);
  return {length, rows};
}

const Format* scale_type(const std::string& name) {
  constexpr int kReach = 6;
  const Format* scale = find_format(
      "scale type", name, [](const Format* any) { return !is_signed(any); }, {&kF32, &kBf16});
  require(scale->emin() <= -kReach && scale->emax() >= kReach,
          fmt::format(
              "scale-type: 2^-{0} and 2^{0} must be normal numbers of a scale, and are not in {1}",
              kReach, name));
  return scale;
}

// What :block= and :scale-type= say, of one operand or of both.
struct BlockOptions {
  std::optional<std::string> block;
  std::optional<std::string> scale;

  BlockOptions(Options& options, const std::string& prefix)
      : block(options.take(prefix + "block")), scale(options.take(prefix + "scale-type")) {}

  bool is_given() const { return block || scale; }
  void apply(Operand& operand) const {
    const BlockFormat& own = *operand.block;
    const auto [length, rows] = block ? parse_block(*block) : std::pair(own.length, own.rows);
    operand.block =
        block_format(*own.element, scale ? *scale_type(*scale) : *own.scale, length, rows);
  }
};

void take_packing(Options& options, const std::string& prefix, bool has_axis, Operand& operand) {
  Layout& layout = operand.layout;
  options.take(prefix + "pack", layout.packing);
  require(can_pack(layout.packing, *operand.element),
          fmt::format("{} packs {}-bit codes, and {} has {} bits", name_of(layout.packing),
                      packed_bits(layout.packing), operand.element->name, operand.element->bits));

  if (has_axis && options.is(prefix + "axis", {"0", "1"})) layout.axis = 0;
}

void take_layout(Options& options, const std::string& prefix, bool has_axis, Operand& operand,
                 const BlockOptions* of_both = nullptr) {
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
  if (operand.is_scaled()) {
    const BlockOptions own(options, prefix);
    const bool is_given = own.is_given() || (of_both != nullptr && of_both->is_given());
    require(!operand.has_fine_scale() || !is_given,
            "nvfp4 fixes its block and scale-type; write e2m1 to choose others");
    if (of_both != nullptr) of_both->apply(operand);
    own.apply(operand);
  }
  const ScaleLayout scales = operand.layout.scales;
  require(
      !operand.has_tiled_scales() || scales == ScaleLayout::kOwn ||
          !(operand.has_wide_scale() || operand.has_tiles()),
      fmt::format(
          "scales={} holds a byte for each run of a row; describe another table with scales=own",
          name_of(scales)));
  operand.layout.packing = packing_in(operand.block, operand.layout.packing);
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
      operation.overflow == Overflow::kSaturate || operation.a.element->has_nan() ||
          operation.a.element->has_infinity(),
      fmt::format("{} has neither Inf nor NaN to overflow to; use sat", operation.a.element->name));
}

void parse_packing(std::span<const std::string> fields, Options& options, Operation& operation) {
  operation.a = element_operand(fields[0]);
  const int bits = operation.a.element->bits;
  require(bits == 4 || bits == 6, "only codes of 4 or 6 bits are packed");
  operation.a.layout.packing = bits == 4 ? Packing::kLowFirst : Packing::kDense;
  take_packing(options, "", true, operation.a);
}

void parse_quantize(std::span<const std::string> fields, Options& options, Operation& operation) {
  operation.value = block_value_format(fields[0]);
  operation.a = block_operand(fields[1]);
  operation.rule = parse_name<ScaleRule>("scale rule", fields[2]);
  take_rounding(options, operation);
  take_layout(options, "", true, operation.a);
  require(operation.rule == ScaleRule::kAny || operation.a.has_wide_scale() ||
              (operation.rule == ScaleRule::kNearest) == operation.a.has_fine_scale(),
          "an e8m0 scale takes the rule floor, ceil, even, rceil, v1.1 or any; nvfp4 and other "
          "scales of one byte take nearest or any");
  operation.returns_amax = options.is("amax", {"f32"});
  if (!operation.a.has_fine_scale())
    operation.returns_reciprocal = options.is("reciprocal", {"f32"});
}

void parse_product(std::span<const std::string> fields, Options& options, Operation& operation) {
  const BlockOptions of_both(options, "");
  const auto operand = [&](std::string_view name, const std::string& prefix) {
    Operand result =
        name == kF16.name || name == kBf16.name ? Operand{value_format(name)} : block_operand(name);
    take_layout(options, prefix, operation.kind == Kind::kGemm, result, &of_both);
    return result;
  };
  operation.a = operand(fields[0], "a-");
  operation.b = operand(fields[1], "b-");
  require(!of_both.is_given() || operation.a.is_scaled() || operation.b.is_scaled(),
          "neither operand has scales, so block and scale-type mean nothing");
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
      require(is_signed(operation.a.element),
              fmt::format("{} is a scale, not an element", fields[1]));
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
  // Unless it undoes what another option says of both operands.
  const auto of_both = [&](auto holds) {
    return std::ranges::all_of(
        std::array{operation.a.block, operation.b.block},
        [&](const BlockFormat* block) { return block == nullptr || holds(*block); });
  };
  if (option == "block=32")
    return of_both([](const BlockFormat& block) { return block.length == 32 && block.rows == 1; });
  if (option == "scale-type=e8m0") return of_both(std::not_fn(&BlockFormat::has_fine_scale));
  const bool only_packs = operation.kind == Kind::kPack || operation.kind == Kind::kUnpack;
  if (option == "pack=low-first" || option == "pack=dense") return only_packs;
  if (option == "pack=bytes") return !only_packs;
  return std::ranges::count(kDefaults, option) > 0;
}

std::string canonical(const std::string& part, char separator) {
  std::vector<std::string> words = split(part, separator);
  std::ranges::replace(words, "ue8m0", kE8m0.name);
  return fmt::to_string(fmt::join(words, std::string(1, separator)));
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
  if (operation.a.element == &kE2m1 && operation.a.has_fine_scale() &&
      !operation.a.has_wide_scale())
    operation.has_tensor_scale = options.is("tensor-scale", {"f32"});
  if (operation.kind == Kind::kQuantize || operation.kind == Kind::kDequantize ||
      operation.is_product()) {
    operation.zero_padding = options.is("padding", {"zero", "hostile"});
  }
  options.take("as");
  options.finish(parts[0]);
  parts[0] = canonical(parts[0], '/');
  for (std::string& option : std::span(parts).subspan(1)) option = canonical(option, '=');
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
