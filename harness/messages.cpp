// The workers' messages and the journal's records, as MessagePack.
#include "harness/journal/journal_file.hpp"
#include "harness/workers/protocol.hpp"
#include "results/json_fields.hpp"

namespace mxconform {

MXCONFORM_DEFINE(Start, variant, device, wanted, seed, formats)
MXCONFORM_DEFINE(CodeFile, name, path, build)
MXCONFORM_DEFINE(NewCode, files, is_partial)
MXCONFORM_DEFINE(Greeting, refusal, description, code)
MXCONFORM_DEFINE(Request, operation, case_number, input, slice, suspects, call, set_aside)
MXCONFORM_DEFINE(Reply, error, tally, code)
MXCONFORM_DEFINE(Opening, run, variant, code, folders)

void to_json(json& out, const FinishedSlice& value) {
  MXCONFORM_EACH(MXCONFORM_WRITE, operation, case_number, slice, tally, seconds)
  if (value.loaded_code()) out["code"] = value.code;
  if (!value.error) return;
  out["error"] = *value.error;
  MXCONFORM_EACH(MXCONFORM_WRITE, was_interrupted, timeout)
}

void from_json(const json& in, FinishedSlice& value) {
  MXCONFORM_EACH(MXCONFORM_READ, operation, case_number, slice, tally, seconds)
  MXCONFORM_EACH(MXCONFORM_READ_IF_PRESENT, code, was_interrupted, timeout)
  if (in.contains("error")) read_field(in, "error", value.error.emplace());
}

template <class Message>
std::string serialize(const Message& message) {
  std::string bytes;
  json::to_msgpack(json(message), bytes);
  return bytes;
}

template <class Message>
Message deserialize(std::string_view bytes) {
  return parse_shallow(bytes, json::input_format_t::msgpack).get<Message>();
}

#define MXCONFORM_INSTANTIATE(Message)            \
  template std::string serialize(const Message&); \
  template Message deserialize(std::string_view);
MXCONFORM_EACH(MXCONFORM_INSTANTIATE, Start, Greeting, Request, Reply, Opening, FinishedSlice)

}  // namespace mxconform
