// What a target was last seen to do, as a file that its owners review. docs/gate.md describes it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "results/record.hpp"

namespace mxconform {

struct FaultName {
  std::string operation;
  std::string id;  // of the clause

  auto operator<=>(const FaultName&) const = default;
};

// Where an unrepeatable fault lies: its finding's Pattern.
struct Place {
  std::uint64_t traits = 0;
  Bits least = 0;  // magnitude
  Bits most = 0;

  bool operator==(const Place&) const = default;
};

// A fault as one case shows it.
struct Signature {
  std::uint64_t count = 0;
  std::uint64_t digest = 0;
  std::optional<Place> place;

  bool operator==(const Signature&) const = default;
};

struct KnownFault {
  std::string reason;
  // These three are for the reviewer, and are not compared.
  std::string example;
  std::string clause;
  std::string requirement;
  // Its wrong results vary from run to run, so only their counts and places are compared.
  bool unrepeatable = false;
  std::map<std::string, Signature> cases;

  bool operator==(const KnownFault&) const = default;
};

// The values seen, by the id of their choice.
using Choices = std::map<std::string, std::set<std::string>>;

struct KnownOperation {
  std::string engine;
  std::string formats;              // the user's own that it names, with their fields
  std::map<Tier, Choices> choices;  // of the cases of each tier that has run
  // How many checks each case planned, or 0 if that is not known. A case that is missing is newer.
  std::map<std::string, std::uint64_t> cases;
  std::string declared;       // a digest of what the adapter said that shapes the plan
  bool unrepeatable = false;  // its choices are neither kept nor compared

  bool operator==(const KnownOperation&) const = default;
};

struct Baseline {
  std::uint64_t seed = 1;
  std::map<std::string, KnownOperation> operations;
  std::map<FaultName, KnownFault> faults;
  // One of these that an operation lacks was not seen. Any other is newer than the file.
  std::set<std::string> known_choices;

  bool operator==(const Baseline&) const = default;
};

std::string to_toml_text(const Baseline& baseline);
// Throws InputError, starting with the line number, if the text is no baseline.
Baseline from_toml_text(std::string_view text);

}  // namespace mxconform
