// The commands, once their arguments are parsed. Each may throw InputError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/gate.hpp"
#include "harness/run/check.hpp"
#include "harness/run/run.hpp"
#include "results/verdicts.hpp"
#include "tables/vectors.hpp"

namespace mxconform {

// One line on standard output, and one on standard error.
void print_line(const std::string& text);
void complain(const std::string& message);

// Runs `action`, and turns what goes wrong with the target into a line that names it.
template <class Action>
ExitStatus with_target(const Launch& launch, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    complain(launch.argument + ": " + error.what());
    return ExitStatus::kBadInput;
  } catch (const Unavailable& error) {
    complain(launch.argument + " cannot run: " + error.what());
    return ExitStatus::kIncomplete;
  }
}

// With an empty `target`, lists the targets.
ExitStatus list_command(const std::string& target);
// The bare names, for a test runner. Those of a baseline too, so that a lost one has a test to
// fail.
ExitStatus list_names_command(const std::string& target, const std::filesystem::path& baseline);

struct RunCommand {
  std::vector<std::string> targets;
  RunOptions options;
  GateOptions gate;
  bool resume = false;
  std::filesystem::path out = "mxconform-results";
};

ExitStatus run_command(const RunCommand& command);

struct VectorsCommand {
  VectorOptions options;
  std::optional<SheetFormat> format;  // empty for that of the file's name
  std::filesystem::path out = "-";
};

ExitStatus vectors_command(const VectorsCommand& command);

struct CheckCommand {
  CheckOptions options;
  std::filesystem::path out = "mxconform-results";
};

ExitStatus check_command(const CheckCommand& command);

}  // namespace mxconform
