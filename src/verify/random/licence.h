#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "fabric/description.h"
#include "link/phy/config.h"

namespace flitlab::stimulus {

/// With so many `attempts`, a port outlasts every fault that we inject.
inline constexpr int kPatientAttempts = 100;

/// At this `burst_rate`, seven 256B flits in eight are hit.
inline constexpr double kHopelessBursts = 1e-3;

/// Faults can strike only the first of a probe's requests.
inline constexpr std::string_view kProbeSuffix = "_probe";
inline constexpr int kProbeRequests = 3;

/// What may go wrong on one link with no bug to blame, by its offers, channel and faults.
struct Licence {
  bool may_drop = false;                ///< It may go down, which loses what is in flight.
  bool may_stay_down = false;           ///< Or never come up.
  bool may_degrade = false;             ///< It may come up with less than predict() says.
  bool may_spoil = false;               ///< Requests may fail although it stays up.
  std::vector<std::string_view> rules;  ///< That a port may see broken.
};

Licence licence_of(const fabric::Description::Link& link);

/// Mode, flit format, rate, width and sync header bypass, worked out from the offers and not by training.
/// None if they give no link.
std::optional<phy::Outcome> predict(const fabric::Description::Link& link);

}  // namespace flitlab::stimulus
