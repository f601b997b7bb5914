#include "device/io/agent.h"

#include <utility>

#include "regs/cxl.h"
#include "wire/ld_id.h"

namespace flitlab::device {

IoAgent::IoAgent(link::Context /*context*/, const Config& config, const link::PortSpec& spec,
                 std::uint64_t serial, link::Port& port)
    : port_{port}, view_{&port, config.logical_devices.has_value()} {
  regs::Identity identity{.serial = serial,
                          .capacity = config.share(),
                          .cache = config.has_cache() ? config.cache.size : 0,
                          .cxl = spec.offer.cxl};
  for (std::uint64_t ld = 0; ld < config.logical_devices.value_or(1); ++ld) {
    identity.serial = ld << 32U | serial;
    endpoints_.emplace_back(identity, view_);
  }
  if (config.logical_devices)
    fm_ld_.emplace(regs::Identity{.serial = serial, .logical_devices = *config.logical_devices}, port);
}

/// On a link that did not negotiate MLD, the device is its first logical device.
void IoAgent::handle_tlp(wire::Tlp tlp) {
  const std::optional<unsigned> ld = port_.is_mld() ? take_ld_id(tlp) : 0;
  if (ld == wire::kFmLd) {
    serve_fabric_manager(tlp);
  } else if (ld && *ld < endpoints_.size()) {
    send(*ld, endpoints_[*ld].handle(tlp));
  } else {
    port_.refuse_ld(ld);
  }
}

void IoAgent::serve_fabric_manager(const wire::Tlp& tlp) {
  if (tlp.is_completion() || tlp.is_message()) return;
  send(wire::kFmLd, fm_ld_->handle(tlp));
  constexpr unsigned kVector = regs::place::kMldDvsec + regs::cxl::kHotResetVector;
  const std::uint32_t resets = fm_ld_->config().read(kVector);
  fm_ld_->config().write(kVector, 0, resets);
  for (std::size_t ld = 0; ld < endpoints_.size(); ++ld) {
    if ((resets >> ld & 1U) != 0) endpoints_[ld].reset();
  }
}

void IoAgent::send(unsigned ld, std::optional<wire::Tlp> tlp) {
  if (!tlp) return;
  if (port_.is_mld()) add_ld_id(*tlp, ld);
  port_.send(std::move(*tlp));
}

void IoAgent::handle_viral(std::uint16_t ld_ids) {
  for (unsigned ld = 0; ld < endpoints_.size(); ++ld) {
    if (!port_.is_mld() || wire::is_viral(ld_ids, ld)) endpoints_[ld].function().enter_viral();
  }
}

void IoAgent::handle_link_down() {
  for (Endpoint& endpoint : endpoints_) endpoint.reset();
  if (fm_ld_) fm_ld_->reset();
}

}  // namespace flitlab::device
