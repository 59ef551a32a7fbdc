// The protocol's messages are here too: they carry the same structures.
#include "harness/record_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/protocol.hpp"
#include "oracle/notation.hpp"

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(mxconform_extent, multiple, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(mxconform_shapes, rows, length, columns, alignment, contiguous)

namespace mxconform {
namespace {

// Strings, since JSON readers lose integers above 2^53.
json bits_to_json(Bits bits) { return fmt::format("{:#x}", bits); }
Bits bits_from_json(const json& text) {
  return parse_bits(kF64, text.get_ref<const std::string&>());
}

}  // namespace

template <class Enum>
  requires requires { Names<Enum>::kValues; }
void to_json(json& out, Enum value) {
  out = name_of(value);
}

template <class Enum>
  requires requires { Names<Enum>::kValues; }
void from_json(const json& in, Enum& value) {
  value = parse_name<Enum>("value", in.get_ref<const std::string&>());
}

void to_json(json& out, const InputRange& range) {
  out = json::array({bits_to_json(range.first), bits_to_json(range.last)});
}
void from_json(const json& in, InputRange& range) {
  range = {bits_from_json(in.at(0)), bits_from_json(in.at(1))};
}

void to_json(json& out, const MapStep& step) {
  out = json::array({bits_to_json(step.input)});
  for (const Bits output : step.outputs) out.push_back(bits_to_json(output));
}

void from_json(const json& in, MapStep& step) {
  step.input = bits_from_json(in.at(0));
  for (std::size_t i = 1; i < in.size(); ++i) step.outputs.push_back(bits_from_json(in[i]));
}

// As NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE, with the fields of `inner` at the same level.
#define MXCONFORM_DEFINE_FLATTENED(Type, inner, ...)                                \
  void to_json(json& nlohmann_json_j, const Type& nlohmann_json_t) {                \
    nlohmann_json_j = nlohmann_json_t.inner;                                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))        \
  }                                                                                 \
  void from_json(const json& nlohmann_json_j, Type& nlohmann_json_t) { /* NOLINT */ \
    nlohmann_json_j.get_to(nlohmann_json_t.inner);                                  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))      \
  }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, index, length, position, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexRange, first, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Example, input, got, permitted, description, site)
MXCONFORM_DEFINE_FLATTENED(Finding, example, clause, level, requirement, count, unit, rank, ranges,
                           ranges_cut, diagnosis, replay)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chosen, count, input)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChoiceMade, clause, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, checked, wrong, findings, choices, counters, map)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OfferedOperation, name, not_offered, engine, signature, batch,
                                   shapes, finds_steps, has_scale_offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, name, version, unavailable, device_count,
                                   operations, facts, variants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SliceError, kind, message, slice, input, site, replay)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, tier, seed, only, cases, input, index, strict)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Start, variant, device, wanted, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Greeting, refusal, description)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, operation, case_number, input, slice, suspects, call)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, tally)

void to_json(json& out, const CaseResult& result) {
  out = result.tally;
  out["operation"] = result.operation;
  out["case"] = result.name;
  out["tier"] = result.tier;
  out["unit"] = result.unit;
  out["planned"] = result.planned;
  out["not_run"] = result.not_run;
  out["errors"] = result.errors;
  out["verdict"] = result.verdict;
}

std::string to_json_text(const Result& result) {
  json out;
  out["schema"] = kSchemaVersion;
  out["suite_version"] = result.suite_version;
  out["specification"] = result.specification;
  out["argument"] = result.argument;
  out["target"] = result.target;
  out["machine"] = result.machine;
  out["selection"] = result.selection;
  out["seconds"] = result.seconds;
  out["cases"] = result.cases;
  for (const auto& [format, verdict] : result.formats) {
    out["formats"][format] = verdict.conformance;
    out["format_reasons"][format] = verdict.reasons;
  }
  return out.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

template <class Message>
std::string serialize(const Message& message) {
  std::string bytes;
  json::to_cbor(json(message), bytes);
  return bytes;
}

template <class Message>
Message deserialize(const std::string& bytes) {
  return json::from_cbor(bytes).get<Message>();
}

template std::string serialize(const Start&);
template std::string serialize(const Greeting&);
template std::string serialize(const Request&);
template std::string serialize(const Reply&);
template Start deserialize(const std::string&);
template Greeting deserialize(const std::string&);
template Request deserialize(const std::string&);
template Reply deserialize(const std::string&);

}  // namespace mxconform
