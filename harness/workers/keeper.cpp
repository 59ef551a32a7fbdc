#include "harness/workers/keeper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <system_error>
#include <vector>

#include "harness/workers/protocol.hpp"

namespace mxconform {
namespace {

// A simulator that has seen its input close may still be writing its log.
constexpr int kGracePolls = 100;
constexpr useconds_t kPollMicroseconds = 10'000;

bool has_living_child() {
  pid_t ended = 1;
  while (ended > 0) ended = waitpid(-1, nullptr, WNOHANG);
  return ended == 0;
}

// The children of each become ours. One of another user cannot be killed, and is not waited for.
void end_descendants() {
  while (has_living_child()) {
    std::vector<pid_t> killed = children_of(getpid());
    std::erase_if(killed, [](pid_t child) { return kill(child, SIGKILL) != 0; });
    if (killed.empty()) return;
    for (const pid_t child : killed) waitpid(child, nullptr, 0);
  }
}

int await_status(pid_t worker) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, keeper_signal());
  for (int status = 0;;) {
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended == worker) return status;
    if (ended <= 0 && sigwaitinfo(&awaited, nullptr) == keeper_signal()) kill(worker, SIGKILL);
  }
}

[[noreturn]] void keep(pid_t worker) {
  close(kSocketDescriptor);
  const int status = await_status(worker);
  for (int i = 0; status == 0 && i < kGracePolls && has_living_child(); ++i)
    usleep(kPollMicroseconds);
  end_descendants();
  if (WIFSIGNALED(status)) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    std::signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(WTERMSIG(status));
  }
  _exit(WEXITSTATUS(status));
}

}  // namespace

// /proc/PID/task/TID/children is not in every kernel.
std::vector<pid_t> children_of(pid_t wanted) {
  std::vector<pid_t> found;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", no_proc)) {
    // "PID (NAME) STATE PARENT ...", where NAME may hold anything.
    std::string line;
    if (!std::getline(std::ifstream(entry.path() / "stat"), line, '\0')) continue;
    pid_t process = 0;
    pid_t parent = 0;
    char state = 0;
    std::istringstream(line) >> process;
    std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
    if (process > 0 && parent == wanted) found.push_back(process);
  }
  return found;
}

void fork_under_keeper() {
  // Ctrl-C reaches the keeper too, which must outlast it.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, keeper_signal());
  const pid_t keeper = getpid();
  const pid_t worker = fork();
  if (worker < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (worker > 0) keep(worker);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(1);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace mxconform
