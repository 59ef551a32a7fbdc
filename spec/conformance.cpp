#include "spec/conformance.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mxconform {
namespace {

bool is_mx(const Operand& operand) {
  return operand.block != nullptr ? operand.block->is_mx()
                                  : operand.element != nullptr && operand.element->is_mx();
}

bool holds(const Operand& operand, const Format* element) {
  return operand.element == element && is_mx(operand);
}

}  // namespace

std::vector<Need> needs_of(const BlockFormat& format) {
  const Format* element = format.element;
  std::vector<Need> needs;
  if (element->conversion_clause == &clause::kFp8Conversion) {
    // OFP8 5.2.1 names three sources and two modes; MX names no source for the other formats.
    for (const Format* source : {&kF32, &kF16, &kBf16}) {
      for (const Overflow mode : {Overflow::kSaturate, Overflow::kOverflow}) {
        needs.push_back({fmt::format("encode/{}/{}/{}", source->name, format.name, name_of(mode)),
                         Kind::kEncode, element, source, mode});
      }
    }
  } else {
    needs.push_back({fmt::format("encode/*/{}/sat", format.name), Kind::kEncode, element});
  }
  needs.push_back({fmt::format("dequantize/{}/*", format.name), Kind::kDequantize, element});
  needs.push_back({fmt::format("quantize/*/{}/*", format.name), Kind::kQuantize, element, nullptr,
                   Overflow::kSaturate, true});
  needs.push_back({fmt::format("dot/{}/*/*", format.name), Kind::kDot, element});
  return needs;
}

bool meets(const Operation& operation, const Need& need) {
  if (!is_bound_by_specification(operation)) return false;
  if (need.kind == Kind::kDot) {
    return operation.is_product() && operation.a.is_scaled() && operation.b.is_scaled() &&
           (holds(operation.a, need.element) || holds(operation.b, need.element));
  }
  // A scaled conversion is a plain one under the scale 1, but tier full sweeps only its 16-bit
  // sources.
  const bool stands_in = operation.kind == Kind::kScaledEncode && operation.value->bits == 16;
  const Kind kind = stands_in ? Kind::kEncode : operation.kind;
  return kind == need.kind && holds(operation.a, need.element) &&
         operation.overflow == need.overflow &&
         (need.source == nullptr || need.source == operation.value);
}

bool is_bound_by_specification(const Operation& operation) {
  const bool from_f64 = operation.kind == Kind::kEncode && operation.value == &kF64;
  return is_mx(operation) && !from_f64 && operation.rounding == Rounding::kTiesToEven;
}

Level level_for(const Operation& operation, Level level) {
  return level == Level::kMust && !is_bound_by_specification(operation) ? Level::kDeclaration
                                                                        : level;
}

bool concerns(const Operation& operation, const BlockFormat& format) {
  return is_mx(operation) &&
         (holds(operation.a, format.element) || holds(operation.b, format.element));
}

// An operand of 16 bits, or one with no scales, takes nothing away.
bool is_mx(const Operation& operation) {
  const auto is_foreign = [](const Operand& operand) {
    return operand.is_scaled() && !is_mx(operand);
  };
  return (is_mx(operation.a) || is_mx(operation.b)) && !is_foreign(operation.a) &&
         !is_foreign(operation.b);
}

bool bears_on(const Operation& operation, const BlockFormat& format) {
  return concerns(operation, format) ||
         (operation.kind == Kind::kDecode && operation.a.element == format.scale);
}

bool speaks_to(const Operation& operation, const Subject& subject, const BlockFormat& format) {
  if (subject.is_of_scales) return operation.a.element == format.scale;
  return std::ranges::count(subject.kinds, operation.kind) > 0 && concerns(operation, format);
}

}  // namespace mxconform
