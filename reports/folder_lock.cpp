#include "reports/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "reports/files.hpp"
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

// Every user who can reach the file may lock it, so one that a killed run left stops nobody.
int open_or_make(const std::filesystem::path& file) {
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  constexpr mode_t kForEveryone = 0666;
  for (;;) {
    const int made = open(file.c_str(), kFlags | O_CREAT | O_EXCL, kForEveryone);
    if (made >= 0) fchmod(made, kForEveryone);  // whatever the umask
    if (made >= 0 || errno != EEXIST) return made;
    const int found = open(file.c_str(), kFlags);
    if (found >= 0 || errno != ENOENT) return found;
  }
}

// A brief hold covers the first byte, and a long one the second as well.
bool is_held_for_long(int descriptor) {
  return lseek(descriptor, 1, SEEK_SET) < 0 || lockf(descriptor, F_TEST, 1) != 0;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder, Hold hold)
    : file_(folder / ".mxconform-lock") {
  std::error_code error;
  // After a brief hold the folder stays: others may be waiting for it.
  removes_folder_ = std::filesystem::create_directories(folder, error) && hold == Hold::kLong;
  if (error) throw_write_error("--out " + folder.string(), error);
  for (int tries = 0; !try_to_lock(hold); std::this_thread::sleep_for(kBetweenTries)) {
    if (is_held_for_long(descriptor_)) ++tries;
    close(descriptor_);
    if (tries == kTries) {
      throw InputError(
          "--out {}: another mxconform is writing there; give each run a folder of its own",
          folder.string());
    }
  }
}

// A POSIX lock: NFS takes it to the server, and no worker inherits it.
bool FolderLock::try_to_lock(Hold hold) {
  const std::string folder = file_.parent_path();
  descriptor_ = open_or_make(file_);
  if (descriptor_ < 0) {
    const std::error_code error(errno, std::generic_category());
    std::error_code unreadable;
    if (!std::filesystem::exists(std::filesystem::symlink_status(file_, unreadable)))
      throw_write_error("--out " + folder, error);
    throw InputError("cannot open {}: {}; delete it if no mxconform is writing there",
                     file_.string(), error.message());
  }
  // Its last holder may have removed it since we opened it.
  if (lockf(descriptor_, F_TLOCK, hold == Hold::kBrief ? 1 : 2) == 0)
    return is_same_file(descriptor_, file_);
  if (errno == EACCES || errno == EAGAIN) return false;
  const std::string reason = std::strerror(errno);
  fmt::print(stderr, "mxconform: --out {} cannot be locked ({}), so keep other runs out of it\n",
             printable(folder), reason);
  return true;
}

FolderLock::~FolderLock() {
  unlink(file_.c_str());
  close(descriptor_);
  // This fails unless it is empty, as after a refusal.
  if (removes_folder_) rmdir(file_.parent_path().c_str());
}

}  // namespace mxconform
