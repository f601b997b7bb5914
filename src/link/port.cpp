// The state of a port's layers, as it follows the LTSSM and the vLSMs.

#include "link/port.h"

#include <algorithm>
#include <utility>

#include "base/rules/io.h"
#include "regs/pci.h"

namespace flitlab::link {
namespace {

using wire::VlsmId;

/// A protocol that is not enabled gets no credits.
cachemem::Settings with_protocols(cachemem::Settings settings, bool cache, bool mem) {
  for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
    if (!(type >= wire::kMemReqRsp ? mem : cache)) settings.buffers[type] = 0;
  }
  return settings;
}

cachemem::Settings reset_values(const PortSpec& spec) {
  // TIMEOUT must outlast a round trip (CXL 2.0 §4.2.8.5.2), and no 68B flit is shorter than a nanosecond.
  const auto two_round_trips = static_cast<unsigned>(2 * nanoseconds(spec.round_trip));
  const unsigned timeout = std::max(cachemem::LocalRetry::Limits{}.timeout, two_round_trips);
  // A credit or an Ack takes a round trip and a flush time to come back. A nanosecond brings up to two
  // messages.
  const unsigned loop = static_cast<unsigned>(nanoseconds(spec.round_trip)) + 42;
  cachemem::Settings settings{
      .llr_wrap_value = spec.config.retry_buffer.value_or(std::clamp(loop + 32, 128U, 255U)) - 1,
      .interconnect_version = spec.offer.vh ? 2U : 1U,
      .retry = {.timeout = spec.config.retry_timeout.value_or(timeout)}};
  settings.buffers.fill(spec.config.credits.value_or(std::clamp(2 * loop, 128U, 1023U)));
  return with_protocols(settings, spec.offer.cache, spec.offer.mem);
}

/// As many headers as flow control can count. Completions have no limit: their requests have made room.
io::Config io_config(Duration round_trip, bool flit_mode) {
  const unsigned headers = flit_mode ? 508 : 127;
  return {.buffers = {{{.headers = headers, .data = 2040}, {.headers = headers, .data = 64}, {}}},
          .round_trip = round_trip};
}

regs::aer::Cause cause_of(const Rule& broken) {
  using enum regs::aer::Cause;
  if (&broken == &rules::kIoAckSequence) return kDataLinkProtocol;
  if (&broken == &rules::kIoCreditGrant) return kFlowControlProtocol;
  return &broken == &rules::kIoReceiverOverflow ? kReceiverOverflow : kMalformedTlp;
}

bool has_flit(const io::DataLink& io) { return io.has_payload(); }
bool has_flit(const io::DataLink256& io) { return io.has_flit(); }

}  // namespace

Port::Port(Context context, const PortSpec& spec, PortOwner& owner, std::size_t index)
    : scheduler_{context.scheduler},
      events_{context.events},
      owner_{owner},
      index_{index},
      id_{spec.id},
      number_{spec.number},
      way_{phy::is_downstream(spec.role) ? Direction::kDown : Direction::kUp},
      round_trip_{spec.round_trip},
      cachemem_registers_{reset_values(spec)},
      layers68_{io::DataLink{io_config(round_trip_, false)}, {way_, cachemem_registers_.settings()}},
      flush_timer_{context.scheduler, this, sim::calls<&Port::wake>},
      slow_timer_{context.scheduler, this, sim::calls<&Port::on_slow_timer>},
      phy_{context.scheduler, context.events,      spec.id, spec.role, spec.number,
           spec.offer,        spec.config.delay(), *this},
      driver_{context.scheduler, context.events, spec.id, way_, spec.config, spec.round_trip, phy_, *this},
      delay_{spec.config.delay()} {
  watchful_ = driver_.watchful();
}

void Port::on_state(events::LtssmState state) {
  if (splice_) splice_->on_state(state);
  driver_.handle_ltssm(state);
}

void Port::on_l0(const phy::Outcome& outcome) {
  if (splice_) splice_->on_l0(outcome);
  if (!outcome_) start_layers(outcome);
  outcome_ = outcome;
  asleep_ = false;
  driver_.handle_l0(outcome);
  follow_arbmux();
  wake();
}

