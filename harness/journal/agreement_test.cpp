#include "harness/journal/agreement.hpp"

#include <gtest/gtest.h>

namespace mxconform {
namespace {

Opening started_with(const std::string& name, const std::string& processor) {
  Opening opening;
  opening.run.machine["processor"] = processor;
  if (!name.empty()) opening.code.insert({name, "/opt/" + name, "build of " + name});
  return opening;
}

TEST(Attempts, OnlyAnotherProcessorMayGetAnotherLibrary) {
  const Opening first = started_with("libavx2.so.2", "old");
  EXPECT_EQ(other_code_at_start(first, started_with("libavx512.so.2", "new")), "");
  EXPECT_NE(other_code_at_start(first, started_with("libavx512.so.2", "old")), "");
  EXPECT_NE(other_code_at_start(first, started_with("fast.py", "new")), "");
}

TEST(Attempts, AProgramMayBeSeenLateButNotReplaced) {
  const Opening first = started_with("simulator", "old");
  EXPECT_EQ(other_code_at_start(first, started_with("", "old")), "");
  EXPECT_NE(other_code_at_start(first, started_with("emulator", "old")), "");
}

}  // namespace
}  // namespace mxconform
