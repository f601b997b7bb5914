#include "verify/testbench/shadow.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "base/rules/arbmux.h"

namespace flitlab::testbench {
namespace {

using arbmux::Steps;
using LinkKind = external::PhyState::Kind;

/// ALMPs of one vLSM in the design's pipeline.
constexpr std::size_t kMostUnseenAlmps = 3;
/// Timeouts are tried at any time, so the guesses' clock stands still.
constexpr Instant kFrozen{};
constexpr arbmux::Settings kEndlessRetries{.pm_retries = std::numeric_limits<unsigned>::max()};

template <typename Inputs>
std::size_t older_than(const Inputs& inputs, Instant limit) {
  return static_cast<std::size_t>(
      std::ranges::count_if(inputs, [&](const auto& one) { return one.at < limit; }));
}

}  // namespace

Shadow::Shadow(wire::VlsmId id, bool upstream, Duration latency)
    : id_{id},
      upstream_{upstream},
      latency_{latency},
      guesses_{{.vlsm = {id, kEndlessRetries, {.upstream = upstream}}}} {}

// Inputs.

void Shadow::handle_link(const external::PhyState& state, Instant now) {
  inputs_.push_back({now, state});
  catch_up(now);
}

void Shadow::handle_received(const wire::Almp& almp, Instant now) {
  inputs_.push_back({now, almp});
  catch_up(now);
}

void Shadow::handle_request(State state, Instant now) {
  requests_.push_back({now, state});
  catch_up(now);
}

// Outputs.

/// `fits` may change a guess. If none fits, all stay as they were.
template <typename Fits>
bool Shadow::keep(const Fits& fits) {
  std::vector<Guess> kept;
  for (Guess guess : guesses_) {
    if (fits(guess) && std::ranges::find(kept, guess) == kept.end()) kept.push_back(std::move(guess));
  }
  if (kept.empty()) return false;
  guesses_ = std::move(kept);
  return true;
}

std::optional<Shadow::Breach> Shadow::handle_sent(const wire::Almp& almp, Instant now) {
  catch_up(now);
  const bool fits = keep([&](Guess& guess) {
    const auto before = static_cast<std::size_t>(std::ranges::find(guess.almps, almp) - guess.almps.begin());
    if (guess.undefined || before == guess.almps.size() || before > guess.lost) return guess.undefined;
    guess.almps.erase(guess.almps.begin(), std::next(guess.almps.begin(), static_cast<int>(before + 1)));
    guess.lost -= std::min(guess.lost, before + 1);
    return true;
  });
  if (fits) return std::nullopt;
  const bool synchronizing =
      std::ranges::any_of(guesses_, [](const Guess& guess) { return guess.vlsm.synchronizing(); });
  const bool status = almp.kind == wire::Almp::Kind::kStatus;
  return Breach{!synchronizing ? &rules::kUnexpectedAlmp
                : status       ? &rules::kSnapshot
                               : &rules::kSyncFirst,
                fmt::format("it sent {} in {}", to_string(almp), name(shown_))};
}

std::optional<Shadow::Breach> Shadow::handle_state(State state, Instant now) {
  if (state == shown_) return std::nullopt;
  catch_up(now);
  const State before = std::exchange(shown_, state);
  const bool fits = keep([&](Guess& guess) {
    guess.undefined |= state == State::kLinkError;  // Row 11: a design may find errors of its own.
    if (guess.undefined || guess.states.empty() || guess.states.front() != state) return guess.undefined;
    guess.states.erase(guess.states.begin());
    return true;
  });
  if (fits) return std::nullopt;
  std::set<std::string_view> allowed;
  for (const Guess& guess : guesses_)
    allowed.insert(name(guess.states.empty() ? before : guess.states.front()));
  return Breach{&rules::kVlsmState,
                fmt::format("its {} vLSM went from {} to {}, where its inputs allow only {}", name(id_),
                            name(before), name(state), fmt::join(allowed, " or "))};
}

std::optional<Shadow::Breach> Shadow::handle_quiet() {
  catch_up(kEndOfTime + latency_);
  const bool fits = keep([](Guess& guess) {
    if (!guess.undefined && (!guess.states.empty() || guess.lost < guess.almps.size())) return false;
    guess.states.clear();
    guess.almps.clear();
    guess.lost = 0;
    return true;
  });
  if (fits) return std::nullopt;
  const Guess& nearest = *std::ranges::min_element(
      guesses_, {}, [](const Guess& guess) { return guess.states.size() + guess.almps.size() - guess.lost; });
  return Breach{&rules::kVlsmState,
                nearest.states.empty()
                    ? fmt::format("its {} vLSM is in {} without having sent {}", name(id_), name(shown_),
                                  to_string(nearest.almps[nearest.lost]))
                    : fmt::format("its {} vLSM is still in {}, {} after it had to enter {}", name(id_),
                                  name(shown_), to_string(latency_), name(nearest.states.front()))};
}

// Guessing.

/// Tries every choice, and drops the guesses that have left an input waiting for too long.
void Shadow::catch_up(Instant now) {
  branch_out();
  const std::size_t inputs = older_than(inputs_, now - latency_);
  const std::size_t requests = older_than(requests_, now - latency_);
  std::erase_if(guesses_,
                [&](const Guess& guess) { return guess.inputs < inputs || guess.requests < requests; });
  for (Guess& guess : guesses_) {
    guess.inputs -= inputs;
    guess.requests -= requests;
  }
  inputs_.erase(inputs_.begin(), std::next(inputs_.begin(), static_cast<int>(inputs)));
  requests_.erase(requests_.begin(), std::next(requests_.begin(), static_cast<int>(requests)));
}

void Shadow::branch_out() {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (std::size_t i = 0; i < guesses_.size(); ++i) add_successors(Guess{guesses_[i]});
}

template <typename Move>
void Shadow::add(Guess guess, const Move& move) {
  Steps steps;
  move(guess, steps);
  for (const events::VlsmStep& step : steps) {
    if (step.kind == events::VlsmStep::Kind::kTransition && !guess.undefined) guess.states.push_back(step.to);
  }
  if (std::ranges::find(guesses_, guess) == guesses_.end()) guesses_.push_back(std::move(guess));
}

void Shadow::add_successors(const Guess& guess) {
  if (guess.requests < requests_.size()) {
    add(guess, [this](Guess& next, Steps& steps) {
      next.requested = requests_[next.requests++].state;
      next.vlsm.handle_wish(next.requested, steps);
    });
  }
  if (guess.inputs < inputs_.size()) {
    const auto* almp = std::get_if<wire::Almp>(&inputs_[guess.inputs].what);
    add(guess, [&](Guess& next, Steps& steps) {
      const Input& input = inputs_[next.inputs++];
      if (almp == nullptr) {
        take(next, std::get<external::PhyState>(input.what), steps);
      } else if (!next.undefined) {
        next.undefined = next.vlsm.handle_almp(*almp, kFrozen, steps) == arbmux::Vlsm::Verdict::kUnresolvable;
      }
    });
    // A design may stop listening as soon as it has asked for Recovery.
    if (almp != nullptr && !guess.flit256 && recovery_follows(guess.inputs))
      add(guess, [](Guess& next, Steps&) { ++next.inputs; });
  }
  if (!guess.undefined && !guess.link_down) add_own_moves(guess);
}

/// What a vLSM may do with no input.
void Shadow::add_own_moves(const Guess& guess) {
  if (guess.vlsm.wish() != guess.requested)
    add(guess, [](Guess& next, Steps& steps) { next.vlsm.handle_wish(next.requested, steps); });
  // It declines a power state, or gives up asking. With 256B flits an Upstream Port must await the answer.
  if (guess.vlsm.active() && is_pm(guess.vlsm.wish()) && !(upstream_ && guess.flit256))
    add(guess, [](Guess& next, Steps& steps) { next.vlsm.handle_wish(State::kActive, steps); });
  if (guess.vlsm.poll_timeout() != kNever) {
    add(guess, [](Guess& next, Steps&) {
      next.vlsm.hasten(kFrozen);
      next.vlsm.handle_timeout(kFrozen);
    });
  }
  if (!guess.vlsm.has_almp() || guess.almps.size() == kMostUnseenAlmps) return;
  add(guess, [](Guess& next, Steps& steps) { next.almps.push_back(next.vlsm.poll_almp(kFrozen, steps)); });
  add(guess, [](Guess& next, Steps&) {
    if (const auto request = next.vlsm.poll_overtaking_request(kFrozen)) next.almps.push_back(*request);
  });
}

void Shadow::take(Guess& guess, const external::PhyState& state, Steps& steps) const {
  const phy::Outcome& link = state.outcome;
  if (state.kind == LinkKind::kDown) {
    if (std::exchange(guess.undefined, false)) {
      guess.states.assign(shown_ == State::kReset ? 0 : 1, State::kReset);
    } else {
      guess.vlsm.handle_link_state(State::kReset, {}, steps);
    }
    guess.requested = State::kActive;
  } else if (guess.link_down) {
    guess.flit256 = link.flit != phy::FlitFormat::k68;
    guess.undefined = link.mode == phy::Mode::kPcie || (id_ != wire::VlsmId::kIo && !link.cache && !link.mem);
  }
  if (std::exchange(guess.link_down, state.kind == LinkKind::kDown) || guess.link_down)
    guess.vlsm = {id_, kEndlessRetries, {.upstream = upstream_, .flit256 = guess.flit256}};

  if (state.kind == LinkKind::kHotReset) guess.vlsm.handle_link_state(State::kLinkReset, {}, steps);
  if (state.kind == LinkKind::kDisabled) guess.vlsm.handle_link_state(State::kLinkDisable, {}, steps);
  if (state.kind == LinkKind::kRecovery && !guess.flit256) guess.vlsm.handle_recovery(steps);
  const bool replayed =
      guess.flit256 && (state.kind == LinkKind::kRecovery || state.kind == LinkKind::kSleep);
  if (state.kind != LinkKind::kL0 && !replayed) guess.lost = guess.almps.size();
}

bool Shadow::recovery_follows(std::size_t input) const {
  return std::any_of(std::next(inputs_.begin(), static_cast<int>(input)), inputs_.end(),
                     [](const Input& later) {
                       const auto* state = std::get_if<external::PhyState>(&later.what);
                       return state != nullptr && state->kind == LinkKind::kRecovery;
                     });
}

}  // namespace flitlab::testbench
