#include "device/device.h"

#include <algorithm>
#include <iterator>

namespace flitlab::device {

Device::Device(link::Context context, const Config& config, std::uint64_t serial, const link::PortSpec& port,
               const mgmt::Context& management)
    : scheduler_{context.scheduler},
      config_{config},
      port_{context, port, *this, 0},
      io_{context, config, port, serial, port_},
      memory_{context.scheduler, config, port_, io_} {
  if (!config.has_memory()) return;
  management_ = std::make_unique<MgmtAgent>(management, config_, serial, port_, io_, memory_);
  if (port.offer.cxl) management_->attach_mailboxes();
}

std::vector<mgmt::Cci*> Device::interfaces() {
  return management_ ? management_->interfaces() : std::vector<mgmt::Cci*>{};
}

void Device::start_cache(coherence::Checker& checker) {
  cache_ =
      std::make_unique<CacheAgent>(scheduler_, config_, port_, io_.endpoint(0)->function(), memory_, checker);
}

void Device::on_message(std::size_t /*port*/, const wire::Message& message) {
  if ((message.channel == wire::Channel::kM2sRwd && message.get(wire::m2s_rwd::kPoison) != 0) ||
      (message.channel == wire::Channel::kH2dData && message.get(wire::h2d_data::kPoison) != 0))
      [[unlikely]] {
    io_.handle_poison(message);
  }
  if (!cache_ || !cache_->handle_message(message)) memory_.handle_request(message);
}

void Device::on_room(std::size_t /*port*/) {
  memory_.handle_room();
  io_.handle_room();
}

void Device::on_link_up(std::size_t /*port*/) {
  if (management_) management_->handle_link_up();
}

void Device::on_link_down(std::size_t /*port*/) {
  memory_.handle_link_down();
  io_.handle_link_down();
}

sim::Report Device::report() const {
  sim::Report report;
  memory_.report(report);
  io_.report(report);
  if (management_) management_->report(report);
  if (cache_) cache_->report(report);
  if (config_.cache.tagged_writeback) report.deviations.emplace_back(coherence::kTaggedWriteback);
  return report;
}

std::vector<std::string> Device::waiting_for() const {
  std::vector<std::string> waits = memory_.waiting_for();
  if (cache_) std::ranges::move(cache_->waiting_for(), std::back_inserter(waits));
  return waits;
}

}  // namespace flitlab::device
