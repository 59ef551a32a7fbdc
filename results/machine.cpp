#include "results/machine.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <vector>

namespace mxconform {

std::map<std::string, std::string> describe_machine() {
  utsname system{};
  uname(&system);
  std::map<std::string, std::string> machine{
      {"system", fmt::format("{} {}", system.sysname, system.machine)}};
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    const std::size_t colon = line.find(": ");
    if (!line.starts_with("model name") || colon == std::string::npos) continue;
    machine["processor"] = line.substr(colon + 2);
    break;
  }
  return machine;
}

unsigned available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0
             ? CPU_COUNT(&cores)
             : std::max(std::thread::hardware_concurrency(), 1U);
}

void on_every_core(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t number = next++; number < count; number = next++) work(number);
  };
  std::vector<std::future<void>> threads(available_cores());
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, take_turns);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace mxconform
