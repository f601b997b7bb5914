#include "link/phy/rig.h"

#include <gtest/gtest.h>

#include "base/bytes.h"
#include "link/phy/explain.h"

namespace flitlab::phy {

wire::Flit68 Recorder::numbered(std::uint64_t number) {
  wire::Flit68 flit;
  store(flit.payload, number);
  return flit;
}

void Recorder::on_l0(const Outcome& /*outcome*/) {
  calls.emplace_back("l0");
  if (to_send > 0) phy->request_transmit();
  if (after_l0) after_l0();
}

void Recorder::on_flit(wire::Protocol protocol, const wire::Flit68& flit) {
  received.push_back({scheduler_.now(), protocol, flit});
  if (after_flit) after_flit();
}

Client::Polled Recorder::poll_flit(wire::Flit68& flit) {
  if (to_send == 0) return {wire::Protocol::kNull, false};
  flit = numbered(sent.size());
  sent.push_back(scheduler_.now());
  return {to_use, --to_send > 0};
}

Rig::Rig(const Board& board)
    : dsp{scheduler, events, PortId{0}, board.dsp_role, 3, board.dsp, board.latency, host},
      usp{scheduler, events, PortId{1}, board.usp_role, 0, board.usp, board.latency, device},
      channel{scheduler, dsp, usp, board.channel, Random{board.seed}} {
  host.phy = &dsp;
  device.phy = &usp;
  events.phy.transitions.subscribe([this](const auto& transition) { transitions.push_back(transition); });
  events.violations.subscribe([this](const auto& violation) { violations.emplace_back(violation.rule->id); });
}

std::optional<Outcome> Rig::settle() {
  constexpr std::uint64_t kRunaway = 5'000'000;
  while (steps < kRunaway && scheduler.step()) ++steps;
  EXPECT_LT(steps, kRunaway);
  EXPECT_TRUE(channel.settled());
  EXPECT_EQ(dsp.outcome().has_value(), usp.outcome().has_value());
  if (dsp.outcome() && usp.outcome()) {
    Outcome other = *usp.outcome();
    other.nop_hint = dsp.outcome()->nop_hint;  // Each end has what the other needs.
    EXPECT_TRUE(dsp.outcome() == other);
  }
  return dsp.outcome();
}

void Rig::send(Recorder& from, std::uint64_t flits) {
  from.to_send += flits;
  from.phy->request_transmit();
  settle();
}

std::vector<std::string> Rig::why() const { return explain(channel, "cpu", "mem0"); }

std::vector<events::LtssmState> Rig::path() const {
  std::vector<events::LtssmState> states;
  for (const auto& transition : transitions) {
    if (transition.port == PortId{0}) states.push_back(transition.to);
  }
  return states;
}

}  // namespace flitlab::phy
