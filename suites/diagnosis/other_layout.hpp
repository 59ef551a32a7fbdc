// Other ways to read an operand's buffers, tried when the declared one gives wrong values.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "suites/core/tensor.hpp"

namespace mxconform {

struct OtherLayout {
  Operand operand;
  std::string text;  // "high nibble first"
};

// Each differs from the declared layout in the packing or in the scales, and reads no more bytes.
std::vector<OtherLayout> other_layouts(const Operand& declared, Shape shape);

// Whether the results of one call are right if the operand lay that way.
using Reading = std::function<bool(const Operand&)>;

class LayoutFinder {
 public:
  // The text of the first that fits the `observed` call; empty if none does. A few results can fit
  // by chance, so it must also fit `probes` calls on plain values, and the declared one must not.
  std::string find(const Operand& declared, Shape shape, const Reading& observed,
                   std::size_t probes, const std::function<Reading(Random&)>& probe);

 private:
  std::string confirmed_;
};

}  // namespace mxconform
