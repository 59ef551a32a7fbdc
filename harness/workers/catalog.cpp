#include "harness/workers/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/run/replay.hpp"
#include "spec/names.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

fs::path program() { return fs::read_symlink("/proc/self/exe"); }
// The build folder and every kind of install have the same layout under this.
fs::path prefix() { return program().parent_path().parent_path(); }
fs::path library_folder() { return prefix() / "lib" / "mxconform"; }

// That of the active environment; with none active, that of the one that pip put the program in.
std::string default_python() {
  const bool is_active =
      std::getenv("VIRTUAL_ENV") != nullptr || std::getenv("CONDA_PREFIX") != nullptr;
  if (!is_active && fs::exists(prefix() / "pyvenv.cfg")) return prefix() / "bin" / "python3";
  return "python3";
}

// `settings` are CMake's options that name the user's copy of the library.
std::string how_to_build(const std::string& name, const std::string& settings) {
  return fmt::format(
      "it is built against your own copy; with your paths, run: cmake -S {0} -B {1}-target "
      "-DMXCONFORM_TARGET={1} {2} && cmake --build {1}-target && "
      "mxconform run {1}-target/lib/mxconform/{1}.so",
      shell_quoted(prefix() / "share" / "mxconform"), name, settings);
}

void set_file(Launch& launch, const fs::path& file, const std::string& python) {
  launch.file = fs::absolute(file);
  // There is a worker for each core already.
  launch.environment = {"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"};
  if (file.extension() != ".py") {
    launch.command = {program(), std::string(kWorkerArgument), launch.file};
    return;
  }
  launch.command = {python.empty() ? default_python() : python, "-m", "mxconform.worker",
                    library_folder() / "libmxconform_worker.so", launch.file};
  const char* path = std::getenv("PYTHONPATH");
  launch.environment.push_back(
      fmt::format("PYTHONPATH={}{}{}", (library_folder() / "python").string(),
                  path != nullptr ? ":" : "", path != nullptr ? path : ""));
}

Launch read_manifest(const fs::path& path) {
  const auto manifest = nlohmann::json::parse(std::ifstream(path));
  Launch launch{path.stem(), manifest.at("summary"), manifest.at("missing"), manifest.at("family")};
  set_file(launch, library_folder() / manifest.at("file").get<std::string>(),
           manifest.at("python"));
  if (const std::string settings = manifest.value("settings", ""); !settings.empty())
    launch.missing = how_to_build(launch.argument, settings);
  if (launch.missing.empty() && !fs::is_regular_file(launch.file))
    launch.missing = "it is not built; run make";
  return launch;
}

}  // namespace

fs::path header_folder() { return fs::weakly_canonical(prefix() / "include"); }

std::vector<Launch> built_in_targets() {
  std::vector<Launch> targets;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(library_folder(), no_folder)) {
    if (entry.path().extension() == ".json") targets.push_back(read_manifest(entry.path()));
  }
  std::ranges::sort(targets, {}, &Launch::argument);
  return targets;
}

Launch find_target(const std::string& argument) {
  const std::string name = argument.substr(0, argument.find(':'));
  std::vector<std::string> names;
  for (Launch& target : built_in_targets()) {
    names.push_back(target.argument);
    if (target.argument != (target.is_family ? name : argument)) continue;
    target.variant = argument.substr(std::min(name.size() + 1, argument.size()));
    target.argument = argument;
    return target;
  }
  std::error_code unreadable;
  if (fs::is_regular_file(argument, unreadable)) {
    Launch launch{argument};
    set_file(launch, argument, "");
    return launch;
  }
  if (fs::exists(argument, unreadable))
    throw InputError("{}: not a file; name the adapter's .so or .py", argument);
  if (name.find_first_of("./") != std::string::npos) throw InputError("{}: no such file", argument);
  throw unknown_name("target", name, names);
}

}  // namespace mxconform
