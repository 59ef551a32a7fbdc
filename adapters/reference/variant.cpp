#include "variant.hpp"

#include <algorithm>
#include <mxconform/adapter.hpp>
#include <stdexcept>

#include "models.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

void offer_one(mxconform::Library& lib, const std::string& operation, const Change& change) {
  const Implementation implementation = implementation_of(operation, change, lib.formats());
  const auto& [rows, length, columns, alignment, contiguous] = implementation.shapes;
  // Tables are built on the first call: a worker runs few of the operations that it lists.
  auto& offered = lib.add(operation, [implementation, kernel = Kernel()](const Call& call) mutable {
    if (!kernel) kernel = kernel_of(implementation);
    kernel(call);
  });
  offered.rows(rows.multiple, rows.most).length(length.multiple, length.most);
  offered.columns(columns.multiple, columns.most).aligned(alignment);
  if (contiguous != 0) offered.contiguous();
  if (operation.find("scales=own") != std::string::npos) {
    offered.scale_offset(std::bind_front(scale_offset, ScaleLayout::kOwn));
  }
}

}  // namespace

Variant::Variant(const char* name, const char* summary,
                 std::initializer_list<const char*> operations, Change change, Reach reach)
    : name(name),
      summary(summary),
      operations(operations),
      change(std::move(change)),
      reach(reach) {}

