// Detect and Polling: PCIe 6.2 §4.2.7.1 and §4.2.7.2.

#include <algorithm>
#include <utility>

#include "link/phy/ltssm.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using Behavior = wire::TrainingSet::Behavior;

bool unnumbered(const wire::TrainingSet& set) { return set.link == wire::kPad && set.lane == wire::kPad; }

}  // namespace

void Ltssm::detect_quiet() {
  if (hears_energy()) {
    enter(State::kDetectActive, "electrical idle was broken");
  } else if (lasted(12ms)) {
    time_out(State::kDetectActive, "", 12ms);
  }
}

void Ltssm::detect_active() {
  if (receivers_ == 0) {
    fail(Failure::kNoReceiver, "no receiver on any lane");
    return;
  }
  const bool all = receivers_ == wire::first_lanes(settings_.width);
  if (!all) {
    if (link_.driven == 0) link_.driven = receivers_;
    if (!lasted(12ms)) return;
    if (link_.driven != receivers_) {
      fail(Failure::kNoReceiver, "the lanes with a receiver changed");
      return;
    }
  }
  settings_ = pending_;
  if (bypass_forbidden_) settings_.flex &= ~wire::flex::kSyncBypass;
  status_ = {};
  link_ = {.driven = receivers_, .lanes = receivers_};
  link_.numbers.fill(wire::kPad);
  if (downstream()) link_.ceiling = settings_.target_rate;
  enter(State::kPollingActive,
        all ? "a receiver on every lane" : "a receiver on some lanes, and on the same ones 12 ms later");
}

void Ltssm::polling_active() {
  const Watch& polled = watch(0, 8, [](const TrainingSet& set, unsigned) { return unnumbered(set); });
  if (on_all_lanes(polled) && sent(1024, stay_.entered)) {
    enter(State::kPollingConfiguration, "1024 TS1 sent, 8 consecutive sets received on every lane");
  } else if (polled.lanes != 0 && lasted(24ms) && sent(1024, polled.first)) {
    time_out(State::kPollingConfiguration, "only some lanes received 8 consecutive sets", 24ms);
  } else if (polled.lanes == 0) {
    fail_after(24ms, "8 consecutive TS1 or TS2 with PAD numbers did not come");
  }
}

void Ltssm::polling_configuration() {
  const Watch& polled =
      watch(0, 8, [](const TrainingSet& set, unsigned) { return set.ts2() && unnumbered(set); });
  if (polled.lanes == 0 || !sent(16, polled.first)) {
    fail_after(48ms, "8 consecutive TS2 did not come");
    return;
  }
  // §4.2.7.3.2: these eight TS2 settle Flit Mode, and whether Modified TS follow.
  const TrainingSet& set = polled.set;
  status_.partner_behavior = set.behavior;
  link_.flit_mode = settings_.flit_mode && set.flit_mode;
  link_.modified_ts = behavior() == Behavior::kModifiedTs && set.behavior == Behavior::kModifiedTs &&
                      set.top_rate >= Rate::k32;
  link_.polling_retimers = set.two_retimers ? 2 : set.retimer ? 1 : 0;
  if (link_.modified_ts) {
    link_.negotiation = {settings_, link_.flit_mode, link_.polling_retimers};
  } else if (behavior() != Behavior::kModifiedTs && set.behavior != Behavior::kModifiedTs) {
    link_.equalization = std::min(settings_.equalization, static_cast<Equalization>(set.behavior));
  }
  enter_configuration("8 consecutive TS2 received, 16 sent after the first");
}

void Ltssm::gave_up() {
  if (std::exchange(stirred_, false)) enter(State::kDetectQuiet, "there is reason to try again");
}

}  // namespace flitlab::phy
