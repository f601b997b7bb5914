#include "host/host.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/rules/cachemem.h"
#include "coherence/tag_bus.h"
#include "host/guest/agent.h"
#include "wire/tlp_message.h"

namespace flitlab::host {

Host::Host(link::Context context, const Config& config, std::span<const link::PortSpec> ports,
           std::vector<RegionRequest> regions)
    : scheduler_{context.scheduler},
      completion_timeout_{config.io.completion_timeout},
      mem_latency_{config.mem_latency},
      cache_config_{config.cache},
      spreads_viral_{config.viral},
      ports_{context, ports, *this},
      io_{context, config.io, ports_, std::move(regions)},
      requester_{context, ports_, io_.root_complex(), [this] { io_.handle_idle(); }} {
  io_.root_complex().set_user(requester_);
  if (config.viral) io_.root_complex().enable_viral();
  if (mem_latency_ > Duration{})
    responses_ =
        std::make_unique<sim::DelayLine<Response>>(scheduler_, this, sim::calls<&Host::on_responses_due>);
}

Host::~Host() = default;

GuestAgent& Host::start_guest(const AddressMap& map) {
  guest_ = std::make_unique<GuestAgent>(scheduler_, ports_, io_, map, completion_timeout_);
  return *guest_;
}

void Host::start_cache(coherence::Checker& checker) {
  cache_ = std::make_unique<CacheAgent>(scheduler_, cache_config_, ports_, io_.root_complex(), checker);
}

void Host::on_tlp(std::size_t port, const wire::Tlp& tlp) {
  ++tlps_received_;
  if (is_message(tlp, wire::MessageCode::kVendorDefinedType1)) {
    for (const auto& take : takers_) take(port, tlp);
  }
  Pusher* pusher = cache_ ? cache_->pusher() : nullptr;
  if (pusher == nullptr || !pusher->handle_tlp(port, tlp)) io_.handle_tlp(port, tlp);
}

void Host::on_message(std::size_t port, const wire::Message& message) {
  if (!is_mem(message.channel)) {
    if (message.channel == wire::Channel::kD2hData && message.get(wire::d2h_data::kPoison) != 0)
      io_.handle_poison(port, message.channel);
    cache_ ? cache_->handle_message(port, message) : ports_[port].refuse(message);
    return;
  }
  if (message.channel == wire::Channel::kS2mDrs && message.get(wire::s2m_drs::kPoison) != 0) [[unlikely]] {
    io_.handle_poison(port, message.channel);
  }
  ports_[port].release(message.channel);
  if (responses_) {
    responses_->push(later(responses_->now(), mem_latency_)) = {port, message};
  } else {
    deliver(port, message);
  }
}

void Host::on_responses_due() {
  responses_->drain([this](const Response& response) { deliver(response.port, response.message); });
}

void Host::deliver(std::size_t port, const wire::Message& response) {
  if (requester_.handle_response(response) || (cache_ && cache_->memory().handle_response(response))) return;
  if (guest_ && guest_->handle_response(response)) return;
  ports_[port].violation(rules::kMemResponse, fmt::format("{} with tag {}", name(response.channel),
                                                          response.get(wire::s2m::kTag)));
}

void Host::on_viral(std::size_t port, std::uint16_t /*ld_ids*/) {
  if (!std::exchange(spreads_viral_, false)) return;
  for (std::size_t other = 0; other < ports_.size(); ++other) {
    if (other != port) ports_[other].send_viral(0);
  }
}

sim::Report Host::report() const {
  sim::Report report;
  io_.report(report);
  requester_.report(report);
  if (cache_) cache_->report(report);
  if (guest_) guest_->report(report);
  if (cache_config_.tagged_writeback) report.deviations.emplace_back(coherence::kTaggedWriteback);
  return report;
}

std::vector<std::string> Host::waiting_for() const {
  std::vector<std::string> waits = io_.waiting_for();
  if (requester_.in_flight() > 0)
    waits.push_back(fmt::format("{} requests wait for responses", requester_.in_flight()));
  const Regions& regions = root_complex().regions();
  for (std::size_t region = 0; region < regions.size(); ++region) {
    if (!regions.is_online(region) && requester_.has_work(region))
      waits.push_back(regions.why_offline(region) + ", and its traffic waits for it");
  }
  if (cache_) std::ranges::move(cache_->waiting_for(), std::back_inserter(waits));
  return waits;
}

}  // namespace flitlab::host
