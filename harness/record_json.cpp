// The protocol's messages are here too: they carry the same structures.
#include "harness/record_json.hpp"

#include <fmt/core.h>
#include <nettle/base64.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/protocol.hpp"
#include "oracle/notation.hpp"

using nlohmann::json;

// JSON readers lose integers above 2^53, so those are strings. A count is never negative.
template <>
struct nlohmann::adl_serializer<std::uint64_t> {
  static void to_json(json& out, std::uint64_t number) {
    if (number >> 53 != 0) {
      out = fmt::format("{:#x}", number);
    } else {
      nlohmann::to_json(out, number);
    }
  }
  static void from_json(const json& in, std::uint64_t& number) {
    if (in.is_string()) {
      number = mxconform::parse_bits(mxconform::kF64, in.get_ref<const std::string&>());
    } else if (in.is_number_unsigned()) {
      number = in.get_ref<const json::number_unsigned_t&>();
    } else {
      throw mxconform::InputError("a count is not a whole number");
    }
  }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(mxconform_extent, multiple, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(mxconform_shapes, rows, length, columns, alignment, contiguous)

namespace mxconform {
namespace {

constexpr int kDeepestNesting = 16;

json bits_to_json(Bits bits) { return fmt::format("{:#x}", bits); }
Bits bits_from_json(const json& text) {
  return parse_bits(kF64, text.get_ref<const std::string&>());
}

// Before parsing, which would take memory for each level.
void check_nesting(std::string_view text) {
  std::ptrdiff_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') ++i;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > kDeepestNesting)
      throw InputError(fmt::format("byte {}: nested deeper than {} levels", i, kDeepestNesting));
  }
}

// Reads one field, and names it in any error.
template <class T>
void read_field(const json& in, const char* key, T& value) {
  try {
    in.at(key).get_to(value);
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(fmt::format("{}: {}", key, message.substr(message.find("] ") + 2)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", key, error.what()));
  }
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

void to_json(json& out, const Tape& tape) {
  std::string text(BASE64_ENCODE_RAW_LENGTH(tape.bytes.size()), '\0');
  base64_encode_raw(text.data(), tape.bytes.size(),
                    reinterpret_cast<const std::uint8_t*>(tape.bytes.data()));
  out = {{"first_index", tape.first_index}, {"bytes", text}};
}

void from_json(const json& in, Tape& tape) {
  std::string text;
  read_field(in, "first_index", tape.first_index);
  read_field(in, "bytes", text);
  std::size_t size = BASE64_DECODE_LENGTH(text.size());
  tape.bytes.resize(size);
  base64_decode_ctx context{};
  base64_decode_init(&context);
  if (base64_decode_update(&context, &size, reinterpret_cast<std::uint8_t*>(tape.bytes.data()),
                           text.size(), text.data()) == 0)
    throw InputError("this is not base64");
  tape.bytes.resize(size);
}

#undef NLOHMANN_JSON_FROM
#define NLOHMANN_JSON_FROM(field) read_field(nlohmann_json_j, #field, nlohmann_json_t.field);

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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pattern, traits, magnitudes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Example, input, got, permitted, description, site)
MXCONFORM_DEFINE_FLATTENED(Finding, example, clause, level, requirement, count, unit, rank, ranges,
                           ranges_cut, diagnosis, replay, digest, pattern, known)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chosen, count, input)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChoiceMade, clause, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, checked, wrong, findings, choices, counters, map, tapes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OfferedOperation, name, not_offered, engine, signature, batch,
                                   shapes, finds_steps, has_scale_offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, name, version, unavailable, device_count,
                                   operations, facts, variants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SliceError, kind, message, slice, input, site, replay)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, tier, seed, only, cases, input, index, strict)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Objection, verdict, operation, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gate, has_baseline, required, objections)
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

void from_json(const json& in, CaseResult& result) {
  read_field(in, "operation", result.operation);
  read_field(in, "case", result.name);
  parse_operation(result.operation);
  try {
    if (in.contains("map") && in.contains("tapes")) {
      in.get_to(result.tally);
    } else {
      // Stripped of its outputs, to save space: that is for `verify` to tell.
      json whole{{"map", json::array()}, {"tapes", json::array()}};
      whole.update(in);
      whole.get_to(result.tally);
    }
    read_field(in, "tier", result.tier);
    read_field(in, "unit", result.unit);
    read_field(in, "planned", result.planned);
    read_field(in, "not_run", result.not_run);
    read_field(in, "errors", result.errors);
    read_field(in, "verdict", result.verdict);
    const std::vector<MapStep>& map = result.tally.map;
    if (std::ranges::adjacent_find(map, std::greater_equal(), &MapStep::input) != map.end())
      throw InputError("map: its inputs do not ascend");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} {}: {}", result.operation, result.name, error.what()));
  }
}

#define MXCONFORM_RESULT_FIELDS(VISIT)                                                            \
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(VISIT, suite_version, specification, argument, target, \
                                           machine, selection, seconds, cases, adapter_sha256,    \
                                           plan_sha256, meta, gate))

void from_json(const json& nlohmann_json_j, Result& nlohmann_json_t) {
  MXCONFORM_RESULT_FIELDS(NLOHMANN_JSON_FROM)
}

void to_json(json& nlohmann_json_j,
             const Result& nlohmann_json_t){MXCONFORM_RESULT_FIELDS(NLOHMANN_JSON_TO)}

Result from_json_text(std::string_view text) {
  check_nesting(text);
  json in;
  try {
    in = json::parse(text);
  } catch (const json::parse_error& error) {
    throw InputError(error.byte > text.size()
                         ? std::string("it is cut short")
                         : fmt::format("byte {}: this is not JSON", error.byte));
  } catch (const json::out_of_range&) {
    throw InputError("it holds a number that is too large");
  }
  std::uint64_t schema = 0;
  read_field(in, "schema", schema);
  if (schema != kSchemaVersion) {
    throw InputError(
        fmt::format("it has schema {}, and this mxconform reads {}", schema, kSchemaVersion));
  }
  auto result = in.get<Result>();
  std::map<std::string, Conformance> formats;
  std::map<std::string, std::vector<std::string>> reasons;
  read_field(in, "formats", formats);
  read_field(in, "format_reasons", reasons);
  for (const auto& [format, conformance] : formats)
    result.formats[format] = {conformance, reasons[format]};
  return result;
}

std::string to_json_text(const Result& result) {
  json out = result;
  out["about"] = kMaker;
  out["schema"] = kSchemaVersion;
  out["formats"] = out["format_reasons"] = json::object();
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
