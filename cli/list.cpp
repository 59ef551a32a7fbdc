#include <fmt/format.h>

#include <future>
#include <set>

#include "cli/commands.hpp"
#include "reports/terminal.hpp"
#include "spec/conformance.hpp"

namespace mxconform {
namespace {

// Empty if the target can run.
std::string why_unavailable(const Launch& launch) {
  try {
    describe_target(launch);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

void list_targets() {
  const std::vector<Launch> targets = built_in_targets();
  // Together, since some take seconds to import.
  std::vector<std::future<std::string>> reasons;
  for (const Launch& target : targets)
    reasons.push_back(std::async(std::launch::async, why_unavailable, target));
  for (std::size_t i = 0; i < targets.size(); ++i) {
    print_line(fmt::format("{:<12} {}", targets[i].argument + (targets[i].is_family ? ":NAME" : ""),
                           targets[i].summary));
    const std::string reason = reasons[i].get();
    // A Python traceback may follow the first line; `list TARGET` shows it.
    if (!reason.empty())
      print_line(fmt::format("{:<12} unavailable: {}", "", reason.substr(0, reason.find('\n'))));
  }
}

void list_operations(const Description& target) {
  print_line(fmt::format("{} {}", target.name, target.version));
  for (const auto& [key, value] : target.facts) print_line(fmt::format("  {}: {}", key, value));
  for (const OfferedOperation& operation : target.operations) {
    std::string line = operation.name;
    if (!is_mx(parse_operation(operation.name))) line += "   (not MX)";
    if (!operation.engine.empty()) line += "   in " + operation.engine;
    if (!operation.not_offered.empty()) line += "   not offered: " + operation.not_offered;
    print_line(line);
  }
  fmt::print("\n");
  for (const BlockFormat& format : kBlockFormats) {
    if (!format.is_mx()) continue;
    const std::vector<std::string> missing = missing_operations(target, format);
    print_line(missing.empty()
                   ? fmt::format("{:<11} has every operation that it needs", format.title)
                   : fmt::format("{:<11} lacks {}", format.title, fmt::join(missing, ", ")));
  }
}

}  // namespace

ExitStatus list_command(const std::string& target) {
  if (target.empty()) {
    list_targets();
    return ExitStatus::kPassed;
  }
  const Launch launch = find_target(target);
  return with_target(launch, [&] {
    const Description description = describe_target(launch);
    if (launch.is_family && launch.variant.empty()) {
      for (const auto& [name, summary] : description.variants)
        print_line(fmt::format("{:<34} {}", fmt::format("{}:{}", target, name), summary));
    } else {
      list_operations(description);
    }
    return ExitStatus::kPassed;
  });
}

ExitStatus list_names_command(const std::string& target, const std::filesystem::path& baseline) {
  const Launch launch = find_target(target);
  return with_target(launch, [&] {
    std::set<std::string> names;
    for (const OfferedOperation& operation : describe_target(launch).operations) {
      if (operation.not_offered.empty()) names.insert(operation.name);
    }
    if (!baseline.empty()) {
      for (const auto& [name, known] : read_baseline(baseline).operations) names.insert(name);
    }
    if (names.empty()) throw Unavailable("it offers no operation");
    for (const std::string& name : names) print_line(name);
    return ExitStatus::kPassed;
  });
}

}  // namespace mxconform
