// A worker runs under a keeper: a process that only waits, and then ends all that the target has
// started. A process group would not do: a daemon leaves it, and Ctrl-Z would not reach it.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <vector>

namespace mxconform {

// Tells a keeper to end its worker at once. No terminal or scheduler sends it.
inline int keeper_signal() { return SIGRTMIN; }

std::vector<pid_t> children_of(pid_t wanted);

// Returns in a new process. This one becomes its keeper, and ends as that does: with its exit
// status, or by its signal. Whatever kills the parent, the keeper gets keeper_signal().
void fork_under_keeper();

}  // namespace mxconform
