#include "harness/run/salvage.hpp"

#include <algorithm>
#include <deque>

#include "oracle/notation.hpp"
#include "suites/elements/call.hpp"

namespace mxconform {
namespace {

constexpr int kMostAccidents = 8;
// Enough for +Inf and -Inf. A model that asserts on NaN crashes on millions.
constexpr std::size_t kMostSetAsideAlone = 2;
// Where so many batches are lost before one is judged, the target works on none.
constexpr int kMostBatchesLostAtFirst = 2;

// The inputs that an assertion would refuse along with `input`.
std::vector<InputRange> class_of(const Conversion& conversion, Bits input) {
  const Format& from = *conversion.from;
  const Format& to = *conversion.to;
  if (from.encoding != Encoding::kSignMagnitude || !from.has_minus_zero()) return {{input, input}};
  if (from.is_negative(input) && to.sign_bit() == 0) return {{from.sign_bit(), from.last_code()}};

  const auto start_of = [&](int exponent) {
    return static_cast<Bits>(std::max(exponent + from.bias, 1)) << from.mantissa_bits;
  };
  const Bits magnitude = input & from.magnitude_mask();
  InputRange range{magnitude & ~from.mantissa_mask(), magnitude | from.mantissa_mask()};
  if (!from.is_finite(input)) {
    range = {from.largest_code() + 1, from.magnitude_mask()};
  } else if (magnitude >= start_of(to.emax())) {
    range = {start_of(to.emax()), from.magnitude_mask()};
  } else if (magnitude < start_of(from.emin())) {
    range = {0, start_of(from.emin()) - 1};
  } else if (magnitude < start_of(to.emin())) {
    range = {0, start_of(to.emin()) - 1};
  }
  return {range, {range.first | from.sign_bit(), range.last | from.sign_bit()}};
}

// A block or a row is one of many alike, so each oddity is tried in turn, whole.
bool set_aside_next_oddity(Declaration& declaration) {
  const Bits next = declaration.set_aside.size();
  if (next > kVanishing) return false;
  declaration.set_aside.push_back({next, next});
  return true;
}

// False if no one value is to blame, so that the whole batch must go.
bool set_aside(const SliceError& error, Declaration& declaration) {
  const Operation& operation = declaration.operation;
  if (operation.is_product() || operation.kind == Kind::kQuantize ||
      operation.kind == Kind::kDequantize)
    return set_aside_next_oddity(declaration);
  // A frequency is judged from a whole batch.
  if (error.input.empty() || !operation.is_elementwise() ||
      operation.rounding == Rounding::kStochastic)
    return false;
  const Conversion conversion = conversion_of(operation);
  const Bits input = parse_bits(kF64, split(error.input, ',').front());
  std::vector<InputRange>& ranges = declaration.set_aside;
  if (!ranges.empty() && input == stand_in(declaration)) {
    ranges.clear();
    return false;
  }
  if (ranges.size() < kMostSetAsideAlone) {
    ranges.push_back({input, input});
  } else {
    std::ranges::copy(class_of(conversion, input), std::back_inserter(ranges));
  }
  return true;
}

}  // namespace

Tally salvage(Worker& worker, const Replayer& replayer, Declaration declaration, SliceError error) {
  Tally kept;
  std::deque<IndexRange> left{error.slice};
  int batches_lost = 0;
  for (int accidents = 1; !left.empty(); ++accidents) {
    if (!set_aside(error, declaration)) {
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
