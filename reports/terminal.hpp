// A run as text on standard output.
#pragma once

#include <optional>

#include "harness/run/run.hpp"
#include "reports/progress.hpp"

namespace mxconform {

class TerminalReport : public Observer {
 public:
  void started(const Result& result, const std::string& notice) override;
  void progressed(Headway headway) override;
  void finished(std::span<const CaseResult> cases) override;
  void summarize(const Result& result);

 private:
  std::optional<Progress> progress_;
};

void print_line(const std::string& text);

// The whole of a result that was not run here: one read from a table, or merged from shards.
void print_result(const std::string& title, const Result& result);
void print_combined(const Result& combined);

void print_formats(const Result& result);
void print_objections(std::span<const Objection> objections);
// What --baseline and --require found; nothing if neither was given.
void print_gate(const Result& result);

}  // namespace mxconform
