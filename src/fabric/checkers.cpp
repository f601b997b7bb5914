#include "fabric/checkers.h"

#include <algorithm>
#include <utility>

#include "base/rules/catalogue.h"
#include "fabric/system.h"
#include "link/phy/medium.h"
#include "wire/header256.h"
#include "wire/seal256.h"

namespace flitlab::fabric {
namespace {

using check::Excuse;
using check::Record;

constexpr std::size_t link_of(PortId port) { return raw(port) / 2; }
constexpr Direction way_from(PortId port) { return raw(port) % 2 == 0 ? Direction::kDown : Direction::kUp; }
constexpr PortId partner_of(PortId port) { return PortId{raw(port) ^ 1U}; }

/// One wrong ALMP can mislead both vLSMs of a pair, each through a handshake and a synchronization.
constexpr std::uint64_t kBreachesPerAlmp = 4;

/// What a fault makes a port send that it should not. Damage on the channel needs no excuse: the checker is
/// shown it.
std::optional<Excuse> excuse_for(const fault::Fault& fault) {
  using enum fault::Kind;
  using namespace rules;
  Excuse excuse{.cause = std::string{fault::kKindNames[raw(fault.kind)]}, .count = fault.count};
  switch (fault.kind) {
    case kWrongEcho: return Excuse{.cause = excuse.cause, .rules = {&kEchoMismatch}};
    case fault::Kind::kRetimerSetsBit:
      return Excuse{.cause = excuse.cause, .rules = {&rules::kRetimerSetsBit}};
    case kDropAlmp:
    case kCorruptAlmp:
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

check::Options checker_options(const Description& description, const System::Link& link, std::size_t index) {
  const Description::Link& described = description.links[index];
  // Long enough for two flits of 256 bytes on one lane at 8 GT/s.
  constexpr Duration kFlitTimes = std::chrono::nanoseconds{600};
  return {.reaction = link.channel->medium().flight() +
                      std::max(described.dsp.config.delay(), described.usp.config.delay()) + kFlitTimes,
          .tagged_writeback = std::ranges::any_of(description.hosts, [](const Description::Host& host) {
            return host.config.cache.tagged_writeback;
          })};
}

}  // namespace

LinkTap::LinkTap(System& system, Sink sink)
    : system_{system}, sink_{std::move(sink)}, announced_(system.links.size()) {
  // Every port starts in electrical idle.
  for (auto& both : announced_) both = {{Record{.way = Direction::kDown}, Record{.way = Direction::kUp}}};
  events::PhyTopics& phy = system.events.phy;
  phy.signals.subscribe([this](const events::SignalSent& sent) {
    const std::size_t link = link_of(sent.port);
    const Direction way = way_from(sent.port);
    const std::optional<Record>& last = announced_[link][way];
    release(link, system_.scheduler.now(), last && last->at < sent.at ? std::optional{way} : std::nullopt);
    announced_[link][way] = Record{sent.at, way, sent.signal};
  });
  phy.arrivals.subscribe([this](const events::SignalArrived& arrived) {
    const PortId sender = partner_of(arrived.port);
    pass(sender, {arrived.at, way_from(sender), arrived.signal, Record::Probe::kReceiver});
  });
  subscribe_to_flits();
}

void LinkTap::subscribe_to_flits() {
  events::PhyTopics& phy = system_.events.phy;
  phy.flits.subscribe([this](const events::FlitSent& sent) {
    pass(sent.port, {sent.at, way_from(sent.port), check::Framed68{sent.id, sent.flit}});
  });
  phy.flits256.subscribe([this](const events::Flit256Sent& sent) {
    pass(sent.port, {sent.at, way_from(sent.port), sent.flit});
  });
  phy.bare_acks.subscribe([this](const events::BareAckSent& sent) {
    wire::Flit256 flit;
    write_header(flit, sent.layout, {.command = wire::ReplayCommand::kAck, .sequence = sent.number});
    seal(flit, sent.layout);
    pass(sent.port, {system_.scheduler.now(), way_from(sent.port), flit});
  });
  phy.damaged.subscribe([this](const events::FlitDamaged& damaged) {
    pass(damaged.port, {system_.scheduler.now(), way_from(damaged.port),
                        check::Framed68{damaged.id, damaged.flit}, Record::Probe::kReceiver});
  });
  phy.damaged256.subscribe([this](const events::Flit256Damaged& damaged) {
    pass(damaged.port,
         {system_.scheduler.now(), way_from(damaged.port), damaged.flit, Record::Probe::kReceiver});
  });
}

void LinkTap::pass(PortId sender, const Record& record) {
  const std::size_t link = link_of(sender);
  if (announced_[link].values[0] || announced_[link].values[1]) [[unlikely]] {
    release(link, record.at, record.way);
  }
  sink_(link, record);
}

/// Those that begin before `before`, and in one direction also one that begins then.
void LinkTap::release(std::size_t link, Instant before, std::optional<Direction> also_at) {
  auto& [down, up] = announced_[link].values;
  const bool up_first = down && up && up->at < down->at;
  for (std::optional<Record>* signal : {up_first ? &up : &down, up_first ? &down : &up}) {
    if (!*signal || (*signal)->at > before || ((*signal)->at == before && (*signal)->way != also_at))
      continue;
    sink_(link, **signal);
    signal->reset();
  }
}

void LinkTap::flush() {
  for (std::size_t link = 0; link < announced_.size(); ++link)
    release(link, system_.scheduler.now() + Duration{1}, std::nullopt);
}

Checkers::Checkers(System& system)
    : system_{system},
      excused_(system.links.size()),
      tap_{system, [this](std::size_t link, const Record& record) { checkers_[link]->handle(record); }} {
  for (std::size_t link = 0; link < system.links.size(); ++link) {
    const auto report = [this, link](const check::Violation& violation) {
      const bool down = violation.way == Direction::kDown;
      system_.events.violations.emit([&] {
        return events::Violation{violation.at, static_cast<PortId>(2 * link + (down ? 1 : 0)), violation.rule,
                                 fmt::format("the checker faults the {} Port: {}",
                                             down ? "Downstream" : "Upstream", violation.detail)};
      });
    };
    checkers_.push_back(std::make_unique<check::LinkChecker>(
        checker_options(system.description, system.links[link], link), report));
  }
  declare_options();
  system.events.phy.faults.subscribe(
      [this](const events::FaultInjected& injected) { excuse_faults(link_of(injected.port)); });
  for (std::size_t link = 0; link < system.links.size(); ++link) excuse_faults(link);
}

void Checkers::declare_options() {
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
void Checkers::excuse_faults(std::size_t link) {
  const auto entries = system_.links[link].channel->medium().schedule().entries();
  excused_[link].resize(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].fired == kNever || excused_[link][i]) continue;
    excused_[link][i] = true;
    const fault::Fault& fault = entries[i].fault;
    const std::optional<Excuse> excuse = excuse_for(fault);
    if (!excuse) continue;
    // A switch passes these on.
    if (fault.kind == fault::Kind::kBadEcrc || fault.kind == fault::Kind::kUnexpectedCompletion) {
      excuse_everywhere(*excuse);
    } else {
      checkers_[link]->excuse(*excuse);
    }
  }
}

void Checkers::excuse_everywhere(const Excuse& excuse) {
  for (const auto& checker : checkers_) checker->excuse(excuse);
}

void Checkers::finish() {
  tap_.flush();
  for (const auto& checker : checkers_) checker->finish(system_.scheduler.now());
}

}  // namespace flitlab::fabric
