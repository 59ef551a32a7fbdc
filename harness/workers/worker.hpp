// In the parent: one worker process, started when needed and again after it dies. The parent never
// loads an adapter: CUDA and OpenMP do not survive a fork, and a crash must cost only one slice.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "harness/workers/catalog.hpp"
#include "harness/workers/protocol.hpp"

namespace mxconform {

struct Mishap {
  Accident kind;
  std::string message;
  // By a signal that a user, a scheduler or the kernel sends to stop a job: no fault of the target.
  bool was_interrupted = false;

  // Worth meeting again: each hang costs a time-out, and an interrupted job is to stop.
  bool is_cheap() const { return kind != Accident::kHang && !was_interrupted; }
};

struct Answer {
  Tally tally;
  std::optional<Mishap> mishap;
};

// The process dies with the thread that started it.
class Worker {
 public:
  using Seconds = std::chrono::duration<double>;
  // Loading, and the first call of each operation, which may compile code, get this many time-outs.
  static constexpr int kStartUpFactor = 10;

  Worker(Launch launch, Start start, Seconds timeout);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws InputError if the file is no adapter, and Unavailable if the process does not start.
  const Description& description();
  // What its processes have loaded since the last call.
  NewCode take_code();
  // Requests name operations by number, so every worker must offer the same ones.
  void expect(const Description& description) { description_ = description; }
  Answer ask(const Request& request);
  // Ends the process, with time for the target to flush what it printed.
  void retire();
  std::uint32_t device() const { return start_.device; }
  const Heartbeat& heartbeat() const { return *heartbeat_; }

 private:
  void spawn();
  // Fills `frame`, or says what became of the process.
  std::optional<Mishap> await(std::string& frame);
  bool is_alive() const;
  void add_code(const NewCode& code);
  // Returns its wait status.
  int stop(std::chrono::milliseconds grace);

  Launch launch_;
  Start start_;
  Seconds timeout_;
  int heartbeat_file_;
  Heartbeat* heartbeat_;
  pid_t process_ = 0;  // its keeper
  int socket_ = -1;
  Description description_;
  NewCode code_;
};

}  // namespace mxconform
