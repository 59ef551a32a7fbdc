#include <mxconform/adapter.hpp>

#include "faults.hpp"

MXCONFORM_ADAPTER(lib, "faulty", MXCONFORM_VERSION) {
  reference::offer_family(lib, reference::faults(lib.variant()));
}
