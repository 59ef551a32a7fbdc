// One GoogleTest test for each operation of a target. C++17; docs/gate.md is the manual.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <functional>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace mxconform {

struct TestOptions {
  std::string program;  // the path of mxconform
  std::string target;
  std::string baseline = {};
  std::vector<std::string> arguments = {};  // for `mxconform run`
  std::string out = "mxconform-results";    // gets a folder for each test
};

namespace gtest_detail {

struct Outcome {
  bool passed;
  std::string output;
};

inline Outcome run(const TestOptions& options, std::vector<std::string> words,
                   const char* redirection) {
  words.insert(words.begin(), options.program);
  if (!options.baseline.empty()) words.insert(words.end(), {"--baseline", options.baseline});
  std::string command;
  for (const std::string& word : words) {
    command += '\'';
    for (const char letter : word) command += letter == '\'' ? "'\\''" : std::string(1, letter);
    command += "' ";
  }
  std::FILE* pipe = popen((command + redirection).c_str(), "r");
  if (pipe == nullptr) return {false, "cannot start " + command};
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  return {pclose(pipe) == 0, output};
}

class Test : public testing::Test {
 public:
  explicit Test(std::function<Outcome()> body) : body_(std::move(body)) {}

  void TestBody() override {
    const Outcome outcome = body_();
    if (!outcome.passed) FAIL() << outcome.output;
  }

 private:
  std::function<Outcome()> body_;
};

inline void add(const std::string& suite, const std::string& name,
                const std::function<Outcome()>& body) {
  testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [body] { return new Test(body); });
}

}  // namespace gtest_detail

// Call it before RUN_ALL_TESTS, as from a static initialiser. encode/f32/e4m3/sat becomes the test
// encode_f32_e4m3_sat; a target that cannot be listed gets one test, which fails.
inline bool register_tests(const std::string& suite, const TestOptions& options) {
  using gtest_detail::Outcome;
  const std::vector<std::string> list{"list", options.target, "--names"};
  const Outcome listed = gtest_detail::run(options, list, "2>/dev/null");
  if (!listed.passed || listed.output.empty()) {
    gtest_detail::add(suite, "target_loads", [=] {
      return Outcome{false, gtest_detail::run(options, list, "2>&1").output};
    });
    return false;
  }
  std::set<std::string> taken;
  std::istringstream lines(listed.output);
  for (std::string operation; std::getline(lines, operation);) {
    std::string name = operation;
    std::replace_if(
        name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; },
        '_');
    while (!taken.insert(name).second) name += '_';
    std::vector<std::string> words{"run",     options.target, "--only",
                                   operation, "--out",        options.out};
    words.back().append("/").append(suite).append(".").append(name);
    words.insert(words.end(), options.arguments.begin(), options.arguments.end());
    gtest_detail::add(suite, name, [=] { return gtest_detail::run(options, words, "2>&1"); });
  }
  return true;
}

}  // namespace mxconform
