#include "fabric/load/sampler.h"

#include <algorithm>
#include <utility>

#include "fabric/system.h"

namespace flitlab::fabric::load {
namespace {

const link::Port& port_at(const System& system, std::size_t port) {
  const System::Link& link = system.links[port / 2];
  return port % 2 == 0 ? *link.dsp : *link.usp;
}

std::size_t queued_in(const events::PortLevels& levels, std::size_t queue) {
  if (queue != kIoQueue) return levels.messages[queue].queued;
  return levels.tlps[0].queued + levels.tlps[1].queued + levels.tlps[2].queued;
}

/// More than two flits hold, at a slot for a header and four for a line. A TLP may fill several.
bool is_backlog(std::size_t queued, std::size_t queue, bool flit_mode) {
  if (queue == kIoQueue) return queued > 2;
  return queued * (wire::carries_data(queue) ? 4 : 1) > (flit_mode ? 30U : 8U);
}

}  // namespace

Sampler::Sampler(System& system)
    : system_{system},
      start_{system.scheduler.now()},
      last_{start_},
      sums_{.ports = std::vector<Load::Port>(2 * system.links.size()),
            .devices = std::vector<Load::Device>(system.devices.size()),
            .walks = std::vector<Load::Wait>(system.switches.size())},
      levels_(sums_.ports.size()) {
  for (std::size_t port = 0; port < sums_.ports.size(); ++port) ports_before_.push_back(counts_of_port(port));
  for (std::size_t device = 0; device < sums_.devices.size(); ++device)
    media_before_.push_back(media_time(device));
}

Sampler::Counts Sampler::counts_of_port(std::size_t port) const {
  return {port_at(system_, port).phy().busy(), port_at(system_, port).counters().replays};
}

Duration Sampler::media_time(std::size_t device) const {
  return system_.devices[device] ? system_.devices[device]->memory().media_time() : Duration{};
}

std::size_t Sampler::walks_in(std::size_t sw) const {
  std::size_t walks = 0;
  for (std::size_t vcs = 0; system_.switches[sw] && vcs < system_.topology.virtual_switches(sw).size();
       ++vcs) {
    if (const sw::Mrtu* mrtu = system_.switches[sw]->vcs(vcs).mem().translator()) walks += mrtu->walking();
  }
  return walks;
}

void Sampler::sample(Instant at) {
  weight_ = nanoseconds(at - std::exchange(last_, at));
  for (std::size_t port = 0; port < levels_.size(); ++port) levels_[port] = port_at(system_, port).levels();
  for (std::size_t port = 0; port < levels_.size(); ++port) sample_port(port);
  for (std::size_t device = 0; device < sums_.devices.size(); ++device) sample_device(device, at);
  for (std::size_t sw = 0; sw < sums_.walks.size(); ++sw) add(sums_.walks[sw], walks_in(sw));
}

void Sampler::add(Load::Wait& wait, std::size_t requests) const {
  if (requests == 0) return;
  wait.share += weight_;
  wait.requests += weight_ * static_cast<double>(requests);
}

/// The part behind that port keeps its receive buffers, since what they hold has nowhere to go.
bool Sampler::is_blocked(std::size_t receiver, std::size_t queue) const {
  const Description::Link& link = system_.description.links[receiver / 2];
  const Description::End& end = receiver % 2 == 0 ? link.dsp : link.usp;
  const bool is_request = receiver % 2 == 1 && queue != kIoQueue && queue >= wire::kMemReqRsp;
  if (end.kind == Description::Kind::kDevice && system_.devices[end.part]) {
    const device::Memory& memory = system_.devices[end.part]->memory();
    return is_request && !memory.uses_qos() && memory.waiting() > 0;
  }
  if (end.kind != Description::Kind::kSwitch || !system_.switches[end.part]) return false;
  if (is_request && walks_in(end.part) > 0) return true;
  const link::Ports& ports = system_.switches[end.part]->ports();
  for (std::size_t index = 0; index < ports.size(); ++index) {
    const link::Port& egress = ports[index];
    const std::size_t id = raw(egress.id());
    if (id == receiver) continue;
    const bool full =
        queue == kIoQueue
            ? !std::ranges::all_of(wire::kFcTypes, [&](wire::FcType type) { return egress.has_room(type); })
            : id % 2 != receiver % 2 &&
                  queued_in(levels_[id], queue) >= system_.description.switches[end.part].config.egress_queue;
    if (full) return true;
  }
  return false;
}

Load::Cause Sampler::cause_at(std::size_t port, std::size_t queue) const {
  using Hold = events::PortLevels::Hold;
  const events::PortLevels& levels = levels_[port];
  const Hold hold = queue == kIoQueue ? levels.tlps_hold : levels.messages_hold;
  if (hold == Hold::kInactive) return Load::kInactive;
  if (queue == kIoQueue ? levels.tlps_starved : levels.messages[queue].credits == 0)
    return is_blocked(port ^ 1U, queue) ? Load::kBackpressure : Load::kCredits;
  return hold == Hold::kRetryBuffer ? Load::kRetryBuffer : Load::kWire;
}

void Sampler::sample_port(std::size_t port) {
  for (std::size_t queue = 0; queue < kQueues; ++queue) {
    const std::size_t queued = queued_in(levels_[port], queue);
    if (queued == 0) continue;
    const Load::Cause cause = cause_at(port, queue);
    if (cause != Load::kWire || is_backlog(queued, queue, port_at(system_, port).in_flit_mode()))
      add(sums_.ports[port].waits[queue][cause], queued);
  }
}

void Sampler::sample_device(std::size_t device, Instant at) {
  if (!system_.devices[device]) return;
  const device::Memory& memory = system_.devices[device]->memory();
  const Duration ahead = at - system_.scheduler.now();
  const std::size_t behind = memory.media_backlog(ahead);

  // Requests also wait while responses cannot leave, which is the link's doing.
  constexpr std::size_t kFewResponses = 8;
  const events::PortLevels& port = levels_[raw(system_.devices[device]->port().id())];
  const std::size_t responses = queued_in(port, wire::kMemReqRsp) + queued_in(port, wire::kMemData);
  const bool stuck = memory.uses_qos() ? responses > kFewResponses : 2 * responses > memory.queue();
  const std::size_t waiting = stuck ? 0 : memory.waiting();

  Load::Device& sums = sums_.devices[device];
  const bool for_media = memory.uses_qos() ? memory.media_are_taken(ahead) : 2 * behind > memory.queue();
  add(sums.media, behind + (for_media ? waiting : 0));
  if (!for_media) add(memory.uses_qos() ? sums.qos : sums.queue, waiting);
}

Load Sampler::read() const {
  Load load = sums_;
  load.span = system_.scheduler.now() - start_;
  const auto share = [&](Duration busy) {
    return load.span > Duration{} ? std::min(nanoseconds(busy) / nanoseconds(load.span), 1.0) : 0;
  };
  const double scale = last_ > start_ ? 1 / nanoseconds(last_ - start_) : 0;
  const auto average = [scale](Load::Wait& wait) { wait = {wait.share * scale, wait.requests * scale}; };
  for (std::size_t index = 0; index < load.ports.size(); ++index) {
    Load::Port& port = load.ports[index];
    const auto [busy, replays] = counts_of_port(index);
    port.busy = share(busy - ports_before_[index].busy);
    port.replays = replays - ports_before_[index].replays;
    for (auto& queue : port.waits) std::ranges::for_each(queue, average);
  }
  for (std::size_t index = 0; index < load.devices.size(); ++index) {
    Load::Device& device = load.devices[index];
    device.busy = share(media_time(index) - media_before_[index]);
    for (Load::Wait* wait : {&device.media, &device.queue, &device.qos}) average(*wait);
  }
  std::ranges::for_each(load.walks, average);
  return load;
}

}  // namespace flitlab::fabric::load
