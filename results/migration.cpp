#include "results/migration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "results/json_fields.hpp"

namespace mxconform {
namespace {

// Words, and what they have become. None of these tables follows later changes.
using Row = std::pair<const char*, const char*>;

// Each is part of just one clause's "NUMBER: REQUIREMENT".
constexpr Row kClauses[] = {{"FP8 codes and", "fp8-encoding"},
                            {"FP6 codes and", "fp6-encoding"},
                            {"FP4 codes and", "fp4-encoding"},
                            {"An INT8 code", "int8-encoding"},
                            {"An E8M0 code", "e8m0-encoding"},
                            {"Codes and limits", "other-encoding"},
                            {"keep the sign", "fp8-conversion"},
                            {"5.3.2: Round", "fp6-conversion"},
                            {"5.3.3: Round", "fp4-conversion"},
                            {"Round once, and", "int8-conversion"},
                            {"Code 0x80 (-2)", "int8-lowest"},
                            {"A float in range", "e8m0-conversion"},
                            {"A float out of", "e8m0-range"},
                            {"overflow; NaN", "other-conversion"},
                            {"Under a scale", "scaled-conversion"},
                            {"A zero keeps", "sign-of-zero"},
                            {"Each neighbour", "stochastic-frequency"},
                            {"A NaN scale makes", "nan-scale"},
                            {"A value is exactly", "block-value"},
                            {"A value beyond", "huge-value"},
                            {"Elements are", "block-rounding"},
                            {"A finite block", "finite-scale"},
                            {"A block of zeros", "zeros-kept"},
                            {"Whatever the", "usable-scale"},
                            {"In a tiny, Inf", "special-values"},
                            {"A NaN does not", "nan-not-hidden"},
                            {"An element is", "block-elements"},
                            {"The scale follows", "declared-scale"},
                            {"Under a named", "declared-clamp"},
                            {"A finite value", "clamp"},
                            {"The scale is within", "scale-near-floor"},
                            {"The scale is a", "scale-near-amax"},
                            {"In a zero, tiny", "special-block"},
                            {"A NaN stays visible", "nan-kept"},
                            {"A block's result", "block-symmetry"},
                            {"amax is the block's", "block-statistics"},
                            {"scale + offset))", "affine"},
                            {"A dot product", "dot"},
                            {"Inf and NaN reach", "dot-specials"},
                            {"A longer dot", "long-dot"},
                            {"The error is", "declared-precision"},
                            {"Unless another", "default-precision"},
                            {"The sum is rounded", "result-rounding"},
                            {"A long sum is", "long-sum-error"},
                            {"Dense sums are", "typical-noise"},
                            {"Dense sums do not grow", "typical-gain"},
                            {"Dense sums do not lean", "typical-bias"},
                            {"The result is that", "own-model"},
                            {"inputs where", "confirmed-model"},
                            {"such inputs:", "unconfirmed-model"},
                            {"Codes and scales", "layout"},
                            {"The padding of", "zero-padding"},
                            {"Every bit of", "defined-output"},
                            {"Nothing is written", "stays-in-output"},
                            {"Every output", "writes-output"},
                            {"Results do not", "float-state"}};

constexpr Row kTopics[] = {{"NaN code", "nan-code"},
                           {"NaN code when the sign is set", "negative-nan-code"},
                           {"overflow when rounding toward zero", "directed-overflow"},
                           {"NaN converts to", "from-nan"},
                           {"NaN with the sign set converts to", "from-negative-nan"},
                           {"-2 and below convert to", "int8-lowest"},
                           {"a tie between powers of two goes", "e8m0-tie"},
                           {"zero converts to", "e8m0-zero"},
                           {"a negative value converts to", "e8m0-negative"},
                           {"a value below 2^-127 converts to", "e8m0-underflow"},
                           {"a value above 2^127 converts to", "e8m0-overflow"},
                           {"infinity converts to", "e8m0-infinity"},
                           {"a value between two results goes", "inexact-value"},
                           {"a value above the largest result gives", "value-overflow"},
                           {"a value above the largest float32 gives", "beyond-float32"},
                           {"scale rule", "scale-rule"},
                           {"scale of a zero block", "zero-block"},
                           {"scale of a block below the smallest scale", "tiny-block"},
                           {"scale of a block with Inf", "infinity-block"},
                           {"Inf in a block converts to", "infinity-element"},
                           {"scale of a block with NaN", "nan-block"},
                           {"padding of the scale table", "scale-padding"},
                           {"results change with the host's", "float-state"},
                           {"accumulator", "accumulator"},
                           {"worst error", "worst-error"}};

// From an answer's sentence to its value: each pattern is replaced in turn.
constexpr Row kAnswers[] = {
    {R"(^(0x\w+) \(.*)", "$1"},
    {"^NaN$", "nan"},
    {"^Inf$", "inf"},
    {"^(?:the (largest) value|an(other) value|(several) codes)$", "$1$2$3"},
    {"^the code of its magnitude$", "as-positive"},
    {"^what was there.*", "unwritten"},
    {"^(toward|rounding) ", "$1-"},
    {"^away from zero$", "away-from-zero"},
    {R"(^matches rceil computed .* (\w+) on .*)", "rceil-f32-$1"},
    {R"(^matches (\w+) on .*)", "$1"},
    {R"(^no known rule.* gives (\w+) from .*?(0x\w+).* to .*?(0x\w+).*)", "other:$1@$2..$3"},
    {R"(^below (\S+) of .*median: (?:below )?(\S+)\))", "bounded:$1,median=$2"},
    {"^(?:fits no model|no model reproduces.*)", "unknown"},
    {R"(^([\w-]+).* reproduces? every row.*)", "model=$1"},
    {"^loses nothing.* apart", "exact"},
    {R"(^matches ([\w-]+)[^;]*)", "model=$1"},
    {"; matches [^;]*", ""},
    {"^within a block, ", "one-block,"},
    {R"(at least (\d+))", "$1.."},
    {R"((\d) to (\d))", "$1..$2"},
    {"loses no bit in alignment", "aligned=all"},
    {R"(keeps (\S+) fraction bits after alignment)", "aligned=$1"},
    {R"( \(rounded down\))", ",floors"},
    {R"(, (\S+) products? a step)", ",step=$1"},
    {R"(, truncates to (\d+) fraction bits)", ",sum=$1,round=toward-zero"},
    {R"(, rounds to (\d+) fraction bits \((\S+)\))", ",sum=$1,round=$2"},
    {R"(; first loses .* 2\^(\d+) times as large)", ",lost-at=$1"},
    {R"((?:; subnormal|,) (\w+) flushed)", ",flushes-$1"},
    {R"((?:; subnormal|,) \w+ kept)", ""}};

// Every baseline has seen these. It holds the others only where a fault lists them.
constexpr const char* kCasesOfFirstRelease =
    "accumulator alone boundaries code-and-scale-pairs code-pairs code-pairs-everywhere constants "
    "every-a every-amax every-b every-binade every-boundary every-code every-frequency every-input "
    "every-pair every-scale extreme-words float-state frequencies input lanes lost-bits "
    "many-random many-shapes many-wide-random mixed-rows one-amax positions properties random "
    "scale-edges scale-pairs scales shapes special-blocks specials table tails tensor-properties "
    "wide-random";

// What these three do not know stays as it is.
std::string clause_id(const std::string& number, const std::string& requirement) {
  const std::string words = number + ": " + requirement;
  const auto* row = std::ranges::find_if(
      kClauses, [&](Row any) { return words.find(any.first) != std::string::npos; });
  return row == std::end(kClauses) ? words : row->second;
}

std::string choice_id(std::string_view topic) {
  const auto* row = std::ranges::find(kTopics, topic, &Row::first);
  return std::string(row == std::end(kTopics) ? topic : row->second);
}

std::string value_of(std::string answer) {
  constexpr std::size_t kLongestAnswer = 400;  // std::regex recurses for each letter
  static const std::vector<std::pair<std::regex, const char*>> rules(std::begin(kAnswers),
                                                                     std::end(kAnswers));
  for (const auto& [pattern, replacement] : rules) {
    if (answer.size() <= kLongestAnswer) answer = std::regex_replace(answer, pattern, replacement);
  }
  return answer;
}

std::vector<std::string> known_choices(bool is_before_third) {
  std::vector<std::string> ids;
  for (const Row& row : kTopics) {
    const std::string id = row.second;
    if (!is_before_third || (id != "scale-padding" && id != "float-state")) ids.push_back(id);
  }
  return ids;
}

std::string text_at(const json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

// The objects in the array or object under `key`, with their own keys.
std::vector<std::pair<std::string, json&>> objects_at(json& parent, const char* key) {
  std::vector<std::pair<std::string, json&>> objects;
  if (!parent.contains(key)) return objects;
  for (const auto& item : parent[key].items()) {
    if (item.value().is_object()) objects.emplace_back(item.key(), item.value());
  }
  return objects;
}

// True if it is from before 0.3.0.
bool migrate_run(json& run) {
  const std::string version = text_at(run, "suite_version");
  const bool is_before_third = version == "0.1.0" || version == "0.2.0";
  run["known_choices"] = known_choices(is_before_third);
  if (is_before_third) run["lenient"] = true;
  return is_before_third;
}

void migrate_case(json& finished, bool is_before_third) {
  for (auto& [number, finding] : objects_at(finished, "findings"))
    finding["id"] = clause_id(text_at(finding, "clause"), text_at(finding, "requirement"));
  for (auto& [topic, made] : objects_at(finished, "choices")) {
    made["id"] = choice_id(topic);
    for (auto& [answer, chosen] : objects_at(made, "values")) chosen["value"] = value_of(answer);
  }
  for (auto& [number, tape] : objects_at(finished, "tapes")) tape["inputs"] = "0x0";
  // 0.2.0 only added cases. 0.3.0 gave quantizers other blocks, and varied the tensor scale.
  static const std::regex changed("^(quantize/|dequantize/.{0,200}:tensor-scale=)");
  if (is_before_third && std::regex_search(text_at(finished, "operation"), changed))
    finished["inputs_of"] = "0.1.0";
}

void migrate_choices(toml::table& choices) {
  toml::table by_id;
  for (auto&& [topic, answers] : choices) {
    if (toml::array* list = answers.as_array())
      list->for_each([](toml::value<std::string>& answer) { *answer = value_of(*answer); });
    by_id.insert(choice_id(topic), std::move(answers));
  }
  choices = std::move(by_id);
}

// Calls `visit` with each table in the array or table.
template <class Visit>
void for_each_table(toml::node_view<toml::node> parent, Visit visit) {
  if (toml::array* list = parent.as_array())
    list->for_each([&](toml::table& table) { visit(table); });
  if (toml::table* named = parent.as_table())
    named->for_each([&](const toml::key& /*key*/, toml::table& table) { visit(table); });
}

}  // namespace

void migrate_result(json& result) {
  // By the number of a part, which is 0 for the whole.
  std::vector<bool> is_before_third{migrate_run(result)};
  for (auto& [number, part] : objects_at(result, "parts"))
    is_before_third.push_back(migrate_run(part));
  for (auto& [number, finished] : objects_at(result, "cases")) {
    std::size_t part = 0;
    read_if_present(finished, "part", part);
    migrate_case(finished, part < is_before_third.size() && is_before_third[part]);
  }
}

void migrate_baseline(toml::table& baseline) {
  const bool is_before_third = baseline.erase("topics_of") == 0;
  baseline.insert("known_choices", fmt::to_string(fmt::join(known_choices(is_before_third), " ")));
  for_each_table(baseline["fault"], [](toml::table& fault) {
    fault.insert("id", clause_id(fault["clause"].value_or(""), fault["requirement"].value_or("")));
  });
  toml::table cases;
  for (const std::string& name : split(kCasesOfFirstRelease, ' ')) cases.insert(name, 0);
  for_each_table(baseline["operation"], [&](toml::table& operation) {
    operation.insert("cases", cases);
    for_each_table(operation["choices"], migrate_choices);
  });
}

}  // namespace mxconform
