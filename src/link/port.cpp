#include "link/port.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/rules/arbmux.h"
#include "base/rules/cachemem.h"

namespace flitlab::link {
namespace {

using regs::PortRegister;

constexpr Field kDataLinkLayerLinkActive{"Data Link Layer Link Active", 16 + 13, 1};
constexpr Field kWeight{"Weighted Round Robin Arbitration Weight", 4, 4};

/// A protocol that is not enabled gets no credits.
cachemem::Settings with_protocols(cachemem::Settings settings, bool cache, bool mem) {
  for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
    if (!(type >= wire::kMemReqRsp ? mem : cache)) settings.buffers[type] = 0;
  }
  return settings;
}

cachemem::Settings reset_values(const PortSpec& spec) {
  cachemem::Settings settings{.llr_wrap_value = spec.config.retry_buffer - 1,
                              .interconnect_version = spec.offer.vh ? 2U : 1U,
                              .retry = {.timeout = spec.config.retry_timeout}};
  settings.buffers.fill(spec.config.credits);
  return with_protocols(settings, spec.offer.cache, spec.offer.mem);
}

void write_weight(unsigned& weight, std::uint32_t value, std::uint32_t mask) {
  weight = static_cast<unsigned>(kWeight.get((kWeight.of(weight) & ~mask) | (value & mask)));
}

}  // namespace

Port::Port(Context context, const PortSpec& spec, PortOwner& owner, std::size_t index)
    : events_{context.events},
      owner_{owner},
      index_{index},
      id_{spec.id},
      number_{spec.number},
      way_{phy::is_downstream(spec.role) ? Direction::kDown : Direction::kUp},
      arbiter_{.io_weight = spec.config.io_weight, .cachemem_weight = spec.config.cachemem_weight},
      cachemem_registers_{reset_values(spec)},
      cachemem_{way_, cachemem_registers_.settings()},
      flush_timer_{context.scheduler, this, sim::calls<&Port::wake>},
      io_timer_{context.scheduler, this, sim::calls<&Port::on_io_timeout>},
      phy_{context.scheduler, context.events, spec.id, spec.role, spec.number, spec.offer, spec.config.latency, *this} {}

// The link's state.

void Port::on_l0(const phy::Outcome& outcome) {
  if (!outcome_) start_layers(outcome);
  outcome_ = outcome;
  follow_vlsms();
  wake();
}

void Port::start_layers(const phy::Outcome& outcome) {
  if (outcome.mode == phy::Mode::kPcie || outcome.flit != phy::FlitFormat::k68) return;
  arbmux_.emplace(way_, outcome.cache || outcome.mem);
  cachemem_ = {way_, with_protocols(cachemem_registers_.settings(), outcome.cache, outcome.mem)};
  cachemem_.set_stalls(cachemem_registers_.stalls());
}

void Port::on_recovery() {
  if (arbmux_) arbmux_->handle_recovery();
  follow_vlsms();
}

void Port::on_link_down() {
  outcome_.reset();
  arbmux_.reset();
  follow_vlsms();
  io_.handle_link_down();
  io_started_ = false;
  follow_io();
  earlier_.crc_errors += cachemem_.counters().crc_errors;
  earlier_.replays += cachemem_.counters().replays;
  cachemem_ = {way_, cachemem_registers_.settings()};
  owner_.on_link_down(index_);
}

/// Opens and closes the link layers as their vLSMs enter and leave Active.
void Port::follow_vlsms() {
  const bool carries_flits = phy_.in_l0() && outcome_ && outcome_->flit == phy::FlitFormat::k68;
  has_almp_ = carries_flits && arbmux_ && arbmux_->has_almp();

  const bool io_open = carries_flits && (!arbmux_ || arbmux_->io().active());
  if (std::exchange(io_open_, io_open) != io_open) {
    if (!io_open) {
      io_.handle_retrain(now());
    } else if (std::exchange(io_started_, true)) {
      io_.handle_resume(now());
    } else {
      io_.handle_link_up(now());
    }
    follow_io();
  }

  // Nothing runs while CXL.io is down (CXL 3.1 §5.1.2.1), but its vLSM may be the slower to synchronize.
  const bool cachemem_open = carries_flits && arbmux_ && arbmux_->cachemem().active() && io_started_;
  if (std::exchange(cachemem_open_, cachemem_open) != cachemem_open) {
    if (cachemem_open) {
      cachemem_.handle_resume();
      follow_retry();
    } else {
      cachemem_.handle_retrain();
    }
  }
}

void Port::follow_io() {
  while (const auto broken = io_.poll_violation()) violation(*broken->rule, broken->detail);
  if (const auto cause = io_.poll_retrain_request()) phy_.request_recovery(*cause);
  has_io_flit_ = io_open_ && io_.has_payload();
  io_timer_.set(std::max(now(), io_.poll_timeout().value_or(kNever)));
}

void Port::follow_retry() {
  if (cachemem_.poll_retrain_request()) [[unlikely]] {
    phy_.request_recovery("CXL.cachemem reached MAX_NUM_RETRY");
  }
}

// Receiving.

void Port::on_flit(wire::Protocol protocol, const wire::Flit68& flit) {
  if (protocol == wire::Protocol::kCacheMem && cachemem_open_) [[likely]] {
    receive_cachemem(flit);
  } else if (protocol == wire::Protocol::kIo && io_open_) {
    receive_io(flit);
  } else if (protocol == wire::Protocol::kAlmp && arbmux_) {
    receive_almp(flit);
  } else if (protocol != wire::Protocol::kNull) {
    violation(rules::kFlitBeforeActive, protocol == wire::Protocol::kIo ? "a CXL.io flit" : "a CXL.cachemem flit");
  }
  wake();
}

