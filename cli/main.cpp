#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/usage.hpp"
#include "harness/run/replay.hpp"
#include "harness/workers/serve.hpp"
#include "reports/files.hpp"
#include "reports/text.hpp"
#include "results/formats_file.hpp"
#include "results/gate.hpp"
#include "results/machine.hpp"
#include "suites/plan.hpp"

namespace mxconform {

void complain(const std::string& message) {
  std::fflush(stdout);
  fmt::print(stderr, "mxconform: {}\n", printable(message));
}

namespace {

constexpr unsigned kMostJobs = 4096;

// Decimal only: CLI11's own conversion takes "-1" for the largest number and "010" for 8.
template <class T>
T parse_number(std::string_view option, const std::string& text, T least, T most) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least && number <= most)
    return number;
  throw InputError("{} takes a number from {} to {}, not '{}'", option, least, most, text);
}

CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& type,
                        const std::string& help,
                        const std::function<void(const std::string&)>& parse) {
  return command.add_option_function<std::string>(name, parse, help)->type_name(type);
}

template <class T>
CLI::Option* add_number(CLI::App& command, const std::string& name, const std::string& help,
                        T& number, T least, T most = std::numeric_limits<T>::max()) {
  return add_parsed(command, name, "N", help, [=, &number](const std::string& text) {
    number = parse_number(name, text, least, most);
  });
}

void add_out_option(CLI::App& command, std::filesystem::path& out) {
  command
      .add_option("--out", out, fmt::format("Folder for the results (default: {})", kDefaultOut))
      ->type_name("DIR");
}

// The formats are defined at once, since other arguments may name them.
void add_formats_option(CLI::App& command, std::string& file) {
  add_parsed(command, "--formats", "FILE", "A TOML file that defines formats of your own",
             [&](const std::string& text) { define_formats_in(file = text); });
}

void add_gate_options(CLI::App& command, GateOptions& gate) {
  CLI::Option* baseline =
      add_parsed(command, "--baseline", "FILE", "Pass only if faults and choices are as it lists",
                 [&](const std::string& text) { gate.baseline = text; });
  command.add_flag("--update-baseline", gate.update_baseline, "Write this run into the baseline")
      ->needs(baseline);
  command.add_option("--require", gate.required, "Fail unless it is conformant; may be repeated")
      ->type_name("FORMAT")
      ->allow_extra_args(false)
      ->each(check_format_title);
  command.add_option("--meta", "Record this in the result; may be repeated")
      ->type_name("KEY=VALUE")
      ->take_all()
      ->each([&](const std::string& text) {
        const std::size_t sign = text.find('=');
        if (sign == 0 || sign == std::string::npos)
          throw InputError("--meta takes KEY=VALUE, not '{}'", text);
        if (!gate.meta.emplace(text.substr(0, sign), text.substr(sign + 1)).second)
          throw InputError("--meta {} is given twice", text.substr(0, sign));
      });
}

std::filesystem::path out_folder(const CLI::App& command) {
  const std::vector<std::string>& out = command.get_option("--out")->results();
  if (!out.empty()) return out.back();
  const bool is_replay =
      command.get_name() == "run" && command.count("--input") + command.count("--index") > 0;
  return is_replay ? kReplayFolder : kDefaultOut;
}

// A command that was refused must not leave an earlier result where its own is looked for.
void retire_unwritten(const CLI::App& program) {
  for (const CLI::App* command : program.get_subcommands()) {
    const std::string& name = command->get_name();
    if (name != "run" && name != "check" && name != "merge") continue;
    if (name == "merge") {
      MergeCommand merge{.folders = command->get_option("DIR")->results(),
                         .out = out_folder(*command)};
      if (command->count("--product") > 0) merge.name.emplace();
      if (overwrites_input(merge)) continue;
    }
    retire_results(out_folder(*command));
  }
}

Shard parse_shard(const std::string& text) {
  const std::vector<std::string> numbers = split(text, '/');
  if (numbers.size() != 2) throw InputError("--shard takes I/N, such as 0/8, not '{}'", text);
  const auto count = parse_number<std::size_t>("N in --shard I/N", numbers[1], 1, Shard::kMost);
  return {parse_number<std::size_t>("I in --shard I/N", numbers[0], 0, count - 1), count};
}

