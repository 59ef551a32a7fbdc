// The code that a worker has loaded. An adapter's hash says nothing of the libraries and modules
// behind it.
#pragma once

#include <set>
#include <string>

namespace mxconform {

struct CodeFile {
  std::string name;  // the same wherever it is installed: libmine.so, mine/casts.py
  std::string path;
  std::string build;  // the linker's build ID, or a SHA-256

  auto operator<=>(const CodeFile&) const = default;
};

using Code = std::set<CodeFile>;

// In a worker, before it loads the adapter. The system's libraries that it has by then, such as the
// C library, are left out: they differ among the nodes of a cluster.
void leave_out_runtime();
// In a worker: a file that its interpreter runs. Thread-safe.
void note_code(const CodeFile& file);

struct NewCode {
  Code files;  // a program, or a library with no build ID, has an empty `build`
  // A library was closed, so one may have run that is not listed.
  bool is_partial = false;
};

// In a worker: what it has loaded since the last call.
NewCode take_new_code();

// In the parent: fills each empty `build`, and hashes a file once while it stays as it is.
Code with_hashes(const Code& code);

// Empty unless a file of `later` is another build of one in `earlier`; then says which.
std::string changed_code(const Code& earlier, const Code& later);

}  // namespace mxconform
