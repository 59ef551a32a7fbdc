#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <functional>
#include <vector>

#include "cli/commands.hpp"
#include "harness/run/replay.hpp"
#include "harness/workers/catalog.hpp"
#include "reports/text.hpp"
#include "spec/names.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBuildScript = "build.sh";

struct Language {
  std::string_view name;
  std::string_view source;  // what the user fills in
  bool is_compiled = true;
};

constexpr Language kLanguages[] = {{"c++", "adapter.cpp"},
                                   {"cuda", "adapter.cu"},
                                   {"hip", "adapter.hip"},
                                   {"python", "adapter.py", false},
                                   {"rust", "src/lib.rs"}};

// Each is named LANGUAGE/FILE.
#include "templates.inc"

// Adds the file to `made` as soon as it exists.
void create(const fs::path& path, const std::string& text, std::vector<fs::path>& made) {
  const auto refusal = [&](const std::string& reason) {
    return InputError("cannot write {}: {}", path.string(), reason);
  };
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) throw refusal(error.message());
  std::FILE* file = std::fopen(path.c_str(), "wx");
  if (file == nullptr)
    throw refusal(errno == EEXIST ? "it exists; name another folder" : std::strerror(errno));
  made.push_back(path);
  const bool is_written = std::fputs(text.c_str(), file) != EOF;
  if (std::fclose(file) != 0 || !is_written) throw refusal(std::strerror(errno));
  if (path.filename() == kBuildScript)
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec, fs::perm_options::add);
}

void create_files(const Language& language, const fs::path& folder) {
  const std::string prefix = fmt::format("{}/", language.name);
  const std::string headers = shell_quoted(header_folder());
  std::vector<fs::path> made;
  try {
    for (const auto& [name, text] : kTemplates) {
      if (!name.starts_with(prefix)) continue;
      create(folder / name.substr(prefix.size()),
             boost::replace_first_copy(std::string(text), "@HEADERS@", headers), made);
    }
  } catch (...) {
    for (const fs::path& path : made) std::remove(path.c_str());
    throw;
  }
}

// A path that neither the shell nor a program takes for anything else.
std::string shell_word(const fs::path& path) {
  const bool misleads =
      path.string().starts_with('-') || path.string().find('=') != std::string::npos;
  return printable(shell_quoted(misleads ? "." / path : path));
}

}  // namespace

ExitStatus init_command(const InitCommand& command) {
  const Language& language =
      find_named("language", command.language, kLanguages, std::mem_fn(&Language::name));
  const fs::path& folder = command.folder;
  if (folder.empty()) throw InputError("the folder's name is empty");
  create_files(language, folder);

  fmt::print("Put your own code in {}. It works as it is:\n", shell_word(folder / language.source));
  if (language.is_compiled) fmt::print("  {}\n", shell_word(folder / kBuildScript));
  fmt::print("  mxconform run {}\n",
             shell_word(folder / (language.is_compiled ? "adapter.so" : language.source)));
  return ExitStatus::kPassed;
}

}  // namespace mxconform
