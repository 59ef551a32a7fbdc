#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

#include "reports/faults.hpp"
#include "reports/pages.hpp"
#include "reports/text.hpp"
#include "results/record_json.hpp"
#include "spec/conformance.hpp"

namespace mxconform {
namespace {

void set(pugi::xml_node node, const char* attribute, std::string_view text) {
  node.append_attribute(attribute) = printable(text).c_str();
}

pugi::xml_node add_suite(pugi::xml_node suites, std::string_view name) {
  const pugi::xml_node suite = suites.append_child("testsuite");
  set(suite, "name", name);
  return suite;
}

pugi::xml_node add_case(pugi::xml_node suite, std::string_view group, std::string_view name) {
  const pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", group);
  set(test, "name", name);
  return test;
}

void add_outcome(pugi::xml_node test, const char* kind, std::string_view message,
                 const std::vector<std::string>& details) {
  const pugi::xml_node outcome = test.append_child(kind);
  set(outcome, "message", message);
  outcome.text() = printable(fmt::to_string(fmt::join(details, "\n"))).c_str();
}

void add_result(pugi::xml_node suite, const CaseResult& result, bool strict) {
  pugi::xml_node test = add_case(suite, suite.attribute("name").value(), result.name);
  std::vector<std::string> details;
  const Finding* unexpected = nullptr;
  const Finding* known = nullptr;
  for (const Finding& finding : result.tally.findings) {
    const Finding*& first = finding.known.empty() ? unexpected : known;
    if (first == nullptr && (strict || fails(finding.level))) first = &finding;
    details.insert(details.end(),
                   {count_text(result, finding), clause_text(finding) + ": " + finding.requirement,
                    finding.example.description, finding.diagnosis, finding.replay});
  }
  for (const SliceError& error : result.errors)
    details.insert(details.end(), {error_text(error), error.replay});
  std::erase(details, "");

  std::vector<std::string> output;
  if (unexpected != nullptr) {
    add_outcome(test, "failure", unexpected->example.description, details);
  } else if (!result.is_complete()) {
    add_outcome(test, "error", shortfall_text(result), details);
  } else if (known != nullptr) {
    // As test runners write an expected failure.
    add_outcome(test, "skipped", "known fault: " + known->known, details);
  } else if (!details.empty()) {
    output.push_back(fmt::format("warning: {}", fmt::join(details, "\n")));
  }
  if (result.tally.not_judged() > 0) output.push_back(shortfall_text(result));
  if (!output.empty()) {
    test.append_child("system-out").text() =
        printable(fmt::to_string(fmt::join(output, "\n"))).c_str();
  }
}

void add_counts(pugi::xml_node node) {
  const auto count = [&](const char* path) { return node.select_nodes(path).size(); };
  node.append_attribute("tests") = count(".//testcase");
  node.append_attribute("failures") = count(".//failure");
  node.append_attribute("errors") = count(".//error");
  if (node.parent() != node.root()) node.append_attribute("skipped") = count(".//skipped");
}

void add_property(pugi::xml_node properties, const std::string& name, std::string_view value) {
  const pugi::xml_node property = properties.append_child("property");
  set(property, "name", name);
  set(property, "value", value);
}

// The schema has properties only in a suite. This one has no tests, so it changes no count.
void add_formats(pugi::xml_node suite, const Result& result) {
  const auto add = [properties = suite.append_child("properties")](const std::string& name,
                                                                   std::string_view value) {
    if (!value.empty()) add_property(properties, name, value);
  };
  for (const auto& [format, verdict] : result.formats) {
    add(format, name_of(verdict.conformance));
    if (verdict.conformance == Conformance::kNotOffered) continue;
    add(format + ".reasons", fmt::to_string(fmt::join(verdict.reasons, "; ")));
    add(format + ".notes", fmt::to_string(fmt::join(format_notes(result, format), ". ")));
  }
}

}  // namespace

std::string junit_xml(const Result& result) {
  pugi::xml_document document;
  document.append_child(pugi::node_comment).set_value(std::string(kMaker).c_str());
  pugi::xml_node suites = document.append_child("testsuites");
  set(suites, "name",
      result.target.name + " " + result.target.version + (result.resumed ? ", resumed" : ""));
  set(suites, "time", fmt::format("{:.3f}", result.seconds));
  for (const OperationResult& operation : by_operation(result.cases)) {
    const std::string origin = origin_text(result, *operation.cases.front());
    pugi::xml_node suite =
        add_suite(suites, operation.operation.name + (origin.empty() ? "" : " (" + origin + ")"));
    if (!is_mx(operation.operation))
      add_property(suite.append_child("properties"), "scope", "not MX");
    for (const CaseResult* finished : operation.cases)
      add_result(suite, *finished, result.selection.strict);
  }
  if (!result.lacks.empty()) {
    const pugi::xml_node suite = add_suite(suites, "shards");
    add_outcome(add_case(suite, "shards", "all-finished"), "error", result.lacks[0], result.lacks);
  }
  if (!result.gate.objections.empty()) {
    const pugi::xml_node suite = add_suite(suites, "gate");
    int number = 0;
    for (const Objection& objection : result.gate.objections) {
      add_outcome(add_case(suite, objection.operation.empty() ? "gate" : objection.operation,
                           fmt::format("gate-{}", ++number)),
                  objection.verdict == Verdict::kFail ? "failure" : "error", objection.message, {});
    }
  }
  if (!result.formats.empty()) add_formats(add_suite(suites, "formats"), result);
  for (const pugi::xml_node suite : suites) add_counts(suite);
  add_counts(suites);
  std::ostringstream text;
  text << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  document.save(text, " ", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

}  // namespace mxconform
