#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <set>

#include "harness/run/check.hpp"
#include "oracle/notation.hpp"
#include "results/combined.hpp"
#include "results/shards.hpp"
#include "results/verdicts.hpp"
#include "spec/conformance.hpp"
#include "suites/plan.hpp"

namespace mxconform {

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string result;
  for (const char* next = text.begin(); next != text.end();) {
    const char* start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    const bool is_control = (point < 0x20 && point != '\n') || (point >= 0x7f && point < 0xa0) ||
                            (point >= 0x202a && point <= 0x202e) ||
                            (point >= 0x2066 && point <= 0x2069);  // these reorder text
    // XML forbids the last two.
    if (is_control || point == utf::illegal || point == utf::incomplete || point == 0xfffe ||
        point == 0xffff) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else {
      result.append(start, next);
    }
  }
  return result;
}

std::string title_text(const Result& result) {
  const Selection& selection = result.selection;
  std::string title = fmt::format("{} {}", result.target.name, result.target.version);
  if (result.parts.empty()) {
    title += fmt::format(", tier {}, seed {}", name_of(selection.tier), selection.seed);
  } else {
    if (result.target.version.empty()) title.pop_back();
    title += fmt::format(", combined from {} part{}", result.parts.size(),
                         result.parts.size() == 1 ? "" : "s");
  }
  if (selection.is_shard()) title += ", shard " + shard_text(selection.shard);
  if (result.resumed) title += ", resumed";
  // A name must not be able to forge the next line.
  std::ranges::replace(title, '\n', ' ');
  return title;
}

std::string origin_text(const Result& result, const CaseResult& finished) {
  if (finished.part == 0) return "";
  return fmt::format("{}, part {}{}", label_of(result, finished), finished.part,
                     result.parts.at(finished.part - 1).in_full ? "" : ", not in full");
}

std::string filter_text(const Selection& selection) {
  std::vector<std::string> parts;
  for (const std::string& glob : selection.only) parts.push_back("--only " + glob);
  for (const std::string& glob : selection.cases)
    parts.push_back(glob == kRecordedCase ? "the rows of a file" : "--case " + glob);
  if (!selection.input.empty()) parts.push_back("--input " + selection.input);
  if (selection.index >= 0) parts.push_back(fmt::format("--index {}", selection.index));
  if (selection.is_shard()) parts.push_back("--shard " + shard_text(selection.shard));
  return fmt::to_string(fmt::join(parts, " "));
}

std::string count_text(const CaseResult& result, const Finding& finding) {
  if (!finding.unit.empty())
    return fmt::format("{} {} wrong", grouped(finding.count), finding.unit);
  return fmt::format("{} of {} {} wrong", grouped(finding.count),
                     grouped(result.tally.checked + result.tally.not_judged()), result.unit);
}

std::string clause_text(const Finding& finding) {
  return fmt::format("{} ({})", finding.clause, name_of(finding.level));
}

std::string site_text(const Site& site) {
  return fmt::format("position {} of {}{}", site.position, site.length,
                     site.offset == 0 ? "" : fmt::format(", {} bytes past alignment", site.offset));
}

std::string ranges_text(const Finding& finding) {
  constexpr std::size_t kMostRangesShown = 4;
  if (finding.ranges.empty()) return "";
  std::vector<std::string> parts;
  for (const InputRange range :
       std::span(finding.ranges).first(std::min(finding.ranges.size(), kMostRangesShown))) {
    parts.push_back(range.first == range.last
                        ? fmt::format("{:#x}", range.first)
                        : fmt::format("{:#x}..{:#x}", range.first, range.last));
  }
  const std::size_t more = finding.ranges.size() - parts.size();
  if (more > 0)
    parts.push_back(
        fmt::format("and {}{} more ranges", finding.ranges_cut ? "over " : "", grouped(more)));
  return fmt::format("Wrong inputs: {}", fmt::join(parts, ", "));
}

std::string lone_input_text(const Finding& finding) {
  if (finding.example.input.empty() || finding.example.site.length == 0 ||
      finding.replay.find(" --case ") == std::string::npos)
    return "";
  // A short input may be only some values of a block, moved to its start.
  const bool is_excerpt = finding.example.input.size() <= 48;
  return fmt::format("It is right when alone{}, and wrong at {}.",
                     is_excerpt ? ", as --input " + finding.example.input : "",
                     site_text(finding.example.site));
}

