#include <fmt/format.h>

#include <algorithm>

#include "formats/table.h"
#include "formats/text.h"
#include "formats/traces.h"
#include "formats/verdict/verdict.h"

namespace flitlab::formats::verdict {
namespace {

constexpr std::size_t kMostShown = 20;

std::string paragraph(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return lines.empty() ? text : text + '\n';
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string link_text(const Verdict& verdict) {
  const Outcome& outcome = verdict.outcome;
  const auto cell = [&](const auto& value, const auto& spell) -> std::string {
    return value ? fmt::to_string(spell(*value)) : outcome.up == false ? "-" : "?";
  };
  const auto named = [](auto value) { return phy::name(value); };
  const bool no_flits = outcome.mode == phy::Mode::kPcie && outcome.flit == phy::FlitFormat::k68;
  Table table{{"Link", "State", "Mode", "Flit", "Bypass", "GT/s", "Width"}, 5};
  table.add({verdict.link, cell(outcome.up, [](bool up) { return up ? "up" : "down"; }),
             cell(outcome.mode, named), no_flits ? "-" : cell(outcome.flit, named),
             cell(outcome.sync_header_bypass, [](bool bypass) { return bypass ? "yes" : "no"; }),
             cell(outcome.rate, phy::gigatransfers),
             cell(outcome.width, [](unsigned width) { return fmt::format("x{}", width); })});
  std::vector<std::string> reasons;
  reasons.reserve(outcome.why.size());
  for (const std::string& why : outcome.why) reasons.push_back(fmt::format("{}: {}", verdict.link, why));
  return table.text() + paragraph(reasons);
}

std::string notes_text(const Verdict& verdict) {
  std::vector<std::string> lines = verdict.notes;
  if (const check::Unanswered& open = verdict.unanswered; open.count > 0) {
    lines.push_back(fmt::format("{} had no answer when the capture ended. The oldest is a {} at line {}.",
                                counted(open.count, "request"), open.oldest, open.oldest_line));
  }
  return paragraph(lines);
}

std::string concessions_text(const Verdict& verdict) {
  constexpr std::size_t kWidth = 110;
  std::vector<std::string> lines;
  for (const check::Concession& concession : verdict.concessions) {
    const std::vector<std::string_view> rules = unjudged_rules(verdict, concession);
    if (rules.empty()) continue;
    lines.push_back(fmt::format("{}. Not judged:", concession.reason));
    lines.emplace_back(" ");
    for (const std::string_view rule : rules) {
      if (lines.back().size() + rule.size() >= kWidth) lines.emplace_back(" ");
      (lines.back() += ' ') += rule;
    }
  }
  return paragraph(lines);
}

std::string findings_text(const Sample<Verdict::Finding>& findings, std::string_view kind, bool with_rule) {
  std::vector<std::string> lines;
  for (const Verdict::Finding& finding : findings.items) {
    if (lines.size() == kMostShown) break;
    lines.push_back(fmt::format(
        "{}:{}: {} of {}: {}", finding.file, finding.line, kind, finding.rule->id,
        with_rule ? sentence(finding) : fmt::format("from {}, {}.", finding.sender, finding.detail)));
  }
  if (findings.count > lines.size()) {
    lines.push_back(fmt::format("{} more; --json lists the first {}", grouped(findings.count - lines.size()),
                                grouped(Sample<Verdict::Finding>::kMost)));
  }
  return paragraph(lines);
}

}  // namespace

std::string sentence(const Verdict::Finding& finding) {
  return fmt::format("{} ({}) Broken by {}{}: {}.", finding.rule->text, finding.rule->clause, finding.sender,
                     finding.at ? " at " + to_string(finding.at->time_since_epoch()) : "", finding.detail);
}

std::vector<std::string_view> unjudged_rules(const Verdict& verdict, const check::Concession& concession) {
  std::vector<std::string_view> earlier;
  for (const check::Concession& each : verdict.concessions) {
    std::vector<std::string_view> ids;
    for (const auto rules : {each.unjudged, each.doubted}) {
      for (const Rule* rule : rules) {
        if (std::ranges::count(earlier, rule->id) == 0) ids.push_back(rule->id);
      }
    }
    if (each.spot == concession.spot) return ids;
    earlier.insert(earlier.end(), ids.begin(), ids.end());
  }
  return {};
}

std::string to_text(const Verdict& verdict) {
  std::vector<std::string> counts;
  if (verdict.violations.count > 0) counts.push_back(counted(verdict.violations.count, "violation"));
  if (verdict.bad_lines.count > 0) counts.push_back(counted(verdict.bad_lines.count, "bad line"));
  if (counts.empty()) counts.emplace_back("no violation");
  if (verdict.doubts.count > 0) counts.push_back(counted(verdict.doubts.count, "doubt"));
  return fmt::format(
      "{}{}{}{}{}{}{}{}: {}{}\n", verdict.ladder ? formats::to_text(*verdict.ladder) : "", link_text(verdict),
      formats::to_text(std::vector{Traces::Check::of(verdict.link, verdict.tally)}), notes_text(verdict),
      concessions_text(verdict), findings_text(verdict.doubts, "suspected breach", false),
      findings_text(verdict.violations, "violation", true), verdict.ok() ? "OK" : "FAILED",
      fmt::join(counts, ", "), verdict.concessions.empty() ? "" : "; some rules could not be judged");
}

}  // namespace flitlab::formats::verdict
