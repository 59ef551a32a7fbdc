// In a worker: one operation of the loaded adapter, as the suites see it.
#pragma once

#include "harness/workers/protocol.hpp"
#include "suites/core/case.hpp"

namespace mxconform {

class AdapterTarget : public Target {
 public:
  // Thrown when the request has suspects, and every probe of them has returned.
  struct NothingHappened {};

  AdapterTarget(const mxconform_operation& operation, Heartbeat& heartbeat, const Request& request)
      : operation_(operation), heartbeat_(heartbeat), request_(request) {}

  void begin(std::uint64_t index) override;
  void call(Batch& batch) override;
  void sweep(mxconform_sweep& sweep) override;
  std::size_t scale_offset(ScaleTable table, std::size_t row, std::size_t block) override;

 private:
  void beat();
  template <class Function>
  void enter(Function function);
  void run(Batch& batch);
  void probe(Batch& batch, IndexRange suspects);

  const mxconform_operation& operation_;
  Heartbeat& heartbeat_;
  const Request& request_;
};

}  // namespace mxconform
