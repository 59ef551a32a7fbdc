// What the sittings of one run, resumed or sharded, must agree on, and what may differ among them.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "harness/journal_file.hpp"

namespace mxconform {

// From loaded_libraries: by the name of each file, its build ID, or its SHA-256 if it has none.
std::map<std::string, std::string> builds_of(const std::map<std::string, std::string>& libraries);

// Empty if the two test the same thing in the same way; else "--seed is 2, not 1", of `later`.
// Their shards' numbers are not compared.
std::string disagreement(const Opening& earlier, const Opening& later);

// The run of the first, with the machines, devices and --meta of all.
Result joint_run(std::span<const Opening> openings);

// Under each key, the different values in order, with semicolons between.
class JointValues {
 public:
  void add(const std::map<std::string, std::string>& values);
  std::map<std::string, std::string> text() const;

 private:
  std::map<std::string, std::set<std::string>> seen_;
};

}  // namespace mxconform
