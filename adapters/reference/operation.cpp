#include "operation.hpp"

#include <array>
#include <charconv>
#include <initializer_list>
#include <span>
#include <utility>

namespace reference {
namespace {

using Word = std::string_view;

struct UnknownWord {};

Word take_until(char separator, Word& text) {
  const Word word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

template <class T>
T choose(Word word, std::initializer_list<std::pair<Word, T>> choices) {
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
  }
  throw UnknownWord();
}

Format format_of(Word word, std::span<const Format> formats) {
  for (const Format& format : formats) {
    if (format.name == word) return format;
  }
  throw UnknownWord();
}

Format values_of(Word word) { return format_of(word, std::array{kF64, kF32, kF16, kBf16}); }

Operand operand_of(Word word) {
  if (word == "nvfp4") return {kE2m1, kE4m3, 16};
  Operand operand{format_of(word, kOperandFormats)};
  if (operand.element.bits > 8) operand.layout = ScaleLayout::kNone;
  return operand;
}

Operation parse_path(Word path) {
  using enum Kind;
  const auto next = [&] { return take_until('/', path); };
  Operation operation;
  const Kind kind = operation.kind = choose<Kind>(next(), {{"encode", kEncode},
                                                           {"decode", kDecode},
                                                           {"limits", kLimits},
                                                           {"pack", kPack},
                                                           {"unpack", kUnpack},
                                                           {"scaled-encode", kScaledEncode},
                                                           {"dequantize", kDequantize},
                                                           {"quantize", kQuantize},
                                                           {"affine", kAffine},
                                                           {"dot", kDot},
                                                           {"gemm", kGemm}});
  const bool encodes = kind == kEncode || kind == kScaledEncode;
  const bool multiplies = kind == kDot || kind == kGemm;
  if (encodes || kind == kQuantize || kind == kAffine) operation.values = values_of(next());
  if (kind == kAffine) {
    operation.has_offset = choose<bool>(next(), {{"int8", false}, {"uint8", true}});
  } else {
    operation.a = operand_of(next());
  }
  operation.encoder.element = operation.a.element;
  operation.leaves_ties_open = operation.a.element.sign == Sign::kNone;
  if (multiplies) operation.b = operand_of(next());
  if (multiplies || kind == kDecode || kind == kDequantize) operation.values = values_of(next());
  if (encodes) operation.encoder.saturate = choose<bool>(next(), {{"sat", true}, {"ovf", false}});
  if (kind == kPack || kind == kUnpack) operation.a.packing = Packing::kLowFirst;
  if (kind == kQuantize) {
    operation.rule = choose<Rule>(next(), {{"floor", Rule::kFloor},
                                           {"ceil", Rule::kCeil},
                                           {"even", Rule::kEven},
                                           {"rceil", Rule::kRceil},
                                           {"nearest", Rule::kNearest},
                                           {"any", Rule::kAny}});
  }
  if (!path.empty()) throw UnknownWord();
  return operation;
}

void set_layout_option(Operand& operand, Word key, Word value) {
  if (key == "pack") {
    operand.packing = choose<Packing>(value, {{"bytes", Packing::kBytes},
                                              {"low-first", Packing::kLowFirst},
                                              {"dense", Packing::kLowFirst},
                                              {"high-first", Packing::kHighFirst},
                                              {"split", Packing::kSplit}});
  } else if (key == "scales") {
    operand.layout = choose<ScaleLayout>(value, {{"linear", ScaleLayout::kLinear},
                                                 {"cublas", ScaleLayout::kCublas},
                                                 {"aiter", ScaleLayout::kAiter},
                                                 {"aiter-256", ScaleLayout::kAiter256},
                                                 {"zz", ScaleLayout::kZz},
                                                 {"nn", ScaleLayout::kNn},
                                                 {"own", ScaleLayout::kOwn},
                                                 {"none", ScaleLayout::kNone}});
  } else if (key == "axis") {
    operand.transposed = choose<bool>(value, {{"0", true}, {"1", false}});
  } else {
    throw UnknownWord();
  }
}

Rounding rounding_of(Word word) {
  return choose<Rounding>(word, {{"ties-to-even", Rounding::kTiesToEven},
                                 {"ties-away", Rounding::kTiesAway},
                                 {"nearest", Rounding::kTiesAway},
                                 {"toward-zero", Rounding::kTowardZero},
                                 {"upward", Rounding::kUpward},
                                 {"downward", Rounding::kDownward},
                                 {"stochastic", Rounding::kStochastic}});
}

int count_of(Word word, int most) {
  int count = 0;
  const char* end = std::from_chars(word.begin(), word.end(), count).ptr;
  if (end != word.end() || count < 1 || count > most) throw UnknownWord();
  return count;
}

void set_option(Operation& operation, Word key, Word value) {
  const auto is_f32 = [&] { return choose<bool>(value, {{"f32", true}}); };
  if (key == "as") {
    operation.route = value;
  } else if (key == "round") {
    operation.leaves_ties_open = value == "nearest";
    operation.encoder.rounding = rounding_of(value);
  } else if (key == "random-bits") {
    operation.declared_random_bits = operation.encoder.random_bits = count_of(value, 32);
  } else if (key == "random") {
    operation.seeds_itself = choose<bool>(value, {{"given", false}, {"own", true}});
  } else if (key == "scale") {
    operation.scale_type = choose<ScaleType>(value, {{"e8m0", ScaleType::kE8m0},
                                                     {"f32", ScaleType::kF32},
                                                     {"f32-exponent", ScaleType::kF32Exponent}});
  } else if (key == "padding") {
    operation.needs_zero_padding = choose<bool>(value, {{"hostile", false}, {"zero", true}});
  } else if (key == "amax") {
    operation.returns_amax = is_f32();
  } else if (key == "reciprocal") {
    operation.returns_reciprocal = is_f32();
  } else if (key == "tensor-scale") {
    operation.has_tensor_scale = is_f32();
  } else if (key == "addend") {
    operation.addend = values_of(value);
  } else if (key == "accumulate") {
    operation.accumulate = value;
  } else if (key == "promote") {
    operation.promote = count_of(value, 1 << 16);
  } else if (key.starts_with("a-") || key.starts_with("b-")) {
    set_layout_option(key[0] == 'a' ? operation.a : operation.b, key.substr(2), value);
  } else {
    set_layout_option(operation.a, key, value);
  }
}

}  // namespace

std::optional<Rounding> parse_rounding(std::string_view name) {
  try {
    return rounding_of(name);
  } catch (const UnknownWord&) {
    return std::nullopt;
  }
}

std::optional<Operation> parse_operation(std::string_view name) {
  try {
    Operation operation = parse_path(take_until(':', name));
    while (!name.empty()) {
      Word option = take_until(':', name);
      const Word key = take_until('=', option);
      set_option(operation, key, option);
    }
    return operation;
  } catch (const UnknownWord&) {
    return std::nullopt;
  }
}

}  // namespace reference
