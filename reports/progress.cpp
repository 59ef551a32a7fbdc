#include "reports/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace mxconform {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 24;
constexpr auto kRateWindow = 5s;
constexpr auto kFirstLine = 5s;
constexpr auto kBetweenLines = 30s;

std::string amount(double count) {
  const char* prefix = "kMGT";
  count /= 1000;
  for (; count >= 1000 && prefix[1] != '\0'; ++prefix) count /= 1000;
  return fmt::format("{:.1f}{}", count, *prefix);
}

std::string duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0),
      next_line_(Clock::now() + kFirstLine),
      samples_{{Clock::now(), {}}} {}

void Progress::show(Headway headway) {
  const auto now = Clock::now();
  const Headway& last = samples_.back().second;
  headway = {std::clamp(headway.share, last.share, 1.0), std::max(headway.checks, last.checks)};
  while (samples_.size() > 1 && now - samples_[1].first > kRateWindow) samples_.pop_front();
  const auto [then, earlier] = samples_.front();
  const double seconds = std::chrono::duration<double>(now - then).count();
  samples_.emplace_back(now, headway);

  const double share = headway.share;
  const std::string left =
      share > earlier.share
          ? fmt::format(", {} left", duration(seconds * (1 - share) / (share - earlier.share)))
          : "";
  const std::string status =
      fmt::format("{:3.0f}%, {} checks/s{}", 100 * share,
                  amount(static_cast<double>(headway.checks - earlier.checks) / seconds), left);
  if (on_terminal_) {
    fmt::print(stderr, "\r[{:<{}}] {}\x1b[K",
               std::string(static_cast<std::size_t>(share * kBarWidth), '#'), kBarWidth, status);
    drawn_ = true;
  } else if (now >= next_line_) {
    fmt::print(stderr, "  {}\n", status);
    next_line_ = now + kBetweenLines;
  }
}

void Progress::clear() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
  drawn_ = false;
}

}  // namespace mxconform