Variants joined(std::initializer_list<Variants> lists) {
  Variants all;
  for (const Variants& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

const Variant* find_variant(const Variants& variants, std::string_view name) {
  // Up to and with the equals sign, if there is one.
  const auto stem = [](std::string_view text) {
    return text.substr(0, std::min(text.find('='), text.size()) + 1);
  };
  for (const Variant& variant : variants) {
    if (stem(variant.name) == stem(name)) return &variant;
  }
  return nullptr;
}

Implementation implementation_of(const std::string& operation, const Change& change,
                                 OwnFormats own) {
  const std::optional<Operation> parsed = parse_operation(operation, own);
  if (!parsed) throw std::invalid_argument("the reference has no operation " + operation);
  Implementation implementation{*parsed};
  if (Adder model = model_named(parsed->accumulate))
    with_sum(parsed->promote != 0 ? promoted(std::move(model)) : std::move(model))(implementation);
  if (parsed->is_product()) {
    implementation.round = [rounding = parsed->encoder.rounding](const Number& sum,
                                                                 const Format& format) {
      return round_to(sum, format, rounding);
    };
  }
  if (change) change(implementation);
  return implementation;
}

void offer(mxconform::Library& lib, std::vector<std::string> listed, const Change& change,
           Reach reach) {
  for (const std::string& name : lib.wanted()) {
    const std::optional<Operation> operation = parse_operation(name, lib.formats());
    if (operation && reach != nullptr && reach(*operation)) listed.push_back(name);
  }
  std::vector<std::optional<Operation>> offered;
  for (const std::string& name : listed) {
    const std::optional<Operation> operation = parse_operation(name, lib.formats());
    if (std::find(offered.begin(), offered.end(), operation) != offered.end()) continue;
    offered.push_back(operation);
    offer_one(lib, name, change);
  }
}

void offer_family(mxconform::Library& lib, const Variants& variants) {
  for (const Variant& variant : variants) lib.list_variant(variant.name, variant.summary);
  const Variant* chosen = find_variant(variants, lib.variant());
  if (chosen == nullptr) return;
  offer(lib, {chosen->operations.begin(), chosen->operations.end()}, chosen->change, chosen->reach);
}

bool quantizes(const Operation& operation) { return operation.kind == Kind::kQuantize; }

bool rounds_ties_to_even(const Operation& operation) {
  const bool encodes = operation.kind == Kind::kEncode || operation.kind == Kind::kScaledEncode;
  return (encodes || quantizes(operation)) && operation.encoder.rounding == Rounding::kTiesToEven &&
         !operation.a.element.is_e8m0();
}

bool has_scales_such_that(const Operation& operation, bool (*holds)(const Operand&)) {
  const auto is_such = [&](const Operand& operand) {
    return operand.has_scales() && holds(operand);
  };
  if (operation.is_product()) return is_such(operation.a) || is_such(operation.b);
  return (quantizes(operation) || operation.kind == Kind::kDequantize) && is_such(operation.a);
}

bool reads_scales(const Operation& operation) {
  return !quantizes(operation) &&
         has_scales_such_that(operation, [](const Operand&) { return true; });
}

Change unchanged() { return nullptr; }

Change both(Change first, Change second) {
  return [first = std::move(first), second = std::move(second)](Implementation& self) {
    first(self);
    second(self);
  };
}

Change only_when(bool (*applies)(const Call&), Change change) {
  return [applies, change = std::move(change)](Implementation& self) {
    Implementation other = self;
    change(other);
    self.around = [applies, changed = kernel_of(other)](const Call& call, const Kernel& kernel) {
      (applies(call) ? changed : kernel)(call);
    };
  };
}

Change with_rule(Rule rule) {
  return [rule](Implementation& self) { self.rule = rule; };
}

Change with_encoder(std::function<void(Encoder&)> change) {
  return [change = std::move(change)](Implementation& self) { change(self.encoder); };
}

Change with_inputs(u32 (*replace)(u32 value)) {
  return [replace](Implementation& self) {
    self.encode = [replace](const Encoder& encoder, Batch batch) {
      std::vector<u32> values(batch.count);
      std::transform(batch.values, batch.values + batch.count, values.begin(), replace);
      batch.values = values.data();
      encode_batch(encoder, batch);
    };
  };
}

Change with_codes(std::function<u8(const Encoder&, u32 value, u8 code)> replace) {
  return [replace = std::move(replace)](Implementation& self) {
    self.encode = [replace](const Encoder& encoder, const Batch& batch) {
      encode_batch(encoder, batch);
      for (size_t i = 0; i < batch.count; ++i) {
        batch.codes[i] = replace(encoder, batch.values[i], batch.codes[i]);
      }
    };
  };
}

Change with_random(u32 (*replace)(const Batch&, size_t index)) {
  return [replace](Implementation& self) {
    self.encode = [replace](const Encoder& encoder, const Batch& batch) {
      std::vector<u32> words(batch.count);
      for (size_t i = 0; i < batch.count; ++i) words[i] = replace(batch, i);
      encode_batch(encoder, {batch.values, words.data(), batch.codes, batch.count});
    };
  };
}

Change with_decoding(decltype(Implementation::decode) decode) {
  return [decode = std::move(decode)](Implementation& self) { self.decode = decode; };
}

Change with_result_rounding(decltype(Implementation::round) round) {
  return [round = std::move(round)](Implementation& self) { self.round = round; };
}

Change with_scales(std::function<void(const Operation&, const Block&)> amend) {
  return [amend = std::move(amend)](Implementation& self) {
    self.amend_scale = std::bind_front(amend, static_cast<const Operation&>(self));
  };
}

Change with_block_codes(std::function<void(const Operation&, const Block&)> amend) {
  return [amend = std::move(amend)](Implementation& self) {
    self.amend_codes = std::bind_front(amend, static_cast<const Operation&>(self));
  };
}

Change with_sum(std::function<Number(const Operation&, const Factors&)> sum) {
  return [sum = std::move(sum)](Implementation& self) {
    self.sum = std::bind_front(sum, static_cast<const Operation&>(self));
  };
}

Change around_calls(decltype(Implementation::around) around) {
  return [around = std::move(around)](Implementation& self) { self.around = around; };
}

u32 amax_up_to(u32 limit, const Block& block) {
  u32 amax = 0;
  for (const u32 value : block.values) {
    if (magnitude_of(value) <= limit) amax = std::max(amax, magnitude_of(value));
  }
  return amax;
}

void multiply_block(const Operation& operation, const Block& block, const Number& factor) {
  std::vector<u32> products;
  products.reserve(block.values.size());
  for (const u32 value : block.values)
    products.push_back(round_to(decode(value, kF32) * factor, kF32));
  encode_batch(operation.encoder, {products.data(), nullptr, block.codes.data(), products.size()});
}

}  // namespace reference
