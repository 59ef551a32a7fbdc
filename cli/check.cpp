#include "cli/commands.hpp"
#include "reports/files.hpp"
#include "reports/folder_lock.hpp"
#include "reports/terminal.hpp"

namespace mxconform {

ExitStatus check_command(const CheckCommand& command) {
  {
    const FolderLock lock(command.out, FolderLock::Hold::kBrief);
    retire_results(command.out);
    prepare_for_result(command.out);
  }
  const Result result = check_recording(command.options);
  print_result(result.target.name + " " + result.target.version, result);
  const FolderLock lock(command.out, FolderLock::Hold::kBrief);
  print_line("Report: " + write_result(command.out, result).string());
  return exit_status_of(result);
}

}  // namespace mxconform
