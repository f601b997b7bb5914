// TLPs, between the CXL.io link layer and the transaction layer.

#include <bit>
#include <utility>

#include "link/port.h"
#include "wire/ld_id.h"

namespace flitlab::link {
namespace {

/// More than a flit holds, so that the queue never runs dry between two offers of room.
constexpr std::size_t kTlpQueue = 16;

/// Counts down a fault's victims.
bool strikes(std::uint64_t& left) {
  if (left == 0) return false;
  --left;
  return true;
}

}  // namespace

void Port::send(wire::Tlp tlp) {
  if (tlp.get(wire::tlp::kDigestPresent) != 0 && strikes(bad_ecrcs_)) tlp.digest ^= 1U;
  if (tlp.has_data() && strikes(poisoned_tlps_)) tlp.set(wire::tlp::kPoisoned, 1);
  with_layers([&](auto& layers) { layers.io.send(std::move(tlp)); });
  note_traffic(wire::VlsmId::kIo, /*sent=*/true);
  follow_io();
  wake();
}

bool Port::has_room(wire::FcType type) const {
  return with_layers([&](const auto& layers) { return layers.io.queued(type); }) < kTlpQueue;
}

std::optional<io::Charge> Port::keep_tlp() { return std::exchange(delivering_, std::nullopt); }

void Port::release(io::Charge charge) {
  with_layers([&](auto& layers) { layers.io.release(charge); });
  follow_io();
  wake();
}

void Port::set_alarm(Instant when) {
  if (std::exchange(alarm_, when) != when) follow_io();
}

void Port::deliver_tlps() {
  with_layers([this](auto& layers) {
    while (const auto tlp = layers.io.take()) {
      note_traffic(wire::VlsmId::kIo, /*sent=*/false);
      delivering_ = io::charge_of(*tlp);
      owner_.on_tlp(index_, *tlp);
      if (const auto charge = keep_tlp()) layers.io.release(*charge);
    }
  });
  follow_io();
  report_link_errors();
}

void Port::report_arriving() {
  if (io_client_ == nullptr) return;
  io_client_->on_arriving(index_, with_layers([](const auto& layers) { return layers.io.arriving(); }));
}

void Port::report_link_errors() {
  regs::aer::Causes causes = std::exchange(io_errors_, 0) | layers68_.io.poll_errors();
  for (; causes != 0 && io_client_ != nullptr; causes &= causes - 1)
    io_client_->on_link_error(index_, static_cast<regs::aer::Cause>(std::countr_zero(causes)));
}

// Cut-through.

/// A PCIe link without flits cannot pause inside a TLP, so it keeps enough in hand to bridge a SKP at the
/// source. It would still outrun a source that is as fast, but pays for flits.
std::optional<std::size_t> Port::lead_for(const Port& source) const {
  if (!io_open_ || !source.outcome_ || bad_ecrcs_ > 0 || poisoned_tlps_ > 0) return std::nullopt;
  const auto speed = [](const Port& port) {
    return gigatransfers(port.outcome_->rate) * port.outcome_->width;
  };
  if (speed(source) < speed(*this)) return std::nullopt;
  if (layers256_) return wire::tlp_bytes_per_flit(layout_of(*outcome_));
  if (!cannot_pause()) return wire::kPayloadBytes;
  if (!source.cannot_pause() && speed(source) <= speed(*this)) return std::nullopt;
  constexpr std::size_t kSkpSymbols = 16;
  return 2 * wire::kPayloadBytes + kSkpSymbols * outcome_->width;
}

void Port::send(std::shared_ptr<io::Flow> flow) {
  with_layers([&](auto& layers) { layers.io.send(std::move(flow)); });
  note_traffic(wire::VlsmId::kIo, /*sent=*/true);
  follow_flow();
}

void Port::follow_flow() {
  with_layers([this](auto& layers) { layers.io.handle_flow(now()); });
  follow_io();
  wake();
}

// Faults.

/// It is for the root port, under a tag that no requester of ours uses.
void Port::send_unexpected_completion(unsigned ld) {
  constexpr wire::TransactionId kNobodys{.tag = 0xFF};
  wire::Tlp stray = completion(wire::memory_read(kNobodys, 0), {}, wire::CompletionStatus::kSuccess,
                               std::array{std::uint32_t{0}});
  stray.set(wire::tlp::kTag9, 1);
  if (is_mld()) add_ld_id(stray, ld);
  send(std::move(stray));
}

}  // namespace flitlab::link
