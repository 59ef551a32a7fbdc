#include "harness/recorded_dots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "harness/machine.hpp"
#include "harness/replay.hpp"
#include "harness/verdicts.hpp"
#include "oracle/dot_model.hpp"
#include "oracle/notation.hpp"
#include "suites/digest.hpp"
#include "suites/plan.hpp"
#include "suites/product_judge.hpp"

namespace mxconform {
namespace {

constexpr const char* kCaseName = "recorded";
constexpr std::size_t kElementsInBatch = std::size_t{1} << 16;

enum Column : std::size_t { kA, kB, kAScale, kBScale, kAddend, kOutput };

std::vector<TableColumn> columns(bool needs_output) {
  return {{"a", true}, {"b", true}, {"a_scale"}, {"b_scale"}, {"c"}, {"output", needs_output}};
}

Operation dot_operation(const std::string& name) {
  Operation operation = parse_operation(name);
  if (operation.kind != Kind::kDot)
    throw InputError(
        fmt::format("check takes a dot operation, such as dot/e4m3/e4m3/f32, not {}", name));
  if (operation.has_tensor_scale || operation.a.layout.packing != Packing::kBytes ||
      operation.b.layout.packing != Packing::kBytes)
    throw InputError("a table holds unpacked codes and no tensor scale; leave those options out");
  return operation;
}

// The inputs in the table's current row.
class RowParser {
 public:
  RowParser(const Operation& operation, const TableReader& table)
      : operation_(operation), table_(table), block_(block_length(operation)) {
    for (const auto& [operand, column] :
         {std::pair(&operation.a, kAScale), {&operation.b, kBScale}}) {
      if (table.has(column) && !operand->is_scaled())
        throw table.error("the operation says that this operand has no scales", column);
    }
  }

  DotRow parse() {
    const Factor a = factor(operation_.a, kA, kAScale, a_);
    const Factor b = factor(operation_.b, kB, kBScale, b_);
    if (a.codes.size() != b.codes.size())
      throw table_.error(
          fmt::format("a has {} codes and b has {}", a.codes.size(), b.codes.size()));
    const bool has_addend = table_.has(kAddend) && operation_.addend != nullptr;
    return {a, b, has_addend ? bits(*operation_.addend, kAddend) : 0};
  }

  Bits bits(const Format& format, Column column) const {
    try {
      return parse_bits(format, table_.cell(column));
    } catch (const InputError& cause) {
      throw table_.error(fmt::format("{:.200}", cause.what()), column);
    }
  }

 private:
  struct Storage {
    std::vector<std::uint16_t> codes;
    std::vector<std::uint8_t> scales;
  };

  void read(const Format& format, Column column, std::size_t expected,
            std::vector<std::uint16_t>& codes) const {
    try {
      std::vector<Bits> wide;
      parse_codes(format, table_.cell(column), expected, wide);
      codes.assign(wide.begin(), wide.end());
    } catch (const InputError& cause) {
      throw table_.error(fmt::format("{:.200}", cause.what()), column);
    }
  }

  Factor factor(const Operand& operand, Column of_codes, Column of_scales, Storage& storage) {
    const bool has_scales = table_.has(of_scales);
    if (has_scales) {
      read(*operand.block->scale, of_scales, 0, storage.codes);
      storage.scales.assign(storage.codes.begin(), storage.codes.end());
    }
    const std::size_t expected = block_ * (has_scales ? storage.scales.size() : 1);
    read(*operand.element, of_codes, expected, storage.codes);
    const std::size_t count = storage.codes.size();
    if (has_scales ? count != expected : count % block_ != 0) {
      throw table_.error(fmt::format("it has {} codes, not {} for each {}", count, block_,
                                     has_scales ? "scale" : "block"),
                         of_codes);
    }
    if (!has_scales && operand.is_scaled())
      storage.scales.assign(count / block_, power_of_two_code(*operand.block->scale, 0));
    return {storage.codes, storage.scales};
  }

  const Operation& operation_;
  const TableReader& table_;
  std::size_t block_;
  Storage a_;
  Storage b_;
};

std::uint64_t digest_of_row(const DotRow& row) {
  std::uint64_t digest = row.addend;
  for (const Factor* factor : {&row.a, &row.b})
    digest = digest_of(factor->codes, digest_of(factor->scales, digest));
  return digest;
}

// Gathers rows of one length into batches, judges them, and tries every model on them.
class RowJudge {
 public:
  RowJudge(const Operation& operation, Tally& tally)
      : operation_(operation), judge_(operation), modelled_(operation), tally_(tally) {
    for (const Model& model : kModels) {
      if (model.takes(operation)) matches_.emplace_back(&model, 0);
    }
  }

  void add(const DotRow& row, Bits result, std::uint64_t line) {
    const std::size_t length = row.a.codes.size();
    if (!batch_ || batch_->shape.length != length || lines_.size() == batch_->shape.a_rows) {
      flush();
      const std::size_t rows = divide_up(kElementsInBatch, length);
      batch_.emplace(operation_, ProductShape{rows, rows, length, Pairing::kRowByRow});
    }
    batch_->set_row(lines_.size(), row);
    results_.push_back(result);
    lines_.push_back(line);
    modelled_.load(row);
    for (auto& [model, count] : matches_) count += modelled_.reproduces(*model, result) ? 1 : 0;
  }

  void add_undefined(std::uint64_t line) {
    ++tally_.checked;
    ++tally_.wrong;
    Finding& finding = tally_.blame(clause::kDefinedOutput);
    finding.digest_new(digest_of(std::array{line}));
    if (finding.takes_example(line))
      finding.example = {.description = fmt::format("Line {}: the output has x or z bits.", line)};
  }

