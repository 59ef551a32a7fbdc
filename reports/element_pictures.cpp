// Pictures of a fault in an element operation.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "oracle/notation.hpp"
#include "reports/canvas.hpp"
#include "reports/pictures.hpp"

namespace mxconform {
namespace {

using Run = Behaviour::Run;
using Style = Canvas::Style;

constexpr std::ptrdiff_t kStepsShown = 5;
constexpr std::size_t kMostLevels = 10;
constexpr Bits kFewestBinades = 8;

double number_of(const Format& format, Bits code) {
  return code > format.last_code() ? NAN : std::strtod(decimal(format, code).c_str(), nullptr);
}

// Enough digits to tell a float32 from a tie, and few where the exponent says it all.
std::string brief(const Format& format, Bits code, int digits) {
  const double number = number_of(format, code);
  if (std::isnan(number)) return code > format.last_code() ? "no code" : "NaN";
  const std::string text = fmt::format("{:.{}g}", number, digits);
  return text.size() > 10 ? fmt::format("{:.3g}", number) : text;
}

// The oracle's steps round the one that holds `focus`, each as the runs that lie in it.
std::vector<std::span<const Run>> steps_round(const std::vector<Run>& runs, const Run& focus,
                                              const Format& from) {
  std::vector<std::span<const Run>> steps;
  std::ptrdiff_t middle = 0;
  for (auto first = runs.begin(); first != runs.end();) {
    const auto end = std::find_if(
        first, runs.end(), [&](const Run& run) { return run.permitted != first->permitted; });
    if (&*first <= &focus) middle = std::ssize(steps);
    if (from.is_negative(first->inputs.first) == from.is_negative(focus.inputs.first))
      steps.emplace_back(first, end);
    if (end != runs.end() && &*end > &focus &&
        from.is_negative(end->inputs.first) != from.is_negative(focus.inputs.first))
      break;
    first = end;
  }
  const std::ptrdiff_t count = std::min(kStepsShown, std::ssize(steps));
  const auto first = steps.begin() + std::clamp(middle - count / 2, {}, std::ssize(steps) - count);
  return {first, first + count};
}

// Every result that is given or permitted there, from the least value up.
std::vector<Bits> levels_in(const std::vector<std::span<const Run>>& steps, const Format& to) {
  std::set<Bits> codes;
  for (const std::span<const Run> step : steps) {
    const Permitted& permitted = *step.front().permitted;
    codes.insert(permitted.codes().begin(), permitted.codes().end());
    const auto is_right = [&](const Run& run) { return !run.is_wrong(); };
    if (permitted.any_nan() && std::ranges::none_of(step, is_right)) codes.insert(to.nan_code());
    for (const Run& run : step) codes.insert(run.output);
  }
  std::vector<Bits> levels(codes.begin(), codes.end());
  if (levels.size() > kMostLevels) return {};
  std::ranges::stable_sort(levels, {}, [&](Bits code) {
    const double number = number_of(to, code);
    return std::pair(std::isnan(number), std::isnan(number) ? 0 : number);
  });
  return levels;
}

// Each step gets the same width, so that a tie, which is one input, can be seen.
void add_staircase(const Behaviour& behaviour, const Run& focus, std::vector<View>& pictures) {
  const Format& from = *behaviour.conversion.from;
  const Format& to = *behaviour.conversion.to;
  const auto steps = steps_round(behaviour.runs, focus, from);
  const std::vector<Bits> levels = levels_in(steps, to);
  if (levels.empty()) return;

  Canvas canvas;
  canvas.axes();
  const auto y_of = [&](Bits code) {
    return Canvas::y_at((std::ranges::find(levels, code) - levels.begin() + 0.5) / levels.size());
  };
  for (const Bits code : levels)
    canvas.y_label(y_of(code), to.bits > 8
                                   ? brief(to, code, 6)
                                   : fmt::format("{} ({})", hex(to, code), brief(to, code, 4)));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const InputRange inputs{steps[i].front().inputs.first, steps[i].back().inputs.last};
    const auto x_of = [&](Bits input, double part) {
      const double share = (static_cast<double>(input - inputs.first) + part) /
                           static_cast<double>(inputs.last - inputs.first + 1);
      return Canvas::x_at((i + 0.04 + 0.92 * share) / steps.size());
    };
    const double left = x_of(inputs.first, 0);
    const double right = x_of(inputs.last, 1);
    canvas.x_label((left + right) / 2, brief(from, inputs.first, 8));
    if (inputs.last != inputs.first && !from.is_nan(inputs.first))
      canvas.x_label((left + right) / 2, "to " + brief(from, inputs.last, 8), 1);
    for (const Bits code : levels) {
      if (steps[i].front().permitted->contains(code))
        canvas.line(Style::kPermitted, left, y_of(code), right, y_of(code));
    }
    for (const Run& run : steps[i]) {
      const double start = x_of(run.inputs.first, 0);
      const double end = x_of(run.inputs.last, 1);
      const double y = y_of(run.output);
      canvas.line(run.is_wrong() ? Style::kWrong : Style::kObserved, start, y, end, y);
      if (run.is_wrong()) canvas.cross((start + end) / 2, y);
    }
  }
  pictures.push_back(canvas.finish(
      "Result against input, round the smallest wrong one. Bands are permitted, lines were "
      "observed, crosses are wrong."));
}

View binades(const Format& from, const std::vector<const Run*>& wrong) {
  const Bits top = from.magnitude_mask() >> from.mantissa_bits;
  std::map<Bits, std::uint64_t> counts;
  for (const Run* run : wrong) {
    for (Bits first = run->inputs.first; first <= run->inputs.last;) {
      const Bits end = std::min(first | from.mantissa_mask(), run->inputs.last) + 1;
      counts[first >> from.mantissa_bits & top] += end - first;
      first = end;
    }
  }
  Bits low = counts.begin()->first;
  Bits high = counts.rbegin()->first;
  while (high - low < kFewestBinades) {
    low -= low > 0 ? 1 : 0;
    high += high < top ? 1 : 0;
  }
  const std::uint64_t most = std::ranges::max(std::views::values(counts));
  const auto y_of = [&](std::uint64_t count) {
    return Canvas::y_at(std::log2(2.0 * count) / std::log2(2.0 * most));
  };
  Canvas canvas;
  canvas.axes();
  for (const std::uint64_t count : std::set<std::uint64_t>{1, most})
    canvas.y_label(y_of(count), grouped(count));
  const double width = (Canvas::x_at(1) - Canvas::x_at(0)) / (high - low + 1);
  for (const auto& [field, count] : counts) {
    canvas.box(Style::kBar, Canvas::kLeft + (field - low + 0.1) * width, y_of(count),
               std::max(0.8 * width, 1.0), Canvas::kBottom - y_of(count));
  }
  for (Bits field = low; field <= high; field += (high - low + 5) / 6) {
    canvas.x_label(Canvas::kLeft + (field - low + 0.5) * width,
                   field == 0     ? "subnormal"
                   : field == top ? "Inf, NaN"
                                  : fmt::format("2^{}", static_cast<int>(field) - from.bias));
  }
  return canvas.finish("Wrong inputs of both signs by binade, on a logarithmic scale.");
}

View code_grid(const Format& format, const std::set<Bits>& marked, const std::string& caption) {
  constexpr int kCell = 11;
  constexpr int kCellWidth = 23;
  Canvas canvas;
  const auto x_of = [](Bits code) { return Canvas::kLeft + code % 16 * kCellWidth; };
  const auto y_of = [](Bits code) { return 18 + code / 16 * kCell; };
  for (Bits code = 0; code <= format.last_code(); ++code) {
    if (code < 16) canvas.label(x_of(code) + kCellWidth / 2.0, 8, fmt::format("{:x}", code));
    if (code % 16 == 0)
      canvas.label(Canvas::kLeft - 6, y_of(code) + kCell / 2.0, fmt::format("{:#04x}", code),
                   "end");
    if (marked.contains(code)) {
      canvas.cross(x_of(code) + kCellWidth / 2.0, y_of(code) + kCell / 2.0);
    } else {
      canvas.box(Style::kRight, x_of(code), y_of(code), kCellWidth - 2, kCell - 1);
    }
  }
  View view = canvas.finish(caption);
  view.texts["height"] = std::to_string(y_of(format.last_code()) + kCell + 4);
  return view;
}

}  // namespace

