#include "verify/coverage/table.h"

#include <fmt/core.h>

#include <cmath>

#include "formats/table.h"

namespace flitlab::coverage {

std::string percent_of(const Ledger::Score& score) {
  return fmt::format("{:.1f}%", std::floor(10 * score.percent()) / 10);
}

std::string groups_text(const Ledger& ledger) {
  using formats::grouped;
  formats::Table table{{"Group", "Hit", "Reachable", "Covered", "Unreachable"}, 1};
  std::vector<Ledger::Score> scores = ledger.groups();
  scores.push_back(ledger.score());
  for (const Ledger::Score& score : scores) {
    table.add({std::string{score.group}, grouped(score.hit), grouped(score.total), percent_of(score),
               grouped(score.unreachable)});
  }
  return table.text();
}

}  // namespace flitlab::coverage