void Port::start_layers(const phy::Outcome& outcome) {
  const cachemem::Settings settings =
      with_protocols(cachemem_registers_.settings(), outcome.cache, outcome.mem);
  layers68_.cachemem = {way_, settings};
  layers68_.io.set_continuous(outcome.mode == phy::Mode::kPcie);
  if (outcome.flit != phy::FlitFormat::k68) {
    const wire::Layout256 layout = layout_of(outcome);
    const wire::Layout256 slots = layout == wire::Layout256::kPcie ? wire::Layout256::kStandard : layout;
    layers256_ = std::make_unique<Layers256>(
        Layers256{io::DataLink256{io_config(round_trip_, true), layout}, {way_, slots, settings}});
  }
  with_layers([this](auto& layers) { layers.cachemem.set_stalls(cachemem_registers_.stalls()); });
}

void Port::on_recovery() {
  if (splice_) splice_->on_recovery();
  asleep_ = false;
  driver_.handle_recovery();
  follow_arbmux();
}

void Port::on_sleep() {
  if (splice_) splice_->on_sleep();
  asleep_ = true;
  driver_.handle_sleep();
  follow_arbmux();
}

void Port::on_link_down() {
  if (splice_) splice_->on_link_down();
  outcome_.reset();
  went_down_ = now();
  ++downs_.all;
  downs_.last_was_ordered = std::exchange(down_ordered_, false);
  if (downs_.last_was_ordered) {
    ++downs_.ordered;
  } else {
    downs_.last_unordered = now();
  }
  asleep_ = io_active_ = io_started_ = io_running_ = cachemem_running_ = false;
  layers256_.reset();
  layers68_.io.handle_link_down();
  earlier_.crc_errors += layers68_.cachemem.counters().crc_errors;
  earlier_.replays += layers68_.cachemem.counters().replays;
  layers68_.cachemem = {way_, cachemem_registers_.settings()};
  follow_arbmux();
  owner_.on_link_down(index_);
}

void Port::reset_link() {
  down_ordered_ = !is_down();
  phy_.request(way_ == Direction::kDown ? phy::Directive::kHotReset : phy::Directive::kDetect);
}

void Port::hold_down(bool held) {
  if (std::exchange(held_down_, held) == held) return;
  constexpr std::uint32_t kDisable = regs::pci::kLinkDisable.mask();
  phy_.write(regs::PortRegister::kLinkControlStatus, held ? kDisable : 0, kDisable);
  if (!held || is_down()) return;
  down_ordered_ = true;
  if (asleep_) phy_.request(phy::Directive::kWake);
}

void Port::on_width(unsigned width) {
  if (splice_) splice_->on_width(width);
  driver_.handle_width(width);
  follow_arbmux();
  wake();
}

void Port::on_fault(const fault::Fault& fault) {
  switch (fault.kind) {
    case fault::Kind::kViral:
    case fault::Kind::kLatePoison:
      if (!cachemem_running_ || (!layers256_ && fault.kind == fault::Kind::kLatePoison)) {
        driver_.ignore(fault, cachemem_running_ ? "the link has 68B flits" : "CXL.cachemem was not up");
        break;
      }
      [[fallthrough]];
    case fault::Kind::kUnexpectedCompletion: in_band_errors_.push_back(fault); break;
    case fault::Kind::kBadLcrc: layers68_.io.spoil_lcrcs(fault.count); break;
    case fault::Kind::kBadEcrc: bad_ecrcs_ += fault.count; break;
    case fault::Kind::kPoisonTlp: poisoned_tlps_ += fault.count; break;
    default: driver_.handle_fault(fault);
  }
  slow_timer_.set(now());
}

void Port::send_in_band_errors() {
  for (const fault::Fault& error : std::exchange(in_band_errors_, {})) {
    if (error.kind == fault::Kind::kViral) {
      send_viral(static_cast<std::uint16_t>(error.ld ? 1U << *error.ld : 0));
    } else if (error.kind == fault::Kind::kUnexpectedCompletion) {
      send_unexpected_completion(error.ld.value_or(0));
    } else if (layers256_) {
      layers256_->cachemem.send_late_poison(/*offset=*/0);
      layers256_->cachemem.stop_next_flit();
    }
  }
}

void Port::send_viral(std::uint16_t ld_ids) {
  if (!outcome_ || !(outcome_->cache || outcome_->mem)) return;
  with_layers([&](auto& layers) { layers.cachemem.send_viral(ld_ids); });
  if (layers256_) layers256_->cachemem.stop_next_flit();
  note_traffic(VlsmId::kCacheMem, /*sent=*/true);
  wake();
}

