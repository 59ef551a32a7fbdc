#include "results/record_json.hpp"

#include <fmt/core.h>
#include <nettle/base64.h>

#include <algorithm>

#include "results/combined.hpp"
#include "results/json_fields.hpp"
#include "results/migration.hpp"

using nlohmann::json;

MXCONFORM_DEFINE(mxconform_extent, multiple, most)
MXCONFORM_DEFINE(mxconform_shapes, rows, length, columns, alignment, contiguous)

namespace mxconform {
namespace {

constexpr std::size_t kDeepestNesting = 16;

json bits_to_json(Bits bits) { return fmt::format("{:#x}", bits); }
Bits bits_from_json(const json& text) {
  return parse_bits(kF64, text.get_ref<const std::string&>());
}

// Builds a value as the library's parser would, but not past a depth: a level takes memory, and
// stack in the binary reader.
class ShallowBuilder {
 public:
  ShallowBuilder(json& root, std::size_t size) : next_(&root), size_(size) {}

  bool null() { return put(nullptr); }
  bool boolean(bool value) { return put(value); }
  bool number_integer(std::int64_t value) { return put(value); }
  bool number_unsigned(std::uint64_t value) {
    nlohmann::to_json(place(), value);
    return true;
  }
  bool number_float(double value, const std::string& /*text*/) { return put(value); }
  bool string(std::string& value) { return put(std::move(value)); }
  bool binary(json::binary_t& /*value*/) { return put(nullptr); }
  bool key(std::string& name) {
    next_ = &(*open_.back())[std::move(name)];
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open(json::object()); }
  bool start_array(std::size_t /*size*/) { return open(json::array()); }
  bool end_array() { return end_object(); }
  bool end_object() {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t byte, const std::string& /*token*/,
                   const json::exception& error) const {
    if (dynamic_cast<const json::out_of_range*>(&error) != nullptr)
      throw InputError("it holds a number that is too large");
    throw InputError(byte > size_ ? "it is cut short"
                                  : fmt::format("byte {}: this is malformed", byte));
  }

 private:
  json& place() {
    return !open_.empty() && open_.back()->is_array() ? open_.back()->emplace_back() : *next_;
  }
  bool put(json value) {
    place() = std::move(value);
    return true;
  }
  bool open(json empty) {
    if (open_.size() == kDeepestNesting)
      throw InputError("it is nested deeper than {} levels", kDeepestNesting);
    open_.push_back(&(place() = std::move(empty)));
    return true;
  }

