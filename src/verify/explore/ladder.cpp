#include "verify/explore/ladder.h"

#include <fmt/core.h>

#include <utility>

namespace flitlab::explore {
namespace {

std::string sentence(const events::VlsmStep& step) {
  const std::string_view vlsm = name(step.vlsm);
  switch (step.kind) {
    case events::VlsmStep::Kind::kSnapshot: return fmt::format("({} snapshot {})", vlsm, name(step.from));
    case events::VlsmStep::Kind::kResolution:
      return fmt::format("({} resolves to {}: Table 5-4 row {})", vlsm, name(step.to), step.row);
    case events::VlsmStep::Kind::kTransition: break;
  }
  return fmt::format("[{} vLSM {}]", vlsm, name(step.to));
}

/// Empty if what the ARB/MUX does says it all.
std::string sentence(Move move, const World& world, const Ends& ends) {
  using enum Move::Kind;
  const auto almp = [&](std::uint8_t index) { return wire::describe_almp(ends.almps()[index]); };
  const auto arriving = [&] { return almp(world.wires[partner(move.side)].front()); };
  switch (move.kind) {
    case kSend: break;
    case kDeliver: return "receives " + arriving();
    case kCorrupt: return arriving() + " is corrupted";
    case kDrop: return arriving() + " is dropped";
    case kInsert: return almp(move.which) + " is inserted";
    case kRequestState: {
      const auto& [layer, state] = kStateRequests[move.which];
      return fmt::format("the {} link layer asks for {}", name(layer), name(state));
    }
    case kRequestWidth: {
      const auto& [width, priority] = kWidthRequests[move.which];
      return fmt::format("the io link layer asks for x{}{}", width, priority ? " with priority" : "");
    }
    case kTimeout:
      return fmt::format("the {} timer of {} runs out",
                         kTimers[move.which] ? name(*kTimers[move.which]) : "L0p",
                         to_string(ends[world.ends[move.side]].timers[move.which]));
    case kChangeWidth: return fmt::format("the link runs at x{}", world.next_width);
    case kRecover: return "an error, or a request for Retrain";
    case kFollowIntoRecovery: return "receives training sets";
    case kSendEios: return "EIOS";
    case kHearEios: return "receives the EIOS";
    case kWake: return "wakes the wire";
    case kDetect: return "leaves L2: both ports pass through Detect";
  }
  return {};
}

}  // namespace

void Ladder::begin_step(Move move, const World& before, const Ends& ends) {
  ++steps_;
  const std::string text = sentence(move, before, ends);
  if (text.empty()) return;
  rungs_.push_back({steps_, move.side, move.kind == Move::Kind::kSendEios,
                    move.cost == Move::Cost::kFault ? "*** " + text : text});
}

void Ladder::add(Side side, std::string text) { rungs_.push_back({steps_, side, false, std::move(text)}); }

void Ladder::add(Side side, const Output& output) {
  if (output.almp) rungs_.push_back({steps_, side, true, "ALMP " + wire::describe_almp(*output.almp)});
  for (const events::VlsmStep& step : output.steps) add(side, sentence(step));
  if (!output.incident) return;
  const auto& [rule, cause, recover] = *output.incident;
  add(side, rule ? fmt::format("!!! {}: {}", rule->id, cause) : fmt::format("({})", cause));
}

void Ladder::add_rest(Side side, const ArbMux& arbmux) {
  for (const wire::VlsmId layer : arbmux::kLayers) {
    if (!arbmux.has(layer)) continue;
    const arbmux::Vlsm& vlsm = arbmux.vlsm(layer);
    add(side, fmt::format("!!! {} stays in {}{}", name(layer), name(vlsm.state()),
                          vlsm.restless() && !vlsm.may_transmit() ? ", waiting" : ""));
  }
  if (arbmux.place().flit256)
    add(side,
        fmt::format("!!! L0p stays at x{}{}", arbmux.l0p().width(), arbmux.l0p().busy() ? ", waiting" : ""));
}

}  // namespace flitlab::explore
