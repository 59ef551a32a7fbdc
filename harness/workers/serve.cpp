#include "harness/workers/serve.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <functional>
#include <utility>

#include "harness/workers/adapter_target.hpp"
#include "harness/workers/keeper.hpp"
#include "harness/workers/loaded_code.hpp"
#include "harness/workers/protocol.hpp"
#include "results/declarations.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

using Entry = const mxconform_adapter* (*)(const mxconform_request*);

std::string text(const char* chars) { return chars != nullptr ? chars : ""; }

std::map<std::string, std::string> pairs(const mxconform_pair* first, std::size_t count) {
  std::map<std::string, std::string> result;
  for (const mxconform_pair& pair : std::span(first, count))
    result[text(pair.key)] = text(pair.value);
  return result;
}

Description describe(const mxconform_adapter* adapter) {
  if (adapter == nullptr) throw InputError("its mxconform_entry returned NULL");
  if (adapter->abi_version != MXCONFORM_ABI_VERSION) {
    throw InputError(
        "it has ABI version {}, and this mxconform has {}; rebuild it with this version's headers",
        adapter->abi_version, MXCONFORM_ABI_VERSION);
  }
  Description description{text(adapter->name),
                          text(adapter->version),
                          text(adapter->unavailable),
                          adapter->device_count,
                          {},
                          pairs(adapter->facts, adapter->fact_count),
                          pairs(adapter->variants, adapter->variant_count)};
  for (const mxconform_operation& operation :
       std::span(adapter->operations, adapter->operation_count)) {
    const OfferedOperation& offered = description.operations.emplace_back(
        OfferedOperation{text(operation.name), text(operation.not_offered), text(operation.engine),
                         text(operation.signature), operation.batch, operation.shapes,
                         operation.sweep != nullptr, operation.scale_offset != nullptr});
    if (operation.run == nullptr && offered.not_offered.empty())
      throw InputError("operation '{}' has no run function", offered.name);
  }
  return description;
}

class SliceRunner {
 public:
  SliceRunner(const mxconform_adapter& adapter, const Description& description, std::uint64_t seed,
              Heartbeat& heartbeat)
      : adapter_(adapter), description_(description), seed_(seed), heartbeat_(heartbeat) {}

  Reply run(const Request& request) {
    if (std::exchange(planned_operation_, request.operation) != request.operation) {
      declaration_ = declaration_of(description_, request.operation);
      cases_ = plan_cases(declaration_, seed_);
      heartbeat_.warm = false;
    }
    AdapterTarget target(adapter_.operations[request.operation], heartbeat_, request);
    Reply reply;
    Trial trial(request.slice, target, batch_, reply.tally);
    try {
      if (!request.set_aside.empty()) {
        Declaration sparing = declaration_;
        sparing.set_aside = request.set_aside;
        plan_cases(sparing, seed_).at(request.case_number).run(trial);
      } else if (request.input.empty()) {
        cases_.at(request.case_number).run(trial);
      } else {
        plan_input_case(declaration_, seed_, request.input).run(trial);
      }
    } catch (const AdapterTarget::NothingHappened&) {
      return {};
    } catch (const std::exception& error) {
      reply.error = *error.what() == '\0' ? "an error with no message" : error.what();
      // What was found before the error is still true, and a failure outranks it.
      if (reply.tally.findings.empty()) reply.tally = {};
    }
    return reply;
  }

 private:
  const mxconform_adapter& adapter_;
  const Description& description_;
  std::uint64_t seed_;
  Heartbeat& heartbeat_;
  std::size_t planned_operation_ = ~std::size_t{0};
  Declaration declaration_;
  std::vector<Case> cases_;
  Batch batch_;
};

// Null if this process was not started as a worker.
Heartbeat* become_worker() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  for (const int descriptor : {kSocketDescriptor, kHeartbeatDescriptor})
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  void* memory =
      mmap(nullptr, sizeof(Heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED, kHeartbeatDescriptor, 0);
  if (memory == MAP_FAILED) return nullptr;
  fork_under_keeper();
  leave_out_runtime();
  return static_cast<Heartbeat*>(memory);
}

mxconform_format for_adapter(const FormatDefinition& definition) {
  const Format& format = define_format(definition);
  static_assert(static_cast<int>(Sign::kNone) == MXCONFORM_UNSIGNED &&
                static_cast<int>(Sign::kTwosComplement) == MXCONFORM_TWOS_COMPLEMENT);
  return {definition.name.c_str(),
          format.exponent_bits,
          format.mantissa_bits,
          format.bias,
          static_cast<std::uint32_t>(definition.sign),
          static_cast<std::uint32_t>(format.specials.nan_magnitudes),
          format.has_infinity(),
          format.specials.minus_zero_is_nan};
}

int serve_loaded(const std::function<Entry()>& load) {
  Heartbeat* heartbeat = become_worker();
  std::string frame;
  // Sending first shows that the parent lived until the keeper could learn of its death.
  if (heartbeat == nullptr || !send_frame(kSocketDescriptor, "") ||
      !receive_frame(kSocketDescriptor, frame))
    return 1;
  const auto start = deserialize<Start>(frame);
  std::vector<const char*> wanted;
  for (const std::string& name : start.wanted) wanted.push_back(name.c_str());
  std::vector<mxconform_format> formats;
  for (const FormatDefinition& definition : start.formats)
    formats.push_back(for_adapter(definition));
  const mxconform_request request{
      static_cast<std::uint32_t>(formats.empty() ? MXCONFORM_ABI_VERSION
                                                 : MXCONFORM_REQUEST_WITH_FORMATS),
      start.device,
      start.variant.c_str(),
      wanted.size(),
      wanted.data(),
      formats.size(),
      formats.data()};

  const mxconform_adapter* adapter = nullptr;
  Greeting greeting;
  try {
    adapter = load()(&request);
    greeting.description = describe(adapter);
    greeting.code = take_new_code();
  } catch (const InputError& error) {
    greeting.refusal = error.what();
  }
  if (!send_frame(kSocketDescriptor, serialize(greeting)) || !greeting.refusal.empty()) return 1;

  SliceRunner runner(*adapter, greeting.description, start.seed, *heartbeat);
  while (receive_frame(kSocketDescriptor, frame)) {
    Reply reply = runner.run(deserialize<Request>(frame));
    reply.code = take_new_code();
    if (!send_frame(kSocketDescriptor, serialize(reply))) return 1;
  }
  return 0;
}

}  // namespace

int serve(Entry entry) {
  return serve_loaded([entry] { return entry; });
}

int serve_shared_library(const char* path) {
  return serve_loaded([path] {
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
      throw InputError("it cannot be loaded as a shared library ({})", dlerror());
    void* entry = dlsym(library, "mxconform_entry");
    if (entry == nullptr)
      throw InputError(
          "it is no adapter: it exports no mxconform_entry; define one with MXCONFORM_ADAPTER");
    return reinterpret_cast<Entry>(entry);
  });
}

}  // namespace mxconform
