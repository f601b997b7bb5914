#include "fabric/load/journeys.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/ring.h"
#include "fabric/system.h"
#include "wire/mem.h"

namespace flitlab::fabric::load {
namespace {

using Stage = Journey::Stage;

const Description::End& end_at(const Description& description, PortId port) {
  const Description::Link& link = description.links[raw(port) / 2];
  return raw(port) % 2 == 0 ? link.dsp : link.usp;
}

bool goes_down(const wire::Message& message) { return direction(message.channel) == Direction::kDown; }

/// What names a request on one link, and its response too.
std::uint64_t key_on_link(PortId port, const wire::Message& message) {
  const bool down = goes_down(message);
  const bool write = message.channel == (down ? wire::Channel::kM2sRwd : wire::Channel::kS2mNdr);
  return std::uint64_t{raw(port) / 2} << 32U | (write ? 1U << 24U : 0U) |
         message.get(down ? wire::m2s::kLdId : wire::s2m_ld_id(message)) << 16U |
         message.get(down ? wire::m2s::kTag : wire::s2m::kTag);
}

}  // namespace

std::string_view name(Stage stage) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"same line", "queue", "wire", "pipeline", "switch queue", "device queue", "media"});
  return kNames[raw(stage)];
}

std::string place_of(const Description& description, Stage stage, PortId port) {
  if (stage == Stage::kPortQueue || stage == Stage::kWire) return description.links[raw(port) / 2].name;
  return name_of(description, end_at(description, port));
}

/// A request that is lost is forgotten when its tag is used again, so the tags bound the memory.
class JourneyTracker::Joiner {
 public:
  Joiner(System& system, std::function<void(const Journey&)> on_answer)
      : system_{system}, on_answer_{std::move(on_answer)}, queues_(2 * system.links.size()) {
    events::PortTopics& topics = system.events.ports;
    topics.requests.subscribe([this](const events::RequestSent& event) { announced_ = event; });
    topics.queued.subscribe([this](const events::MessagePassed& event) { on_queued(event); });
    topics.levels.subscribe([this](const events::PortLevels& event) { on_levels(event); });
    topics.received.subscribe([this](const events::MessagePassed& event) { on_received(event); });
  }

 private:
  /// A switch's upstream port, and the tag or the address by which the request will be known as it leaves.
  using Transit = std::pair<PortId, std::uint64_t>;

  struct Traveller {
    Journey journey;
    std::vector<std::uint64_t> keys;  // On each link that it has entered, and its response has not left.
    std::optional<Transit> transit;
    std::optional<std::size_t> vppb;  // Where its MRD sends it, since targets have the same addresses.
  };
  using Handle = std::shared_ptr<Traveller>;

  void on_queued(const events::MessagePassed& event) {
    if (!is_mem(event.message.channel)) return;
    const Handle traveller = goes_down(event.message) ? request_leaves(event) : response_leaves(event);
    queues_[raw(event.port)][credit_class(event.message.channel) - wire::kMemReqRsp].push(traveller);
  }

  void on_levels(const events::PortLevels& event) {
    for (std::size_t type = wire::kMemReqRsp; type < wire::kCreditClasses; ++type) {
      Ring<Handle>& queue = queues_[raw(event.port)][type - wire::kMemReqRsp];
      for (; queue.size() > event.messages[type].queued; queue.pop()) {
        if (const Handle traveller = std::move(queue.front()))
          traveller->journey.legs.push_back({Stage::kPortQueue, event.port, event.at});
      }
    }
  }

  void on_received(const events::MessagePassed& event) {
    if (!is_mem(event.message.channel)) return;
    const auto found = on_links_.find(key_on_link(event.port, event.message));
    if (found == on_links_.end()) return;
    const Handle traveller = found->second;
    std::vector<Journey::Leg>& legs = traveller->journey.legs;
    const auto sender = static_cast<PortId>(raw(event.port) ^ 1U);
    if (legs.back().stage != Stage::kPortQueue || legs.back().port != sender) return;
    legs.push_back({Stage::kWire, sender, event.at});
    if (goes_down(event.message)) {
      if (end_at(system_.description, event.port).kind == Description::Kind::kSwitch)
        enter_switch(event, traveller);
      return;
    }
    on_links_.erase(found);
    traveller->keys.pop_back();
    const bool failed = event.message.channel == wire::Channel::kS2mDrs &&
                        (event.message.get(wire::s2m_drs::kPoison) != 0 || is_nxm(event.message));
    if (!traveller->keys.empty() || failed) return;
    const Description& description = system_.description;
    if (const Duration inside = description.hosts[end_at(description, event.port).part].config.mem_latency;
        inside > Duration{})
      legs.push_back({Stage::kSwitch, event.port, event.at + inside});
    on_answer_(traveller->journey);
  }

  Handle request_leaves(const events::MessagePassed& event) {
    const std::uint64_t key = key_on_link(event.port, event.message);
    if (const auto lost = on_links_.find(key); lost != on_links_.end()) {
      leave_switch(lost->second);
      on_links_.erase(lost);
    }
    Handle traveller;
    if (const std::optional<events::RequestSent> sent = std::exchange(announced_, std::nullopt)) {
      traveller = std::make_shared<Traveller>();
      traveller->journey = {.source = sent->source,
                            .write = event.message.channel == wire::Channel::kM2sRwd,
                            .address = line_address(event.message),
                            .made = sent->made};
      traveller->journey.legs.reserve(16);
      traveller->journey.legs.push_back({Stage::kLine, event.port, event.at});
    } else if (traveller = find_in_switch(event); traveller) {
      leave_switch(traveller);
      add_switch_legs(traveller->journey, event);
    } else {
      return nullptr;
    }
    traveller->keys.push_back(key);
    on_links_.emplace(key, traveller);
    return traveller;
  }

