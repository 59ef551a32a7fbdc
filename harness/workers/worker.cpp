#include "harness/workers/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include "harness/workers/keeper.hpp"

namespace mxconform {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kPollMilliseconds = 50;
// A poll that took longer was suspended, as by Ctrl-Z, and the worker with it.
constexpr Worker::Seconds kLongestPoll = 2ms * kPollMilliseconds;

// For a keeper to end all that the target has started.
constexpr auto kLongestEnding = 10s;

int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

// Above the numbers that the worker gets, so that handing one over cannot overwrite the other.
int moved_up(int descriptor) {
  const int moved = checked(fcntl(descriptor, F_DUPFD_CLOEXEC, kHeartbeatDescriptor + 1), "fcntl");
  close(descriptor);
  return moved;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::vector<std::string> variables) {
  const auto name = [](std::string_view variable) {
    return variable.substr(0, variable.find('='));
  };
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    if (std::ranges::find(variables, name(*inherited), name) == variables.end())
      variables.emplace_back(*inherited);
  }
  return variables;
}

bool same_offer(const OfferedOperation& first, const OfferedOperation& second) {
  return first.name == second.name && first.not_offered == second.not_offered &&
         first.engine == second.engine;
}

Mishap death(int status) {
  if (WIFEXITED(status))
    return {Accident::kExit, fmt::format("called exit({})", WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  return {Accident::kCrash, fmt::format("crashed: {} (signal {})", strsignal(signal), signal),
          signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP};
}

}  // namespace

Worker::Worker(Launch launch, Start start, Seconds timeout)
    : launch_(std::move(launch)),
      start_(std::move(start)),
      timeout_(timeout),
      heartbeat_file_(moved_up(checked(memfd_create("heartbeat", MFD_CLOEXEC), "memfd_create"))) {
  checked(ftruncate(heartbeat_file_, sizeof(Heartbeat)), "ftruncate");
  void* memory =
      mmap(nullptr, sizeof(Heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED, heartbeat_file_, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "mmap");
  heartbeat_ = new (memory) Heartbeat{};
}

void Worker::retire() {
  if (process_ != 0) stop(2s);
}

Worker::~Worker() {
  retire();
  munmap(heartbeat_, sizeof(Heartbeat));
  close(heartbeat_file_);
}

void Worker::spawn() {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
  const int theirs = moved_up(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs, kSocketDescriptor);
  posix_spawn_file_actions_adddup2(&actions, heartbeat_file_, kHeartbeatDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  std::vector<std::string> environment = environment_with(launch_.environment);
  heartbeat_->beats = 0;
  heartbeat_->warm = false;
  const int error =
      posix_spawnp(&process_, launch_.command[0].c_str(), &actions, nullptr,
                   pointers_to(launch_.command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(theirs);
  socket_ = ends[0];
  if (error == 0) return;
  process_ = 0;
  close(socket_);
  throw Unavailable(fmt::format("cannot start {}: {}", launch_.command[0], std::strerror(error)));
}

bool Worker::is_alive() const {
  siginfo_t info{};
  return waitid(P_PID, process_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

int Worker::stop(std::chrono::milliseconds grace) {
  close(socket_);
  const auto wait_for = [&](std::chrono::milliseconds time) {
    for (const auto deadline = Clock::now() + time; is_alive() && Clock::now() < deadline;)
      std::this_thread::sleep_for(200us);
  };
  wait_for(grace);
  kill(process_, keeper_signal());
  wait_for(kLongestEnding);
  kill(process_, SIGKILL);
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return status;
}

std::optional<Mishap> Worker::await(std::string& frame) {
  std::uint64_t beats = heartbeat_->beats;
  Seconds waited = 0s;
  auto last_poll = Clock::now();
  for (pollfd ready{socket_, POLLIN, 0};;) {
    if (poll(&ready, 1, kPollMilliseconds) > 0) {
      if (receive_frame(socket_, frame)) return std::nullopt;
      return death(stop(2s));
    }
    // A child of the target can keep the socket open.
    if (!is_alive()) return death(stop(0s));
    const auto now = Clock::now();
    waited += std::min<Seconds>(now - std::exchange(last_poll, now), kLongestPoll);
    if (beats != heartbeat_->beats) {
      beats = heartbeat_->beats;
      waited = 0s;
    }
    const Seconds limit = timeout_ * (beats % 2 == 1 && heartbeat_->warm ? 1 : kStartUpFactor);
    if (waited > limit) {
      stop(0s);
      return Mishap{Accident::kHang,
                    fmt::format("hung: no answer in {:g} s (--timeout)", limit.count())};
    }
  }
}

const Description& Worker::description() {
  if (process_ != 0) return description_;
  if (!launch_.missing.empty()) throw Unavailable(launch_.missing);
  spawn();
  std::string frame;
  std::optional<Mishap> mishap = await(frame);
  if (!mishap) {
    send_frame(socket_, serialize(start_));
    mishap = await(frame);
  }
  if (mishap) throw Unavailable("while loading, it " + mishap->message);
  auto greeting = deserialize<Greeting>(frame);
  if (!greeting.refusal.empty()) {
    stop(0s);
    throw InputError(greeting.refusal);
  }
  const std::vector<OfferedOperation>& expected = description_.operations;
  if (!expected.empty() &&
      !std::ranges::equal(expected, greeting.description.operations, same_offer)) {
    stop(0s);
    const std::string& reason = greeting.description.unavailable;
    throw Unavailable(
        reason.empty()
            ? "it offers other operations in another worker; register them in a fixed order"
            : reason);
  }
  add_code(greeting.code);
  return description_ = std::move(greeting.description);
}

void Worker::add_code(const NewCode& code) {
  code_.files.merge(with_hashes(code.files));
  code_.is_partial |= code.is_partial;
}

NewCode Worker::take_code() { return std::exchange(code_, {}); }

Answer Worker::ask(const Request& request) {
  description();
  heartbeat_->index = request.slice.first;
  heartbeat_->calls_begun = 0;
  heartbeat_->suspects = {};
  send_frame(socket_, serialize(request));
  std::string frame;
  if (auto mishap = await(frame)) return {{}, std::move(mishap)};
  auto reply = deserialize<Reply>(frame);
  add_code(reply.code);
  if (reply.error.empty()) return {std::move(reply.tally)};
  // A device's context does not recover from a fault.
  if (description_.device_count > 0) stop(2s);
  return {std::move(reply.tally), Mishap{Accident::kException, "failed: " + reply.error}};
}

}  // namespace mxconform
