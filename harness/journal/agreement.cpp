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

std::string fact_of(const Description& target, const std::string& key) {
  const auto fact = target.facts.find(key);
  return fact == target.facts.end() ? "" : fact->second;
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
  const auto found = opening.run.machine.find("processor");
  return found == opening.run.machine.end() ? "" : found->second;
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
      if (key != kDeviceFact && fact_of(old_target, key) != fact_of(target, key))
        return contrast("the target's " + key, fact_of(old_target, key), fact_of(target, key));
    }
  }
  if (!std::ranges::equal(old_target.operations, target.operations, {}, fields_of, fields_of))
    return "the target declares other operations";
  if (earlier.run.plan_sha256 != later.run.plan_sha256)
    return contrast("the plan's SHA-256", earlier.run.plan_sha256, later.run.plan_sha256);
  return "";
}

Result joint_run(std::span<const Opening> openings) {
  Result run = openings.front().run;
  JointValues machine;
  JointValues facts;
  JointValues meta;
  for (const Opening& opening : openings) {
    machine.add(opening.run.machine);
    facts.add(opening.run.target.facts);
    meta.add(opening.run.meta);
  }
  run.machine = machine.text();
  run.target.facts = facts.text();
  run.meta = meta.text();
  return run;
}

}  // namespace mxconform