  Handle response_leaves(const events::MessagePassed& event) {
    const std::uint64_t key = key_on_link(event.port, event.message);
    const auto found = on_links_.find(key);
    if (found == on_links_.end()) return nullptr;
    Handle traveller = found->second;
    Journey& journey = traveller->journey;
    // A switch may answer in place of a device that is late.
    if (traveller->keys.back() != key || journey.legs.back().stage != Stage::kWire) return nullptr;
    const Description::End& end = end_at(system_.description, event.port);
    if (end.kind == Description::Kind::kSwitch) {
      leave_switch(traveller);
      add_switch_legs(journey, event);
    } else {
      const device::Config& device = system_.description.devices[end.part].config;
      const Instant start =
          event.at - (journey.write ? device.dram.write_latency.value_or(device.latency) : device.latency);
      journey.legs.push_back({Stage::kDeviceQueue, event.port, std::max(start, journey.legs.back().end)});
      journey.legs.push_back({Stage::kMedia, event.port, event.at});
    }
    return traveller;
  }

  void add_switch_legs(Journey& journey, const events::MessagePassed& leaving) const {
    const Instant through = journey.legs.back().end + switch_at(leaving.port).latency;
    journey.legs.push_back({Stage::kSwitch, leaving.port, std::min(through, leaving.at)});
    journey.legs.push_back({Stage::kSwitchQueue, leaving.port, leaving.at});
  }

  [[nodiscard]] const sw::MemConfig& switch_at(PortId port) const {
    return system_.description.switches[end_at(system_.description, port).part].config.mem;
  }

  /// The virtual switch that has that port with that LD-ID, and as which of its ports. Null if none has.
  [[nodiscard]] std::pair<const sw::VirtualSwitch*, std::size_t> binding_of(PortId port,
                                                                            std::uint64_t ld) const {
    const std::size_t part = end_at(system_.description, port).part;
    for (std::size_t index = 0; index < system_.topology.virtual_switches(part).size(); ++index) {
      const sw::VirtualSwitch& vcs = system_.switches[part]->vcs(index);
      for (std::size_t vppb = 0; vppb < vcs.ports().size(); ++vppb) {
        const sw::VcsPorts::Binding& binding = vcs.ports()[vppb];
        if (binding.port != nullptr && binding.port->id() == port &&
            (binding.mld == nullptr || binding.ld == ld))
          return {&vcs, vppb};
      }
    }
    return {};
  }

  /// A switch with deadlines gives requests tags of its own, so there the address has to do.
  void enter_switch(const events::MessagePassed& event, const Handle& traveller) {
    std::uint64_t mark = event.message.get(wire::m2s::kTag);
    traveller->vppb.reset();
    if (switch_at(event.port).deadlines) {
      const sw::VirtualSwitch* vcs = binding_of(event.port, 0).first;
      const sw::Mrtu* mrtu = vcs ? vcs->mem().translator() : nullptr;
      const Hpa address = line_address(event.message);
      const sw::Mrd* mrd = mrtu ? mrtu->table().find(address) : nullptr;
      mark = raw(mrd ? mrd->translate(address) : address);
      if (mrd) traveller->vppb = vcs->ports().numbered(mrd->target);
    }
    traveller->transit = {event.port, mark};
    in_switches_.emplace(*traveller->transit, traveller);
  }

  [[nodiscard]] Handle find_in_switch(const events::MessagePassed& leaving) const {
    if (end_at(system_.description, leaving.port).kind != Description::Kind::kSwitch) return nullptr;
    const auto [vcs, vppb] = binding_of(leaving.port, leaving.message.get(wire::m2s::kLdId));
    if (vcs == nullptr) return nullptr;
    const std::uint64_t mark = switch_at(leaving.port).deadlines ? raw(line_address(leaving.message))
                                                                 : leaving.message.get(wire::m2s::kTag);
    const bool write = leaving.message.channel == wire::Channel::kM2sRwd;
    for (auto [entry, last] = in_switches_.equal_range({vcs->ports().upstream().id(), mark}); entry != last;
         ++entry) {
      if (entry->second->journey.write == write && entry->second->vppb.value_or(vppb) == vppb)
        return entry->second;
    }
    return nullptr;
  }

  void leave_switch(const Handle& traveller) {
    if (!traveller->transit) return;
    const auto [first, last] = in_switches_.equal_range(*std::exchange(traveller->transit, std::nullopt));
    in_switches_.erase(
        std::find_if(first, last, [&](const auto& entry) { return entry.second == traveller; }));
  }

  System& system_;
  std::function<void(const Journey&)> on_answer_;
  std::optional<events::RequestSent> announced_;
  std::unordered_map<std::uint64_t, Handle> on_links_;
  std::multimap<Transit, Handle> in_switches_;
  // By port: its two CXL.mem queues, with null for a message that is not followed.
  std::vector<std::array<Ring<Handle>, 2>> queues_;
};

JourneyTracker::JourneyTracker(System& system, std::function<void(const Journey&)> on_answer)
    : joiner_{std::make_unique<Joiner>(system, std::move(on_answer))} {}

JourneyTracker::~JourneyTracker() = default;

}  // namespace flitlab::fabric::load