std::string coverage_text(const CaseResult& result) {
  return fmt::format("{} of {} {}", grouped(result.tally.checked), grouped(result.planned),
                     result.unit);
}

std::string unjudged_text(std::uint64_t count) {
  return count == 0 ? "" : fmt::format(", {} not judged", grouped(count));
}

std::uint64_t unjudged_in(std::span<const CaseResult> cases) {
  std::uint64_t count = 0;
  for (const CaseResult& result : cases) count += result.tally.not_judged();
  return count;
}

std::string shortfall_text(const CaseResult& result) {
  const Tally& tally = result.tally;
  if (judged_nothing(result)) {
    return fmt::format("nothing judged: none of {} {} could be told right or wrong",
                       grouped(tally.not_judged()), result.unit);
  }
  const auto aside = tally.counters.find(kSetAside);
  const std::string others =
      unjudged_text(tally.not_judged()) +
      (aside == tally.counters.end() ? "" : fmt::format(", {} set aside", grouped(aside->second)));
  if (result.errors.empty()) return fmt::format("{} checked{}", coverage_text(result), others);
  const std::string_view accident = name_of(result.errors.front().kind);
  const std::uint64_t reached = tally.checked + tally.not_judged();
  if (reached < result.planned) {
    return fmt::format("{} checked{}; the {} lost {}", coverage_text(result), others, accident,
                       grouped(result.planned - reached));
  }
  // A trial holds many inputs, and still counts when some of them are set aside.
  return fmt::format("the {} lost the inputs behind it; {} {} checked without them{}", accident,
                     grouped(tally.checked), result.unit, others);
}

std::vector<std::string> format_notes(const Result& result, std::string_view title) {
  const auto format = std::ranges::find(kBlockFormats, title, &BlockFormat::title);
  if (format == std::end(kBlockFormats)) return {};
  std::set<std::pair<std::string_view, std::string_view>> warnings;
  std::set<std::string_view> warned_clauses;
  std::map<std::string, std::set<std::string>> declared;
  std::uint64_t unjudged = 0;
  Operation operation;
  for (const CaseResult& finished : result.cases) {
    if (operation.name != finished.operation) operation = parse_operation(finished.operation);
    if (!bears_on(operation, *format)) continue;
    unjudged += finished.tally.not_judged();
    for (const Finding& finding : finished.tally.findings) {
      if (fails(finding.level)) continue;
      warnings.emplace(finished.operation, finding.id);
      warned_clauses.insert(finding.clause);
    }
    if (const auto declares = suite_of(operation).declares) {
      const auto [topic, value] = declares(operation, result.run_of(finished.part).is_lenient);
      declared[topic].insert(value);
    }
  }
  std::vector<std::string> notes;
  if (!warnings.empty()) {
    notes.push_back(fmt::format("Warnings: {}, under {}", grouped(warnings.size()),
                                fmt::join(warned_clauses, ", ")));
  }
  if (unjudged > 0) notes.push_back("Not judged: " + grouped(unjudged));
  for (const auto& [topic, values] : declared)
    notes.push_back(fmt::format("{}: {}", topic, fmt::join(values, "; ")));
  return notes;
}

std::string case_counts_text(const Result& result) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(result.cases, verdict, &CaseResult::verdict);
  };
  return fmt::format("{} pass, {} warn, {} fail, {} error", count(Verdict::kPass),
                     count(Verdict::kWarn), count(Verdict::kFail), count(Verdict::kError));
}

std::string error_text(const SliceError& error) {
  if (!error.input.empty())
    return fmt::format("On the input {} ({}) it {}", error.input, site_text(error.site),
                       error.message);
  return fmt::format("In batch {}, of the slice {} to {}, it {}", error.site.index,
                     error.slice.first, error.slice.end - 1, error.message);
}

std::string choice_text(const ChoiceMade& choice) {
  constexpr std::size_t kMostListed = 6;
  if (choice.values.size() > kMostListed)
    return fmt::format("{} different results", choice.values.size());
  std::vector<std::string> values;
  for (const auto& [value, chosen] : choice.values) values.push_back(chosen.text);
  return fmt::to_string(fmt::join(values, " or "));
}

std::string_view mx_mark(const std::string& operation) {
  return is_mx(parse_operation(operation)) ? "" : "(not MX)";
}

}  // namespace mxconform