void add_long_run_options(CLI::App& command, RunCommand& run) {
  command.add_flag("--resume", run.resume, "Go on from the journal in --out, if there is one");
  add_parsed(command, "--shard", "I/N", "Only share I of N, from 0; `merge` joins them",
             [&](const std::string& text) {
               run.options.selection.shard = parse_shard(text);
               if (command.count("--baseline") + command.count("--require") > 0)
                 throw InputError("a shard has no verdict: give --baseline and --require to merge");
             })
      ->excludes("--input", "--index");
}

void add_merge_options(CLI::App& command, MergeCommand& merge) {
  command.add_option("DIR", merge.folders, "A shard's folder, or one that holds them; or a part's")
      ->required();
  add_out_option(command, merge.out);
  add_gate_options(command, merge.gate);
  CLI::Option* name =
      add_parsed(command, "--product", "NAME", "Join whole results of run and check, as its parts",
                 [&](const std::string& text) { merge.name = text; })
          ->excludes("--baseline");
  command.add_option("--version", merge.version, "The combined result's version")
      ->type_name("V")
      ->needs(name);
}

void add_run_options(CLI::App& command, RunCommand& run) {
  RunOptions& options = run.options;
  Selection& selection = options.selection;
  options.jobs = available_cores();
  command
      .add_option("TARGET", run.targets, "A built-in name, or the path of an adapter (.so or .py)")
      ->required();
  add_parsed(command, "--tier", "quick|full|deep", "How much to try (default: full)",
             [&](const std::string& text) { selection.tier = parse_name<Tier>("tier", text); });
  command.add_option("--only", selection.only, "Only these operations; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  CLI::Option* cases =
      command.add_option("--case", selection.cases, "Only these cases; may be repeated")
          ->type_name("GLOB")
          ->allow_extra_args(false);
  add_parsed(command, "--input", "HEX", "Only this input; commas part the values of a block",
             [&](const std::string& text) {
               if (text.empty()) throw InputError("--input is empty");
               selection.input = text;
             })
      ->excludes(cases);
  add_number<std::int64_t>(command, "--index", "Only this batch of the case", selection.index, 0)
      ->needs(cases);
  add_number(command, "--jobs", "Worker processes (default: one for each core)", options.jobs, 1U,
             kMostJobs);
  add_number<std::uint64_t>(command, "--seed", "Seed of the shuffled and random cases (default: 1)",
                            selection.seed, 0);
  add_parsed(command, "--timeout", "S",
             "Seconds that one call may take (default: 30); start-up gets ten times that",
             [&](const std::string& text) {
               options.timeout = Worker::Seconds(parse_number("--timeout", text, 0.01, 1e6));
             });
  add_parsed(command, "--device", "N|all", "The device to test (default: 0)",
             [&](const std::string& text) {
               options.device = text == "all"
                                    ? std::nullopt
                                    : std::optional(parse_number("--device", text, 0U, kMostJobs));
             });
  add_out_option(command, run.out);
  command.add_flag("--strict", selection.strict, "Treat warnings as failures");
  add_formats_option(command, selection.formats_file);
  add_gate_options(command, run.gate);
  add_long_run_options(command, run);
}

void add_plan_options(CLI::App& command, std::string& operation, Tier& tier, std::uint64_t& seed) {
  command.add_option("OPERATION", operation, "Such as encode/f32/e4m3/sat")->required();
  add_parsed(command, "--tier", "quick|full", "Of the planned inputs (default: quick)",
             [&](const std::string& text) { tier = parse_name<Tier>("tier", text); });
  add_number<std::uint64_t>(command, "--seed", "Seed of the random inputs (default: 1)", seed, 0);
}

void add_vectors_options(CLI::App& command, VectorsCommand& vectors) {
  VectorOptions& options = vectors.options;
  add_plan_options(command, options.operation, options.tier, options.seed);
  add_number<std::uint64_t>(command, "--count", "Only the N most revealing rows", options.count, 1);
  add_number<std::size_t>(command, "--length", "Elements in a row of dot (32) or gemm (128)",
                          options.length, 1);
  add_parsed(
      command, "--format", "csv|memh|npy", "Default: by the file's name, or else csv",
      [&](const std::string& text) { vectors.format = parse_name<SheetFormat>("format", text); });
  command.add_option("--out", vectors.out, "The file to write (default: standard output)")
      ->type_name("FILE");
}

void add_check_options(CLI::App& command, CheckCommand& check) {
  RecordingOptions& options = check.options.recording;
  add_plan_options(command, options.operation, options.tier, options.seed);
  command.add_option("FILE", options.file, "A table of inputs and outputs; - for standard input")
      ->required();
  command
      .add_option("--columns", options.table.columns,
                  "The columns of a file with no header, such as input,output; - skips one")
      ->type_name("NAMES");
  add_parsed(command, "--radix", "hex|decimal", "Of digits that have no prefix",
             [&](const std::string& text) {
               options.table.radix = parse_name<Radix>("radix", text == "16"   ? "hex"
                                                                : text == "10" ? "decimal"
                                                                               : text);
             });
  command.add_option("--expect", options.expected, "A table of inputs that the file must all hold")
      ->type_name("VECTORS");
  add_out_option(command, check.out);
  command
      .add_option("--name", check.options.name, "Of what gave the outputs (default: the file's)")
      ->type_name("NAME");
  command.add_option("--version", check.options.version, "Its version")->type_name("VERSION");
  add_formats_option(command, check.options.formats_file);
  command.add_flag("--strict", check.options.strict, "Treat warnings as failures");
}

// CLI11 reports an unknown word without saying what is near it.
void refuse_extras(const CLI::App& command) {
  const std::vector<std::string> extras = command.remaining();
  if (extras.empty()) return;
  const std::string& word = extras.front();
  std::vector<std::string> names;
  if (word.starts_with('-')) {
    for (const CLI::Option* option :
         command.get_options([](const CLI::Option* known) { return known->nonpositional(); }))
      names.push_back(option->get_name());
    throw unknown_name("option", word.substr(0, word.find('=')), names);
  }
  for (const CLI::App* subcommand : command.get_subcommands({}))
    names.push_back(subcommand->get_name());
  throw names.empty() ? InputError("unexpected argument '{}'", word)
                      : unknown_name("command", word, names);
}

ExitStatus explain_command(std::vector<std::string> words) {
  // After the operation, CLI11 no longer looks for options.
  if (const auto option = std::ranges::find(words, "--formats"); words.end() - option > 1) {
    define_formats_in(option[1]);
    words.erase(option, option + 2);
  }
  if (words.empty())
    throw InputError("explain takes an operation and values, such as: encode/f32/e4m3/sat 464");
  std::vector<std::string> values;
  for (const std::string& word : std::span(words).subspan(1))
    std::ranges::move(split(word, ','), std::back_inserter(values));
  const Operation operation = parse_operation(words.front());
  fmt::print("{}", suite_of(operation).explain(operation, values));
  return ExitStatus::kPassed;
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App program("The exhaustive conformance suite for OCP Microscaling (MX) formats.",
                   "mxconform");
  program.set_version_flag("--version", MXCONFORM_VERSION);
  program.allow_extras();
  program.require_subcommand(0, 1);

  InitCommand init_arguments;
  CLI::App& init = *program.add_subcommand("init", "Write a working adapter for you to fill in");
  init.add_option("LANGUAGE", init_arguments.language, "What the adapter is written in")
      ->type_name("c++|cuda|hip|python|rust")
      ->required();
  add_parsed(init, "DIR", "DIR", "Folder for its files (default: my-adapter)",
             [&](const std::string& text) { init_arguments.folder = text; });
  std::string listed;
  CLI::App& list = *program.add_subcommand("list", "List the targets, or one target's operations");
  CLI::Option* named =
      list.add_option("TARGET", listed, "A built-in name, or the path of an adapter");
  CLI::Option* names =
      list.add_flag("--names")->description("Only the operations' names")->needs(named);
  std::filesystem::path listed_baseline;
  list.add_option("--baseline", listed_baseline, "With those that this baseline lists")
      ->type_name("FILE")
      ->needs(names);
  RunCommand run_arguments;
  CLI::App& run = *program.add_subcommand("run", "Test targets");
  add_run_options(run, run_arguments);
  MergeCommand merge_arguments;
  CLI::App& merge = *program.add_subcommand("merge", "Join a run's shards, or whole results");
  add_merge_options(merge, merge_arguments);
  std::vector<std::string> saved;
  std::filesystem::path report_folder;
  const auto add_saved = [&](const char* name, const char* help, int least, int most) -> CLI::App& {
    CLI::App& command = *program.add_subcommand(name, help);
    command.add_option("DIR", saved, "A folder of results")->required()->expected(least, most);
    return command;
  };
  CLI::App& report = add_saved("report", "Write the reports of saved results", 1, -1);
  report.add_option("--out", report_folder, "Folder for the reports")->type_name("DIR")->required();
  CLI::App& diff = add_saved("diff", "Show where two saved results differ", 2, 2);
  CLI::App& verify = add_saved("verify", "Judge a saved result again, with no target", 1, 1);
  VectorsCommand vectors_arguments;
  CLI::App& vectors =
      *program.add_subcommand("vectors", "Write inputs and their permitted results");
  add_vectors_options(vectors, vectors_arguments);
  CheckCommand check_arguments;
  CLI::App& check = *program.add_subcommand("check", "Judge outputs recorded elsewhere");
  add_check_options(check, check_arguments);
  // Its words are taken as they come, since -inf looks like an option.
  CLI::App& explain =
      *program.add_subcommand("explain", "OPERATION VALUE...: show the permitted results and why")
           ->prefix_command();
  std::string formats_file;
  for (CLI::App* command : {&list, &vectors, &explain}) add_formats_option(*command, formats_file);

  if (argc == 2 && argv[1] == kManPageArgument) {
    fmt::print("{}", man_page(program));
    return ExitStatus::kPassed;
  }
  if (argc >= 2 && argv[1] == kCompleteArgument) {
    const std::vector<std::string> words(argv + 2, argv + argc);
    for (const std::string& word : completions(program, words)) fmt::print("{}\n", word);
    return ExitStatus::kPassed;
  }
  try {
    program.parse(argc, argv);
    refuse_extras(program);
    if (explain) return explain_command(explain.remaining());
    for (const CLI::App* command : program.get_subcommands()) refuse_extras(*command);
  } catch (const CLI::Success& request) {
    return static_cast<ExitStatus>(program.exit(request));
  } catch (const std::runtime_error& error) {
    retire_unwritten(program);
    throw InputError(error.what());
  }
  if (init) return init_command(init_arguments);
  if (merge) return merge_command(merge_arguments);
  if (report) return report_command(saved, report_folder);
  if (diff) return diff_command(saved[0], saved[1]);
  if (verify) return verify_command(saved[0]);
  if (list) return *names ? list_names_command(listed, listed_baseline) : list_command(listed);
  if (run) {
    run_arguments.out = out_folder(run);
    run_arguments.options.selection.formats = defined_formats();
    return run_command(run_arguments);
  }
  if (vectors) return vectors_command(vectors_arguments);
  if (check) return check_command(check_arguments);
  throw InputError("name a command; --help lists them");
}

}  // namespace
}  // namespace mxconform

int main(int argc, char** argv) {
  using mxconform::ExitStatus;
  try {
    if (argc == 3 && argv[1] == mxconform::kWorkerArgument)
      return mxconform::serve_shared_library(argv[2]);
    return static_cast<int>(mxconform::dispatch(argc, argv));
  } catch (const mxconform::InputError& error) {
    mxconform::complain(error.what());
    return static_cast<int>(ExitStatus::kBadInput);
  } catch (const std::exception& error) {
    mxconform::complain(error.what());
    return static_cast<int>(ExitStatus::kIncomplete);
  }
}
