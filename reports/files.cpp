#include "reports/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "harness/record_json.hpp"

namespace mxconform {

void write_file(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path draft = fmt::format("{}.{}.part", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << text;
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string reason = std::strerror(errno);
  std::remove(draft.c_str());
  throw InputError(fmt::format("cannot write {}: {}", path.string(), reason));
}

std::filesystem::path write_result(const std::filesystem::path& folder, const Result& result) {
  write_file(folder / "result.json", to_json_text(result));
  return folder / "result.json";
}

}  // namespace mxconform
