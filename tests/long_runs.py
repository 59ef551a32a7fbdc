"""What the tests of --resume, shards and Slurm share."""

import json

JOURNAL = "mxconform.journal"
# 2^32 inputs in 64 slices, with wrong ones in several of them.
SWEEP = ("faulty:ties-away", "--only", "encode/f32/e2m1/sat")
# A few slices that take no time.
SMALL = ("reference", "--only", "decode/e2m1/f32")

# It does what files in the current folder, and the environment, tell it to.
OBEDIENT = r"""
#include <mxconform/adapter.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
static float e2m1(std::uint8_t code) {
  const float sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  return code & 8 ? -sizes[code & 7] : sizes[code & 7];
}
// The parent of this worker's keeper.
static pid_t program() {
  char path[64];
  std::snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
  pid_t parent = 0;
  if (std::fscanf(std::fopen(path, "r"), "%*d %*s %*c %d", &parent) != 1) std::abort();
  return parent;
}
MXCONFORM_ADAPTER(lib, "obedient", "1") {
  if (const char* uuid = std::getenv("UUID")) lib.fact("device-uuid", uuid);
  if (const char* driver = std::getenv("DRIVER")) lib.fact("driver", driver);
  lib.add("decode/e2m1/f32", [](std::uint8_t code) { return e2m1(code); });
  auto& last = lib.add("decode/e2m1/f32:as=last", [](const std::uint8_t* in, float* out, size_t n) {
    if (std::rename("kill-worker", "done") == 0) std::raise(SIGKILL);
    if (std::rename("crash", "done") == 0) std::raise(SIGSEGV);
    if (std::rename("kill-parent", "done") == 0) kill(program(), SIGKILL), pause();
    if (std::rename("wait", "waiting") == 0) while (access("waiting", F_OK) == 0) usleep(10000);
    for (size_t i = 0; i < n; ++i) out[i] = e2m1(in[i]);
  });
  if (std::getenv("SIMULATED")) last.in_simulation();
  lib.add("encode/f32/e2m1/sat", [](float) -> std::uint8_t { __builtin_trap(); });
}
"""
DECODES = ("--only", "decode/*", "--jobs", "1")


def timeless(folder):
    """All that does not depend on when its slices ran."""
    result = json.loads((folder / "result.json").read_text())
    del result["seconds"]
    result.pop("resumed", None)
    return result
