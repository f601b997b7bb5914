#pragma once

#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "base/random.h"
#include "link/cachemem/link_layer256.h"
#include "wire/message_fields.h"

namespace flitlab::testing {

inline constexpr auto kStandard = wire::Layout256::kStandard;
inline constexpr auto kLatencyOptimized = wire::Layout256::kLatencyOptimized;

inline cachemem::Settings with_buffers(unsigned buffers) {
  cachemem::Settings settings;
  settings.buffers.fill(buffers);
  return settings;
}

/// Any message that a 256B link carries unchanged, with every field drawn.
inline wire::Message random_message256(wire::Channel channel, Random& random) {
  using enum wire::Channel;
  wire::Message message{.header = wire::kValid.of(1), .channel = channel};
  for (const Field& field : layout(channel)) {
    if (field.name != "chunk_valid") message.set(field, random.next() & field.max());
  }
  if (channel == kM2sReq) message.set(wire::m2s_req::kAddress, message.get(wire::m2s_req::kAddress) & ~1ULL);
  if (channel == kM2sReq || channel == kM2sRwd)
    message.set(wire::kCkid, random.below(8192) >> random.below(13));
  if (channel <= kH2dData || channel == kD2hReq) message.set(wire::kCacheId, random.below(16));
  if (!carries_data(channel)) return message;
  message.has_byte_enable = (channel == kM2sRwd || channel == kD2hData) && random.below(4) == 0;
  if (message.has_byte_enable) message.byte_enable = random.next();
  for (std::uint8_t& byte : message.data) byte = static_cast<std::uint8_t>(random.next());
  return message;
}

/// Two link layers on a virtual clock: a flit each way in 2 ns, two in flight.
struct LinkPair256 {
  struct End {
    cachemem::LinkLayer256 layer;
    std::deque<std::optional<wire::Flit256>> wire{2};  ///< From this end.
    std::function<void(const wire::Flit256&)> on_flit = [](auto&) {};
    std::function<void(const wire::Message&)> on_message = [](auto&) {};
    std::vector<Uint128> back_invalidates;
    bool releases = true;
    std::size_t flits = 0;
  };

  LinkPair256(wire::Layout256 layout, const cachemem::Settings& settings,
              unsigned back_invalidate_buffers = 0)
      : host{{Direction::kDown, layout, settings, back_invalidate_buffers}},
        device{{Direction::kUp, layout, settings, back_invalidate_buffers}} {}

  End& sender(wire::Channel channel) { return direction(channel) == Direction::kDown ? host : device; }

  void tick(int times = 1) {
    for (int i = 0; i < times; ++i) {
      now += std::chrono::nanoseconds{2};
      transmit(host);
      transmit(device);
      deliver(host, device);
      deliver(device, host);
    }
  }

  /// True if the link came to rest: nothing to send, and no deadline.
  bool settle() {
    for (int round = 0; round < 1000; ++round) {
      const std::size_t before = host.flits + device.flits;
      tick(20);
      if (host.flits + device.flits == before) {
        return host.layer.poll_timeout() == kNever && device.layer.poll_timeout() == kNever;
      }
    }
    return false;
  }

  void transmit(End& end) const {
    end.wire.emplace_back();
    if (!end.layer.has_flit(now)) return;
    wire::Flit256 flit;
    flit.bytes.fill(0xEE);
    if (!end.layer.poll_flit(now, flit).withdrawn) end.wire.back() = flit;
    ++end.flits;
    end.on_flit(flit);
  }

  void deliver(End& from, End& to) const {
    const std::optional<wire::Flit256> flit = from.wire.front();
    from.wire.pop_front();
    if (!flit) return;
    if (in_halves) {
      wire::Flit256 even = *flit;
      std::ranges::fill(std::span{even.bytes}.subspan(122), 0xFF);
      to.layer.handle_flit(even, wire::Part256::kEvenHalf, now);
    }
    to.layer.handle_flit(*flit, in_halves ? wire::Part256::kOddHalf : wire::Part256::kWhole, now);
    const Rule* broken = to.layer.poll_violation();
    EXPECT_EQ(broken, nullptr) << broken->id;
    for (Ring<wire::Message>& messages = to.layer.received(); !messages.empty(); messages.pop()) {
      to.on_message(messages.front());
      if (to.releases) to.layer.release(messages.front().channel, now);
    }
    for (Ring<Uint128>& headers = to.layer.received_back_invalidates(); !headers.empty(); headers.pop()) {
      to.back_invalidates.push_back(headers.front());
      to.layer.release_back_invalidate(now);
    }
  }

  End host;
  End device;
  Instant now;
  bool in_halves = false;
};

}  // namespace flitlab::testing
