#include "harness/libraries.hpp"

#include <fmt/format.h>
#include <link.h>

#include <cstring>
#include <filesystem>
#include <span>

namespace mxconform {
namespace {

using Libraries = std::map<std::string, std::string>;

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
  // The program itself has no name here.
  const char* name = *library->dlpi_name == '\0' ? "/proc/self/exe" : library->dlpi_name;
  std::error_code no_file;
  const std::string path = std::filesystem::canonical(name, no_file);
  const bool is_system =
      path.starts_with("/lib") || path.starts_with("/usr/lib") || path.starts_with("/usr/bin/");
  if (no_file || is_system) return 0;
  const std::filesystem::path file = *library->dlpi_name == '\0' ? path : name;
  (*static_cast<Libraries*>(libraries))[std::filesystem::absolute(file, no_file)] =
      build_id(*library);
  return 0;
}

}  // namespace

Libraries loaded_libraries() {
  Libraries libraries;
  dl_iterate_phdr(add_library, &libraries);
  return libraries;
}

}  // namespace mxconform
