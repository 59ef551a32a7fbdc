#include <mxconform/adapter.hpp>

#include "choices.hpp"

MXCONFORM_ADAPTER(lib, "legal", MXCONFORM_VERSION) {
  reference::offer_family(lib, reference::choices());
}
