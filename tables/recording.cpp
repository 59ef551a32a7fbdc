#include "tables/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "oracle/notation.hpp"
#include "suites/core/digest.hpp"
#include "suites/plan.hpp"
#include "tables/stimuli.hpp"

namespace mxconform {
namespace {

Rows rows_of(const Operation& operation) { return suite_of(operation).rows(operation); }

std::vector<ColumnName> names_in(const Operation& operation, bool needs_outputs) {
  const Rows blank = rows_of(operation);
  std::vector<ColumnName> names;
  for (const Column& column : blank.columns) {
    names.push_back({std::string(column.name),
                     !column.if_absent && (needs_outputs || !column.is_output),
                     column.width * digits_of(*column.format), column.elements_each != 0});
  }
  // As a table's heading has them: the input before its scale.
  std::ranges::stable_partition(names, [](const ColumnName& any) { return any.name == "input"; });
  for (const SpareColumn& spare : blank.spares)
    names.push_back({.name = std::string(spare.name), .digits = digits_of(*operation.value)});
  return names;
}

void refuse_operands_beyond(const Operation& operation, const Header& header,
                            const std::string& file) {
  for (const SpareColumn& spare : rows_of(operation).spares) {
    if (header.has(spare.name))
      throw InputError("{}: column {}: {}", file, spare.name, spare.refusal);
  }
}

Operation operation_with(const Header& header, const RecordingOptions& options) {
  Operation operation = parse_operation(options.operation);
  for (const SpareColumn& spare : rows_of(operation).spares) {
    if (header.has(spare.name)) operation = parse_operation(operation.name + spare.option);
  }
  refuse_operands_beyond(operation, header, options.file);
  return operation;
}

std::map<std::string, std::string> facts_of(const Operation& operation, const Header& header) {
  std::map<std::string, std::string> facts = rows_of(operation).facts;
  if (!header.ignored().empty())
    facts["columns ignored"] =
        fmt::format("{:.200}", fmt::to_string(fmt::join(header.ignored(), ", ")));
  for (const Column& column : rows_of(operation).columns) {
    if (column.if_absent && !header.has(column.name)) {
      facts[std::string(column.name)] =
          fmt::format("no such column, so taken as {}", column.name == "c" ? 0 : 1);
    }
  }
  return facts;
}

// Returns the tiers that it planned: those asked for, and full where that costs nothing.
std::vector<Tier> plan_tiers(const Operation& operation, const RecordingOptions& options,
                             std::size_t length, Coverage& coverage) {
  if (rows_of(operation).usual_length != 0 && length > kLongestPlannedRow) return {};
  const Stimuli stimuli(operation, options.seed, length, options.tier);
  const bool has_full = operation.rounding != Rounding::kStochastic &&
                        (options.tier == Tier::kFull || stimuli.count(Tier::kFull) == 0);
  stimuli.list(Tier::kQuick, [&](const Rows& rows, std::size_t) {
    coverage.plan(Checklist::kQuick, rows);
    if (has_full) coverage.plan(Checklist::kFull, rows);
  });
  if (!has_full) return {Tier::kQuick};
  stimuli.list(Tier::kFull,
               [&](const Rows& rows, std::size_t) { coverage.plan(Checklist::kFull, rows); });
  for (const Bits scale : stimuli.swept_scales())
    coverage.plan_every_input(Checklist::kFull, scale);
  return {Tier::kQuick, Tier::kFull};
}

// `visit` returns false to stop.
template <class Visit>
void read_expected(const Operation& operation, const RecordingOptions& options, Visit visit) {
  const auto source = open_rows(options.expected, names_in(operation, false), options.table);
  refuse_operands_beyond(operation, source->header(), options.expected);
  Rows rows = rows_of(operation);
  rows.columns.resize(rows.inputs().size());
  while (source->read(rows) && visit(rows, *source)) {
  }
}

std::string first_missing(const Operation& operation, const RecordingOptions& options,
                          const Coverage& coverage) {
  std::string place;
  if (!std::filesystem::is_regular_file(options.expected)) return place;
  read_expected(operation, options, [&](const Rows& rows, const RowSource& source) {
    for (std::size_t row = 0; row < rows.count && place.empty(); ++row) {
      if (coverage.is_ticked(rows, row)) continue;
      place = fmt::format("{} {}", source.place_name() == "Line" ? "line" : "row", rows.line(row));
    }
    return place.empty();
  });
  return place;
}

void blame_undefined(std::uint64_t line, Tally& tally) {
  ++tally.checked;
  ++tally.wrong;
  Finding& finding = tally.blame(clause::kDefinedOutput);
  finding.digest_new(digest_of(std::array{line}));
  if (finding.takes_example(line))
    finding.example = {.description = "the output has x or z bits.", .site = {line}};
}

}  // namespace

Recording judge_recording(const RecordingOptions& options) {
  const auto source =
      open_rows(options.file, names_in(parse_operation(options.operation), true), options.table);
  Recording recording{operation_with(source->header(), options)};
  const Operation& operation = recording.operation;
  recording.facts = facts_of(operation, source->header());

  Rows rows = rows_of(operation);
  source->read(rows);
  if (rows.usual_length != 0) recording.length = rows.length;
  const std::unique_ptr<Coverage> coverage = coverage_of(rows);
  const std::vector<Tier> tiers = plan_tiers(operation, options, rows.length, *coverage);
  if (!options.expected.empty()) {
    read_expected(operation, options, [&](const Rows& expected, const RowSource&) {
      coverage->plan(Checklist::kExpected, expected);
      return true;
    });
  }

  const RowJudge judge = suite_of(operation).row_judge(operation, recording.tally);
  Tally undefined;
  try {
    do {
      recording.rows += rows.count + rows.undefined_lines.size();
      for (const std::uint64_t line : rows.undefined_lines) blame_undefined(line, undefined);
      coverage->tick(rows);
      judge.judge(rows);
    } while (source->read(rows));
  } catch (const BadRow& bad) {
    throw source->error(bad.line, bad.column, bad.what());
  }
  recording.facts.merge(source->facts());
  judge.finish(coverage->share(Checklist::kFull).is_whole());
  recording.tally.merge(std::move(undefined));
  conclude(operation, {}, recording.tally);
  for (Finding& finding : recording.tally.findings) {
    // A finding about two rows has no one place.
    if (finding.rank == Finding().rank) continue;
    finding.example.description.insert(
        0, fmt::format("{} {}: ", source->place_name(), finding.example.site.index));
  }

  for (const Tier tier : tiers)
    recording.coverage[tier] =
        coverage->share(tier == Tier::kQuick ? Checklist::kQuick : Checklist::kFull);
  const Share expected = coverage->share(Checklist::kExpected);
  recording.missing = expected.planned - expected.covered;
  if (recording.missing > 0) recording.first_missing = first_missing(operation, options, *coverage);
  return recording;
}

}  // namespace mxconform
