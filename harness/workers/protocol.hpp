// What the parent and a worker say to each other. The parent sends a Start and gets a Greeting;
// then each Request gets a Reply, until the parent closes the socket.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/workers/loaded_code.hpp"
#include "results/record.hpp"

namespace mxconform {

// Private descriptors, since targets print.
inline constexpr int kSocketDescriptor = 3;
inline constexpr int kHeartbeatDescriptor = 4;

struct Start {
  std::string variant;
  std::uint32_t device = 0;
  std::vector<std::string> wanted;
  std::uint64_t seed = 0;
  std::vector<FormatDefinition> formats = defined_formats();
};

struct Greeting {
  std::string refusal;  // why the file is no adapter
  Description description;
  NewCode code;
};

struct Request {
  std::size_t operation = 0;    // in the description
  std::size_t case_number = 0;  // in plan_cases
  std::string input;            // if set, the case is plan_input_case
  IndexRange slice;
  // To narrow an accident: the rows under suspicion, and which call of the one index they are in.
  IndexRange suspects;
  std::uint64_t call = 0;
  std::vector<InputRange> set_aside;  // see Declaration
};

struct Reply {
  std::string error;
  Tally tally;
  NewCode code;
};

// Shared memory, written by the worker, so that the parent knows where it was when it stopped.
struct Heartbeat {
  std::atomic<std::uint64_t> beats;  // odd while the target runs
  std::atomic<std::uint64_t> index;
  std::atomic<bool> warm;  // this operation has returned from a call before
  // Read only once the worker has answered or died.
  std::uint64_t calls_begun;  // at this index
  std::uint64_t rows;
  std::uint64_t offset;
  bool rows_are_independent;
  IndexRange suspects;
  std::array<char, 2048> suspect_input;
};

template <class Message>
std::string serialize(const Message& message);
// Throws InputError if the bytes are no such message.
template <class Message>
Message deserialize(std::string_view bytes);

// Length-prefixed. False if the other end is gone.
bool send_frame(int socket, const std::string& bytes);
bool receive_frame(int socket, std::string& bytes);

}  // namespace mxconform
