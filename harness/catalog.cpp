#include "harness/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "spec/names.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

fs::path program() { return fs::read_symlink("/proc/self/exe"); }
fs::path library_folder() { return program().parent_path().parent_path() / "lib" / "mxconform"; }

void set_file(Launch& launch, const fs::path& file, const std::string& python) {
  launch.file = fs::absolute(file);
  // There is a worker for each core already.
  launch.environment = {"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"};
  if (file.extension() != ".py") {
    launch.command = {program(), std::string(kWorkerArgument), launch.file};
    return;
  }
  launch.command = {python.empty() ? "python3" : python, "-m", "mxconform.worker",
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
  if (launch.missing.empty() && !fs::is_regular_file(launch.file))
    launch.missing = "it is not built; run make";
  return launch;
}

}  // namespace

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
    throw InputError(fmt::format("{}: not a file; name the adapter's .so or .py", argument));
  if (name.find_first_of("./") != std::string::npos)
    throw InputError(fmt::format("{}: no such file", argument));
  throw unknown_name("target", name, names);
}

}  // namespace mxconform
