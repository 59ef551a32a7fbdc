// The protocol's messages and the journal's records are here too: they carry the same structures.
#include "results/record_json.hpp"

#include <fmt/core.h>
#include <nettle/base64.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/journal/journal_file.hpp"
#include "harness/workers/protocol.hpp"
#include "oracle/notation.hpp"
#include "results/combined.hpp"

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

// For a field that is written only where it says something.
template <class T>
void read_if_present(const json& in, const char* key, T& value) {
  if (in.contains(key)) read_field(in, key, value);
}

// The binary reader recurses for each level.
class ShallowBuilder : public nlohmann::detail::json_sax_dom_parser<json> {
 public:
  using json_sax_dom_parser::json_sax_dom_parser;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the reader is a template.
  bool start_object(std::size_t size) {
    return descend() && json_sax_dom_parser::start_object(size);
  }
  bool start_array(std::size_t size) { return descend() && json_sax_dom_parser::start_array(size); }
  bool end_object() { return ascend() && json_sax_dom_parser::end_object(); }
  bool end_array() { return ascend() && json_sax_dom_parser::end_array(); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  bool descend() { return ++depth_ <= kDeepestNesting; }
  bool ascend() { return --depth_ >= 0; }

  int depth_ = 0;
};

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

// As NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE, with a field that is left out while it has its default.
#define MXCONFORM_DEFINE_WITH_OPTIONAL(Type, optional, ...)                         \
  void to_json(json& nlohmann_json_j, const Type& nlohmann_json_t) {                \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))        \
    if (nlohmann_json_t.optional != Type().optional) NLOHMANN_JSON_TO(optional)     \
  }                                                                                 \
  void from_json(const json& nlohmann_json_j, Type& nlohmann_json_t) { /* NOLINT */ \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))      \
    read_if_present(nlohmann_json_j, #optional, nlohmann_json_t.optional);          \
  }

void to_json(json& out, const Shard& shard) {
  out = {{"index", shard.index}, {"count", shard.count}};
}

void from_json(const json& in, Shard& shard) {
  read_field(in, "index", shard.index);
  read_field(in, "count", shard.count);
  if (shard.index >= shard.count || shard.count > Shard::kMost)
    throw InputError("there is no such shard");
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
MXCONFORM_DEFINE_WITH_OPTIONAL(OfferedOperation, part, name, not_offered, engine, signature, batch,
                               shapes, finds_steps, has_scale_offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, name, version, unavailable, device_count,
                                   operations, facts, variants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SliceError, kind, message, slice, input, site, replay)
MXCONFORM_DEFINE_WITH_OPTIONAL(Selection, shard, tier, seed, only, cases, input, index, strict)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Objection, verdict, operation, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gate, has_baseline, required, objections)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Start, variant, device, wanted, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeFile, name, path, build)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NewCode, files, is_partial)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Greeting, refusal, description, code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, operation, case_number, input, slice, suspects, call,
                                   set_aside)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, tally, code)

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
  if (result.part > 0) out["part"] = result.part;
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
    read_if_present(in, "part", result.part);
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

void to_json(json& out, const Part& part);
void from_json(const json& in, Part& part);

// Every case and operation of a product is of one of its parts, and labelled as that part says.
static void check_parts(const json& in, const Result& result) {
  const auto check = [&](std::size_t part, const std::string& operation) {
    if (part > result.parts.size() || (part == 0) != result.parts.empty())
      throw InputError(fmt::format("{}: there is no part {}", operation, part));
  };
  for (const CaseResult& finished : result.cases) check(finished.part, finished.operation);
  for (std::size_t i = 0; i < result.target.operations.size(); ++i) {
    const OfferedOperation& offered = result.target.operations[i];
    check(offered.part, offered.name);
    if (offered.part == 0) continue;
    std::string label;
    read_field(in["target"]["operations"][i], "label", label);
    if (label != label_of(result.run_of(offered.part), offered))
      throw InputError(fmt::format("{}: its label does not follow from its engine", offered.name));
  }
}

