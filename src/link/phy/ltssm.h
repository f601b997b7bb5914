#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "events/phy.h"
#include "link/phy/config.h"
#include "link/phy/listener.h"
#include "link/phy/negotiation.h"
#include "link/phy/settings.h"
#include "link/phy/timing.h"
#include "wire/signal.h"

namespace flitlab::phy {

using State = events::LtssmState;

/// Why a port went back to Detect without being told to.
enum class Failure : std::uint8_t {
  kNone,
  kNoReceiver,
  kSilence,      ///< A timeout, with nothing on the lanes.
  kNoise,        ///< A timeout, with symbols that were not valid sets.
  kNoAgreement,  ///< A timeout, with valid sets that were not those awaited.
  kPartnerLeft,
  kNoLanes,
  kLaneOrder,
  kNoProtocol,
  kEchoMismatch,
  kRetimerMismatch,
  kTooSlowForCxl,
  kEndlessRecovery,
};

/// The cause of a Recovery that the partner began.
inline constexpr std::string_view kPartnerRecovers = "a training set came";

struct Transition {
  State from = State::kDetectQuiet;
  State to = State::kDetectQuiet;
  std::string_view cause;  ///< Static text.
  Duration timeout{};      ///< Not zero if the state ran out of time.
  Failure failure = Failure::kNone;
  Rate rate = Rate::k2_5;  ///< In `from`.

  bool operator==(const Transition&) const = default;
};

/// The Link Training and Status State Machine of PCIe 6.2 §4.2.7, for either end of a link.
///
/// Nothing here happens once per ordered set. The listener knows since when each lane has heard the same set,
/// so "eight consecutive" is an instant. Each state's handler asks reached() of the instants that matter to
/// it, and the earliest still to come is the next timeout.
///
/// Call poll_transition() until it returns nothing: at each timeout, before handle_signal(), so that the run
/// that ends is counted, and after any handle_*(). Call poll_transmit() after every poll_transition().
class Ltssm {
 public:
  struct Output {
    wire::Signal signal;
    Instant since;  ///< The next boundary of what is being sent. It replaces any output not yet begun.

    bool operator==(const Output&) const = default;
  };

  /// Sticky facts, for the status registers.
  struct Status {
    unsigned retimers = 0;
    std::uint8_t equalized = 0;  ///< A bit for each Rate.
    wire::TrainingSet::Behavior partner_behavior{};
    std::optional<wire::ModifiedFields> modified_received;
    std::optional<wire::ModifiedFields> modified_sent;

    bool operator==(const Status&) const = default;
  };

  Ltssm(const Settings& settings, Instant now);

  void handle_signal(const wire::Signal& signal, Instant now);
  /// The lanes on which receiver detection would succeed.
  void handle_receivers(wire::Lanes lanes);
  /// A part without power rests in Detect.Quiet, whose timeout begins when power returns.
  void handle_power(bool on, Instant now);
  /// Link Disable acts at once, the target rate at the next kRetrain, and the rest on leaving Detect.
  void handle_settings(const Settings& settings);
  /// One that means nothing in the present state is dropped.
  void handle_directive(Directive directive);
  /// The link has carried enough flits to count as working, so past failures are forgiven.
  void handle_progress();

