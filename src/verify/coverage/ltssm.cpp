// The arcs of the LTSSM.

#include <optional>

#include "verify/coverage/watcher.h"

namespace flitlab::coverage {
namespace {

using events::LtssmState;

struct Exits {
  LtssmState from;
  std::array<std::optional<LtssmState>, 6> to;
};

/// PCIe 6.2 §4.2.7, among the states that are modelled. To give up is to go to Detect.Quiet, and stay.
constexpr auto kExits = [] {
  using enum LtssmState;
  return std::to_array<Exits>({
      {kDetectQuiet, {kDetectActive}},
      {kDetectActive, {kPollingActive, kDetectQuiet}},
      {kPollingActive, {kPollingConfiguration, kDetectQuiet}},
      {kPollingConfiguration, {kLinkwidthStart, kDetectQuiet}},
      {kLinkwidthStart, {kLinkwidthAccept, kDisabled, kDetectQuiet}},
      {kLinkwidthAccept, {kLanenumWait, kDetectQuiet}},
      {kLanenumWait, {kLanenumAccept, kDetectQuiet}},
      {kLanenumAccept, {kConfigurationComplete, kLanenumWait, kDetectQuiet}},
      {kConfigurationComplete, {kConfigurationIdle, kDetectQuiet}},
      {kConfigurationIdle, {kL0, kRcvrLock, kDetectQuiet}},
      {kRcvrLock, {kEqualization0, kEqualization1, kRcvrCfg, kRecoverySpeed, kLinkwidthStart, kDetectQuiet}},
      {kEqualization0, {kEqualization1, kRecoverySpeed}},
      {kEqualization1, {kEqualization2, kRecoverySpeed}},
      {kEqualization2, {kEqualization3, kRecoverySpeed}},
      {kEqualization3, {kRcvrLock, kRecoverySpeed}},
      {kRecoverySpeed, {kRcvrLock, kDetectQuiet}},
      {kRcvrCfg, {kRecoveryIdle, kRecoverySpeed, kLinkwidthStart, kDetectQuiet}},
      {kRecoveryIdle, {kL0, kRcvrLock, kLinkwidthStart, kDisabled, kHotReset, kDetectQuiet}},
      {kL0, {kRcvrLock, kL1Entry, kL2Idle, kDetectQuiet}},
      {kL1Entry, {kL1Idle, kRcvrLock}},
      {kL1Idle, {kRcvrLock}},
      {kL2Idle, {kL2TransmitWake, kRcvrLock, kDetectQuiet}},
      {kL2TransmitWake, {kDetectQuiet}},
      {kDisabled, {kDetectQuiet}},
      {kHotReset, {kDetectQuiet}},
      {kGaveUp, {kDetectQuiet}},
  });
}();
static_assert(kExits.size() == raw(LtssmState::kGaveUp) + 1U);

/// The causes that end any state, as the LTSSM words them.
constexpr std::array<std::string_view, 3> kWaysOut{"the part has lost power",
                                                   "a higher layer takes the link down",
                                                   "300 passes through Recovery without progress"};

/// Polling settles the flit mode.
bool knows_flit_mode(LtssmState state) {
  return state > LtssmState::kPollingConfiguration && state != LtssmState::kGaveUp;
}

std::string arc_name(Flits flits, LtssmState from, LtssmState to) {
  return bin_name("ltssm", knows_flit_mode(from) ? flits : Flits::kAny, "{} -> {}", name(from), name(to));
}
std::string way_out_name(std::string_view cause) {
  return bin_name("ltssm", Flits::kAny, "any state -> Detect.Quiet: {}", cause);
}
std::string gave_up_name() { return bin_name("ltssm", Flits::kAny, "the last attempt fails"); }

class LtssmWatcher final : public Watcher {
 public:
  LtssmWatcher(fabric::System& system, Hits& hits) : Watcher{system, hits} {
    system.events.phy.transitions.subscribe([this](const events::LtssmTransition& arc) { handle(arc); });
  }

 private:
  void handle(const events::LtssmTransition& arc) {
    if (std::ranges::count(kWaysOut, arc.cause) > 0) {
      hit(way_out_name(arc.cause));
      return;
    }
    const bool gave_up = arc.to == LtssmState::kGaveUp;
    if (gave_up) hit(gave_up_name());
    hit(arc_name(flits_of(arc.port), arc.from, gave_up ? LtssmState::kDetectQuiet : arc.to));
  }
};

}  // namespace

void list_ltssm(Bins& bins) {
  for (const auto& [from, exits] : kExits) {
    for (const std::optional<LtssmState>& to : exits) {
      if (to) bins.push_back({arc_name(Flits::k68, from, *to)});
      if (to && knows_flit_mode(from)) bins.push_back({arc_name(Flits::k256, from, *to)});
    }
  }
  for (const std::string_view cause : kWaysOut) bins.push_back({way_out_name(cause)});
  bins.push_back({gave_up_name()});
}

std::unique_ptr<Watcher> watch_ltssm(fabric::System& system, Hits& hits) {
  return std::make_unique<LtssmWatcher>(system, hits);
}

}  // namespace flitlab::coverage
