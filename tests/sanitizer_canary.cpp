// A target with one fault for each kind of check. scripts/sanitize.sh must get a report of each.
#include <cstdint>
#include <mxconform/adapter.hpp>
#include <vector>

MXCONFORM_ADAPTER(lib, "canary", "1") {
  static const std::vector<float> table(8);
  lib.add("decode/e2m1/f32:as=address", [](std::uint8_t code) { return *(table.data() + code); });
  lib.add("decode/e2m1/f32:as=assertion", [](std::uint8_t code) { return table[code]; });
  lib.add("decode/e2m1/f32:as=undefined", [](std::uint8_t code) -> float { return 1 << 4 * code; });
}