  [[nodiscard]] std::optional<Transition> poll_transition(Instant now);
  [[nodiscard]] std::optional<Output> poll_transmit();
  [[nodiscard]] Instant poll_timeout() const { return wake_; }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool link_up() const { return link_.up; }
  [[nodiscard]] bool powered() const { return powered_; }
  /// Retrain Link and Hot Reset mean nothing to a link that is still on its way up.
  [[nodiscard]] bool heeds_software() const { return link_.up || state_ == State::kGaveUp; }
  /// In L0, with no change of speed to come.
  [[nodiscard]] bool at_full_speed() const;
  [[nodiscard]] Outcome outcome() const;
  [[nodiscard]] wire::Framing framing() const;
  [[nodiscard]] wire::Lanes lanes() const { return link_.lanes; }
  [[nodiscard]] wire::Lanes receivers() const { return receivers_; }
  [[nodiscard]] bool reversed() const;
  /// The number of retimers has been seen to change.
  [[nodiscard]] bool bypass_forbidden() const { return bypass_forbidden_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Negotiation& negotiation() const { return link_.negotiation; }
  [[nodiscard]] const Status& status() const { return status_; }
  /// When the present output began, or will.
  [[nodiscard]] Instant sending_since() const { return output_.since; }

  bool operator==(const Ltssm&) const = default;

 private:
  using Lanes = wire::Lanes;
  using TrainingSet = wire::TrainingSet;
  using Sound = Listener::Sound;
  using Numbers = std::array<std::uint8_t, wire::kMaxLanes>;

  /// A condition of the form "n consecutive sets such that...". Once met on a lane, it stays met.
  struct Watch {
    Lanes lanes = 0;
    Instant first = kNever;  ///< When one such set had come, on any lane.
    Instant met = kNever;    ///< When the first lane met it.
    TrainingSet set;         ///< From that lane.
    Numbers numbers{};       ///< The lane number in each lane's set.

    bool operator==(const Watch&) const = default;
  };

  /// What is forgotten at each transition.
  struct Stay {
    Instant entered;
    std::array<Watch, 4> watches{};
    Instant mark = kNever;  ///< Of the one thing that the state waits for besides sets.
    bool by_timeout = false;

    bool operator==(const Stay&) const = default;
  };

  /// What is forgotten in Detect.
  struct Link {
    bool up = false;
    Rate rate = Rate::k2_5;
    Lanes driven = 0;  ///< Lanes that transmit.
    Lanes lanes = 0;   ///< Those of them that are, or may yet be, part of the link.
    std::uint8_t number = wire::kPad;
    Numbers numbers{};        ///< Sent on each of `lanes`.
    Numbers heard_numbers{};  ///< On entering Lanenum.Wait.
    bool flit_mode = false;
    bool modified_ts = false;
    unsigned polling_retimers = 0;
    Equalization equalization = Equalization::kFull;
    Negotiation negotiation;

    Rate ceiling = Rate::k64;  ///< Below every rate that failed, and no more than the target.
    Rate announced = Rate::k2_5;
    Rate partner_rate = Rate::k2_5;
    Rate next_rate = Rate::k2_5;  ///< After Recovery.Speed.
    Rate entry_rate = Rate::k2_5;
    bool directed_speed_change = false;
    bool changed_speed_recovery = false;
    bool successful_speed_negotiation = false;
    bool equalize_next = false;
    unsigned idle_to_rlock = 0;
    std::optional<Directive> directive;

    bool operator==(const Link&) const = default;
  };

  // ltssm.cpp: what every state uses.
  void step();
  void enter(State state, std::string_view cause);
  void time_out(State state, std::string_view cause, Duration timeout);
  void fail(Failure failure, std::string_view cause, Duration timeout = {});
  /// Goes to Detect if the state has lasted `timeout`.
  void fail_after(Duration timeout, std::string_view awaited);
  void restart(std::string_view cause);
  bool reached(Instant at);
  bool lasted(Duration span) { return reached(stay_.entered + span); }
  /// When the lane's present run first gave a whole unit in this state.
  [[nodiscard]] Instant first_heard(unsigned lane, Duration period) const;
  template <typename Predicate>
  const Watch& watch(std::size_t slot, unsigned count, const Predicate& matches);
  [[nodiscard]] bool on_all_lanes(const Watch& watch) const { return watch.lanes == link_.lanes; }
  /// `count` whole units of the present output have been sent since `from`.
  bool sent(unsigned count, Instant from);
  bool heard_eios();
  [[nodiscard]] bool hears_energy() const;
  /// The partner is not in electrical idle, but the receiver cannot lock to what it sends.
  [[nodiscard]] bool hears_other_rate() const { return arriving_ && *arriving_ != link_.rate; }
  [[nodiscard]] bool downstream() const { return is_downstream(settings_.role); }
  [[nodiscard]] bool directed(Directive directive) const { return link_.directive == directive; }
  [[nodiscard]] bool must_disable() const { return downstream() && pending_.link_disable; }

  // ltssm_transmit.cpp: what each state sends.
  void transmit();
  [[nodiscard]] wire::Signal signal() const;
  [[nodiscard]] TrainingSet training_set() const;
  void add_negotiation(TrainingSet& set) const;
  [[nodiscard]] TrainingSet::Behavior behavior() const;
  [[nodiscard]] bool claims_32() const;
  [[nodiscard]] Rate top_rate() const;
  [[nodiscard]] Rate advertised_rate() const;

  // ltssm_polling.cpp
  void detect_quiet();
  void detect_active();
  void polling_active();
  void polling_configuration();
  void gave_up();

  // ltssm_configuration.cpp
  void enter_configuration(std::string_view cause, Duration timeout = {});
  void linkwidth_start();
  void assign_lanes(Lanes answering);
  bool number_widest_group(Lanes usable);
  void adopt_lanes(const Watch& numbered);
  void linkwidth_accept();
  void lanenum_wait();
  void note_refusal(Lanes group);
  void lanenum_accept_downstream();
  void lanenum_accept_upstream();
  void configuration_complete();
  void finish_configuration(const TrainingSet& received);
  bool gathered(const Watch& watch, Lanes excused = 0);
  const Watch& watch_numbered(std::size_t slot);
  const Watch& watch_pad(std::size_t slot);
  void watch_phase1(std::size_t slot);
  [[nodiscard]] bool numbers_match(const TrainingSet& set, unsigned lane) const;

  // ltssm_recovery.cpp
  void enter_recovery(std::string_view cause, Duration timeout = {});
  void rcvr_lock();
  void rcvr_lock_timed_out(const Watch& changing, const Watch& numbered);
  void equalization();
  void rcvr_cfg();
  bool partner_fell_silent();
  void abandon_rate(std::string_view cause, Duration timeout);
  void recovery_speed();
  void recovery_idle();
  void idle();
  [[nodiscard]] Rate common_rate() const;
  [[nodiscard]] Rate next_step() const;
  [[nodiscard]] bool needs_equalization(Rate rate) const;

  // ltssm_l0.cpp
  void l0();
  void abort_sleep(std::string_view cause);
  bool change_speed();
  bool obey_directive();
  bool both_asleep();
  void l1_entry();
  void l1_idle();
  void l2();
  void disabled();
  void hot_reset();

  Settings settings_;  // As sampled.
  Settings pending_;
  State state_ = State::kDetectQuiet;
  Stay stay_;
  Link link_;
  Status status_;
  Listener listener_;
  std::optional<Rate> arriving_;  // Of the partner's symbols. None in electrical idle.
  Lanes receivers_ = 0;
  Lanes refused_ = 0;  // The end lane of the last group that the partner would not take.
  unsigned failures_ = 0;
  unsigned recoveries_ = 0;  // Since the link last made progress.
  bool powered_ = true;
  bool bypass_forbidden_ = false;
  bool stirred_ = false;  // Something happened that is worth another attempt.

  Output output_;
  bool output_changed_ = false;
  Instant quiet_from_ = kNever;  // Where the EIOS ends, in the states that send one.

  // Of the poll in progress.
  Instant now_;
  Instant wake_ = kNever;
  std::optional<Transition> transition_;
};

template <typename Predicate>
const Ltssm::Watch& Ltssm::watch(std::size_t slot, unsigned count, const Predicate& matches) {
  Watch& watch = stay_.watches[slot];
  const Duration set_time = block_time(link_.rate);
  for (unsigned lane = 0; lane < settings_.width; ++lane) {
    const Listener::Run& run = listener_[lane];
    if (!wire::has_lane(link_.lanes & ~watch.lanes, lane) || run.sound != Sound::kTrainingSets ||
        !matches(run.set, lane)) {
      continue;
    }
    const Instant first = first_heard(lane, set_time);
    if (watch.first == kNever && reached(first)) watch.first = first;
    if (!reached(first + (count - 1) * set_time)) continue;
    if (watch.lanes == 0) {
      watch.met = now_;
      watch.set = run.set;
    }
    watch.lanes |= 1U << lane;
    watch.numbers[lane] = run.set.lane;
  }
  return watch;
}

}  // namespace flitlab::phy
