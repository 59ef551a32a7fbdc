// In a worker: one operation of the loaded adapter, as the suites see it.
#pragma once

#include "harness/workers/protocol.hpp"
#include "suites/core/case.hpp"

namespace mxconform {

class AdapterTarget : public Target {
 public:
  AdapterTarget(const mxconform_operation& operation, Heartbeat& heartbeat)
      : operation_(operation), heartbeat_(heartbeat) {}

  void begin(std::uint64_t index) override;
  void call(Batch& batch) override;
  void sweep(mxconform_sweep& sweep) override;
  std::size_t scale_offset(ScaleTable table, std::size_t row, std::size_t block) override;

 protected:
  Heartbeat& heartbeat() { return heartbeat_; }

 private:
  void beat();
  template <class Function>
  void enter(Function function);

  const mxconform_operation& operation_;
  Heartbeat& heartbeat_;
};

// Looks for the row that makes one call crash, hang or throw. The call keeps its length and
// addresses, and each suspect its position; the other rows become copies of the first.
class NarrowingTarget : public AdapterTarget {
 public:
  // Thrown when every probe has returned.
  struct NothingHappened {};

  NarrowingTarget(const mxconform_operation& operation, Heartbeat& heartbeat,
                  const Request& request)
      : AdapterTarget(operation, heartbeat), request_(request) {}

  void call(Batch& batch) override;

 private:
  void probe(Batch& batch, IndexRange suspects);

  const Request& request_;
};

}  // namespace mxconform