  std::vector<json*> open_;
  json* next_;  // the root, or the value of the last key
  std::size_t size_;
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
  out = {{"first_index", tape.first_index}, {"bytes", text}, {"inputs", tape.inputs}};
}

void from_json(const json& in, Tape& tape) {
  std::string text;
  read_field(in, "first_index", tape.first_index);
  read_field(in, "bytes", text);
  read_field(in, "inputs", tape.inputs);
  std::size_t size = BASE64_DECODE_LENGTH(text.size());
  tape.bytes.resize(size);
  base64_decode_ctx context{};
  base64_decode_init(&context);
  if (base64_decode_update(&context, &size, reinterpret_cast<std::uint8_t*>(tape.bytes.data()),
                           text.size(), text.data()) == 0)
    throw InputError("this is not base64");
  tape.bytes.resize(size);
}

// With a field that is left out while it has its default.
#define MXCONFORM_DEFINE_WITH_OPTIONAL(Type, optional, ...)                                     \
  MXCONFORM_DEFINE_WITH(Type, if (value.optional != Type().optional) MXCONFORM_WRITE(optional), \
                        MXCONFORM_READ_IF_PRESENT(optional), __VA_ARGS__)

void to_json(json& out, const Shard& shard) {
  out = {{"index", shard.index}, {"count", shard.count}};
}

void from_json(const json& in, Shard& shard) {
  read_field(in, "index", shard.index);
  read_field(in, "count", shard.count);
  if (shard.index >= shard.count || shard.count > Shard::kMost)
    throw InputError("there is no such shard");
}

MXCONFORM_DEFINE(Site, index, length, position, offset)
MXCONFORM_DEFINE(IndexRange, first, end)
MXCONFORM_DEFINE(Pattern, traits, magnitudes)
MXCONFORM_DEFINE(Example, input, got, permitted, description, site)
MXCONFORM_DEFINE_WITH(Finding, out = value.example, in.get_to(value.example), id, clause, level,
                      requirement, count, unit, rank, ranges, ranges_cut, diagnosis, replay, digest,
                      pattern, known)
MXCONFORM_DEFINE(Chosen, count, input)

using MadeChoices = std::map<std::string, ChoiceMade>;

// The keys are the words, where scripts have always found them; ids and values lie inside.
void to_json(json& out, const MadeChoices& choices) {
  out = json::object();
  for (const auto& [id, made] : choices) {
    json& entry = out[made.topic];
    entry["id"] = id;
    entry["clause"] = made.clause;
    entry["values"] = json::object();
    for (const auto& [value, chosen] : made.values)
      (entry["values"][chosen.text] = chosen)["value"] = value;
  }
}

void from_json(const json& in, MadeChoices& choices) {
  for (const auto& [topic, entry] : in.get_ref<const json::object_t&>()) {
    ChoiceMade& made = choices[entry.at("id").get<std::string>()] = {entry.at("clause"), topic};
    for (const auto& [text, chosen] : entry.at("values").get_ref<const json::object_t&>())
      chosen.get_to(made.values[chosen.at("value").get<std::string>()]).text = text;
  }
}

// It may be stripped of its outputs, to save space: that is for `verify` to tell.
MXCONFORM_DEFINE_WITH(Tally, MXCONFORM_EACH(MXCONFORM_WRITE, map, tapes),
                      MXCONFORM_EACH(MXCONFORM_READ_IF_PRESENT, map, tapes), checked, wrong,
                      findings, choices, counters)
MXCONFORM_DEFINE_WITH_OPTIONAL(OfferedOperation, part, name, not_offered, engine, signature, batch,
                               shapes, finds_steps, has_scale_offset)
MXCONFORM_DEFINE(Description, name, version, unavailable, device_count, operations, facts, variants)
MXCONFORM_DEFINE(SliceError, kind, message, slice, input, site, replay)

void to_json(json& out, const FormatDefinition& value) {
  MXCONFORM_EACH(MXCONFORM_WRITE, name, sign, exponent_bits, mantissa_bits, bias, infinity, nan)
}

// The operations that follow name it.
void from_json(const json& in, FormatDefinition& value) {
  MXCONFORM_EACH(MXCONFORM_READ, name, sign, exponent_bits, mantissa_bits, bias, infinity, nan)
  define_format(value);
}

void to_json(json& out, const Selection& value) {
  MXCONFORM_EACH(MXCONFORM_WRITE, tier, seed, only, cases, input, index, strict)
  if (value.is_shard()) out["shard"] = value.shard;
  if (value.formats.empty()) return;
  MXCONFORM_EACH(MXCONFORM_WRITE, formats_file, formats)
}

void from_json(const json& in, Selection& value) {
  MXCONFORM_EACH(MXCONFORM_READ, tier, seed, only, cases, input, index, strict);
  MXCONFORM_EACH(MXCONFORM_READ_IF_PRESENT, shard, formats_file, formats);
}

MXCONFORM_DEFINE(Objection, verdict, operation, message)
MXCONFORM_DEFINE(Gate, has_baseline, required, objections)

void to_json(json& out, const CaseResult& value) {
  out = value.tally;
  out["case"] = value.name;
  MXCONFORM_EACH(MXCONFORM_WRITE, operation, tier, unit, planned, not_run, errors, verdict)
  if (value.part > 0) out["part"] = value.part;
  if (!value.inputs_of.empty()) out["inputs_of"] = value.inputs_of;
}

void from_json(const json& in, CaseResult& value) {
  read_field(in, "operation", value.operation);
  read_field(in, "case", value.name);
  parse_operation(value.operation);
  at_place(value.operation + " " + value.name + ": ", [&] {
    in.get_to(value.tally);
    MXCONFORM_EACH(MXCONFORM_READ, tier, unit, planned, not_run, errors, verdict)
    MXCONFORM_EACH(MXCONFORM_READ_IF_PRESENT, part, inputs_of)
    const std::vector<MapStep>& map = value.tally.map;
    if (std::ranges::adjacent_find(map, std::greater_equal(), &MapStep::input) != map.end())
      throw InputError("map: its inputs do not ascend");
  });
}

#define MXCONFORM_RESULT_FIELDS(VISIT)                                                      \
  MXCONFORM_EACH(VISIT, suite_version, specification, argument, target, machine, selection, \
                 seconds, cases, adapter_sha256, plan_sha256, meta, gate, known_choices)

void to_json(json& out, const Part& part);
void from_json(const json& in, Part& part);

// Every case and operation of a combined result is of one of its parts, and labelled as that part
// says.
static void check_parts(const json& in, const Result& result) {
  const auto check = [&](std::size_t part, const std::string& operation) {
    if (part > result.parts.size() || (part == 0) != result.parts.empty())
      throw InputError("{}: there is no part {}", operation, part);
  };
  for (const CaseResult& finished : result.cases) check(finished.part, finished.operation);
  for (std::size_t i = 0; i < result.target.operations.size(); ++i) {
    const OfferedOperation& offered = result.target.operations[i];
    check(offered.part, offered.name);
    if (offered.part == 0) continue;
    std::string label;
    read_field(in["target"]["operations"][i], "label", label);
    if (label != label_of(result.run_of(offered.part), offered))
      throw InputError("{}: its label does not follow from its engine", offered.name);
  }
}

void from_json(const json& in, Result& value) {
  read_if_present(in, "parts", value.parts);  // first, for the formats that they define
  MXCONFORM_RESULT_FIELDS(MXCONFORM_READ)
  std::map<std::string, Conformance> formats;
  std::map<std::string, std::vector<std::string>> reasons;
  read_field(in, "formats", formats);
  read_field(in, "format_reasons", reasons);
  for (const auto& [format, conformance] : formats)
    value.formats[format] = {conformance, reasons[format]};
  MXCONFORM_EACH(MXCONFORM_READ_IF_PRESENT, lacks, resumed)
  read_if_present(in, "lenient", value.is_lenient);
  check_parts(in, value);
}

void to_json(json& out, const Result& value) {
  MXCONFORM_RESULT_FIELDS(MXCONFORM_WRITE)
  out["formats"] = out["format_reasons"] = json::object();
  for (const auto& [format, verdict] : value.formats) {
    out["formats"][format] = verdict.conformance;
    out["format_reasons"][format] = verdict.reasons;
  }
  if (!value.lacks.empty()) out["lacks"] = value.lacks;
  if (value.resumed) out["resumed"] = true;
  if (value.is_lenient) out["lenient"] = true;
  if (value.parts.empty()) return;
  out["parts"] = value.parts;
  for (std::size_t i = 0; i < value.target.operations.size(); ++i) {
    const OfferedOperation& offered = value.target.operations[i];
    out["target"]["operations"][i]["label"] = label_of(value.run_of(offered.part), offered);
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

json parse_shallow(std::string_view bytes, json::input_format_t format) {
  json root;
  ShallowBuilder builder(root, bytes.size());
  json::sax_parse(bytes, &builder, format);
  return root;
}

Result from_json_text(std::string_view text) {
  json in = parse_shallow(text, json::input_format_t::json);
  std::uint64_t schema = 0;
  read_field(in, "schema", schema);
  if (schema == 1) {
    migrate_result(in);
  } else if (schema != kSchemaVersion) {
    throw InputError("it has schema {}, and this mxconform reads 1 to {}", schema, kSchemaVersion);
  }
  return in.get<Result>();
}

std::string to_json_text(const Result& result) {
  json out = result;
  out["about"] = kMaker;
  out["schema"] = kSchemaVersion;
  return out.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace mxconform
