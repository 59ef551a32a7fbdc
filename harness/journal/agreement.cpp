#include "harness/journal/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "results/combined.hpp"

namespace mxconform {
namespace {

// A cluster hands out whichever of its like devices is free.
constexpr const char* kDeviceFact = "device-uuid";

using Traits = std::vector<std::pair<std::string, std::string>>;

// Causes come before their effects, so that the first to differ is the one to name.
Traits traits_of(const Opening& opening) {
  const Result& run = opening.run;
  const Selection& selection = run.selection;
  const auto list = [](const std::vector<std::string>& words) {
    return fmt::to_string(fmt::join(std::set(words.begin(), words.end()), " "));
  };
  std::vector<std::string> formats;
  for (const FormatDefinition& format : selection.formats) formats.push_back(format.name);
  return {
      {"the version of mxconform", run.suite_version},
      {"the specification", run.specification},
      {"the target's variant", opening.variant},
      {"the target", run.target.name},
      {"the target's version", run.target.version},
      {"the adapter's SHA-256", run.adapter_sha256},
      {"--seed", std::to_string(selection.seed)},
      {"--tier", std::string(name_of(selection.tier))},
      {"--formats", list(formats)},
      {"--only", list(selection.only)},
      {"--case", list(selection.cases)},
      {"--input", selection.input},
      {"--index", selection.index < 0 ? "" : std::to_string(selection.index)},
      {"--strict", selection.strict ? "given" : ""},
      {"the number of shards", selection.is_shard() ? std::to_string(selection.shard.count) : ""}};
}

std::string contrast(std::string_view what, std::string_view earlier, std::string_view later) {
  const auto shown = [](std::string_view value) { return value.empty() ? "absent" : value; };
  return fmt::format("{} is {}, not {}", what, shown(later), shown(earlier));
}

auto fields_of(const OfferedOperation& offered) {
  const mxconform_shapes& shapes = offered.shapes;
  return std::tie(offered.name, offered.not_offered, offered.engine, offered.signature,
                  offered.batch, offered.finds_steps, offered.has_scale_offset,
                  shapes.rows.multiple, shapes.rows.most, shapes.length.multiple,
                  shapes.length.most, shapes.columns.multiple, shapes.columns.most,
                  shapes.alignment, shapes.contiguous);
}

bool is_library(const CodeFile& file) {
  return file.name.ends_with(".so") || file.name.find(".so.") != std::string::npos;
}

bool is_module_or_library(const CodeFile& file) {
  return file.name.ends_with(".py") || file.name.ends_with(".zip") || is_library(file);
}

// The files of `code` that `other` has neither by name nor, as a renamed copy, by build.
std::vector<CodeFile> only_in(const Code& code, const Code& other) {
  std::set<std::string_view> known{""};  // a file that was gone at once has no build to compare
  for (const CodeFile& file : other) {
    known.insert(file.name);
    known.insert(file.build);
  }
  std::vector<CodeFile> files;
  std::ranges::copy_if(code, std::back_inserter(files), [&](const CodeFile& file) {
    return !known.contains(file.name) && !known.contains(file.build);
  });
  return files;
}

}  // namespace

std::string processor_of(const Opening& opening) {
  return value_at(opening.run.machine, "processor");
}

std::string other_code_at_start(const Opening& earlier, const Opening& later) {
  std::vector<CodeFile> added = only_in(later.code, earlier.code);
  std::vector<CodeFile> dropped = only_in(earlier.code, later.code);
  // A library may be a kernel that was picked for the processor.
  if (processor_of(earlier) != processor_of(later)) {
    std::erase_if(added, is_library);
    std::erase_if(dropped, is_library);
  }
  // A program may be seen a moment late, so it counts only where it takes another's place.
  if (!added.empty() && (!dropped.empty() || std::ranges::any_of(added, is_module_or_library)))
    return fmt::format("the target starts with {}, and did not before", added.front().name);
  if (std::ranges::any_of(dropped, is_module_or_library))
    return fmt::format("the target no longer starts with {}", dropped.front().name);
  return "";
}

std::string disagreement(const Opening& earlier, const Opening& later) {
  const Traits first = traits_of(earlier);
  const Traits second = traits_of(later);
  if (const auto [was, is] = std::ranges::mismatch(first, second); was != first.end())
    return contrast(was->first, was->second, is->second);

  const Description& old_target = earlier.run.target;
  const Description& target = later.run.target;
  for (const Description* either : {&old_target, &target}) {
    for (const auto& [key, value] : either->facts) {
      const std::string was = value_at(old_target.facts, key);
      const std::string is = value_at(target.facts, key);
      if (key != kDeviceFact && was != is) return contrast("the target's " + key, was, is);
    }
  }
  if (!std::ranges::equal(old_target.operations, target.operations, {}, fields_of, fields_of))
    return "the target declares other operations";
  if (earlier.run.plan_sha256 != later.run.plan_sha256)
    return contrast("the plan's SHA-256", earlier.run.plan_sha256, later.run.plan_sha256);
  return "";
}

void join_attempts(std::span<const Opening> openings, Result& run) {
  run.machine = joint_values(openings, [](const Opening& one) { return one.run.machine; });
  run.target.facts =
      joint_values(openings, [](const Opening& one) { return one.run.target.facts; });
  run.meta = joint_values(openings, [](const Opening& one) { return one.run.meta; });
}

}  // namespace mxconform
