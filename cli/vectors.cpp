#include <fmt/core.h>
#include <unistd.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cstring>
#include <memory>

#include "cli/commands.hpp"
#include "oracle/notation.hpp"
#include "reports/text.hpp"

namespace mxconform {
namespace {

SheetFormat format_of(const VectorsCommand& command) {
  if (command.format) return *command.format;
  const std::string extension = boost::to_lower_copy(command.out.extension().string());
  if (extension == ".npy") return SheetFormat::kNpy;
  const bool is_memh = extension == ".memh" || extension == ".mem" || extension == ".hex";
  return is_memh ? SheetFormat::kMemh : SheetFormat::kCsv;
}

}  // namespace

ExitStatus vectors_command(const VectorsCommand& command) {
  VectorOptions options = command.options;
  options.format = format_of(command);
  if (command.out == "-") {
    if (options.format == SheetFormat::kNpy && isatty(STDOUT_FILENO) != 0)
      throw InputError("a .npy file is not for a terminal; name one with --out");
    write_vectors(options, [] { return stdout; });
    return ExitStatus::kPassed;
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(nullptr, std::fclose);
  try {
    const std::uint64_t rows = write_vectors(options, [&] {
      file.reset(std::fopen(command.out.c_str(), "wb"));
      if (!file) throw InputError("{}: {}", command.out.string(), std::strerror(errno));
      return file.get();
    });
    fmt::print("{} rows: {}\n", grouped(rows), printable(command.out.string()));
  } catch (...) {
    // Half of the vectors would pass for all of them.
    if (file && std::filesystem::is_regular_file(std::filesystem::symlink_status(command.out)))
      std::filesystem::remove(command.out);
    throw;
  }
  return ExitStatus::kPassed;
}

}  // namespace mxconform
