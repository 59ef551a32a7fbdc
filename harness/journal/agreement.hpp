// What the attempts and shards of one run must agree on, and what may differ among them.
#pragma once

#include <span>
#include <string>

#include "harness/journal/journal_file.hpp"

namespace mxconform {

// Empty if the two test the same thing in the same way; else "--seed is 2, not 1", of `later`.
// Their shards' numbers are not compared, nor their code; see changed_code.
std::string disagreement(const Opening& earlier, const Opening& later);

// Empty unless one of them started with a file of code that the other did not; then says which.
std::string other_code_at_start(const Opening& earlier, const Opening& later);
std::string processor_of(const Opening& opening);

// Gives `run` the machines, devices and --meta of all.
void join_attempts(std::span<const Opening> openings, Result& run);

}  // namespace mxconform
