// Which of the planned inputs a table holds, in memory that does not grow with the table.
#pragma once

#include <cstdint>
#include <memory>

#include "suites/core/rows.hpp"

namespace mxconform {

// The inputs of a tier, or those of --expect.
enum class Checklist { kQuick, kFull, kExpected };

struct Share {
  std::uint64_t covered = 0;
  std::uint64_t planned = 0;

  bool is_whole() const { return planned > 0 && covered == planned; }
};

// All planning comes before the first tick.
class Coverage {
 public:
  virtual ~Coverage() = default;

  virtual void plan(Checklist list, const Rows& rows) = 0;
  // Sets Rows::is_fresh, unless an input may come many times.
  virtual void tick(Rows& rows) = 0;
  virtual bool is_ticked(const Rows& rows, std::size_t row) const = 0;
  virtual Share share(Checklist list) const = 0;

  // Of an element operation that takes no random words.
  virtual void plan_every_input(Checklist /*list*/, Bits /*scale*/) {}
};

std::unique_ptr<Coverage> coverage_of(const Rows& blank);

}  // namespace mxconform
