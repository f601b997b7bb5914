#include "verify/explore/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/table.h"

namespace flitlab::explore {
namespace {

std::string_view meaning(const Counterexample& found) {
  constexpr std::array kMeanings{
      "a port waits, and nothing more will happen",
      "a protocol flit can reach a receiver that is not ready",
      "a status exchange has no row in Table 5-4",
      "the ends do not come to the same working state",
      "a port receives an ALMP that its flit mode rules out",
  };
  return found.repeats_from ? "the link never comes to rest" : kMeanings[raw(found.check)];
}

std::string text_of(const Setup& setup, const Counterexample& found) {
  formats::Table table{{"Step", "Downstream Port", " | ", "Upstream Port"}, 4};
  std::optional<unsigned> last;
  for (const auto& [step, side, sends, text] : found.ladder.rungs()) {
    const bool left = side == kDsp;
    const std::string direction = left ? std::string{"-->"} : std::string{"<--"};
    const std::string arrow = sends ? direction : " | ";
    table.add({last == step ? "" : fmt::to_string(step), left ? text : "", arrow, left ? "" : text});
    last = step;
  }
  return fmt::format("{}: {}: {}{}\n{}", title(setup), name(found.check), meaning(found),
                     found.repeats_from ? fmt::format(", repeating from step {}", *found.repeats_from) : "",
                     table.text());
}

}  // namespace

std::string title(const Setup& setup) {
  return fmt::format("{}, {}", setup.flit256 ? "256b" : "68b", setup.vlsms == 1 ? "1 vLSM" : "2 vLSMs");
}

bool clean(std::span<const Outcome> outcomes) {
  return std::ranges::all_of(
      outcomes, [](const Outcome& outcome) { return outcome.complete && outcome.counterexamples.empty(); });
}

std::string to_text(std::span<const Outcome> outcomes) {
  std::string text;
  formats::Table table{{"Search", "Requests", "Faults", "In flight", "States", "Counterexamples"}, 1};
  std::size_t states = 0;
  for (const Outcome& outcome : outcomes) {
    for (const Counterexample& found : outcome.counterexamples) text += text_of(outcome.setup, found);
    const Bound& bound = outcome.setup.bound;
    table.add({title(outcome.setup) + (outcome.complete ? "" : " (cut short)"),
               bound.requests ? fmt::to_string(*bound.requests) : "any", fmt::to_string(bound.faults),
               fmt::to_string(bound.in_flight), formats::grouped(outcome.states),
               fmt::to_string(outcome.counterexamples.size())});
    states += outcome.states;
  }
  return fmt::format("{}{}{}: {} states\n", text, table.text(), clean(outcomes) ? "ok" : "FAILED",
                     formats::grouped(states));
}

}  // namespace flitlab::explore
