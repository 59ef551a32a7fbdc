// What a template in reports/templates/ shows.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mxconform {

// A section over a text is shown if the text is not empty.
struct View {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<View>> lists;
};

// For a section over plain lines, each of which is {{text}}.
std::vector<View> lines(const std::vector<std::string>& texts);

// Every text is escaped: as Markdown if the template's name ends in .md, and otherwise as HTML.
std::string render(std::string_view template_name, const View& view);

}  // namespace mxconform
