// Joins the shards of one run into the result that the whole run would have given.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/journal/journal_file.hpp"

namespace mxconform {

struct SavedShard {
  std::filesystem::path folder;
  JournalContents journal;  // with an opening
  // Without one, its last attempt was stopped or refused, and the journal may be of an older run.
  bool has_result = false;
};

// `shards` is not empty, and `lacks` is what the caller has missed already. Throws InputError if a
// shard is repeated or foreign; one that is missing or unfinished makes the result incomplete.
Result merge_shards(std::vector<SavedShard> shards, std::vector<std::string> lacks);

}  // namespace mxconform
