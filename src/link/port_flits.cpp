// Flits, between the physical layer and the ARB/MUX or a link layer.

#include <fmt/core.h>

#include <utility>

#include "base/bytes.h"
#include "base/rules/arbmux.h"
#include "link/port.h"
#include "wire/seal256.h"

namespace flitlab::link {

using enum wire::Protocol;
using wire::VlsmId;

[[gnu::noinline, gnu::flatten]] void Port::wake() {
  if (watchful_ && driver_.must_wake()) [[unlikely]] {
    slow_timer_.set(now());
  }
  if (!(layers256_ ? look_for_flit(layers256_->cachemem) : look_for_flit(layers68_.cachemem))) return;
  poll_coming_ = splice_ == nullptr;
  phy_.request_transmit();
}

void Port::send(const wire::Message& message) {
  layers256_ ? layers256_->cachemem.send(message) : layers68_.cachemem.send(message);
  if (events_.ports.queued.heard() || events_.ports.levels.heard() || watchful_) [[unlikely]] {
    note_queued(message);
  } else if (!poll_coming_) {
    wake();
  }
}

[[gnu::noinline]] void Port::note_queued(const wire::Message& message) {
  events_.ports.queued.emit([&] { return events::MessagePassed{now(), id_, message}; });
  note_levels();
  note_traffic(VlsmId::kCacheMem, /*sent=*/true);
  wake();
}

void Port::release(wire::Channel channel) {
  layers256_ ? layers256_->cachemem.release(channel, now()) : layers68_.cachemem.release(channel, now());
  wake_unless_polled();
}

template <typename CacheMem>
[[gnu::always_inline]] inline void Port::deliver_messages(CacheMem& cachemem, bool may_be_viral) {
  note_levels();
  if (const Rule* broken = cachemem.poll_violation()) [[unlikely]] {
    violation(*broken, {});
  }
  if (const std::optional<std::uint16_t> ld_ids = may_be_viral ? cachemem.poll_viral() : std::nullopt)
      [[unlikely]] {
    heard_viral_ = true;
    owner_.on_viral(index_, *ld_ids);
  }
  Ring<wire::Message>& messages = cachemem.received();
  for (; !messages.empty(); messages.pop()) {
    note_traffic(VlsmId::kCacheMem, /*sent=*/false);
    events_.ports.received.emit([&] { return events::MessagePassed{now(), id_, messages.front()}; });
    owner_.on_message(index_, messages.front());
  }
  messages.rewind();
}

[[gnu::always_inline]] inline void Port::offer_room() {
  note_levels();
  if (!room_awaited_) return;
  room_awaited_ = false;
  owner_.on_room(index_);
}

void Port::offer_tlp_room() {
  if (std::exchange(tlp_room_awaited_, false)) owner_.on_tlp_room(index_);
}

/// For a flit that came while its layer could not transmit. True if the vLSM is Active all the same.
bool Port::check_receiver(VlsmId layer) const {
  const arbmux::ArbMux* arbmux = driver_.arbmux();
  if (arbmux == nullptr) return false;
  const arbmux::Vlsm& vlsm = arbmux->vlsm(layer);
  // An external ARB/MUX may hand a flit over late, which is no fault of the partner's.
  if (splice_ == nullptr && !vlsm.may_receive() && vlsm.state() <= arbmux::State::kRetrain) {
    violation(rules::kFlitBeforeActive, fmt::format("the {} vLSM is in {}", name(layer), name(vlsm.state())));
  }
  return vlsm.active();
}

// 68B. A flit that its layer cannot take is dropped, and comes again after the next Retrain.

[[gnu::always_inline]] inline void Port::take_cachemem(const wire::Flit68& flit) {
  cachemem::LinkLayer& cachemem = layers68_.cachemem;
  cachemem.handle_flit(flit, now());
  const bool steady = cachemem.steady();
  deliver_messages(cachemem, /*may_be_viral=*/!steady);
  if (!steady) [[unlikely]] {
    follow_retry();
  }
}

[[gnu::flatten]] void Port::on_flit(wire::Protocol protocol, const wire::Flit68& flit) {
  if (only_cachemem_ && protocol == kCacheMem) [[likely]] {
    prefetch<PortOwner, 1>(&owner_);
    take_cachemem(flit);
    wake_unless_polled();
  } else {
    splice_ ? splice_->on_flit(protocol, flit) : take(protocol, flit);
  }
}

[[gnu::noinline]] void Port::take(wire::Protocol protocol, const wire::Flit68& flit) {
  if (protocol == kCacheMem) {
    if (cachemem_open_ || (check_receiver(VlsmId::kCacheMem) && cachemem_running_)) take_cachemem(flit);
  } else if (protocol == kAlmp) {
    driver_.handle_almp(wire::almp_word(flit));
    follow_arbmux();
  } else if (protocol == kIo && (io_open_ || check_receiver(VlsmId::kIo))) {
    layers68_.io.handle_payload(now(), flit.payload);
    deliver_tlps();
    report_arriving();
  }
  wake_unless_polled();
}

void Port::fill(wire::Protocol protocol, wire::Flit68& flit) {
  if (protocol == kCacheMem) [[likely]] {
    layers68_.cachemem.poll_flit(now(), flit);
    follow_retry();
    offer_room();
  } else {
    layers68_.io.poll_payload(now(), flit.payload);
    flit.crc = {};
    follow_io();
    offer_tlp_room();
  }
}

[[gnu::flatten]] phy::Client::Polled Port::poll_flit(wire::Flit68& flit) {
  cachemem::LinkLayer& cachemem = layers68_.cachemem;
  if (!only_cachemem_ || !cachemem.steady()) [[unlikely]] {
    return arbitrate(flit);
  }
  const bool filled = cachemem.poll_flit(now(), flit);
  if (filled) offer_room();
  poll_coming_ = look_for_flit(cachemem);
  return {filled ? kCacheMem : kNull, poll_coming_};
}

[[gnu::noinline]] phy::Client::Polled Port::arbitrate(wire::Flit68& flit) {
  if (splice_) return splice_->poll_flit(flit);
  const cachemem::LinkLayer& cachemem = layers68_.cachemem;
  wire::Protocol protocol = has_almp_ ? kAlmp
                                      : driver_.registers().arbiter().pick(
                                            has_io_flit_, cachemem_open_ && cachemem.has_flit(now()));
  if (protocol == kCacheMem || protocol == kIo) [[likely]] {
    fill(protocol, flit);
  } else if (protocol == kAlmp) {
    if (const auto almp = driver_.poll_almp()) {
      flit = wire::almp_flit68(almp->word);
      store(flit.payload, almp->word ^ almp->flipped);
    } else {
      protocol = kNull;
    }
    follow_arbmux();
  }
  poll_coming_ = look_for_flit(cachemem);
  return {protocol, poll_coming_};
}

// 256B. The physical layer has acknowledged whatever it hands over, so nothing is dropped.

void Port::on_flit256(wire::Protocol protocol, const wire::Flit256& flit, wire::Part256 part) {
  splice_ ? splice_->on_flit256(protocol, flit, part) : take(protocol, flit, part);
}

void Port::take(wire::Protocol protocol, const wire::Flit256& flit, wire::Part256 part) {
  auto& [io, cachemem] = *layers256_;
  if (protocol == kCacheMem) [[likely]] {
    if (!cachemem_open_) check_receiver(VlsmId::kCacheMem);
    cachemem.handle_flit(flit, part, now());
    deliver_messages(cachemem, /*may_be_viral=*/true);
  } else if (protocol == kAlmp) {
    driver_.handle_almp(wire::almp_word(flit));
    follow_arbmux();
  } else if (protocol == kIo) {
    if (!io_open_) check_receiver(VlsmId::kIo);
    io.handle_flit(now(), flit, part);
    deliver_tlps();
    if (part != wire::Part256::kEvenHalf) report_arriving();
  } else {
    io.handle_dllp(now(), flit);
    follow_io();
  }
  wake_unless_polled();
}

void Port::fill(Polled256& polled, wire::Flit256& flit, bool payload_allowed) {
  if (polled.protocol == kCacheMem) [[likely]] {
    const cachemem::LinkLayer256::Sent sent = layers256_->cachemem.poll_flit(now(), flit);
    polled.empty = sent.empty;
    polled.spoil = sent.spoilt ? Spoil::kEvenHalf : Spoil::kNo;
    polled.withdrawn = sent.withdrawn;
    offer_room();
  } else {
    const io::DataLink256::Sent sent = layers256_->io.poll_flit(now(), flit, payload_allowed);
    polled.nop = sent.nop;
    polled.dllp_type = sent.dllp_type;
    follow_io();
    offer_tlp_room();
  }
}

phy::Client::Polled256 Port::poll_flit256(wire::Flit256& flit, Allowed allowed) {
  if (splice_) [[unlikely]] {
    return splice_->poll_flit256(flit, allowed);
  }
  auto& [io, cachemem] = *layers256_;
  const bool io_ready = has_io_flit_ && allowed.io && (allowed.payload || io.has_dllp());
  const bool cachemem_ready = cachemem_open_ && allowed.payload && cachemem.has_flit(now());
  Polled256 polled{.protocol = has_almp_ && allowed.payload
                                   ? kAlmp
                                   : driver_.registers().arbiter().pick(io_ready, cachemem_ready)};
  if (polled.protocol == kCacheMem || polled.protocol == kIo) [[likely]] {
    fill(polled, flit, allowed.payload);
  } else if (polled.protocol == kAlmp) {
    if (const auto almp = driver_.poll_almp()) {
      wire::put_almp(flit, almp->word ^ almp->flipped);
    } else {
      polled.protocol = kNull;
    }
    follow_arbmux();
  }
  polled.more = look_for_flit(cachemem);
  poll_coming_ = polled.more;
  return polled;
}

}  // namespace flitlab::link
