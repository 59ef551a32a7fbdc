#include "reports/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "reports/text.hpp"

namespace mxconform {
namespace {

using namespace std::chrono_literals;

// A process that was just killed takes a moment to let go.
constexpr int kTries = 50;
constexpr auto kBetweenTries = 20ms;

bool is_same_file(int descriptor, const std::filesystem::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder) : file_(folder / ".mxconform-lock") {
  std::error_code error;
  made_folder_ = std::filesystem::create_directories(folder, error);
  if (error) throw InputError(fmt::format("--out {}: {}", folder.string(), error.message()));
  for (int tries = 1; !try_to_lock(); ++tries) {
    if (tries == kTries) {
      throw InputError(fmt::format(
          "--out {}: another mxconform is writing there; give each run a folder of its own",
          folder.string()));
    }
    std::this_thread::sleep_for(kBetweenTries);
  }
}

// A POSIX lock: NFS takes it to the server, and no worker inherits it.
bool FolderLock::try_to_lock() {
  const std::string folder = file_.parent_path();
  descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (descriptor_ < 0) throw InputError(fmt::format("--out {}: {}", folder, std::strerror(errno)));
  if (lockf(descriptor_, F_TLOCK, 0) == 0) {
    // Its last holder may have removed it since we opened it.
    if (is_same_file(descriptor_, file_)) return true;
  } else if (errno != EACCES && errno != EAGAIN) {
    const std::string reason = std::strerror(errno);
    fmt::print(stderr, "mxconform: --out {} cannot be locked ({}), so keep other runs out of it\n",
               printable(folder), reason);
    return true;
  }
  close(descriptor_);
  return false;
}

FolderLock::~FolderLock() {
  unlink(file_.c_str());
  close(descriptor_);
  // This fails unless it is empty, as after a refusal.
  if (made_folder_) rmdir(file_.parent_path().c_str());
}

}  // namespace mxconform
