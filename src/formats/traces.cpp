#include "formats/traces.h"

#include <utility>

namespace flitlab::formats {

Traces::Check Traces::Check::of(std::string link, const check::Tally& tally) {
  Check seen{.link = std::move(link),
             .counts = {{"ordered_sets", tally.ordered_sets},
                        {"flits", tally.flits},
                        {"almps", tally.almps},
                        {"dllps", tally.dllps},
                        {"tlps", tally.tlps},
                        {"messages", tally.messages},
                        {"pairs", tally.pairs},
                        {"replays", tally.replays},
                        {"damaged", tally.damaged},
                        {"skipped", tally.skipped},
                        {"violations", tally.violations}}};
  for (const auto& [kind, rule, cause, count] : tally.excused) {
    (kind == check::Excuse::Kind::kInjected ? seen.injected : seen.declared)
        .push_back({std::string{rule->id}, cause, count});
  }
  return seen;
}

}  // namespace flitlab::formats
