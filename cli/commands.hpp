// The commands, once their arguments are parsed. Each may throw InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/gate.hpp"
#include "harness/run/check.hpp"
#include "harness/run/run.hpp"
#include "results/verdicts.hpp"
#include "tables/vectors.hpp"

namespace mxconform {

inline constexpr const char* kDefaultOut = "mxconform-results";

// One line on standard error.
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

struct InitCommand {
  std::string language;
  std::filesystem::path folder = "my-adapter";
};

// Starts a user's adapter from cli/templates/. Writes every file or none, and replaces nothing.
ExitStatus init_command(const InitCommand& command);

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
  std::filesystem::path out = kDefaultOut;
};

ExitStatus run_command(const RunCommand& command);

struct MergeCommand {
  std::vector<std::string> folders;
  std::optional<std::string> name;  // of a combined result
  std::string version;
  GateOptions gate;
  std::filesystem::path out = kDefaultOut;
};

// Whether writing to its --out would replace a result that is to be merged.
bool overwrites_input(const MergeCommand& command);
ExitStatus merge_command(const MergeCommand& command);

// These work on saved results alone.
ExitStatus report_command(const std::vector<std::string>& folders,
                          const std::filesystem::path& out);
ExitStatus diff_command(const std::filesystem::path& first, const std::filesystem::path& second);
ExitStatus verify_command(const std::filesystem::path& folder);

struct VectorsCommand {
  VectorOptions options;
  std::optional<SheetFormat> format;  // empty for that of the file's name
  std::filesystem::path out = "-";
};

ExitStatus vectors_command(const VectorsCommand& command);

struct CheckCommand {
  CheckOptions options;
  std::filesystem::path out = kDefaultOut;
};

ExitStatus check_command(const CheckCommand& command);

}  // namespace mxconform
