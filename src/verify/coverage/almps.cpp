// Entry to a power state with each way to abort it (CXL 3.1 §5.1.2.4.2, §5.1.3.3), L0p, and an error in each
// ALMP of each exchange.

#include <optional>

#include "verify/coverage/watcher.h"
#include "wire/header256.h"
#include "wire/seal256.h"

namespace flitlab::coverage {
namespace {

using wire::Almp;
using wire::VlsmId;
using wire::VlsmState;

struct Feature {
  std::string_view text;
  Flits flits = Flits::kAny;  // The mode that has it.
};

constexpr Feature kRepeated{"an unanswered PM Request is repeated", Flits::k68};
constexpr Feature kAbortedEarly{"the USP aborts before the DSP commits", Flits::k68};
constexpr Feature kAbortedLate{"the USP aborts after the DSP has committed", Flits::k68};
constexpr Feature kPmNak{"the DSP refuses with PMNAK", Flits::k256};
constexpr Feature kInterrupted{"a Recovery comes while a PM Request is outstanding"};
constexpr Feature kEiosRefused{"an EIOS came that nobody had asked for"};
constexpr Feature kEiosUnanswered{"the partner answered the EIOS with a training set"};
constexpr Feature kL0pPriority{"an L0p request has priority", Flits::k256};
constexpr Feature kL0pAck{"an L0p request is granted", Flits::k256};
constexpr Feature kL0pNak{"an L0p request is refused", Flits::k256};
constexpr std::array kPowerFeatures{kRepeated,    kAbortedEarly,   kAbortedLate, kPmNak,  kInterrupted,
                                    kEiosRefused, kEiosUnanswered, kL0pPriority, kL0pAck, kL0pNak};

constexpr std::string_view kSyncStatus = "Status, in status synchronization";
constexpr std::string_view kActiveRequest = "Request{Active}";
constexpr std::string_view kActiveStatus = "Status{Active}";
constexpr std::string_view kPmRequest = "PM Request";
constexpr std::string_view kPmStatus = "PM Status";

std::string power_name(Flits flits, const Feature& feature) {
  return bin_name("power", flits, "{}", feature.text);
}
std::string entry_name(Flits flits, VlsmId vlsm, VlsmState requested) {
  return bin_name("power", flits, "{} enters by Request{{{}}}", name(vlsm), name(requested));
}
std::string wake_name(Flits flits, VlsmId vlsm, Direction way) {
  return bin_name("power", flits, "the {} wakes {}", sender_name(way), name(vlsm));
}
std::string error_name(Flits flits, Direction way, VlsmId vlsm, std::string_view step) {
  return bin_name("almp-error", flits, "{} {} {}", sender_name(way), name(vlsm), step);
}

class AlmpWatcher final : public Watcher {
 public:
  AlmpWatcher(fabric::System& system, Hits& hits)
      : Watcher{system, hits},
        states_{system},
        ports_(2 * system.links.size()),
        entries_(system.links.size()) {
    events::Stream& events = system.events;
    events.arbmux.almps.subscribe(
        [this](const events::AlmpSent& sent) { handle_almp(sent.port, sent.word); });
    events.arbmux.steps.subscribe(
        [this](const events::VlsmStepped& stepped) { handle_step(stepped.port, stepped.step); });
    events.phy.transitions.subscribe([this](const events::LtssmTransition& arc) { handle_arc(arc); });
    events.phy.flits.subscribe([this](const events::FlitSent& sent) {
      const bool almp = wire::judge(sent.id, true).protocol == wire::Protocol::kAlmp;
      handle_flit(sent.port, almp, almp ? wire::almp_word(sent.flit) : std::nullopt);
    });
    events.phy.flits256.subscribe([this](const events::Flit256Sent& sent) {
      handle_flit(sent.port, read_header(sent.flit, sent.layout).type == wire::Protocol::kAlmp,
                  wire::almp_word(sent.flit));
    });
  }

 private:
  struct Sender {
    std::array<bool, 2> synchronizing{};  // By vLSM: its next Status is the snapshot.
    std::uint32_t word = 0;               // What its ARB/MUX has just made,
    std::string error;                    // and the bin if the flit holds something else.
  };
  /// Of one vLSM, as the Upstream Port sees it.
  struct Entry {
    std::optional<VlsmState> requested;
    bool committed = false;
    bool aborted = false;
  };

  static std::size_t index(VlsmId vlsm) { return raw(vlsm) - 1U; }

