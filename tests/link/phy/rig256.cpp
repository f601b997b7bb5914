#include "link/phy/rig256.h"

#include <gtest/gtest.h>

#include <utility>

#include "base/bytes.h"
#include "link/phy/flit_mode_path.h"

namespace flitlab::phy {
namespace {

using wire::Part256;
using wire::Protocol;

// A flit bears its number in each half.
constexpr std::size_t kInEvenHalf = 8;
constexpr std::size_t kInOddHalf = 200;

std::uint64_t number_at(const wire::Flit256& flit, std::size_t at) {
  return load<std::uint64_t>(std::span{flit.bytes}.subspan(at));
}

}  // namespace

void Streamer::send(std::uint64_t flits) {
  to_send += flits;
  phy->request_transmit();
}

void Streamer::on_l0(const Outcome& outcome) {
  layout_ = layout_of(outcome);
  if (to_send > 0) phy->request_transmit();
}

void Streamer::on_flit(Protocol /*protocol*/, const wire::Flit68& /*flit*/) { FAIL() << "a 68B flit came"; }

Client::Polled Streamer::poll_flit(wire::Flit68& /*flit*/) {
  ADD_FAILURE() << "a 68B flit was asked for";
  return {Protocol::kNull, false};
}

void Streamer::on_flit256(Protocol protocol, const wire::Flit256& flit, Part256 part) {
  if (protocol <= Protocol::kIo && part != Part256::kEvenHalf && has_dllp_payload(flit, layout_))
    dllps.push_back(flit.bytes[dllp_payload_offset(layout_) + 3]);
  if (protocol == Protocol::kNull) return;
  arrivals.push_back({scheduler_.now(), part});
  ASSERT_EQ(std::exchange(half_taken_, part == Part256::kEvenHalf), part == Part256::kOddHalf);
  ASSERT_EQ(number_at(flit, kInEvenHalf), received);
  if (part == Part256::kEvenHalf) return;
  ASSERT_EQ(number_at(flit, kInOddHalf), received);
  ++received;
  if (after_flit) after_flit();
}

Client::Polled256 Streamer::poll_flit256(wire::Flit256& flit, Allowed allowed) {
  if (to_send == 0) return {};
  Polled256 polled = script.empty() ? Polled256{.protocol = to_use} : script.front();
  if (!allowed.payload) ++refused;
  if ((!allowed.payload && !polled.nop) || (!allowed.io && polled.protocol == Protocol::kIo))
    return {.more = true};
  if (!script.empty()) script.pop_front();

  flit = {};
  store(std::span{flit.bytes}.subspan(kInEvenHalf), sent);
  store(std::span{flit.bytes}.subspan(kInOddHalf), sent);
  if (polled.protocol == Protocol::kIo) flit.bytes[dllp_payload_offset(layout_) + 3] = ++next_dllp_;
  if (polled.dllp_type) flit.bytes[dllp_payload_offset(layout_)] = 0x80;  // A Flit_Marker.
  sent_at.push_back(scheduler_.now());
  if (!polled.withdrawn) --to_send;
  if (!polled.withdrawn && !polled.nop) ++sent;
  polled.more = to_send > 0;
  return polled;
}

Board board256(const Offer& offer) { return {.dsp = offer, .usp = offer}; }

Rig256::Rig256(const Board& board)
    : dsp{scheduler, events, PortId{0}, board.dsp_role, 3, board.dsp, board.latency, host},
      usp{scheduler, events, PortId{1}, board.usp_role, 0, board.usp, board.latency, device},
      channel{scheduler, dsp, usp, board.channel, Random{board.seed}} {
  host.phy = &dsp;
  device.phy = &usp;
  events.violations.subscribe([this](const auto& violation) { violations.emplace_back(violation.rule->id); });
  settle();
}

void Rig256::settle() {
  constexpr std::uint64_t kRunaway = 5'000'000;
  for (steps = 0; steps < kRunaway && scheduler.step();) ++steps;
  EXPECT_LT(steps, kRunaway);
  EXPECT_TRUE(channel.settled());
}

void Rig256::watch(PortId port) {
  events.phy.flits256.subscribe([this, port](const events::Flit256Sent& sent) {
    if (sent.port != port) return;
    flits.push_back(sent);
    headers.push_back(read_header(sent.flit, sent.layout));
  });
}

void Rig256::expect_all_delivered() const {
  EXPECT_EQ(host.to_send + device.to_send, 0U);
  EXPECT_EQ(device.received, host.sent);
  EXPECT_EQ(host.received, device.sent);
  EXPECT_EQ(violations, std::vector<std::string>{});
}

}  // namespace flitlab::phy
