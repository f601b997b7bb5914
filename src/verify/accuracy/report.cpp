#include "verify/accuracy/report.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/ids.h"
#include "formats/table.h"
#include "verify/accuracy/sections.h"

namespace flitlab::accuracy {
namespace {

constexpr auto kBasisNames = std::to_array<std::string_view>({"predicted", "fitted", "given"});
constexpr auto kVerdictNames =
    std::to_array<std::string_view>({"ok", "no_target", "not_modelled", "known_miss", "failed"});
constexpr auto kVerdictWords =
    std::to_array<std::string_view>({"ok", "no target", "not modelled", "known miss", "FAILED"});

std::string describe(const Published& theirs) {
  if (!theirs.low) return fmt::format("<= {}", theirs.high);
  return *theirs.low == theirs.high ? fmt::format("{}", theirs.high)
                                    : fmt::format("{} to {}", *theirs.low, theirs.high);
}

/// To lie within a range or under a limit is not to agree with it.
std::string error_of(const Figure& figure) {
  const std::optional<double> error = figure.error();
  if (!error) return {};
  if (*error == 0 && figure.theirs.low != figure.theirs.high) return "within";
  return std::abs(*error) < 0.0005 ? "0.0%" : fmt::format("{:+.1f}%", 100 * *error);
}

std::vector<std::string> row_of(const Figure& figure) {
  const bool modelled = figure.ours.has_value();
  return {figure.name,
          std::string{figure.unit},
          std::string{modelled ? kBasisNames[raw(figure.basis)] : ""},
          describe(figure.theirs),
          modelled ? fmt::format("{:.4g}", *figure.ours) : "",
          error_of(figure),
          std::string{kVerdictWords[raw(figure.verdict())]}};
}

}  // namespace

Sections measure_all() {
  return {overheads(), cachemem_bandwidth(), io_bandwidth(), latency_targets(), idle_systems(),
          vistara(),   mess_curves()};
}

std::string to_text(const Sections& sections) {
  std::string text;
  for (const auto& [title, source, figures] : sections) {
    formats::Table table{{"Figure", "Unit", "Basis", "Theirs", "Ours", "Error", "Verdict"}, 3};
    std::string misses;
    for (const Figure& figure : figures) {
      table.add(row_of(figure));
      if (figure.verdict() == Verdict::kKnownMiss)
        misses += fmt::format("{}: {}.\n", figure.name, figure.miss);
    }
    text += fmt::format("{} ({})\n\n{}{}{}", title, source, table.text(), misses, misses.empty() ? "" : "\n");
  }
  using enum Verdict;
  return text +
         fmt::format(
             "Within tolerance: {}. Without a target: {}. Not modelled: {}. Known misses: {}. Failed: {}.\n",
             count(sections, kOk), count(sections, kNoTarget), count(sections, kNotModelled),
             count(sections, kKnownMiss), count(sections, kFailed));
}

std::string to_json(const Sections& sections) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(nullptr); };
  Json all = Json::array();
  for (const auto& [title, source, figures] : sections) {
    for (const Figure& figure : figures) {
      all.push_back({{"section", title},
                     {"source", source},
                     {"name", figure.name},
                     {"unit", figure.unit},
                     {"basis", figure.ours ? Json(kBasisNames[raw(figure.basis)]) : Json(nullptr)},
                     {"low", or_null(figure.theirs.low)},
                     {"high", figure.theirs.high},
                     {"ours", or_null(figure.ours)},
                     {"error", or_null(figure.error())},
                     {"tolerance", or_null(figure.ours ? figure.tolerance : std::nullopt)},
                     {"verdict", kVerdictNames[raw(figure.verdict())]},
                     {"why", figure.verdict() == Verdict::kKnownMiss ? Json(figure.miss) : Json(nullptr)}});
    }
  }
  return Json{{"format", 1}, {"ok", count(sections, Verdict::kFailed) == 0}, {"figures", all}}.dump(2) + '\n';
}

}  // namespace flitlab::accuracy
