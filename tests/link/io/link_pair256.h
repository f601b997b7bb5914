#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "link/io/data_link256.h"

namespace flitlab::io {

/// What the physical layer does with the type of a DLLP payload.
inline void set_dllp_type(wire::Flit256& flit, wire::Layout256 layout, bool type) {
  flit.bytes[layout == wire::Layout256::kPcie ? 236 : 0] = type ? 0x10 : 0x00;
}

/// Two ends on a virtual clock, over a physical layer that delivers all TLP bytes but may lose any DLLP.
struct LinkPair256 {
  static constexpr Duration kSlot = std::chrono::nanoseconds{2};
  static constexpr Duration kDelay = 3 * kSlot;

  wire::Layout256 layout;
  std::array<DataLink256, 2> ends;
  Instant now;
  /// Sees each flit. False loses its DLLP, unless that is a marker.
  std::function<bool(std::size_t from, const wire::Flit256&)> channel = [](auto&&...) { return true; };
  bool drain = true;  ///< Whether the transaction layers take what comes.
  std::array<std::vector<wire::Tlp>, 2> delivered;
  std::vector<std::string> recoveries;

  explicit LinkPair256(wire::Layout256 flit_layout, const Config& config = {})
      : layout{flit_layout}, ends{DataLink256{config, layout}, DataLink256{config, layout}} {
    for (DataLink256& end : ends) end.handle_link_up(now);
  }

  /// True if the link came to rest, with nothing to send and no deadline, within `limit`.
  bool settle(Duration limit = std::chrono::milliseconds{100}) {
    const Instant end = now + limit;
    while (now < end) {
      if (step()) continue;
      const Instant next =
          std::min(ends[0].poll_timeout().value_or(kNever), ends[1].poll_timeout().value_or(kNever));
      if (next == kNever) return true;
      now = std::clamp(next, now, std::max(now, end));
    }
    return false;
  }

  /// One flit time. False if nothing is on its way or about to be.
  bool step() {
    for (std::size_t side = 0; side < 2; ++side) {
      ends[side].handle_timeout(now);
      receive(side);
      if (const auto cause = ends[side].poll_retrain_request()) recover(std::string{*cause});
      transmit(side);
    }
    now += kSlot;
    return !in_flight_[0].empty() || !in_flight_[1].empty() || ends[0].has_flit() || ends[1].has_flit();
  }

  void recover(std::string cause) {
    recoveries.push_back(std::move(cause));
    for (DataLink256& end : ends) end.handle_retrain(now);
    for (DataLink256& end : ends) end.handle_resume(now);
  }

 private:
  struct InFlight {
    Instant arrival;
    wire::Flit256 flit;
    bool nop = false;
  };

  void receive(std::size_t side) {
    Ring<InFlight>& wire = in_flight_[1 - side];
    if (!wire.empty() && wire.front().arrival <= now) {
      const wire::Flit256& flit = wire.front().flit;
      if (wire.front().nop) {
        ends[side].handle_dllp(now, flit);
      } else if (layout == wire::Layout256::kLatencyOptimized) {
        ends[side].handle_flit(now, flit, wire::Part256::kEvenHalf);
        ends[side].handle_flit(now, flit, wire::Part256::kOddHalf);
      } else {
        ends[side].handle_flit(now, flit, wire::Part256::kWhole);
      }
      wire.pop();
    }
    while (auto tlp = drain ? ends[side].receive() : std::nullopt) delivered[side].push_back(std::move(*tlp));
  }

  void transmit(std::size_t side) {
    if (!ends[side].has_flit()) return;
    InFlight sent{.arrival = now + kDelay};
    const DataLink256::Sent what = ends[side].poll_flit(now, sent.flit);
    sent.nop = what.nop;
    set_dllp_type(sent.flit, layout, what.dllp_type);
    const bool marker =
        std::holds_alternative<wire::FlitMarker>(decode_flit_dllp(dllp_payload(sent.flit, layout)));
    if (!channel(side, sent.flit) && !marker) {
      set_dllp_payload(sent.flit, layout, 0);
      set_dllp_type(sent.flit, layout, false);
    }
    in_flight_[side].push(sent);
  }

  std::array<Ring<InFlight>, 2> in_flight_;
};

}  // namespace flitlab::io