  void handle_almp(PortId port, std::uint32_t word) {
    Sender& sender = ports_[raw(port)];
    sender.error.clear();
    if (const auto l0p = wire::decode_l0p_almp(word)) {
      if (l0p->priority && l0p->request) note(port, kL0pPriority);
      if (!l0p->request) note(port, l0p->width == wire::L0pAlmp::kNak ? kL0pNak : kL0pAck);
    }
    const std::optional<Almp> almp = wire::decode_almp(word);
    if (!almp) return;
    const bool request = almp->kind == Almp::Kind::kRequest;
    std::string_view step = kSyncStatus;
    if (!std::exchange(sender.synchronizing[index(almp->vlsm)], false)) {
      const bool active = almp->state == VlsmState::kActive;
      step = request ? (active ? kActiveRequest : kPmRequest) : (active ? kActiveStatus : kPmStatus);
      way_from(port) == Direction::kUp ? follow_usp(port, *almp) : follow_dsp(port, *almp);
      if (request && active && is_l1(states_.of(port_of(port), almp->vlsm).value()))
        hit(wake_name(flits_of(port), almp->vlsm, way_from(port)));
    }
    sender.word = word;
    sender.error = error_name(flits_of(port), way_from(port), almp->vlsm, step);
  }

  void follow_usp(PortId port, const Almp& almp) {
    Entry& entry = entries_[link_of(port)][index(almp.vlsm)];
    if (almp.kind != Almp::Kind::kRequest) return;
    if (almp.state != VlsmState::kActive) {
      if (entry.requested && !entry.aborted) note(port, kRepeated);
      entry = {.requested = almp.state};
    } else if (entry.requested) {
      entry.aborted = true;
      if (entry.committed) note(port, kAbortedLate);
    }
  }

  void follow_dsp(PortId port, const Almp& almp) {
    Entry& entry = entries_[link_of(port)][index(almp.vlsm)];
    if (almp.kind != Almp::Kind::kStatus) return;
    if (almp.state == VlsmState::kActivePmnak) note(port, kPmNak);
    if (is_pm(almp.state)) entry.committed = true;
    if (!entry.aborted) return;
    note(port, entry.committed ? kAbortedLate : kAbortedEarly);
    entry = {};
  }

  void handle_step(PortId port, const events::VlsmStep& step) {
    bool& synchronizing = ports_[raw(port)].synchronizing[index(step.vlsm)];
    if (step.kind == events::VlsmStep::Kind::kSnapshot) synchronizing = true;
    if (step.kind == events::VlsmStep::Kind::kTransition && step.to > VlsmState::kRetrain)
      synchronizing = false;
    if (way_from(port) != Direction::kUp) return;
    const Entry entry = std::exchange(entries_[link_of(port)][index(step.vlsm)], {});
    if (entry.requested && step.kind == events::VlsmStep::Kind::kTransition && is_pm(step.to))
      hit(entry_name(flits_of(port), step.vlsm, *entry.requested));
  }

  void handle_arc(const events::LtssmTransition& arc) {
    if (port_of(arc.port).driver().arbmux() == nullptr) ports_[raw(arc.port)] = {};
    if (arc.to != events::LtssmState::kRcvrLock) return;
    for (const Feature& abort : {kEiosRefused, kEiosUnanswered}) {
      if (arc.cause == abort.text) note(arc.port, abort);
    }
    for (const Entry& entry : entries_[link_of(arc.port)]) {
      if (entry.requested && !entry.aborted && way_from(arc.port) == Direction::kUp)
        note(arc.port, kInterrupted);
    }
  }

  void handle_flit(PortId port, bool is_almp, std::optional<std::uint32_t> word) {
    Sender& sender = ports_[raw(port)];
    if (sender.error.empty()) return;
    if (is_almp && word != sender.word) hit(sender.error);
    sender.error.clear();
  }

  void note(PortId port, const Feature& feature) const { hit(power_name(flits_of(port), feature)); }

  VlsmStates states_;
  std::vector<Sender> ports_;
  std::vector<std::array<Entry, 2>> entries_;  // By link and vLSM.
};

void list_power(Bins& bins, Flits flits) {
  for (const VlsmId vlsm : arbmux::kLayers) {
    for (unsigned state = raw(VlsmState::kDapm); state <= raw(VlsmState::kL2); ++state)
      bins.push_back({entry_name(flits, vlsm, static_cast<VlsmState>(state))});
    for (const Direction way : kWays) bins.push_back({wake_name(flits, vlsm, way)});
  }
  for (const Feature& feature : kPowerFeatures) {
    if (feature.flits == flits || feature.flits == Flits::kAny) bins.push_back({power_name(flits, feature)});
  }
}

void list_errors(Bins& bins, Flits flits, Direction way) {
  for (const VlsmId vlsm : arbmux::kLayers) {
    if (flits == Flits::k68) bins.push_back({error_name(flits, way, vlsm, kSyncStatus)});
    for (const auto step : {kActiveRequest, kActiveStatus, way == Direction::kUp ? kPmRequest : kPmStatus})
      bins.push_back({error_name(flits, way, vlsm, step)});
  }
}

}  // namespace

void list_almps(Bins& bins) {
  for (const Flits flits : kFlitModes) list_power(bins, flits);
  for (const Flits flits : kFlitModes) {
    for (const Direction way : kWays) list_errors(bins, flits, way);
  }
}

std::unique_ptr<Watcher> watch_almps(fabric::System& system, Hits& hits) {
  return std::make_unique<AlmpWatcher>(system, hits);
}

}  // namespace flitlab::coverage
