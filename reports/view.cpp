#include "reports/view.hpp"

#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "reports/text.hpp"
#include "results/record_json.hpp"

namespace mxconform {
namespace {

namespace mustache = kainjow::mustache;

#include "templates.inc"

mustache::data data_of(const View& view) {
  mustache::data data;
  for (const auto& [key, text] : view.texts)
    data.set(key, text.empty() ? mustache::data(false) : mustache::data(printable(text)));
  for (const auto& [key, views] : view.lists) {
    mustache::data list(mustache::data::type::list);
    for (const View& item : views) list.push_back(data_of(item));
    data.set(key, list);
    data.set("has_" + key, !views.empty());
  }
  return data;
}

// Also what GitHub adds to Markdown: tables, mathematics, and links made of bare addresses.
std::string markdown_escaped(const std::string& text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>&|~#!$@:";
  std::string escaped;
  for (const char letter : text) {
    if (kMarkup.find(letter) != std::string_view::npos ||
        (letter == '.' && escaped.ends_with("www")))
      escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

}  // namespace

std::vector<View> lines(const std::vector<std::string>& texts) {
  std::vector<View> views;
  for (const std::string& text : texts) views.push_back({{{"text", text}}});
  return views;
}

std::string render(std::string_view template_name, const View& view) {
  mustache::data data = data_of(view);
  data.set("maker", std::string(kMaker));
  // Partials are looked up among the data, and their names may not hold a dot.
  for (const Template& partial : kTemplates)
    data.set("_" + split(partial.name, '.').front(), partial.text);
  mustache::mustache page(
      find_named("template", template_name, kTemplates, std::mem_fn(&Template::name)).text);
  if (template_name.ends_with(".md")) page.set_custom_escape(markdown_escaped);
  std::string text = page.render(data);
  if (!page.is_valid()) throw std::logic_error(page.error_message());
  return text;
}

}  // namespace mxconform
