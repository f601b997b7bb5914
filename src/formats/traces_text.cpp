#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/table.h"
#include "formats/text.h"
#include "formats/traces.h"

namespace flitlab::formats {
namespace {

using fabric::Ladder;

constexpr std::size_t kTimeWidth = 13;
constexpr std::size_t kSideWidth = 49;

/// In microseconds, as --from takes them.
std::string clock(Instant at) { return fmt::format("{:.3f}", nanoseconds(at.time_since_epoch()) / 1000); }

/// Lines after the first are indented.
std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view indent = lines.empty() ? "" : "    ";
    const std::size_t room = width - indent.size();
    std::size_t end = text.size() <= room ? text.size() : text.rfind(' ', room);
    if (end == std::string_view::npos) end = std::min(text.rfind('+', room - 1), room - 1) + 1;
    lines.push_back(fmt::format("{}{}", indent, text.substr(0, end)));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

std::string sentence(const Ladder::Step& step) {
  const std::string fields = step.fields.empty() ? "" : " " + describe(step.fields);
  const std::string note = step.note.empty() ? "" : " " + step.note;
  switch (step.kind) {
    case Ladder::Kind::kState: return fmt::format("[{}]{}", step.name, note);
    case Ladder::Kind::kSend:
      return fmt::format("{}{}{}{}", step.count == 0 ? "" : grouped(step.count) + " x ", step.name, fields,
                         note);
    case Ladder::Kind::kReceive: return fmt::format("arrives as {}{}{}", step.name, fields, note);
    case Ladder::Kind::kFault: return fmt::format("*** fault: {}{}", step.name, note);
    case Ladder::Kind::kViolation: return fmt::format("!!! {}{}{}", step.name, note.empty() ? "" : ":", note);
    case Ladder::Kind::kRemark: return fmt::format("({}{}{})", step.name, note.empty() ? "" : ":", note);
    case Ladder::Kind::kRepeat:
      return fmt::format("... {} come {} more,{}", step.name,
                         step.count == 1 ? "once" : grouped(step.count) + " times", note);
  }
  return {};
}

std::string row(std::string_view time, std::string_view left, std::string_view arrow,
                std::string_view right) {
  std::string line = fmt::format("{:>{}}  {:<{}} {:^3} {}", time, kTimeWidth, left, kSideWidth, arrow, right);
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

std::string rows(const Ladder::Step& step, bool by_line) {
  const std::string when = by_line ? fmt::to_string(step.at.time_since_epoch().count()) : clock(step.at);
  const std::string whole = printable(sentence(step));
  if (step.side == Ladder::Side::kBetween) return row(when, whole, "", "");
  const bool left = step.side == Ladder::Side::kDsp;
  const char* const arrow = step.kind != Ladder::Kind::kSend ? "|" : left ? "-->" : "<--";
  std::string text;
  for (const std::string& line : wrapped(whole, kSideWidth)) {
    text += row(text.empty() ? when : "", left ? line : "", text.empty() ? arrow : "|", left ? "" : line);
  }
  return text;
}

}  // namespace

std::string to_text(const Ladder& ladder) {
  std::string text = fmt::format("Link {}\n", printable(ladder.link));
  text += row(ladder.by_line ? "Line" : "Time, us", printable(ladder.dsp) + " (Downstream Port)", "|",
              printable(ladder.usp) + " (Upstream Port)");
  for (const Ladder::Step& step : ladder.steps) text += rows(step, ladder.by_line);
  if (ladder.left_out > 0)
    text += row("", fmt::format("... {} more steps are left out", grouped(ladder.left_out)), "", "");
  return text + '\n';
}

std::string to_hex(const wire::LaneSymbols& lane) {
  std::string text;
  for (unsigned i = 0; i < lane.length; ++i) {
    text += fmt::format("{}{}{:02X}", i == 0 ? "" : " ", ((lane.k_codes >> i) & 1) != 0 ? "K" : "",
                        lane.symbols[i]);
  }
  return text;
}

std::string_view to_bits(phy::SymbolTap::Block::SyncHeader header) {
  constexpr std::array<std::string_view, 3> kBits{"", "01", "10"};
  return kBits[raw(header)];
}

std::string to_text(const std::vector<Traces::Check>& checks) {
  if (checks.empty()) return {};
  std::vector<std::string> headings{"Checked"};
  for (const auto& [name, count] : checks.front().counts) headings.push_back(name);
  Table table{headings, 1};
  std::string remarks;
  for (const Traces::Check& check : checks) {
    std::vector<std::string> cells{check.link};
    for (const auto& [name, count] : check.counts) cells.push_back(grouped(count));
    table.add(cells);
    const auto remark = [&](std::string_view text) {
      remarks += printable(fmt::format("{}: {}", check.link, text)) + '\n';
    };
    if (std::ranges::all_of(check.counts, [](const auto& of) { return of.count == 0; }))
      remark("Nothing crossed this link, so nothing was checked.");
    for (const auto& [rule, cause, count] : check.injected)
      remark(fmt::format("Injected, and no violation: {} x {} ({}).", grouped(count), rule, cause));
    for (const auto& [rule, cause, count] : check.declared)
      remark(fmt::format("Declared, and no violation: {} x {} ({}).", grouped(count), rule, cause));
  }
  return table.text() + remarks + (remarks.empty() ? "" : "\n");
}

std::string to_text(const Traces::Symbols& symbols) {
  if (symbols.blocks.empty()) {
    return fmt::format("{} sends no symbols from then on, or only Flit Mode data, which is not spelt out\n\n",
                       printable(symbols.port));
  }
  Table table{{"Time, us", "GT/s", "Block", "Lane", "Sync", "Symbols sent by " + symbols.port}, 6};
  for (const phy::SymbolTap::Block& block : symbols.blocks) {
    const std::string_view sync = to_bits(block.sync_header);
    for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
      if (!wire::has_lane(block.lanes, lane)) continue;
      table.add({clock(block.at), fmt::to_string(gigatransfers(block.rate)), std::string{block.name},
                 fmt::to_string(lane), std::string{sync.empty() ? "-" : sync}, to_hex(block.symbols[lane])});
    }
  }
  return table.text();
}

}  // namespace flitlab::formats
