#include "harness/workers/loaded_code.hpp"

#include <fmt/format.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "harness/workers/keeper.hpp"
#include "results/hashes.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

// How many libraries the loader has opened and closed so far.
using LoaderCounts = std::pair<std::uint64_t, std::uint64_t>;

struct Ledger {
  std::mutex mutex;
  Code seen;
  Code fresh;
  std::optional<LoaderCounts> counts;  // at the last take_new_code
} ledger;

// Empty if it has none.
std::string build_id(const dl_phdr_info& library) {
  for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::size_t alignment = segment.p_align == 8 ? 8 : 4;
    const auto padded = [&](std::size_t size) { return (size + alignment - 1) & ~(alignment - 1); };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    const auto* notes = reinterpret_cast<const std::uint8_t*>(library.dlpi_addr + segment.p_vaddr);
    ElfW(Nhdr) note{};
    for (std::size_t at = 0; at + sizeof(note) <= segment.p_memsz;) {
      std::memcpy(&note, notes + at, sizeof(note));
      const std::size_t value = padded(at + sizeof(note) + note.n_namesz);
      if (value + note.n_descsz > segment.p_memsz) break;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
          std::memcmp(notes + at + sizeof(note), ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
        return fmt::format("{:02x}", fmt::join(std::span(notes + value, note.n_descsz), ""));
      at = padded(value + note.n_descsz);
    }
  }
  return "";
}

int add_library(dl_phdr_info* library, std::size_t /*size*/, void* libraries) {
  std::error_code no_file;
  // The program itself has no name here, and the kernel's own library no folder.
  const fs::path file =
      *library->dlpi_name == '\0' ? fs::canonical("/proc/self/exe", no_file) : library->dlpi_name;
  if (file.has_parent_path()) {
    static_cast<Code*>(libraries)->insert(
        {file.filename(), fs::absolute(file, no_file), build_id(*library)});
  }
  return 0;
}

Code loaded_libraries() {
  Code libraries;
  dl_iterate_phdr(add_library, &libraries);
  return libraries;
}

LoaderCounts loader_counts() {
  LoaderCounts counts;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* out) {
        *static_cast<LoaderCounts*>(out) = {library->dlpi_adds, library->dlpi_subs};
        return 1;
      },
      &counts);
  return counts;
}

bool is_the_systems(std::string_view path) {
  return std::ranges::any_of(std::array{"/lib", "/usr/lib", "/usr/bin/", "/usr/sbin/"},
                             [&](const char* folder) { return path.starts_with(folder); });
}

// Such as a simulator that the target keeps running.
void note_programs_under(pid_t parent) {
  for (const pid_t child : children_of(parent)) {
    std::error_code ended;
    const fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", child), ended);
    if (!ended && !is_the_systems(program.native()) &&
        program != fs::read_symlink("/proc/self/exe"))
      note_code({program.filename(), program});
    note_programs_under(child);
  }
}

// Empty if the file is gone, as one that was compiled for a single use.
std::string cached_sha256(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, fs::file_time_type>, std::string> hashes;
  std::error_code gone;
  const fs::file_time_type written = fs::last_write_time(path, gone);
  const std::lock_guard lock(mutex);
  std::string& hash = hashes[{path, written}];
  try {
    if (hash.empty()) hash = sha256_of_file(path);
  } catch (const InputError&) {
    return "";
  }
  return hash;
}

std::vector<CodeFile> named(const Code& code, const std::string& name) {
  std::vector<CodeFile> files;
  for (auto file = code.lower_bound({name}); file != code.end() && file->name == name; ++file)
    files.push_back(*file);
  return files;
}

bool is_one_build(const std::vector<CodeFile>& files) {
  return std::ranges::adjacent_find(files, std::not_equal_to(), &CodeFile::build) == files.end();
}

}  // namespace

void leave_out_runtime() {
  for (const CodeFile& library : loaded_libraries()) {
    std::error_code no_file;
    if (is_the_systems(fs::canonical(library.path, no_file).native())) ledger.seen.insert(library);
  }
}

void note_code(const CodeFile& file) {
  const std::lock_guard lock(ledger.mutex);
  if (ledger.seen.insert(file).second) ledger.fresh.insert(file);
}

NewCode take_new_code() {
  const LoaderCounts now = loader_counts();
  const std::optional<LoaderCounts> before = std::exchange(ledger.counts, now);
  if (before != now) std::ranges::for_each(loaded_libraries(), note_code);
  siginfo_t any_child{};
  if (waitid(P_ALL, 0, &any_child, WEXITED | WNOHANG | WNOWAIT) == 0) note_programs_under(getpid());
  const std::lock_guard lock(ledger.mutex);
  return {std::exchange(ledger.fresh, {}), before && before->second != now.second};
}

Code with_hashes(const Code& code) {
  Code hashed;
  for (CodeFile file : code) {
    if (file.build.empty()) file.build = cached_sha256(file.path);
    hashed.insert(std::move(file));
  }
  return hashed;
}

// A file that only one of them loaded may be a kernel picked for its processor. Files that are
// compiled on demand share a name, and only their paths tell them apart.
std::string changed_code(const Code& earlier, const Code& later) {
  for (const CodeFile& file : later) {
    const std::vector<CodeFile> namesakes = named(earlier, file.name);
    const bool name_tells = is_one_build(namesakes) && is_one_build(named(later, file.name));
    for (const CodeFile& old : namesakes) {
      if (old.build == file.build || (!name_tells && old.path != file.path)) continue;
      return fmt::format("the build ID or hash of {} is {}, not {}", file.name, file.build,
                         old.build);
    }
  }
  return "";
}

}  // namespace mxconform
