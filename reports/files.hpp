// The files of a result folder.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "reports/pages.hpp"
#include "results/record.hpp"

namespace mxconform {

inline constexpr const char* kResultFile = "result.json";

// The files that follow from result.json.
struct Page {
  const char* file;
  std::string (*render)(const Result&);
};
inline constexpr Page kPages[] = {
    {"report.html", report_html}, {"junit.xml", junit_xml}, {"summary.md", summary_markdown}};

// The most that we read, and so the most that we write.
inline constexpr std::size_t kMostFileMebibytes = 256;

// Throws InputError; or std::runtime_error if the disk is full, which is no fault of the arguments.
[[noreturn]] void throw_write_error(const std::string& what, std::error_code error);

// With at most so many bytes of JSON: the largest cases lose their stored outputs and their lists
// of wrong inputs. Throws std::runtime_error if that is not enough.
Result fitted(Result result, std::size_t most_bytes);

// Each of these throws InputError if a file cannot be read, and as throw_write_error if it cannot
// be written.

// Whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view text);
std::string read_file(const std::filesystem::path& path,
                      std::size_t most_mebibytes = kMostFileMebibytes);

// Releases before 0.4.0 wrote an index.html alone. Every folder beside it that holds a result then
// counts as a target's, and the targets that could not run are unknown.
bool lacks_index_file(const std::filesystem::path& folder);

// The folders of the results that its index lists, in that order; none if it has no index of ours.
std::vector<std::filesystem::path> indexed_folders(const std::filesystem::path& folder);

// What its index lists, or else its one result. Each has a problem, or a path for read_result.
std::vector<IndexEntry> targets_in(const std::filesystem::path& folder);

// Renames an earlier run's files to NAME.old, so that none can pass for the coming run's.
void retire_results(const std::filesystem::path& folder);

// Makes the folder, and refuses it if a file that is not ours is in the way. Call them before the
// run, so that its result is not lost at the end.
void prepare_for_result(const std::filesystem::path& folder);
void prepare_for_index(const std::filesystem::path& folder);

// Both return the path of the file that a person should open.
std::filesystem::path write_result(const std::filesystem::path& folder, const Result& result);
std::filesystem::path write_index(const std::filesystem::path& folder,
                                  std::span<const IndexEntry> entries);

// `path` is a result folder, or its result.json.
std::filesystem::path result_file(const std::filesystem::path& path);
Result read_result(const std::filesystem::path& path);

// For each of several targets, a folder of its own beside index.html.
std::vector<std::string> folder_names(std::span<const std::string> arguments);

}  // namespace mxconform
