// The parts of a result that every page and summary shows.
#pragma once

#include "reports/faults.hpp"
#include "reports/view.hpp"

namespace mxconform {

// The target, the run, and the verdict of each format.
View overview(const Result& result);

View fault_view(const Result& whole, const Fault& fault);

}  // namespace mxconform
