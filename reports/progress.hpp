// Progress on standard error: a bar on a terminal, and a plain line now and then elsewhere.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>

namespace mxconform {

class Progress {
 public:
  explicit Progress(std::uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::uint64_t done);
  // Before anything else is printed.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::uint64_t total_;
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point next_line_;
  // Recent ones only: sweeps run at another rate than the quick cases before them.
  std::deque<std::pair<Clock::time_point, std::uint64_t>> samples_;
};

}  // namespace mxconform
