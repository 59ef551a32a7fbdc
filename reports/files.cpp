#include "reports/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>

#include "oracle/notation.hpp"
#include "results/record_json.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

constexpr const char* kIndexFile = "index.json";
constexpr const char* kIndexPage = "index.html";
constexpr int kIndexSchema = 1;
constexpr std::size_t kMostIndexMebibytes = 16;
constexpr std::size_t kMakerIsWithin = 1024;

std::string first_bytes(const fs::path& path, std::size_t most) {
  std::ifstream file(path, std::ios::binary);
  std::string text(most, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(most)).gcount());
  return text;
}

bool is_ours(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) &&
         first_bytes(path, kMakerIsWithin).find(kMaker) != std::string::npos;
}

bool is_foreign(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(path, unreadable)) && !is_ours(path);
}

void refuse_foreign(const fs::path& path, std::string_view advice) {
  if (is_foreign(path))
    throw InputError("{} was not written by mxconform; {}", path.string(), advice);
}

fs::path retired(const fs::path& path) { return path.string() + ".old"; }

void retire(const fs::path& path) {
  if (!is_ours(path)) return;
  const int failed = is_foreign(retired(path)) ? std::remove(path.c_str())
                                               : std::rename(path.c_str(), retired(path).c_str());
  if (failed != 0) throw InputError("cannot replace {}: {}", path.string(), std::strerror(errno));
}

void replace(const fs::path& path, std::string_view text) {
  write_file(path, text);
  if (is_ours(retired(path))) fs::remove(retired(path));
}

void make_way_for(const fs::path& path) {
  const fs::path folder = path.parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw_write_error("--out " + folder.string(), error);
  refuse_foreign(path, "move it, or give another --out");
}

bool is_folder_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '-'; }

std::vector<IndexEntry> parse_index(const std::string& text, const fs::path& folder) {
  const nlohmann::json index = nlohmann::json::parse(text);
  if (const int schema = index.at("schema"); schema != kIndexSchema)
    throw InputError("it has schema {}, and this mxconform reads {}", schema, kIndexSchema);
  std::vector<IndexEntry> entries;
  for (const nlohmann::json& target : index.at("targets")) {
    IndexEntry& entry = entries.emplace_back(IndexEntry{target.at("argument")});
    entry.problem = target.value("problem", "");
    if (!entry.problem.empty()) continue;
    const std::string name = target.at("folder");
    // A run retires what is in these folders, so none may lead elsewhere.
    if (name.empty() || !std::ranges::all_of(name, is_folder_letter))
      throw InputError("'{}' is no name of a target's folder", name);
    entry.folder = folder / name;
  }
  if (entries.empty()) throw InputError("it lists no target");
  return entries;
}

std::vector<IndexEntry> folders_with_results(const fs::path& folder) {
  std::vector<IndexEntry> entries;
  for (const fs::directory_entry& inside : fs::directory_iterator(folder)) {
    // By its page too, so that a damaged result is missed.
    const fs::path& path = inside.path();
    if (!inside.is_symlink() && (is_ours(path / kResultFile) || is_ours(path / kPages[0].file)))
      entries.push_back({.folder = path});
  }
  std::ranges::sort(entries, {}, &IndexEntry::folder);
  return entries;
}

std::vector<IndexEntry> read_index(const fs::path& folder) {
  constexpr std::string_view kAdvice = "move it away, and the results beside it are still found";
  const fs::path file = folder / kIndexFile;
  if (lacks_index_file(folder)) {
    refuse_foreign(file, kAdvice);
    return folders_with_results(folder);
  }
  if (!is_ours(file)) return {};
  const std::string text = read_file(file, kMostIndexMebibytes);
  try {
    return parse_index(text, folder);
  } catch (const std::exception& error) {
    std::string_view reason = error.what();
    if (reason.starts_with("[json.")) reason.remove_prefix(reason.find(' ') + 1);
    throw InputError("{}: {}; {}", file.string(), reason, kAdvice);
  }
}

// No more than its outputs and its ranges take in JSON.
std::size_t bulk_of(const Tally& tally) {
  constexpr std::size_t kShortestPair = std::string_view(R"(["0x0","0x0"],)").size();
  std::size_t bytes = tally.map.size() * kShortestPair;
  for (const Finding& finding : tally.findings) bytes += finding.ranges.size() * kShortestPair;
  for (const Tape& tape : tally.tapes) bytes += tape.bytes.size();
  return bytes;
}

}  // namespace

void throw_write_error(const std::string& what, std::error_code error) {
  const std::string message = fmt::format("{}: {}", what, error.message());
  if (error.value() == ENOSPC || error.value() == EDQUOT || error.value() == EFBIG)
    throw std::runtime_error(message);
  throw InputError(message);
}

