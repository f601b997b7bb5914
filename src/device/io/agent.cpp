#include "device/io/agent.h"

#include <algorithm>
#include <utility>

#include "regs/cxl.h"
#include "wire/ld_id.h"
#include "wire/mctp_vdm.h"
#include "wire/tlp_message.h"

namespace flitlab::device {

IoAgent::IoAgent(link::Context /*context*/, const Config& config, const link::PortSpec& spec,
                 std::uint64_t serial, link::Port& port)
    : port_{port}, config_{config.io}, view_{&port, config.logical_devices.has_value()} {
  regs::Identity identity{.serial = serial,
                          .capacity = config.share(),
                          .cache = config.has_cache() ? config.cache.size : 0,
                          .cxl = spec.offer.cxl};
  for (std::uint64_t ld = 0; ld < config.logical_devices.value_or(1); ++ld) {
    identity.serial = serial_of(serial, ld);
    endpoints_.emplace_back(identity, view_);
  }
  if (config.logical_devices)
    fm_ld_.emplace(regs::Identity{.serial = serial, .logical_devices = *config.logical_devices}, port);
  port.set_io_client(*this);
}

regs::Function& IoAgent::function(unsigned ld) {
  return ld == wire::kFmLd ? *fm_ld_ : endpoints_[ld].function();
}

void IoAgent::resize(unsigned ld, std::uint64_t capacity) {
  endpoints_[ld].resize(capacity);
  announce_reset(ld);
}

void IoAgent::announce_reset(unsigned ld) const {
  if (management_) management_->on_reset(ld);
}

io::DmaEngine& IoAgent::dma(unsigned ld) {
  engines_.resize(endpoints_.size());
  if (!engines_[ld]) {
    engines_[ld] = std::make_unique<io::DmaEngine>(endpoints_[ld].function(), std::nullopt,
                                                   config_.completion_timeout, [this] { advance(); });
  }
  return *engines_[ld];
}

// Reception.

/// A device that is slower than its link leaves TLPs in their buffers, and takes them in order.
void IoAgent::handle_tlp(wire::Tlp tlp) {
  if (backlog_.empty() && free_at_ <= port_.now()) {
    take(std::move(tlp));
  } else {
    backlog_.push() = {std::move(tlp), port_.keep_tlp()};
  }
  advance();
}

/// On a link that did not negotiate MLD, the device is its first logical device.
void IoAgent::take(wire::Tlp tlp) {
  if (config_.bandwidth && (tlp.kind() == wire::TlpKind::kMRd || tlp.kind() == wire::TlpKind::kMWr))
    free_at_ = later(port_.now(), transfer_time(static_cast<double>(4 * tlp.length()), *config_.bandwidth));

  const std::optional<unsigned> ld = port_.is_mld() ? take_ld_id(tlp) : 0;
  if (ld == wire::kFmLd) {
    serve_fabric_manager(tlp);
    send_error_messages(*ld);
  } else if (ld && *ld < endpoints_.size()) {
    if (tlp.is_completion() && *ld < engines_.size() && engines_[*ld] != nullptr) {
      engines_[*ld]->handle_completion(tlp);
    } else if (!take_mctp(*ld, tlp)) {
      send(*ld, endpoints_[*ld].handle(tlp));
    }
    send_error_messages(*ld);
  } else {
    port_.refuse_ld(ld);
  }
}

bool IoAgent::take_mctp(unsigned ld, const wire::Tlp& tlp) {
  if (!management_ || !wire::mctp::is_vdm(tlp)) return false;
  if (function(ld).admit(tlp)) management_->on_mctp(ld, tlp);
  return true;
}

void IoAgent::serve_fabric_manager(const wire::Tlp& tlp) {
  if (take_mctp(wire::kFmLd, tlp) || tlp.is_completion() || tlp.is_message()) return;
  send(wire::kFmLd, fm_ld_->handle(tlp));
  constexpr unsigned kVector = regs::place::kMldDvsec + regs::cxl::kHotResetVector;
  const std::uint32_t resets = fm_ld_->config().read(kVector);
  fm_ld_->config().write(kVector, 0, resets);
  for (unsigned ld = 0; ld < endpoints_.size(); ++ld) {
    if ((resets >> ld & 1U) == 0) continue;
    endpoints_[ld].reset();
    announce_reset(ld);
  }
}

void IoAgent::on_alarm(std::size_t /*port*/) {
  while (!backlog_.empty() && free_at_ <= port_.now()) {
    Waiting next = std::move(backlog_.front());
    backlog_.pop();
    if (next.buffer) port_.release(*next.buffer);
    take(std::move(next.tlp));
  }
  for (unsigned ld = 0; ld < engines_.size(); ++ld) {
    if (engines_[ld]) engines_[ld]->handle_timeout(port_.now());
    send_error_messages(ld);
  }
  advance();
}

/// An MLD's link belongs to the fabric manager, and no host hears of its errors (CXL 2.0 §7.2.5).
void IoAgent::on_link_error(std::size_t /*port*/, regs::aer::Cause cause) {
  const unsigned ld = port_.is_mld() ? wire::kFmLd : 0;
  function(ld).log({cause});
  send_error_messages(ld);
}

// Transmission.

void IoAgent::advance() {
  send_dma();
  Instant alarm = backlog_.empty() ? kNever : free_at_;
  for (const auto& engine : engines_) alarm = std::min(alarm, engine ? engine->poll_timeout() : kNever);
  port_.set_alarm(alarm);
}

/// The engines take turns, and get no further ahead than the port's queue.
void IoAgent::send_dma() {
  const std::size_t count = engines_.size();
  for (std::size_t idle = 0; idle < count;) {
    const auto ld = static_cast<unsigned>((turn_ + idle++) % count);
    if (!engines_[ld]) continue;
    if (!endpoints_[ld].function().bus_master_enabled()) engines_[ld]->fail_queued();
    const std::optional<wire::FcType> type = engines_[ld]->next();
    if (!type) continue;
    if (port_.has_room(*type)) {
      send(ld, engines_[ld]->pop(port_.now()));
      turn_ = ld + 1;
      idle = 0;
    } else {
      port_.await_tlp_room();
    }
  }
}

/// Who detects a fatal error reports it, and signals viral too (CXL 2.0 §12.4).
void IoAgent::send_error_messages(unsigned ld) {
  while (auto message = function(ld).poll_message()) {
    if (is_message(*message, wire::MessageCode::kErrFatal) && ld != wire::kFmLd &&
        function(ld).viral_enabled()) {
      function(ld).enter_viral();
      port_.send_viral(static_cast<std::uint16_t>(port_.is_mld() ? 1U << ld : 0));
    }
    send(ld, std::move(message));
  }
}

void IoAgent::raise_internal_error(unsigned ld) {
  function(ld).log({regs::aer::Cause::kInternal});
  send_error_messages(ld);
}

void IoAgent::handle_poison(const wire::Message& message) {
  const auto ld =
      static_cast<unsigned>(port_.is_mld() && is_mem(message.channel) ? message.get(wire::m2s::kLdId) : 0);
  if (ld >= endpoints_.size()) return;
  function(ld).log_poison(message.channel);
  send_error_messages(ld);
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
  for (unsigned ld = 0; ld < endpoints_.size(); ++ld) {
    endpoints_[ld].reset();
    announce_reset(ld);
  }
  if (fm_ld_) {
    fm_ld_->reset();
    announce_reset(wire::kFmLd);
  }
  backlog_.clear();
  advance();
}

void IoAgent::report(sim::Report& report) const {
  io::Memory::Served served;
  for (const Endpoint& endpoint : endpoints_) {
    served.reads += endpoint.window().served().reads;
    served.writes += endpoint.window().served().writes;
  }
  report.count("io.reads", served.reads);
  report.count("io.writes", served.writes);
}

}  // namespace flitlab::device
