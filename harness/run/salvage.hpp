// After a crash: sets aside the input or the batch behind it, and judges the rest of the slice.
#pragma once

#include "harness/run/replay.hpp"

namespace mxconform {

// What can be judged of the slice that `error` lost, within a fixed number of further accidents.
// It holds no map and no tapes, which would have holes.
Tally salvage(Worker& worker, const Replayer& replayer, Declaration declaration, SliceError error);

}  // namespace mxconform