Result fitted(Result result, std::size_t most_bytes) {
  std::vector<Tally*> tallies;
  for (CaseResult& finished : result.cases) tallies.push_back(&finished.tally);
  std::ranges::stable_sort(tallies, std::greater(), [](Tally* tally) { return bulk_of(*tally); });
  std::size_t size = to_json_text(result).size();
  for (Tally* tally : tallies) {
    if (size <= most_bytes) break;
    size -= bulk_of(*tally);
    tally->map.clear();
    tally->tapes.clear();
    for (Finding& finding : tally->findings) {
      finding.ranges_cut |= !finding.ranges.empty();
      finding.ranges.clear();
    }
  }
  size = to_json_text(result).size();
  if (size <= most_bytes) return result;
  throw std::runtime_error(
      fmt::format("{} would have {} bytes, and none of more than {} can be opened; test fewer "
                  "operations at a time, with --only",
                  kResultFile, grouped(size), grouped(most_bytes)));
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path draft = fmt::format("{}.{}.part", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << text;
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::error_code error(errno, std::generic_category());
  std::remove(draft.c_str());
  throw_write_error("cannot write " + path.string(), error);
}

std::string read_file(const fs::path& path, std::size_t most_mebibytes) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw InputError("cannot read {}: {}", path.string(), error.message());
  if (size > most_mebibytes << 20)
    throw InputError("{}: larger than {} MiB", path.string(), most_mebibytes);
  std::string text = first_bytes(path, size);
  if (text.size() != size)
    throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  return text;
}

bool lacks_index_file(const fs::path& folder) {
  return is_ours(folder / kIndexPage) && !is_ours(folder / kIndexFile);
}

std::vector<fs::path> indexed_folders(const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const IndexEntry& entry : read_index(folder)) {
    if (entry.problem.empty()) folders.emplace_back(entry.folder);
  }
  return folders;
}

std::vector<IndexEntry> targets_in(const fs::path& folder) {
  std::vector<IndexEntry> entries = read_index(folder);
  std::error_code unreadable;
  const bool has_result = fs::exists(folder / kResultFile, unreadable);
  if (entries.empty() && !has_result) refuse_foreign(folder / kIndexFile, "name a result's folder");
  if (entries.empty() || has_result) entries.push_back({.folder = folder});
  return entries;
}

void retire_results(const fs::path& folder) {
  // Only index.json can tell a run's folders from those that the user put beside them.
  if (!lacks_index_file(folder)) {
    for (const fs::path& indexed : indexed_folders(folder)) {
      if (!fs::is_symlink(indexed)) retire_results(indexed);
    }
  }
  for (const char* file : {kIndexPage, kIndexFile, kResultFile}) retire(folder / file);
  for (const Page& page : kPages) retire(folder / page.file);
}

void prepare_for_result(const fs::path& folder) {
  make_way_for(folder / kResultFile);
  for (const Page& page : kPages) make_way_for(folder / page.file);
}

void prepare_for_index(const fs::path& folder) {
  for (const char* file : {kIndexFile, kIndexPage}) make_way_for(folder / file);
}

fs::path write_result(const fs::path& folder, const Result& result) {
  prepare_for_result(folder);
  retire_results(folder);
  const std::string text = to_json_text(result);
  if (text.size() > kMostFileMebibytes << 20) {
    fmt::print("To fit in {} MiB, the largest cases are saved without their outputs.\n",
               kMostFileMebibytes);
    return write_result(folder, fitted(result, kMostFileMebibytes << 20));
  }
  replace(folder / kResultFile, text);
  // JSON cannot hold invalid UTF-8, and the pages must follow from what it holds.
  const bool is_altered = text.find("\uFFFD") != std::string::npos;
  const Result reread = is_altered ? from_json_text(text) : Result();
  for (const Page& page : kPages)
    replace(folder / page.file, page.render(is_altered ? reread : result));
  return folder / kPages[0].file;
}

fs::path write_index(const fs::path& folder, std::span<const IndexEntry> entries) {
  prepare_for_index(folder);
  nlohmann::json index{{"about", kMaker}, {"schema", kIndexSchema}};
  for (const auto& [argument, name, result, problem] : entries) {
    index["targets"].push_back(
        {{"argument", argument}, {result ? "folder" : "problem", result ? name : problem}});
  }
  replace(folder / kIndexFile,
          index.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  replace(folder / kIndexPage, index_html(entries));
  return folder / kIndexPage;
}

fs::path result_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable) ? path / kResultFile : path;
}

Result read_result(const fs::path& path) {
  const fs::path file = result_file(path);
  const std::string text = read_file(file);
  return at_place(file.string() + ": ", [&] { return from_json_text(text); });
}

std::vector<std::string> folder_names(std::span<const std::string> arguments) {
  constexpr std::size_t kLongestName = 100;
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    std::string stem = fs::path(argument).filename().string().substr(0, kLongestName);
    std::ranges::replace_if(stem, std::not_fn(is_folder_letter), '-');
    if (stem.empty()) stem = "target";
    std::string name = stem;
    for (int copy = 2; std::ranges::count(names, name) > 0; ++copy)
      name = fmt::format("{}-{}", stem, copy);
    names.push_back(name);
  }
  return names;
}

}  // namespace mxconform