std::vector<View> element_pictures(const Behaviour& behaviour, const Finding& finding) {
  const Format& from = *behaviour.conversion.from;
  const Format& to = *behaviour.conversion.to;
  std::vector<const Run*> wrong;
  std::set<Bits> codes;
  for (const Run& run : behaviour.runs) {
    const Clause* broken = run.permitted->broken_by(run.output);
    if (broken == nullptr || !finding.breaks(*broken)) continue;
    wrong.push_back(&run);
    const std::span<const Bits> right = run.permitted->codes();
    codes.insert(behaviour.conversion.is_decode() ? run.inputs.first
                 : right.empty()                  ? to.nan_code()
                                                  : right.front());
  }
  std::vector<View> pictures;
  if (wrong.empty()) return pictures;
  const auto magnitude = [&](const Run* run) { return run->inputs.first & from.magnitude_mask(); };
  add_staircase(behaviour, *std::ranges::min(wrong, {}, magnitude), pictures);
  if (behaviour.conversion.is_decode()) {
    pictures.push_back(code_grid(from, codes, "Every code. Crosses decode wrongly."));
    return pictures;
  }
  pictures.push_back(
      behaviour.has_every_input
          ? binades(from, wrong)
          : code_grid(to, codes, "Every code. A cross was due for some input, and was not given."));
  return pictures;
}

}  // namespace mxconform
