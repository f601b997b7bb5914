#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "events/phy.h"
#include "fabric/description.h"
#include "verify/coverage/bins.h"

namespace flitlab::stimulus {

/// What is wrong with a run.
struct Finding {
  std::string check;  ///< The id of a rule, or the name of one of our own checks.
  std::string message;
};

/// A port entered an LTSSM state, or sent an ALMP.
struct Moment {
  Instant at;
  std::size_t link = 0;
  Direction way{};  ///< In which that port sends.
  std::optional<events::LtssmState> state;
  std::uint32_t almp = 0;
};

/// One scenario, simulated with every check.
struct Trial {
  fabric::Description description;
  std::optional<Finding> finding;
  coverage::Hits hits;
  std::vector<Moment> moments;  ///< The first few thousand.
  Instant traffic_start = kNever;
  unsigned slices = 1;  ///< A measure of the work that it took.
};

Trial run_trial(const std::string& scenario, const coverage::Bins& bins);

/// How a message begins if `flitlab run` ends too soon to show it.
inline constexpr std::string_view kLate = "after the traffic had ended: ";
/// The check that fails for text that is no scenario.
inline constexpr std::string_view kBadScenario = "bad-scenario";

}  // namespace flitlab::stimulus