void Port::receive_almp(const wire::Flit68& flit) {
  if (const auto fault = arbmux_->handle_almp(flit)) {
    phy_.request_recovery(fault->cause);
    if (fault->rule != nullptr) violation(*fault->rule, fault->cause);
  }
  follow_vlsms();
}

void Port::receive_io(const wire::Flit68& flit) {
  io_.handle_payload(now(), flit.payload);
  while (const auto tlp = io_.receive()) owner_.on_tlp(index_, *tlp);
  follow_io();
}

void Port::receive_cachemem(const wire::Flit68& flit) {
  cachemem_.handle_flit(flit, now());
  if (const Rule* broken = cachemem_.poll_violation()) [[unlikely]] {
    violation(*broken, {});
  }
  for (Ring<wire::Message>& messages = cachemem_.received(); !messages.empty(); messages.pop()) {
    owner_.on_message(index_, messages.front());
  }
  follow_retry();
}

// Transmitting.

void Port::send(wire::Tlp tlp) {
  io_.send(std::move(tlp));
  follow_io();
  wake();
}

void Port::on_io_timeout() {
  io_.handle_timeout(now());
  follow_io();
  wake();
}

phy::Client::Polled Port::poll_flit(wire::Flit68& flit) {
  using enum wire::Protocol;
  const wire::Protocol protocol = has_almp_ ? kAlmp : arbiter_.pick(has_io_flit_, has_cachemem_flit());
  if (protocol == kCacheMem) [[likely]] {
    cachemem_.poll_flit(now(), flit);
    follow_retry();
    if (std::exchange(room_awaited_, false)) owner_.on_room(index_);
  } else if (protocol == kIo) {
    io_.poll_payload(now(), flit.payload);
    flit.crc = {};
    follow_io();
  } else if (protocol == kAlmp) {
    flit = arbmux_->poll_almp();
    follow_vlsms();
  }
  return {protocol, look_for_flit()};
}

// Registers.

std::uint32_t Port::read(PortRegister which) const {
  if (cachemem::Registers::holds(which)) return cachemem_registers_.read(which, cachemem_);
  switch (which) {
    case PortRegister::kIoWeight: return kWeight.of(arbiter_.io_weight);
    case PortRegister::kCacheMemWeight: return kWeight.of(arbiter_.cachemem_weight);
    case PortRegister::kLinkControlStatus:
      return phy_.read(which) | kDataLinkLayerLinkActive.of(way_ == Direction::kDown && io_.active() ? 1 : 0);
    default: return phy_.read(which);
  }
}

void Port::write(PortRegister which, std::uint32_t value, std::uint32_t mask) {
  if (cachemem::Registers::holds(which)) {
    cachemem_registers_.write(which, value, mask, cachemem_);
    cachemem_.set_stalls(cachemem_registers_.stalls());
    wake();
  } else if (which == PortRegister::kIoWeight) {
    write_weight(arbiter_.io_weight, value, mask);
  } else if (which == PortRegister::kCacheMemWeight) {
    write_weight(arbiter_.cachemem_weight, value, mask);
  } else {
    phy_.write(which, value, mask);
  }
}

// Telling what happened.

void Port::violation(const Rule& rule, std::string_view detail) const {
  events_.violations.emit([&] { return events::Violation{now(), id_, &rule, std::string{detail}}; });
}

void Port::refuse(const wire::Message& message) {
  violation(rules::kUnsupportedMessage, fmt::format("{} {}", name(message.channel), opcode_name(message)));
  release(message.channel);
}

bool Port::settled() const {
  if (!phy_.settled()) return false;
  if (!outcome_ || outcome_->flit != phy::FlitFormat::k68) return true;
  if (cachemem_.local_retry().state() == cachemem::LocalRetry::State::kAbort) return true;
  const bool has_cachemem = outcome_->cache || outcome_->mem;
  return io_open_ && io_.active() && (!has_cachemem || (cachemem_open_ && cachemem_.initialized()));
}

bool Port::up() const { return outcome_ && phy_.in_l0() && failure().empty(); }

std::string Port::failure() const {
  if (!arbmux_) return {};
  const cachemem::LocalRetry& retry = cachemem_.local_retry();
  if (retry.state() == cachemem::LocalRetry::State::kAbort) {
    return fmt::format("gave up on CXL.cachemem (RETRY_ABORT): {} retrainings, each with {} retries, brought no good flit",
                       retry.num_phy_reinit(), retry.num_retry());
  }
  if (arbmux_->active()) return {};
  return fmt::format("has its CXL.io vLSM in {} and its CXL.cachemem vLSM in {}", name(arbmux_->io().state()),
                     name(arbmux_->cachemem().state()));
}

std::vector<std::string> Port::waiting_for() const {
  std::vector<std::string> waits;
  if (std::string io = io_.waiting_for(); !io.empty()) waits.push_back(std::move(io));
  for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
    const std::size_t queued = cachemem_.packer().queued(type);
    if (queued == 0) continue;
    waits.push_back(fmt::format("its {} queue ({} messages) waits for {}", name(wire::channel_of(way_, type)), queued,
                                cachemem_open_ ? cachemem_.waiting_for(type) : "the link to come up"));
  }
  return waits;
}

Port::Counters Port::counters() const {
  return {.crc_errors = earlier_.crc_errors + cachemem_.counters().crc_errors + io_.counters().crc_errors,
          .replays = earlier_.replays + cachemem_.counters().replays + io_.counters().replays};
}

}  // namespace flitlab::link
