#include "results/hashes.hpp"

#include <fmt/format.h>
#include <nettle/sha2.h>

#include <array>
#include <fstream>
#include <sstream>

namespace mxconform {

namespace {

std::string sha256_of(std::istream& bytes, const std::stop_token& stop = {}) {
  sha256_ctx context{};
  sha256_init(&context);
  std::array<char, 1 << 16> chunk{};
  while (!stop.stop_requested() && bytes.read(chunk.data(), chunk.size()).gcount() > 0)
    sha256_update(&context, bytes.gcount(), reinterpret_cast<const std::uint8_t*>(chunk.data()));
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&context, digest.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string sha256_of_file(const std::filesystem::path& path, const std::stop_token& stop) {
  std::ifstream file(path, std::ios::binary);
  std::string digest = sha256_of(file, stop);
  if (!file.eof()) throw InputError("cannot read {}", path.string());
  return digest;
}

std::string sha256_of_plan(const std::vector<PlannedCase>& plan, std::uint64_t seed) {
  std::string text = fmt::format("seed {}\n", seed);
  for (const PlannedCase& entry : plan) {
    text += fmt::format("{} {} {} {} {}\n", entry.operation().name, entry.plan.name,
                        entry.plan.planned, entry.plan.unit, entry.plan.indices);
  }
  std::istringstream bytes(text);
  return sha256_of(bytes);
}

}  // namespace mxconform
