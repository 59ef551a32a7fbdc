#include "operation.hpp"

#include <charconv>
#include <initializer_list>
#include <stdexcept>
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

// The loops hold elements in float32, and need room at both ends for their rounding.
constexpr int kWidestExponent = 100;

Format described_by(const mxconform_format& own) {
  Format format{own.name, own.exponent_bits + own.mantissa_bits + (own.sign != MXCONFORM_UNSIGNED),
                own.mantissa_bits, own.bias};
  if (own.sign == MXCONFORM_UNSIGNED) format.sign = Sign::kNone;
  if (own.sign == MXCONFORM_TWOS_COMPLEMENT) format.sign = Sign::kTwosComplement;
  format.has_infinity = own.has_infinity != 0;
  format.largest_code = format.magnitude_mask() - own.nan_magnitudes - format.has_infinity;
  if (own.nan_magnitudes != 0) format.nan_code = format.magnitude_mask();
  if (own.minus_zero_is_nan != 0) {
    format.sign = Sign::kNoMinusZero;
    format.nan_code = format.sign_bit();
  }
  if (format.emax() > kWidestExponent || format.emin() - format.mantissa_bits < -kWidestExponent) {
    throw std::invalid_argument(
        "the reference takes formats with values from 2^-100 to below 2^101, and the bias of " +
        std::string(format.name) + " puts it outside");
  }
  return format;
}

Format format_of(Word word, OwnFormats own = {}) {
  if (word == "ue8m0") return kE8m0;
  for (const Format& format : kFormats) {
    if (format.name == word) return format;
  }
  for (const mxconform_format& format : own) {
    if (format.name == word) return described_by(format);
  }
  throw UnknownWord();
}

Format values_of(Word word) {
  const Format format = format_of(word);
  if (format.bits <= 8) throw UnknownWord();
  return format;
}

Operand operand_of(Word word, OwnFormats own) {
  if (word == "nvfp4") return {kE2m1, kUe4m3, 16};
  Operand operand{format_of(word, own)};
  if (operand.element.bits > 16) throw UnknownWord();
  if (operand.element.bits > 8) operand.layout = ScaleLayout::kNone;
  return operand;
}

Operation parse_path(Word path, OwnFormats own) {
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
  const bool multiplies = operation.is_product();
  if (encodes || kind == kQuantize || kind == kAffine) operation.values = values_of(next());
  if (kind == kAffine) {
    operation.has_offset = choose<bool>(next(), {{"int8", false}, {"uint8", true}});
  } else {
    operation.a = operand_of(next(), own);
  }
  operation.encoder.element = operation.a.element;
  operation.leaves_ties_open = operation.a.element.is_e8m0();
  if (multiplies) operation.b = operand_of(next(), own);
  if (multiplies || kind == kDecode || kind == kDequantize) operation.values = values_of(next());
  if (encodes) operation.encoder.saturate = choose<bool>(next(), {{"sat", true}, {"ovf", false}});
  if (kind == kPack || kind == kUnpack) operation.a.packing = Packing::kLowFirst;
  if (kind == kQuantize) {
    operation.rule = choose<Rule>(next(), {{"floor", Rule::kFloor},
                                           {"ceil", Rule::kCeil},
                                           {"even", Rule::kEven},
                                           {"rceil", Rule::kRceil},
                                           {"v1.1", Rule::kVersion11},
                                           {"nearest", Rule::kNearest},
                                           {"any", Rule::kAny}});
  }
  if (!path.empty()) throw UnknownWord();
  return operation;
}

int count_of(Word word, int most) {
  int count = 0;
  const char* end = std::from_chars(word.begin(), word.end(), count).ptr;
  if (end != word.end() || count < 1 || count > most) throw UnknownWord();
  return count;
}

void set_block(Operand& operand, Word value) {
  operand.block_rows = value == "tensor" ? Operand::kWhole : 1;
  operand.block_length = Operand::kWhole;
  if (value == "row" || value == "tensor") return;
  if (value.find('x') != Word::npos) operand.block_rows = count_of(take_until('x', value), 1024);
  operand.block_length = count_of(value, 1024);
  if (operand.block_length % 8 != 0) throw UnknownWord();
}

void set_operand_option(Operand& operand, Word key, Word value, OwnFormats own) {
  if (key == "block") {
    set_block(operand, value);
  } else if (key == "scale-type") {
    operand.scale = format_of(value, own);
    if (operand.scale.sign != Sign::kNone && operand.scale != kF32 && operand.scale != kBf16)
      throw UnknownWord();
  } else if (key == "pack") {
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

bool is_of_one_operand(Word key) { return key.starts_with("a-") || key.starts_with("b-"); }

void set_option(Operation& operation, Word key, Word value, OwnFormats own) {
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
  } else if (is_of_one_operand(key)) {
    set_operand_option(key[0] == 'a' ? operation.a : operation.b, key.substr(2), value, own);
  } else {
    if (operation.a.has_scales()) set_operand_option(operation.a, key, value, own);
    if (operation.is_product() && operation.b.has_scales())
      set_operand_option(operation.b, key, value, own);
  }
}

void set_options(Operation& operation, Word options, OwnFormats own, bool only_of_one_operand) {
  while (!options.empty()) {
    Word option = take_until(':', options);
    const Word key = take_until('=', option);
    if (!only_of_one_operand || is_of_one_operand(key)) set_option(operation, key, option, own);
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

std::optional<Operation> parse_operation(std::string_view name, OwnFormats own) {
  try {
    Operation operation = parse_path(take_until(':', name), own);
    // One operand's options say whether it has scales, so they come first; and they prevail.
    for (const bool only_of_one_operand : {true, false, true})
      set_options(operation, name, own, only_of_one_operand);
    return operation;
  } catch (const UnknownWord&) {
    return std::nullopt;
  }
}

}  // namespace reference
