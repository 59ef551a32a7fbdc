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
  for (count /= 1000; count >= 1000 && prefix[1] != '\0'; count /= 1000) ++prefix;
  return fmt::format("{:.1f}{}", count, *prefix);
}

std::string duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(std::uint64_t total)
    : total_(std::max<std::uint64_t>(total, 1)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_line_(Clock::now() + kFirstLine),
      samples_{{Clock::now(), 0}} {}

void Progress::show(std::uint64_t done) {
  const auto now = Clock::now();
  done = std::clamp(done, samples_.back().second, total_);
  while (samples_.size() > 1 && now - samples_[1].first > kRateWindow) samples_.pop_front();
  const double rate = static_cast<double>(done - samples_.front().second) /
                      std::chrono::duration<double>(now - samples_.front().first).count();
  samples_.emplace_back(now, done);

  const double share = static_cast<double>(done) / static_cast<double>(total_);
  const std::string left =
      rate > 0 ? fmt::format(", {} left", duration(static_cast<double>(total_ - done) / rate)) : "";
  const std::string status = fmt::format("{:3.0f}% of {}, {}/s{}", 100 * share,
                                         amount(static_cast<double>(total_)), amount(rate), left);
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
