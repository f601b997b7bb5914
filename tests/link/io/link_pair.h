#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "link/io/data_link.h"

namespace flitlab::io {

/// Two ends on a virtual clock. A Recovery that either asks for loses the payloads on the way.
struct LinkPair {
  static constexpr Duration kSlot = std::chrono::nanoseconds{10};
  static constexpr std::size_t kDelaySlots = 3;

  std::array<DataLink, 2> ends;
  Instant now;
  /// May damage a payload from end `from`. False loses it.
  std::function<bool(std::size_t from, wire::Payload&)> channel = [](auto&&...) { return true; };
  bool drain = true;  ///< Whether the transaction layers take what comes.
  std::array<std::vector<wire::Tlp>, 2> delivered;
  std::vector<std::string> recoveries;

  explicit LinkPair(const Config& config = {}) : ends{DataLink{config}, DataLink{config}} {
    for (DataLink& end : ends) end.handle_link_up(now);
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

  /// One slot. False if nothing is on its way or about to be.
  bool step() {
    for (std::size_t side = 0; side < 2; ++side) {
      ends[side].handle_timeout(now);
      receive(side);
      if (const auto cause = ends[side].poll_retrain_request()) recover(std::string{*cause});
      transmit(side);
    }
    now += kSlot;
    return !in_flight_[0].empty() || !in_flight_[1].empty() || ends[0].has_payload() || ends[1].has_payload();
  }

  void recover(std::string cause) {
    recoveries.push_back(std::move(cause));
    for (DataLink& end : ends) end.handle_retrain(now);
    for (auto& wire : in_flight_) wire.clear();
    now += std::chrono::microseconds{2};
    for (DataLink& end : ends) end.handle_resume(now);
  }

 private:
  struct InFlight {
    Instant arrival;
    wire::Payload payload{};
  };

  void receive(std::size_t side) {
    Ring<InFlight>& wire = in_flight_[1 - side];
    if (!wire.empty() && wire.front().arrival <= now) {
      ends[side].handle_payload(now, wire.front().payload);
      wire.pop();
    }
    while (auto tlp = drain ? ends[side].receive() : std::nullopt) delivered[side].push_back(std::move(*tlp));
  }

  void transmit(std::size_t side) {
    if (!ends[side].has_payload()) return;
    InFlight sent{.arrival = now + static_cast<Duration::rep>(kDelaySlots) * kSlot};
    ends[side].poll_payload(now, sent.payload);
    if (channel(side, sent.payload)) in_flight_[side].push(sent);
  }

  std::array<Ring<InFlight>, 2> in_flight_;
};

inline wire::Tlp read(std::uint8_t tag) { return wire::memory_read({.tag = tag}, 0x1000); }

}  // namespace flitlab::io