void Port::on_slow_timer() {
  with_layers([this](auto& layers) { layers.io.handle_timeout(now()); });
  send_in_band_errors();
  if (alarm_ <= now()) {
    alarm_ = kNever;
    io_client_->on_alarm(index_);
  }
  report_link_errors();
  driver_.handle_timeout();
  follow_arbmux();
  wake();
}

bool Port::busy(VlsmId layer) const {
  if (!carries_traffic()) return false;  // Its layers never start.
  if (layer == VlsmId::kCacheMem && !layers256_ && !layers68_.cachemem.local_retry().normal()) return true;
  return with_layers([&](const auto& layers) {
    if (layer == VlsmId::kIo)
      return !layers.io.active() || has_flit(layers.io) || layers.io.has_flow() || layers.io.poll_timeout();
    for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
      if (layers.cachemem.packer().queued(type) > 0) return true;
    }
    return !layers.cachemem.initialized() || layers.cachemem.has_flit(now()) ||
           layers.cachemem.poll_timeout() != kNever;
  });
}

/// Starts, holds, opens and closes the link layers as their vLSMs move.
void Port::follow_arbmux() {
  const arbmux::ArbMux* arbmux = driver_.arbmux();
  const bool flows = outcome_ && phy_.in_l0();
  poll_coming_ = only_cachemem_ = false;
  has_almp_ = flows && driver_.has_almp();
  io_open_ = flows && carries_traffic() && (arbmux == nullptr || arbmux->vlsm(VlsmId::kIo).may_transmit());
  if (io_open_ && !std::exchange(io_started_, true)) {
    with_layers([this](auto& layers) { layers.io.handle_link_up(now()); });
    io_running_ = true;
  }
  // Nothing runs while CXL.io is down (CXL 3.1 §5.1.2.1), but its vLSM may sleep or be the slower to
  // synchronize.
  cachemem_open_ =
      flows && io_started_ && arbmux != nullptr && arbmux->vlsm(VlsmId::kCacheMem).may_transmit();

  const bool io_running = io_open_ || (io_running_ && keeps_running(VlsmId::kIo));
  if (std::exchange(io_running_, io_running) != io_running) {
    with_layers(
        [&](auto& layers) { io_running ? layers.io.handle_resume(now()) : layers.io.handle_retrain(now()); });
    if (!io_running) report_arriving();
  }
  // In 68B mode, each Retrain ends in a retry (CXL 2.0 §4.2.8.6).
  const bool running = cachemem_open_ || (cachemem_running_ && keeps_running(VlsmId::kCacheMem));
  if (std::exchange(cachemem_running_, running) != running && !layers256_) {
    running ? layers68_.cachemem.handle_resume() : layers68_.cachemem.handle_retrain();
    follow_retry();
  }
  follow_io();
}

/// A layer that sleeps, or is going to, sees nothing of the wire until it wakes through Retrain.
bool Port::keeps_running(VlsmId layer) const {
  if (driver_.arbmux() == nullptr) return false;
  const arbmux::State state = driver_.arbmux()->vlsm(layer).state();
  return is_pm(state) || (phy_.in_l0() && state != arbmux::State::kRetrain);
}

void Port::follow_io() {
  const bool was_active = io_active_;
  const Instant deadline = with_layers([this](auto& layers) {
    while (const auto broken = layers.io.poll_violation()) {
      violation(*broken->rule, broken->detail);
      io_errors_ |= bit(cause_of(*broken->rule));
    }
    if (const auto cause = layers.io.poll_retrain_request()) phy_.request_recovery(*cause);
    has_io_flit_ = io_open_ && has_flit(layers.io);
    io_active_ = layers.io.active();
    return layers.io.poll_timeout().value_or(kNever);
  });
  only_cachemem_ = cachemem_open_ && !has_almp_ && !has_io_flit_ && splice_ == nullptr;
  slow_timer_.set(std::max(
      now(), in_band_errors_.empty() ? std::min({deadline, alarm_, driver_.poll_timeout()}) : now()));
  note_levels();
  if (io_active_ && !was_active) owner_.on_link_up(index_);
}

[[gnu::noinline]] void Port::follow_retry() {
  if (layers68_.cachemem.poll_retrain_request()) [[unlikely]] {
    phy_.request_recovery("CXL.cachemem reached MAX_NUM_RETRY");
  }
}

}  // namespace flitlab::link