void from_json(const json& nlohmann_json_j, Result& nlohmann_json_t) {
  MXCONFORM_RESULT_FIELDS(NLOHMANN_JSON_FROM)
  const json& in = nlohmann_json_j;
  Result& result = nlohmann_json_t;
  std::map<std::string, Conformance> formats;
  std::map<std::string, std::vector<std::string>> reasons;
  read_field(in, "formats", formats);
  read_field(in, "format_reasons", reasons);
  for (const auto& [format, conformance] : formats)
    result.formats[format] = {conformance, reasons[format]};
  read_if_present(in, "lacks", result.lacks);
  read_if_present(in, "resumed", result.resumed);
  read_if_present(in, "parts", result.parts);
  check_parts(in, result);
}

void to_json(json& nlohmann_json_j, const Result& nlohmann_json_t) {
  MXCONFORM_RESULT_FIELDS(NLOHMANN_JSON_TO)
  json& out = nlohmann_json_j;
  const Result& result = nlohmann_json_t;
  out["formats"] = out["format_reasons"] = json::object();
  for (const auto& [format, verdict] : result.formats) {
    out["formats"][format] = verdict.conformance;
    out["format_reasons"][format] = verdict.reasons;
  }
  if (!result.lacks.empty()) out["lacks"] = result.lacks;
  if (result.resumed) out["resumed"] = true;
  if (result.parts.empty()) return;
  out["parts"] = result.parts;
  for (std::size_t i = 0; i < result.target.operations.size(); ++i) {
    const OfferedOperation& offered = result.target.operations[i];
    out["target"]["operations"][i]["label"] = label_of(result.run_of(offered.part), offered);
  }
}

void to_json(json& out, const Part& part) {
  out = part.result;
  out["result_sha256"] = part.result_sha256;
  out["in_full"] = part.in_full;
}

void from_json(const json& in, Part& part) {
  in.get_to(part.result);
  read_field(in, "result_sha256", part.result_sha256);
  read_if_present(in, "in_full", part.in_full);
  if (!part.result.cases.empty() || !part.result.parts.empty())
    throw InputError("a part has no cases or parts of its own");
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Opening, run, variant, code, folders)

void to_json(json& out, const FinishedSlice& finished) {
  out["operation"] = finished.operation;
  out["case_number"] = finished.case_number;
  out["slice"] = finished.slice;
  out["tally"] = finished.tally;
  out["seconds"] = finished.seconds;
  if (finished.loaded_code()) out["code"] = finished.code;
  if (!finished.error) return;
  out["error"] = *finished.error;
  out["was_interrupted"] = finished.was_interrupted;
  out["timeout"] = finished.timeout;
}

void from_json(const json& in, FinishedSlice& finished) {
  read_field(in, "operation", finished.operation);
  read_field(in, "case_number", finished.case_number);
  read_field(in, "slice", finished.slice);
  read_field(in, "tally", finished.tally);
  read_field(in, "seconds", finished.seconds);
  read_if_present(in, "code", finished.code);
  if (!in.contains("error")) return;
  read_field(in, "error", finished.error.emplace());
  read_field(in, "was_interrupted", finished.was_interrupted);
  read_if_present(in, "timeout", finished.timeout);
}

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
  return in.get<Result>();
}

std::string to_json_text(const Result& result) {
  json out = result;
  out["about"] = kMaker;
  out["schema"] = kSchemaVersion;
  return out.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

template <class Message>
std::string serialize(const Message& message) {
  std::string bytes;
  json::to_msgpack(json(message), bytes);
  return bytes;
}

template <class Message>
Message deserialize(std::string_view bytes) {
  json in;
  ShallowBuilder builder(in, false);
  if (!json::sax_parse(bytes, &builder, json::input_format_t::msgpack))
    throw InputError(fmt::format("this is no MessagePack of at most {} levels", kDeepestNesting));
  return in.get<Message>();
}

template std::string serialize(const Start&);
template std::string serialize(const Greeting&);
template std::string serialize(const Request&);
template std::string serialize(const Reply&);
template std::string serialize(const Opening&);
template std::string serialize(const FinishedSlice&);
template Start deserialize(std::string_view);
template Greeting deserialize(std::string_view);
template Request deserialize(std::string_view);
template Reply deserialize(std::string_view);
template Opening deserialize(std::string_view);
template FinishedSlice deserialize(std::string_view);

}  // namespace mxconform
