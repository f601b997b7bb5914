#include "fabric/checkers.h"

#include <algorithm>
#include <utility>

#include "fabric/system.h"
#include "link/phy/medium.h"
#include "wire/header256.h"
#include "wire/seal256.h"

namespace flitlab::fabric {
namespace {

using check::Record;

constexpr std::size_t link_of(PortId port) { return raw(port) / 2; }
constexpr Direction way_from(PortId port) { return raw(port) % 2 == 0 ? Direction::kDown : Direction::kUp; }
constexpr PortId partner_of(PortId port) { return PortId{raw(port) ^ 1U}; }

}  // namespace

check::Options checker_options(const System& system, std::size_t link) {
  const Description& description = system.description;
  const Description::Link& described = description.links[link];
  // Long enough for two flits of 256 bytes on one lane at 8 GT/s.
  constexpr Duration kFlitTimes = std::chrono::nanoseconds{600};
  return {.reaction = system.links[link].channel->medium().flight() +
                      std::max(described.dsp.config.delay(), described.usp.config.delay()) + kFlitTimes,
          .tagged_writeback = std::ranges::any_of(description.hosts, [](const Description::Host& host) {
            return host.config.cache.tagged_writeback;
          })};
}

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
    // Built in place, since a Framed68 on the stack could not be read back at once.
    Record record{sent.at, way_from(sent.port), decltype(Record::bytes){std::in_place_type<check::Framed68>}};
    auto& [id, flit] = std::get<check::Framed68>(record.bytes);
    id = sent.id;
    flit = sent.flit;
    pass(sent.port, record);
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
      checkers_{make_checkers(system)},
      excuses_{system,
               [this](std::size_t link, const check::Excuse& excuse) { checkers_[link]->excuse(excuse); }},
      tap_{system, [this](std::size_t link, const Record& record) { checkers_[link]->handle(record); }} {}

std::vector<std::unique_ptr<check::LinkChecker>> Checkers::make_checkers(System& system) {
  std::vector<std::unique_ptr<check::LinkChecker>> checkers;
  for (std::size_t link = 0; link < system.links.size(); ++link) {
    const auto report = [&system, link](const check::Violation& violation) {
      const bool down = violation.way == Direction::kDown;
      system.events.violations.emit([&] {
        return events::Violation{violation.at, static_cast<PortId>(2 * link + (down ? 1 : 0)), violation.rule,
                                 fmt::format("the checker faults the {} Port: {}",
                                             down ? "Downstream" : "Upstream", violation.detail)};
      });
    };
    checkers.push_back(std::make_unique<check::LinkChecker>(checker_options(system, link), report));
  }
  return checkers;
}

void Checkers::finish() {
  tap_.flush();
  for (const auto& checker : checkers_) checker->finish(system_.scheduler.now());
}

}  // namespace flitlab::fabric
