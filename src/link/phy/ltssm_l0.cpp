// L0, and the states that a higher layer asks for: PCIe 6.2 §4.2.7.5 to §4.2.7.11.

#include <algorithm>

#include "link/phy/ltssm.h"

namespace flitlab::phy {

using namespace std::chrono_literals;

bool Ltssm::at_full_speed() const {
  return state_ == State::kL0 && link_.rate == common_rate() &&
         (!downstream() || link_.announced == top_rate()) &&
         (link_.rate >= Rate::k8 || !link_.negotiation.cxl());
}

void Ltssm::l0() {
  if (now_ >= stay_.entered + 1ms) handle_progress();
  if (change_speed() || obey_directive()) return;
  const Watch& training = watch(0, 1, [](const TrainingSet&, unsigned) { return true; });
  const Lanes lost = link_.lanes & (listener_.lanes(Sound::kSilence) | listener_.lanes(Sound::kNoise));
  if (heard_eios()) {
    if (directed(Directive::kL1) || directed(Directive::kL2)) {
      enter(directed(Directive::kL1) ? State::kL1Entry : State::kL2Idle, "directed, and an EIOS came");
      stay_.mark = now_;
    } else {
      abort_sleep("an EIOS came that nobody had asked for");  // CXL 3.1 §6.6.
    }
  } else if (training.lanes != 0) {
    enter_recovery(kPartnerRecovers);
  } else if (lost != 0) {
    enter_recovery(lost == link_.lanes ? "the data stream stopped" : "the data stream stopped on some lanes");
  }
}

/// Only a link that works can agree to sleep, so this Recovery is no sign of trouble.
void Ltssm::abort_sleep(std::string_view cause) {
  handle_progress();
  enter_recovery(cause);
}

bool Ltssm::change_speed() {
  if (at_full_speed()) return false;
  if (link_.negotiation.cxl() && common_rate() < Rate::k8) {
    fail(Failure::kTooSlowForCxl, "CXL was agreed, but the link cannot reach 8 GT/s");
    return true;
  }
  if (!downstream()) return false;
  link_.directed_speed_change = link_.rate != common_rate();
  enter_recovery(link_.directed_speed_change ? "to change speed" : "to advertise the true top rate");
  return true;
}

bool Ltssm::obey_directive() {
  if (must_disable()) {
    enter_recovery("Link Disable is set");
  } else if (directed(Directive::kHotReset)) {
    enter_recovery("a higher layer asks for a Hot Reset");
  } else if (directed(Directive::kRetrain)) {
    link_.directive.reset();
    link_.ceiling = pending_.target_rate;
    link_.directed_speed_change = link_.rate != common_rate();
    handle_progress();
    enter_recovery("Retrain Link is set");
  } else if (directed(Directive::kRecover)) {
    enter_recovery("");
  } else if (!downstream() && (directed(Directive::kL1) || directed(Directive::kL2))) {
    enter(directed(Directive::kL1) ? State::kL1Entry : State::kL2Idle, "directed");
  }
  return transition_.has_value();
}

/// True once the partner has answered this port's EIOS with its own, which the mark records.
bool Ltssm::both_asleep() {
  if (stay_.mark == kNever && (heard_eios() || !hears_energy())) stay_.mark = now_;
  if (stay_.mark == kNever && watch(0, 1, [](const TrainingSet&, unsigned) { return true; }).lanes != 0) {
    abort_sleep("the partner answered the EIOS with a training set");
    return false;
  }
  return stay_.mark != kNever && quiet_from_ != kNever && reached(quiet_from_ + 20ns);  // T_TX-IDLE-MIN.
}

void Ltssm::l1_entry() {
  if (!both_asleep()) return;
  enter(State::kL1Idle, "both ends are in electrical idle");
  handle_progress();
}

// The mark is when the partner began to wake. One that has been reset polls at 2.5 GT/s, which is an exit
// from electrical idle too (§4.2.7.7.2).
void Ltssm::l1_idle() {
  if (hears_energy() || hears_other_rate()) {
    stay_.mark = std::min(stay_.mark, now_);
    if (reached(stay_.mark + settings_.l1_exit_latency)) enter_recovery("electrical idle was broken");
  } else if ((must_disable() || (link_.directive && !directed(Directive::kL1))) && lasted(40ns)) {
    enter_recovery("directed");
  }
}

void Ltssm::l2() {
  if (state_ == State::kL2Idle && !both_asleep()) return;
  listener_.tune(Rate::k2_5, now_);  // What ends L2 is Polling.
  if (hears_energy()) {
    restart("electrical idle was broken");
  } else if (downstream() && listener_.lanes(Sound::kBeacon) != 0) {
    restart("a Beacon came");
  } else if (state_ == State::kL2Idle && !directed(Directive::kL2) && link_.directive) {
    downstream() ? restart("directed") : enter(State::kL2TransmitWake, "directed");
  }
}

// The mark is when the last TS1 had been sent.
void Ltssm::disabled() {
  Watch& eios = stay_.watches[0];
  if (heard_eios() || !hears_energy()) eios.met = std::min(eios.met, now_);
  if (stay_.mark == kNever && sent(16, stay_.entered)) stay_.mark = now_;
  if (quiet_from_ == kNever || !reached(quiet_from_)) return;
  if (eios.met != kNever) link_.up = false;
  if (downstream()) {
    if (!must_disable()) restart("Link Disable is clear");
  } else if (eios.met == kNever) {
    fail_after(2ms, "no EIOS came");
  } else if (hears_energy()) {
    restart("electrical idle was broken");
  }
  // Disabled, a receiver listens for the Polling that ends it.
  if (state_ == State::kDisabled && eios.met != kNever) listener_.tune(Rate::k2_5, now_);
}

// The mark is when the partner last asked for the reset.
void Ltssm::hot_reset() {
  const auto resetting = [](const TrainingSet& set, unsigned) { return set.ts1() && set.hot_reset; };
  if (downstream()) {
    if (watch(0, 2, resetting).lanes != 0) {
      restart("2 consecutive TS1 with Hot Reset");
    } else if (lasted(2ms)) {
      restart("no TS1 with Hot Reset came back within 2 ms");
    }
    return;
  }
  link_.up = false;
  const Listener::Run& run = listener_[static_cast<unsigned>(std::countr_zero(link_.lanes))];
  const bool held = run.sound == Sound::kTrainingSets && resetting(run.set, 0);
  stay_.mark = held ? kNever : std::min(stay_.mark, now_);
  if (!held && reached(stay_.mark + 2ms)) restart("2 ms without a TS1 with Hot Reset");
}

}  // namespace flitlab::phy