  void finish() {
    flush();
    note_worst_error(tally_);
    std::vector<std::string_view> complete;
    for (const auto& [model, count] : matches_) {
      tally_.counters[fmt::format("{}{}", kModelCounter, model->name)] = count;
      if (count == tally_.checked) complete.push_back(model->name);
    }
    std::ranges::stable_sort(matches_, std::greater(), &Match::second);
    std::vector<std::string> counts;
    counts.reserve(matches_.size());
    for (const auto& [model, count] : matches_)
      counts.push_back(fmt::format("{} {}", model->name, grouped(count)));
    if (counts.empty()) return;
    tally_.note(choice::kAccumulator,
                fmt::format("{} every row (rows matched: {})",
                            complete.empty() ? "no model reproduces"
                            : complete.size() == 1
                                ? fmt::format("{} reproduces", complete[0])
                                : fmt::format("{} each reproduce", fmt::join(complete, ", ")),
                            fmt::join(counts, "; ")),
                {tally_.checked, ""});
  }

 private:
  using Match = std::pair<const Model*, std::uint64_t>;

  void flush() {
    if (lines_.empty()) return;
    judge_.judge(batch_->rows(operation_, 0, lines_.size()), results_,
                 {.site = [&](std::size_t i) { return Site{.index = lines_[i]}; },
                  .place = [&](std::size_t i) { return fmt::format("Line {}", lines_[i]); },
                  .rank = lines_.front()},
                 Errors::kMeasured, tally_);
    results_.clear();
    lines_.clear();
  }

  const Operation& operation_;
  ProductJudge judge_;
  ModelledRow modelled_;
  Tally& tally_;
  std::vector<Match> matches_;
  std::optional<ProductBatch> batch_;
  std::vector<std::uint32_t> results_;
  std::vector<std::uint64_t> lines_;
};

// A simulator's x or z among the digits.
bool is_undefined(std::string_view cell) {
  if (cell.starts_with("0x") || cell.starts_with("0X")) cell.remove_prefix(2);
  return cell.find_first_of("xXzZ") != std::string_view::npos &&
         cell.find_first_not_of("0123456789abcdefABCDEFxXzZ") == std::string_view::npos;
}

// From the digest of each input to its first line.
using Inputs = std::unordered_map<std::uint64_t, std::uint64_t>;

Inputs expected_inputs(const Operation& operation, const CheckOptions& options) {
  Inputs inputs;
  if (options.expected.empty()) return inputs;
  TableReader table(options.expected, columns(false), options.table);
  RowParser parser(operation, table);
  while (table.next()) inputs.emplace(digest_of_row(parser.parse()), table.line());
  return inputs;
}

std::map<std::string, std::string> facts_of(const Operation& operation, const TableReader& table) {
  std::map<std::string, std::string> facts;
  if (!table.ignored().empty())
    facts["columns ignored"] = fmt::to_string(fmt::join(table.ignored(), ", "));
  for (const auto& [operand, column] :
       {std::pair(&operation.a, kAScale), {&operation.b, kBScale}}) {
    if (operand->is_scaled() && !table.has(column))
      facts[columns(true)[column].name] = "no such column, so taken as 1";
  }
  if (operation.addend != nullptr && !table.has(kAddend))
    facts["c"] = "no such column, so taken as 0";
  if (operation.accumulate.empty())
    facts["precision"] = "measured, not judged; declare it with :accumulate=";
  return facts;
}

}  // namespace

Result check_recorded_dots(const CheckOptions& options) {
  const auto began = std::chrono::steady_clock::now();
  Operation operation = dot_operation(options.operation);
  declared_accumulator(operation);
  TableReader table(options.file, columns(true), options.table);
  if (table.has(kAddend) && operation.addend == nullptr)
    operation = parse_operation(fmt::format("{}:addend={}", operation.name, operation.value->name));
  Inputs missing = expected_inputs(operation, options);

  CaseResult recorded{.operation = operation.name, .name = kCaseName, .unit = "rows"};
  RowParser parser(operation, table);
  RowJudge judge(operation, recorded.tally);
  for (; table.next(); ++recorded.planned) {
    const DotRow row = parser.parse();
    if (!missing.empty()) missing.erase(digest_of_row(row));
    if (is_undefined(table.cell(kOutput))) {
      judge.add_undefined(table.line());
    } else {
      judge.add(row, parser.bits(*operation.value, kOutput), table.line());
    }
  }
  judge.finish();
  conclude(operation, {}, recorded.tally);
  for (Finding& finding : recorded.tally.findings) {
    if (finding.example.input.empty()) continue;
    finding.replay =
        fmt::format("mxconform explain {} {}", shell_quoted(operation.name), finding.example.input);
  }
  recorded.planned += missing.size();
  recorded.not_run = "every input that the file does not hold";
  if (!missing.empty()) {
    recorded.not_run = fmt::format(
        "{} of the inputs in {}, first that of line {}", grouped(missing.size()), options.expected,
        std::ranges::min_element(missing, {}, &Inputs::value_type::second)->second);
  }
  recorded.verdict = verdict_of(recorded, options.strict);

  Result result{MXCONFORM_VERSION,
                std::string(kSpecificationRevision),
                options.file,
                {.name = options.file,
                 .version = "(recorded)",
                 .operations = {{operation.name}},
                 .facts = facts_of(operation, table)},
                describe_machine(),
                {.tier = Tier::kQuick, .cases = {kCaseName}, .strict = options.strict}};
  result.cases.push_back(std::move(recorded));
  result.formats = judge_formats(result);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return result;
}

}  // namespace mxconform
