#include "harness/journal/journal_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <boost/endian/buffers.hpp>
#include <cstring>
#include <fstream>
#include <system_error>

#include "harness/workers/protocol.hpp"
#include "suites/core/digest.hpp"

namespace mxconform {
namespace {

constexpr std::string_view kTitle = "Journal of mxconform ";
constexpr std::size_t kLongestFirstLine = 64;
constexpr std::uint32_t kLargestRecord = std::uint32_t{1} << 29;
constexpr std::chrono::seconds kBetweenSyncs(30);
// A payload's first byte.
constexpr char kOpening = 'O';
constexpr char kSlice = 'S';

struct RecordHead {
  boost::endian::little_uint32_buf_t size;
  boost::endian::little_uint64_buf_t checksum;
};

// The version that the first line names; empty if that line is not whole.
std::string read_version(std::istream& file) {
  std::array<char, kLongestFirstLine> line{};
  if (!file.getline(line.data(), line.size()).good()) return "";
  const std::string_view text(line.data());
  return std::string(text.starts_with(kTitle) ? text.substr(kTitle.size()) : "");
}

void decode(std::string_view payload, JournalContents& contents) {
  if (payload.starts_with(kOpening)) {
    contents.openings.push_back(deserialize<Opening>(payload.substr(1)));
  } else if (payload.starts_with(kSlice) && !contents.openings.empty()) {
    contents.slices.push_back(deserialize<FinishedSlice>(payload.substr(1)));
  } else {
    throw InputError("this record does not belong here");
  }
}

void read_records(std::istream& file, std::uint64_t size, JournalContents& contents) {
  std::uint64_t offset = file.tellg();
  std::string payload;
  for (RecordHead head{}; file.read(reinterpret_cast<char*>(&head), sizeof(head));) {
    const std::uint64_t next = offset + sizeof(head) + head.size.value();
    if (head.size.value() > kLargestRecord || next > size) return;
    payload.resize(head.size.value());
    if (!file.read(payload.data(), static_cast<std::streamsize>(payload.size())) ||
        digest_of(payload, contents.end.checksum) != head.checksum.value())
      return;
    at_place(fmt::format("byte {}: ", offset), [&] { decode(payload, contents); });
    offset = next;
    contents.end = {offset, head.checksum.value()};
  }
}

}  // namespace

Code JournalContents::code() const {
  Code all;
  for (const Opening& opening : openings) all.insert(opening.code.begin(), opening.code.end());
  for (const FinishedSlice& finished : slices)
    all.insert(finished.code.files.begin(), finished.code.files.end());
  return all;
}

JournalContents read_journal(const std::filesystem::path& path) {
  try {
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(path, error);
    if (error) throw InputError(error.message());
    std::ifstream file(path, std::ios::binary);
    if (!file) throw InputError(std::strerror(errno));
    JournalContents contents;
    const std::string version = read_version(file);
    if (version == MXCONFORM_VERSION) {
      read_records(file, size, contents);
    } else if (!version.empty()) {
      throw InputError("it was made by mxconform {}, and this is {}", version, MXCONFORM_VERSION);
    }
    // To a resumed run, a failed read must not look like a torn end, which it would cut off.
    if (file.bad()) throw InputError(std::strerror(errno));
    contents.lost_bytes = size - contents.end.offset;
    return contents;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

Unavailable unwritable_journal(const std::filesystem::path& path) {
  const char* reason = std::strerror(errno);
  return Unavailable(fmt::format("cannot write {}: {}; mend that, and go on with --resume",
                                 path.string(), reason));
}

JournalWriter::JournalWriter(const std::filesystem::path& path, JournalEnd end)
    : path_(path),
      descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)),
      end_(end) {
  if (descriptor_ < 0) throw unwritable_journal(path);
  if (ftruncate(descriptor_, static_cast<off_t>(end.offset)) == 0) return;
  const int reason = errno;
  close(descriptor_);
  errno = reason;
  throw unwritable_journal(path);
}

JournalWriter::~JournalWriter() { close(descriptor_); }

void JournalWriter::append(const Opening& opening) { append_record(kOpening + serialize(opening)); }

void JournalWriter::append(const FinishedSlice& finished) {
  append_record(kSlice + serialize(finished));
  if (std::chrono::steady_clock::now() - synced_ > kBetweenSyncs) sync();
}

void JournalWriter::sync() {
  if (fdatasync(descriptor_) != 0) throw unwritable_journal(path_);
  synced_ = std::chrono::steady_clock::now();
}

// The end moves only once the record is whole, so the next one overwrites what a failure left.
void JournalWriter::append_record(const std::string& payload) {
  RecordHead head{};
  head.size = payload.size();
  head.checksum = digest_of(payload, end_.checksum);
  std::string bytes = end_.offset == 0 ? fmt::format("{}{}\n", kTitle, MXCONFORM_VERSION) : "";
  bytes.append(reinterpret_cast<const char*>(&head), sizeof(head)).append(payload);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor_, &bytes[done], bytes.size() - done,
                                 static_cast<off_t>(end_.offset + done));
    if (count <= 0) throw unwritable_journal(path_);
    done += count;
  }
  end_ = {end_.offset + bytes.size(), head.checksum.value()};
}

}  // namespace mxconform
