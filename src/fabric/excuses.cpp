#include "fabric/excuses.h"

#include <optional>
#include <utility>

#include "base/rules/catalogue.h"
#include "fabric/system.h"
#include "link/phy/medium.h"

namespace flitlab::fabric {
namespace {

using check::Excuse;

/// One wrong ALMP can mislead both vLSMs of a pair, each through a handshake and a synchronization.
constexpr std::uint64_t kBreachesPerAlmp = 4;

/// What a fault makes a port send that it should not. Damage on the channel needs no excuse: the checker is
/// shown it.
std::optional<Excuse> excuse_for(const fault::Fault& fault, const Description::Link& link) {
  using enum fault::Kind;
  using namespace rules;
  Excuse excuse{.cause = std::string{fault::kKindNames[raw(fault.kind)]}, .count = fault.count};
  switch (fault.kind) {
    case kWrongEcho: return Excuse{.cause = excuse.cause, .rules = {&kEchoMismatch}};
    case fault::Kind::kRetimerSetsBit:
      return Excuse{.cause = excuse.cause, .rules = {&rules::kRetimerSetsBit}};
    case kCorruptAlmp:
      // The copies of a 68B ALMP show the damage, so it misleads nobody.
      if (link.dsp.offer.flit == phy::FlitFormat::k68 || link.usp.offer.flit == phy::FlitFormat::k68) {
        excuse.rules = {&kAlmpEncoding};
        excuse.way = fault.way;
        return excuse;
      }
      [[fallthrough]];
    case kDropAlmp:
    case kDelayAlmp:
    case kInsertAlmp:
      excuse.rules.assign(kArbMuxRules.begin(), kArbMuxRules.end());
      excuse.count *= kBreachesPerAlmp;
      return excuse;
    case kBadLcrc:
      excuse.rules = {&kIoLcrc};
      excuse.way = fault.way;
      return excuse;
    case kBadEcrc: excuse.rules = {&kIoEcrc}; return excuse;
    case kUnexpectedCompletion: excuse.rules = {&kIoUnexpectedCompletion}; return excuse;
    default: return std::nullopt;
  }
}

}  // namespace

Excuses::Excuses(System& system, Sink sink)
    : system_{system}, sink_{std::move(sink)}, excused_(system.links.size()) {
  declare_options();
  system.events.phy.faults.subscribe(
      [this](const events::FaultInjected& injected) { excuse_faults(raw(injected.port) / 2); });
  for (std::size_t link = 0; link < system.links.size(); ++link) excuse_faults(link);
}

void Excuses::declare_options() {
  constexpr Excuse::Kind kDeclared = Excuse::Kind::kDeclared;
  for (const Description::Switch& sw : system_.description.switches) {
    const sw::IoConfig& io = sw.config.io;
    if (io.rewrite_completer_id)
      excuse_everywhere({kDeclared, "rewrite_completer_id", {&rules::kIoCompleterId}, Direction::kUp});
    if (!io.tc_map.empty()) excuse_everywhere({kDeclared, "tc_map", {&rules::kIoCompletionClass}});
    if (io.rewrite_requester_id) {
      excuse_everywhere({Excuse::Kind::kInjected,
                         "rewrite_requester_id",
                         {&rules::kIoUnexpectedCompletion, &rules::kIoTagInUse, &rules::kIoEcrc}});
    }
  }
}

/// Those that have fired since it was last called.
void Excuses::excuse_faults(std::size_t link) {
  const auto entries = system_.links[link].channel->medium().schedule().entries();
  excused_[link].resize(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].fired == kNever || excused_[link][i]) continue;
    excused_[link][i] = true;
    const fault::Fault& fault = entries[i].fault;
    const std::optional<Excuse> excuse = excuse_for(fault, system_.description.links[link]);
    if (!excuse) continue;
    // A switch passes these on.
    if (fault.kind == fault::Kind::kBadEcrc || fault.kind == fault::Kind::kUnexpectedCompletion) {
      excuse_everywhere(*excuse);
    } else {
      sink_(link, *excuse);
    }
  }
}

void Excuses::excuse_everywhere(const Excuse& excuse) {
  for (std::size_t link = 0; link < excused_.size(); ++link) sink_(link, excuse);
}

}  // namespace flitlab::fabric
