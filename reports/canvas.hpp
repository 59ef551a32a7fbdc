// An inline SVG picture, drawn in pixels. The style sheet gives each style its look.
#pragma once

#include <map>
#include <set>
#include <string>

#include "reports/view.hpp"

namespace mxconform {

class Canvas {
 public:
  // In the order in which they are painted.
  enum class Style { kGrid, kAxis, kRight, kPermitted, kBar, kObserved, kWrong };

  static constexpr int kWidth = 480;
  static constexpr int kHeight = 200;
  // The edges of the area inside the axes.
  static constexpr int kLeft = 104;
  static constexpr int kRight = kWidth - 6;
  static constexpr int kTop = 10;
  static constexpr int kBottom = kHeight - 36;

  // Where a share of the way along an axis lies.
  static double x_at(double share) { return kLeft + share * (kRight - kLeft); }
  static double y_at(double share) { return kBottom - share * (kBottom - kTop); }

  void line(Style style, double x1, double y1, double x2, double y2);
  void box(Style style, double x, double y, double width, double height);
  // The sign of a wrong result, which colour alone must not be.
  void cross(double x, double y);
  void label(double x, double y, const std::string& text, const char* align = "middle");

  void axes();
  void x_label(double x, const std::string& text, int row = 0);
  void y_label(double y, const std::string& text);  // with its grid line

  View finish(const std::string& caption) const;

 private:
  // Sets, so that the size is bounded by the pixels however many inputs fall on them.
  std::map<Style, std::set<std::string>> strokes_;
  std::vector<View> labels_;
};

}  // namespace mxconform
