// Progress on standard error: a bar on a terminal, and a plain line now and then elsewhere.
#pragma once

#include <chrono>
#include <deque>

#include "harness/run/run.hpp"

namespace mxconform {

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(Headway headway);
  // Before anything else is printed.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point next_line_;
  // Recent ones only: sweeps run at another rate than the quick cases before them.
  std::deque<std::pair<Clock::time_point, Headway>> samples_;
};

}  // namespace mxconform
