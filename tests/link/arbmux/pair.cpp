#include "link/arbmux/pair.h"

#include <fmt/core.h>

namespace flitlab::testing {
namespace {

constexpr std::array kNames{"DP", "UP"};
constexpr std::array kEnds{ArbMuxPair::kDp, ArbMuxPair::kUp};

}  // namespace

ArbMuxPair::ArbMuxPair(const Setup& setup)
    : flit256_{setup.flit256},
      ends_{arbmux::ArbMux{setup.dp, {false, setup.flit256, setup.cachemem}},
            arbmux::ArbMux{setup.up, {true, setup.flit256, setup.cachemem}}} {
  for (const End end : kEnds) note(end);
}

ArbMuxPair ArbMuxPair::active(const Setup& setup) {
  ArbMuxPair pair{setup};
  pair.settle();
  return pair;
}

void ArbMuxPair::request(End end, arbmux::State state, wire::VlsmId layer) {
  note(end, ends_[end].handle_request(layer, state));
}

void ArbMuxPair::request(End end, arbmux::L0p::Wish wish, wire::VlsmId layer) {
  ends_[end].handle_request(layer, wish);
}

void ArbMuxPair::send(End end) {
  while (ends_[end].has_almp()) {
    const std::string text = wire::describe_almp(wires_[end].emplace_back(ends_[end].poll_almp(now_)));
    log_.push_back(fmt::format("{} > {}", kNames[end], text.starts_with("io ") ? text.substr(3) : text));
    note(end);
  }
}

bool ArbMuxPair::deliver(End from, bool corrupt) {
  if (wires_[from].empty()) return false;
  const std::uint32_t word = wires_[from].front();
  drop(from);
  const End to = from == kDp ? kUp : kDp;
  note(to, ends_[to].handle_almp(corrupt ? std::nullopt : std::optional{word}, now_));
  return true;
}

void ArbMuxPair::recover(Duration lasting) {
  log_.emplace_back("Recovery");
  if (!flit256_) wires_ = {};
  for (const End end : kEnds) {
    ends_[end].handle_recovery(now_);
    note(end);
    ends_[end].handle_l0(16, now_ + lasting);
  }
  now_ += lasting;
}

void ArbMuxPair::set_link_state(arbmux::State state) {
  for (const End end : kEnds) {
    ends_[end].handle_link_state(state, "a test");
    note(end);
  }
}

void ArbMuxPair::wait(Duration span) {
  now_ += span;
  for (const End end : kEnds) {
    while (ends_[end].poll_timeout() <= now_) note(end, ends_[end].handle_timeout(now_));
  }
}

Log ArbMuxPair::settle() {
  for (bool moved = true; moved;) {
    moved = false;
    for (const End end : kEnds) {
      send(end);
      while (deliver(end)) moved = true;
    }
  }
  return take_log();
}

void ArbMuxPair::note(End end, const std::optional<arbmux::ArbMux::Incident>& incident) {
  for (const events::VlsmStep& step : std::exchange(ends_[end].steps(), {})) {
    const std::string who =
        fmt::format("{}{}", kNames[end], step.vlsm == wire::VlsmId::kIo ? "" : " cachemem");
    if (step.kind == events::VlsmStep::Kind::kTransition) {
      log_.push_back(fmt::format("{} is {}", who, name(step.to)));
      transition_rows.insert(step.row);
    } else if (step.kind == events::VlsmStep::Kind::kResolution) {
      log_.push_back(fmt::format("{} row {}", who, step.row));
      resolution_rows.insert(step.row);
    } else {
      log_.push_back(fmt::format("{} snapshot {}", who, name(step.from)));
    }
  }
  if (!incident) return;
  if (incident->rule != nullptr) broken_rules.push_back(incident->rule->id);
  if (!incident->recover) return;
  log_.push_back(fmt::format("{} asks for Recovery", kNames[end]));
  recover();
}

}  // namespace flitlab::testing
