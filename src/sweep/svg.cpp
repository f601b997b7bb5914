#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "formats/text.h"
#include "sweep/chart.h"

namespace flitlab::sweep {
namespace {

using formats::xml_text;

// In pixels.
constexpr double kWidth = 860;
constexpr double kLeft = 80;
constexpr double kRight = kWidth - 40;
constexpr double kTop = 50;
constexpr double kBottom = 430;
constexpr double kLegendRow = 20;

/// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                              "#e69f00", "#56b4e9", "#000",    "#999"};
/// Neighbours differ in these too, so that a line shows through one that lies on it.
constexpr std::array kDashes{"none", "7 4", "2 3"};

struct Scale {
  /// From 0, in steps of 1, 2 or 5 times a power of ten.
  static Scale up_to(double most) {
    const double rough = (most > 0 ? most : 1) / 8;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    Scale scale{{0, step}};
    while (scale.ticks.back() < most) scale.ticks.push_back(static_cast<double>(scale.ticks.size()) * step);
    return scale;
  }
  /// Logarithmic, with a tick at 1, 2 and 5 times each power of ten.
  static Scale between(double least, double most) {
    constexpr std::array kDigits{1, 2, 5};
    Scale scale{.logarithmic = true};
    double power = std::pow(10, std::floor(std::log10(least)));
    for (std::size_t index = 0; scale.ticks.size() < 2 || scale.ticks.back() < most; ++index) {
      const double tick = kDigits[index % kDigits.size()] * power;
      if (tick <= least) scale.ticks.clear();
      scale.ticks.push_back(tick);
      if ((index + 1) % kDigits.size() == 0) power *= 10;
    }
    return scale;
  }

  [[nodiscard]] double share(double value) const {
    if (!logarithmic) return value / ticks.back();
    return std::log(value / ticks.front()) / std::log(ticks.back() / ticks.front());
  }

  std::vector<double> ticks;
  bool logarithmic = false;
};

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     xml_text(text));
}

class Drawing {
 public:
  explicit Drawing(const Chart& chart)
      : chart_{chart},
        x_{scale_of(&Chart::Point::x, /*logarithmic=*/false)},
        y_{scale_of(&Chart::Point::y, chart.logarithmic)} {}

  [[nodiscard]] std::string svg() const {
    const double height = kBottom + 70 + kLegendRow * static_cast<double>(chart_.lines.size());
    std::string svg = fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
        "font-family='sans-serif' font-size='13' fill='#222'>\n<rect width='100%' height='100%' "
        "fill='#fff'/>\n",
        kWidth, height);
    svg += grid() +
           label(kLeft - 40, kTop - 22, "start", chart_.y_name + (chart_.logarithmic ? " (log scale)" : "")) +
           label((kLeft + kRight) / 2, kBottom + 44, "middle", chart_.x_name);
    for (std::size_t index = 0; index < chart_.lines.size(); ++index) svg += line(index);
    return svg + "</svg>\n";
  }

 private:
  [[nodiscard]] Scale scale_of(double Chart::Point::* coordinate, bool logarithmic) const {
    std::vector<double> values;
    for (const Chart::Line& line : chart_.lines) {
      for (const Chart::Point& point : line.points) values.push_back(point.*coordinate);
    }
    const auto [least, most] = std::ranges::minmax(values);
    return logarithmic ? Scale::between(least, most) : Scale::up_to(most);
  }

  [[nodiscard]] double across(double x) const {
    const auto categories = static_cast<double>(chart_.categories.size());
    return std::lerp(kLeft, kRight, categories > 0 ? (x + 0.5) / categories : x_.share(x));
  }
  [[nodiscard]] double down(double y) const { return std::lerp(kBottom, kTop, y_.share(y)); }

  [[nodiscard]] std::string grid() const {
    constexpr std::size_t kMostLabels = 12;
    std::string svg;
    for (const double tick : y_.ticks) {
      const double y = down(tick);
      svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='{}'/>\n", kLeft, y, kRight,
                         tick == y_.ticks.front() ? "#666" : "#e4e4e4");
      svg += label(kLeft - 8, y + 4, "end", fmt::format("{:g}", tick));
    }
    const std::vector<std::string>& categories = chart_.categories;
    for (std::size_t index = 0; index < categories.size(); index += 1 + (categories.size() - 1) / kMostLabels)
      svg += label(across(static_cast<double>(index)), kBottom + 20, "middle", categories[index]);
    if (!categories.empty()) return svg;
    for (const double tick : x_.ticks)
      svg += label(across(tick), kBottom + 20, "middle", fmt::format("{:g}", tick));
    return svg;
  }

  [[nodiscard]] std::string line(std::size_t index) const {
    const auto& [name, points] = chart_.lines[index];
    const char* colour = kColours[index % kColours.size()];
    std::string path;
    std::string svg;
    for (const auto [x, y] : points) {
      path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', across(x), down(y));
      svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'><title>{:.5g}</title></circle>\n",
                         across(x), down(y), colour, y);
    }
    if (!name.empty()) {
      const double row = kBottom + 70 + kLegendRow * static_cast<double>(index);
      path += fmt::format("M{} {}h30", kLeft, row - 4);
      svg += label(kLeft + 38, row, "start", name);
    }
    return svg +
           fmt::format("<path d='{}' fill='none' stroke='{}' stroke-width='2' stroke-dasharray='{}'/>\n",
                       path, colour, kDashes[index % kDashes.size()]);
  }

  const Chart& chart_;
  Scale x_;
  Scale y_;
};

}  // namespace

std::string to_svg(const Chart& chart) { return Drawing{chart}.svg(); }

}  // namespace flitlab::sweep
