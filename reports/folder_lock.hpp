// Keeps two commands from writing into one folder, on one machine or over a shared file system.
#pragma once

#include <filesystem>

namespace mxconform {

// The lock dies with the process, however that ends.
class FolderLock {
 public:
  // Makes the folder. Throws InputError if it cannot be written, or if another process holds it.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  // False if another process holds it.
  bool try_to_lock();

  std::filesystem::path file_;
  int descriptor_ = -1;
  bool made_folder_ = false;
};

}  // namespace mxconform
