#include <sys/socket.h>

#include <cerrno>

#include "harness/workers/protocol.hpp"

namespace mxconform {
namespace {

// Far above any real message: a larger length means that a target has written over the worker.
constexpr std::uint64_t kLargestFrame = std::uint64_t{1} << 28;

template <class Transfer>
bool transfer_all(std::size_t size, Transfer transfer) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}

bool receive_all(int socket, char* data, std::size_t size) {
  return transfer_all(size,
                      [&](std::size_t done) { return recv(socket, data + done, size - done, 0); });
}

}  // namespace

bool send_frame(int socket, const std::string& bytes) {
  const std::uint64_t size = bytes.size();
  const std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + bytes;
  return transfer_all(frame.size(), [&](std::size_t done) {
    return send(socket, &frame[done], frame.size() - done, MSG_NOSIGNAL);
  });
}

bool receive_frame(int socket, std::string& bytes) {
  std::uint64_t size = 0;
  if (!receive_all(socket, reinterpret_cast<char*>(&size), sizeof(size)) || size > kLargestFrame)
    return false;
  bytes.resize(size);
  return receive_all(socket, bytes.data(), size);
}

}  // namespace mxconform
