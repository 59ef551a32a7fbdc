#include "harness/hashes.hpp"

#include <fmt/format.h>
#include <nettle/sha2.h>

#include <array>
#include <fstream>
#include <sstream>

namespace mxconform {

std::string sha256_of_text(std::string_view text) {
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, text.size(), reinterpret_cast<const std::uint8_t*>(text.data()));
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&context, digest.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256_of_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf()))
    throw InputError(fmt::format("cannot read {}", path.string()));
  return sha256_of_text(bytes.view());
}

std::string sha256_of_plan(const std::vector<PlannedCase>& plan, std::uint64_t seed) {
  std::string text = fmt::format("seed {}\n", seed);
  for (const PlannedCase& entry : plan) {
    text += fmt::format("{} {} {} {} {}\n", entry.operation().name, entry.plan.name,
                        entry.plan.planned, entry.plan.unit, entry.plan.indices);
  }
  return sha256_of_text(text);
}

}  // namespace mxconform
