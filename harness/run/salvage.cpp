// After a crash: sets aside the input or the batch behind it, and judges the rest of the slice.
#include <deque>

#include "harness/run/replay.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

constexpr int kMostAccidents = 8;
// Where so many batches are lost before one is judged, the target works on none.
constexpr int kMostBatchesLostAtFirst = 2;

}  // namespace

Tally salvage(Worker& worker, const Replayer& replayer, Declaration declaration, SliceError error) {
  const auto set_aside = suite_of(declaration.operation).set_aside;
  Tally kept;
  std::deque<IndexRange> left{error.slice};
  int batches_lost = 0;
  for (int accidents = 1; !left.empty(); ++accidents) {
    if (set_aside == nullptr || !set_aside(error.input, declaration)) {
      if (++batches_lost == kMostBatchesLostAtFirst && kept.checked == 0) break;
      const IndexRange range = left.front();
      left.front().first = error.site.index + 1;
      left.push_front({range.first, error.site.index});
    }
    for (; !left.empty(); left.pop_front()) {
      if (left.front().first >= left.front().end) continue;
      Request request = replayer.request_for(left.front());
      request.set_aside = declaration.set_aside;
      Answer answer = worker.ask(request);
      const std::optional<Mishap>& mishap = answer.mishap;
      const bool gives_up = mishap && (accidents == kMostAccidents || !mishap->is_cheap());
      if (mishap && !gives_up) {
        error = replayer.narrow(worker, request, *mishap);
        break;
      }
      answer.tally.map.clear();
      answer.tally.tapes.clear();
      kept.merge(std::move(answer.tally));
      if (gives_up) return kept;
    }
  }
  return kept;
}

}  // namespace mxconform
