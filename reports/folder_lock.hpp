// Keeps two commands from writing into one folder, on one machine or over a shared file system.
#pragma once

#include <filesystem>

namespace mxconform {

// The lock dies with the process, however that ends.
class FolderLock {
 public:
  // For a whole command, or only while files are retired or written.
  enum class Hold { kLong, kBrief };

  // Makes the folder, and waits for whoever holds it briefly. Throws InputError if it cannot be
  // written, or if another process holds it for long.
  explicit FolderLock(const std::filesystem::path& folder, Hold hold = Hold::kLong);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  // If not, the file is left open.
  bool try_to_lock(Hold hold);

  std::filesystem::path file_;
  int descriptor_ = -1;
  bool removes_folder_ = false;
};

}  // namespace mxconform
