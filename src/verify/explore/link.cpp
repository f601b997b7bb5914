#include "verify/explore/link.h"

#include <fmt/core.h>

namespace flitlab::explore {
namespace {

using Call = Input::Kind;

/// A second repetition of a PM Request is like the first.
constexpr arbmux::Settings kSettings{.pm_retries = 1};

/// It is in no exchange, and its link layer does not wait for it.
bool content(const arbmux::Vlsm& vlsm) { return vlsm.may_transmit() || !vlsm.restless(); }

}  // namespace

World Link::start(unsigned which) {
  World world;
  for (const Side side : kSides) {
    const arbmux::Place place{side == kUsp, setup_.flit256, setup_.vlsms > 1};
    world.ends[side] = ends_.add(ArbMux{kSettings, place});
    // What show_early_recoveries does. As a setting, it would keep the four cases from ever merging.
    if ((which >> side & 1U) == 0) continue;
    if (ladder_) ladder_->add(side, "is told of the Recoveries during training");
    feed(world, side, {Call::kRecovery});
    feed(world, side, {Call::kL0});
  }
  return world;
}

World Link::after(World world, Move move) {
  if (ladder_) ladder_->begin_step(move, world, ends_);
  make(world, move);
  if (!world.broken) carry_flits(world);
  return world;
}

void Link::make(World& world, Move move) {
  using enum Move::Kind;
  const Side side = move.side;
  Wire& incoming = world.wires[partner(side)];
  const Wire before = incoming;
  if (move.kind == kDeliver || move.kind == kCorrupt || move.kind == kDrop) incoming.pop();
  switch (move.kind) {
    case kSend: feed(world, side, {Call::kPollAlmp}); break;
    case kDeliver: feed(world, side, {Call::kAlmp, before.front()}); break;
    case kCorrupt: feed(world, side, {Call::kCorruptAlmp}); break;
    case kDrop: break;
    case kInsert: feed(world, side, {Call::kAlmp, move.which}); break;
    case kRequestState: feed(world, side, {Call::kStateRequest, move.which}); break;
    case kRequestWidth: feed(world, side, {Call::kWidthRequest, move.which}); break;
    case kTimeout: feed(world, side, {Call::kTimeout, move.which}); break;
    case kChangeWidth:
      for (const Side each : kSides) feed(world, each, {Call::kWidth, world.next_width});
      world.next_width = 0;
      break;
    case kRecover:
    case kFollowIntoRecovery:
    case kWake: enter_recovery(world, side); break;
    case kSendEios:
      world.ltssms[side] = Ltssm::kSentEios;
      feed(world, side, {Call::kSleep});
      break;
    case kHearEios: hear_eios(world); break;
    case kDetect: world = start(0); break;
  }
}

void Link::feed(World& world, Side side, Input input) {
  if (ladder_) ladder_->add(side, ends_.replay(world.ends[side], input));
  const Ends::Reaction reaction = ends_.react(world.ends[side], input);
  world.ends[side] = reaction.next;
  if (input.kind == Call::kPollAlmp) world.wires[side].send(reaction.almp);
  if (reaction.width != 0) world.next_width = reaction.width;
  if (reaction.broken) {
    world.broken = reaction.broken;
  } else if (reaction.recover && world.in_l0(side)) {
    enter_recovery(world, side);
  }
}

/// A Recovery is over once both ports are in it.
void Link::enter_recovery(World& world, Side side) {
  if (ladder_) ladder_->add(side, "[Recovery]");
  world.ltssms[side] = Ltssm::kRecovery;
  feed(world, side, {Call::kRecovery});
  if (world.ltssms[partner(side)] != Ltssm::kRecovery) return;

  world.ltssms = {Ltssm::kL0, Ltssm::kL0};
  world.next_width = 0;
  if (!setup_.flit256) world.wires = {};  // In 256B mode, replay brings what was under way.
  for (const Side each : kSides) {
    if (ladder_) ladder_->add(each, "[L0]");
    feed(world, each, {Call::kL0});
  }
}

void Link::hear_eios(World& world) {
  if (!is_pm(ends_[world.ends[kDsp]].phy_request)) {
    enter_recovery(world, kDsp);  // §5.1.3.3.
    return;
  }
  if (ladder_) ladder_->add(kDsp, "answers it, and the wire sleeps");
  world.ltssms = {Ltssm::kAsleep, Ltssm::kAsleep};
  feed(world, kDsp, {Call::kSleep});
}

void Link::carry_flits(World& world) {
  for (const Side sender : kSides) {
    const Side side = partner(sender);
    const Ends::End& receiver = ends_[world.ends[side]];
    Wire& wire = world.wires[sender];
    if (world.in_l0(sender)) wire.send_flits(ends_[world.ends[sender]].transmits);
    if (!setup_.flit256 && world.ltssms[side] == Ltssm::kRecovery) wire = {};
    const unsigned unwelcome = wire.arriving_flits() & ~unsigned{receiver.receives};
    if (unwelcome == 0 || !world.listens(side)) continue;
    world.broken = Check::kReceiverReady;
    if (!ladder_) continue;
    const wire::VlsmId layer = arbmux::kLayers[(unwelcome & 1U) != 0 ? 0 : 1];
    ladder_->add(side, fmt::format("!!! a flit of {} can arrive, in {}", name(layer),
                                   name(receiver.arbmux.vlsm(layer).state())));
  }
}

std::optional<Check> Link::judge_at_rest(const World& world) {
  const ArbMux& dsp = ends_[world.ends[kDsp]].arbmux;
  const ArbMux& usp = ends_[world.ends[kUsp]].arbmux;
  bool waits = dsp.l0p().busy() || usp.l0p().busy() || dsp.gave_up() || usp.gave_up();
  bool agree = dsp.l0p().width() == usp.l0p().width();
  for (const wire::VlsmId layer : arbmux::kLayers) {
    if (!dsp.has(layer)) continue;
    waits = waits || !content(dsp.vlsm(layer)) || !content(usp.vlsm(layer));
    agree = agree && dsp.vlsm(layer).state() == usp.vlsm(layer).state();
  }
  if (!waits && agree) return std::nullopt;
  if (ladder_) {
    ladder_->add_rest(kDsp, dsp);
    ladder_->add_rest(kUsp, usp);
  }
  return waits ? Check::kDeadlock : Check::kAgreement;
}

}  // namespace flitlab::explore
