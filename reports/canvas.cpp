#include "reports/canvas.hpp"

#include <fmt/format.h>

namespace mxconform {
namespace {

constexpr const char* kStyleNames[] = {"grid", "axis",     "right", "permitted",
                                       "bar",  "observed", "wrong"};

}  // namespace

void Canvas::line(Style style, double x1, double y1, double x2, double y2) {
  strokes_[style].insert(fmt::format("M{:.0f} {:.0f}L{:.0f} {:.0f}", x1, y1, x2, y2));
}

void Canvas::box(Style style, double x, double y, double width, double height) {
  strokes_[style].insert(
      fmt::format("M{:.0f} {:.0f}h{:.0f}v{:.0f}h-{:.0f}z", x, y, width, height, width));
}

void Canvas::cross(double x, double y) {
  strokes_[Style::kWrong].insert(fmt::format("M{:.0f} {:.0f}l8 8m0-8l-8 8", x - 4, y - 4));
}

void Canvas::label(double x, double y, const std::string& text, const char* align) {
  labels_.push_back({{{"x", std::to_string(std::lround(x))},
                      {"y", std::to_string(std::lround(y + 4))},
                      {"align", align},
                      {"text", text}}});
}

void Canvas::axes() {
  line(Style::kAxis, kLeft, kTop, kLeft, kBottom);
  line(Style::kAxis, kLeft, kBottom, kRight, kBottom);
}

void Canvas::x_label(double x, const std::string& text, int row) {
  label(x, kBottom + 12 + 13 * row, text, x >= kRight ? "end" : "middle");
}

void Canvas::y_label(double y, const std::string& text) {
  line(Style::kGrid, kLeft, y, kRight, y);
  label(kLeft - 6, y, text, "end");
}

View Canvas::finish(const std::string& caption) const {
  std::vector<View> paths;
  for (const auto& [style, strokes] : strokes_) {
    paths.push_back({{{"style", kStyleNames[static_cast<int>(style)]},
                      {"steps", fmt::to_string(fmt::join(strokes, ""))}}});
  }
  return {{{"width", std::to_string(kWidth)},
           {"height", std::to_string(kHeight)},
           {"caption", caption}},
          {{"paths", paths}, {"labels", labels_}}};
}

}  // namespace mxconform
