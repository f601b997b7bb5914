#include "fabric/load/suspects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "fabric/system.h"

namespace flitlab::fabric::load {
namespace {

using enum Results::Limit::Kind;

constexpr double kBusy = 0.9;      // A wire or media this busy are saturated.
constexpr double kStanding = 0.8;  // A queue that is there for this share of the time never drains.
constexpr double kStall = 0.1;     // A wire that stands still this much has not set the pace.

/// Rounded down, so that only what never rests is at 100%.
long percent(double share) { return std::lround(std::floor(100 * share)); }

/// The mean number of requests in flight, of all sources that use each part.
struct Users {
  Users(const System& system, const Load& load, std::span<const Route> routes)
      : links(system.links.size()), memories(system.devices.size()), translators(system.switches.size()) {
    for (std::size_t traffic = 0; traffic < routes.size(); ++traffic) {
      const Route& route = routes[traffic];
      const double requests = in_flight(system, traffic, load.span);
      for (const std::size_t link : route.links) links[link] += requests;
      for (const std::size_t device : route.memories) memories[device] += requests;
      for (const std::size_t sw : route.translators) translators[sw] += requests;
    }
  }

  std::vector<double> links;
  std::vector<double> memories;
  std::vector<double> translators;
};

double part_of(double waiting, double all) { return all > 0 ? std::min(waiting / all, 1.0) : 0; }

std::string predicate(Load::Cause cause, const Load::Port& port, Direction way, std::size_t queue) {
  const long share = percent(port.waits[queue][cause].share);
  switch (cause) {
    case Load::kCredits:
      return fmt::format("waits for {} credits about {}% of the time",
                         queue == kIoQueue ? "CXL.io" : name(wire::channel_of(way, queue)), share);
    case Load::kRetryBuffer: return fmt::format("has a full retry buffer about {}% of the time", share);
    case Load::kInactive:
      return fmt::format("is asleep, retraining or down with requests waiting, about {}% of the time", share);
    default:
      return fmt::format("is {}% busy{}", percent(port.busy),
                         port.replays == 0   ? ""
                         : port.replays == 1 ? ", which includes a replay"
                                             : fmt::format(", which includes {} replays", port.replays));
  }
}

std::optional<Suspect> suspect_queue(const std::string& link, const Load::Port& port, Direction way,
                                     std::size_t queue, double users) {
  const auto& waits = port.waits[queue];
  Load::Cause cause = Load::kCredits;
  Load::Wait all = waits[Load::kWire];
  for (const Load::Cause stall : {Load::kCredits, Load::kRetryBuffer, Load::kInactive, Load::kBackpressure}) {
    if (waits[stall].share > waits[cause].share) cause = stall;
    all = {all.share + waits[stall].share, all.requests + waits[stall].requests};
  }
  if (waits[cause].share < kStall && waits[cause].requests <= waits[Load::kWire].requests)
    cause = Load::kWire;
  if (all.share == 0 || cause == Load::kBackpressure) return std::nullopt;
  constexpr std::array kKinds{kLink, kCredits, kRetryBuffer, kInactiveLink};
  const bool saturated =
      cause == Load::kWire ? port.busy >= kBusy && all.share >= 0.5 : all.share >= kStanding;
  return Suspect{
      .limit = {.kind = kKinds.at(cause),
                .where = link,
                .direction = way,
                .message = fmt::format("link {}, {}, {}", link,
                                       way == Direction::kDown ? "host to device" : "device to host",
                                       predicate(cause, port, way, queue))},
      .pressure = all.share,
      .saturated = saturated,
      .held = part_of(all.requests, users)};
}

/// One for each direction at most: its worst queue.
void suspect_link(const Route& route, const std::string& name, std::span<const Load::Port> ports,
                  double users, std::vector<Suspect>& suspects) {
  for (const Direction way : {Direction::kDown, Direction::kUp}) {
    std::optional<Suspect> worst;
    for (std::size_t queue = 0; queue < kQueues; ++queue) {
      if (!route.queues[raw(way)][queue]) continue;
      std::optional<Suspect> suspect = suspect_queue(name, ports[raw(way)], way, queue, users);
      if (suspect && (!worst || suspect->pressure > worst->pressure)) worst = std::move(suspect);
    }
    if (worst) suspects.push_back(std::move(*worst));
  }
}

void suspect_device(const std::string& name, const Load::Device& device, double users,
                    std::vector<Suspect>& suspects) {
  suspects.push_back(
      {.limit = {.kind = kMedia,
                 .where = name,
                 .message = fmt::format("the media of {} are {}% busy", name, percent(device.busy))},
       .pressure = device.busy,
       .saturated = device.busy >= kBusy,
       .held = part_of(device.media.requests, users)});
  if (device.busy >= kBusy) return;
  const auto add = [&](Results::Limit::Kind kind, Load::Wait wait, std::string_view what) {
    if (wait.share == 0) return;
    suspects.push_back(
        {.limit = {.kind = kind,
                   .where = name,
                   .message = fmt::format("{} {} about {}% of the time", name, what, percent(wait.share))},
         .pressure = wait.share,
         .saturated = wait.share >= kStanding,
         .held = part_of(wait.requests, users)});
  };
  add(kDeviceQueue, device.queue, "has a full request queue");
  add(kQos, device.qos, "holds requests back for its QoS bandwidth limits");
}

}  // namespace

double in_flight(const System& system, std::size_t traffic, Duration span) {
  const auto total = [](const sim::Histogram& latencies) {
    return nanoseconds(latencies.mean()) * static_cast<double>(latencies.count());
  };
  const traffic::Stats& stats = system.stats[traffic];
  return span > Duration{} ? (total(stats.reads) + total(stats.writes)) / nanoseconds(span) : 0;
}

std::vector<Suspect> suspects_on(const Route& route, const System& system, const Load& load,
                                 std::span<const Route> routes) {
  const Description& description = system.description;
  const Users users{system, load, routes};
  std::vector<Suspect> suspects;
  double backed_up = 0;
  for (const std::size_t link : route.links) {
    suspect_link(route, description.links[link].name, std::span{load.ports}.subspan(2 * link, 2),
                 users.links[link], suspects);
    for (const auto& queue : load.ports[2 * link].waits) backed_up += queue[Load::kBackpressure].requests;
  }
  for (const std::size_t device : route.memories)
    suspect_device(description.devices[device].name, load.devices[device], users.memories[device], suspects);
  for (const std::size_t sw : route.translators) {
    const std::string& name = description.switches[sw].name;
    const double walks = load.walks[sw].requests;
    if (walks == 0) continue;
    suspects.push_back({.limit = {.kind = kTranslation,
                                  .where = name,
                                  .message = fmt::format("the TLB of {} misses, and walks take time", name)},
                        .held = part_of(walks + backed_up, users.translators[sw])});
  }
  return suspects;
}

}  // namespace flitlab::fabric::load
