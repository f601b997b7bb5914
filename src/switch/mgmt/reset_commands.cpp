#include "switch/mgmt/reset_commands.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace flitlab::sw {
namespace {

constexpr Duration kDrainPoll = std::chrono::nanoseconds{100};
constexpr Duration kDrainLimit = std::chrono::milliseconds{10};
/// For the answer to Reset to get out in band.
constexpr Duration kResetDelay = std::chrono::microseconds{10};

}  // namespace

ResetCommands::ResetCommands(const Plant& plant, Gate& gate, BindingCommands& bindings, MrdCommands& mrds,
                             const Storage& storage, std::function<void()> on_reset)
    : plant_{plant},
      gate_{gate},
      bindings_{bindings},
      mrds_{mrds},
      write_{storage.save},
      on_reset_{std::move(on_reset)},
      stored_{storage.saved} {
  if (stored_) restore_tables(decode_saved_state(*stored_).value());
  mgmt::Cci& served = plant.cci();
  served.serve_later(cci::kPrepareForReset, [this](auto, const Origin& origin, const Answer& answer) {
    prepare(origin, answer, /*devices_only=*/false);
  });
  served.serve_later(cci::kStopDevices, [this](auto, const Origin& origin, const Answer& answer) {
    prepare(origin, answer, /*devices_only=*/true);
  });
  served.serve<cci::Reset>(cci::kReset,
                           [this](cci::Reset request, const Origin&) { return reset(request.scope); });
  served.serve(cci::kResume, [this](auto, const Origin&) -> Outcome {
    if (phase_ == Phase::kResetting) return refuse(Code::kBusy, "the reset has begun");
    if (phase_ != Phase::kRunning) resume();
    return {};
  });
}

Verdict ResetCommands::may_change() {
  if (phase_ != Phase::kRunning)
    return refuse(Code::kBusy, "the switch is prepared for a reset; Reset or Resume ends that");
  if (!stored_) stored_ = encode(configuration());
  return {};
}

void ResetCommands::resume() {
  phase_ = Phase::kRunning;
  gate_.open();
  if (const std::optional<Preparing> preparing = std::exchange(preparing_, std::nullopt)) {
    plant_.agenda.cancel(preparing->next_look);
    preparing->answer(refuse(Code::kAborted, "Resume came before the switch had drained"));
  }
}

// Prepare for Reset.

void ResetCommands::prepare(const Origin& origin, const Answer& answer, bool devices_only) {
  const bool may_begin = phase_ == Phase::kRunning || phase_ == Phase::kDevicesStopped;
  if (phase_ == Phase::kReady) {
    answer(devices_only ? Outcome{} : save());
  } else if (!may_begin || plant_.cci().background().running()) {
    answer(refuse(Code::kBusy, "{} is under way", may_begin ? "a change of binding" : "a reset"));
  } else {
    phase_ = Phase::kDrainingDevices;
    gate_.stop(Gate::Stops::kDeviceRequests);
    preparing_ = {plant_.agenda.now() + kDrainLimit,
                  origin.port ? std::optional{plant_.ports.index_of(*origin.port)} : std::nullopt, answer,
                  devices_only};
    drain();
  }
}

void ResetCommands::drain() {
  const auto any_cache = [this](auto holds) {
    return std::ranges::any_of(plant_.vcss,
                               [&](VirtualSwitch& vcs) { return std::invoke(holds, vcs.cache()); });
  };
  const bool none_goes_up =
      std::ranges::all_of(plant_.vcss, [](VirtualSwitch& vcs) { return vcs.io().is_idle(kUpstream); });
  if (phase_ == Phase::kDrainingDevices && none_goes_up && !any_cache(&CachePipeline::serves_caches)) {
    if (preparing_->devices_only) {
      phase_ = Phase::kDevicesStopped;
      std::exchange(preparing_, std::nullopt)->answer({});
      return;
    }
    phase_ = Phase::kDraining;
    gate_.stop(Gate::Stops::kRequests, preparing_->managers_port);
  }
  const bool drained = phase_ == Phase::kDraining && !any_cache(&CachePipeline::busy) && !mrds_.changing() &&
                       plant_.binder.drained();
  if (!drained && plant_.agenda.now() < preparing_->deadline) {
    preparing_->next_look = plant_.agenda.after(kDrainPoll, [this] { drain(); });
    return;
  }
  const Answer answer = std::exchange(preparing_, std::nullopt)->answer;
  if (drained) {
    answer(save());
    return;
  }
  resume();
  answer(refuse(Code::kInternalError,
                "requests were still in flight after {}, so the switch goes on as before",
                to_string(kDrainLimit)));
}

SavedState ResetCommands::configuration() const {
  SavedState state{.mrds = mrds_.entries()};
  for (std::size_t vcs = 0; vcs < plant_.vcss.size(); ++vcs) {
    VirtualSwitch& running = plant_.vcss[vcs];
    SavedState::Vcs& saved = state.vcss.emplace_back(
        SavedState::Vcs{static_cast<std::uint8_t>(running.ports().upstream().number())});
    for (std::size_t vppb = 1; vppb < running.ports().size(); ++vppb) {
      SavedState::Vppb& entry = saved.vppbs.emplace_back();
      entry.number = static_cast<std::uint8_t>(running.io().router().bridge(vppb).port_number());
      const std::optional<Binder::Target> target = plant_.target_of(vcs, vppb);
      if (!target) continue;
      entry.port = static_cast<std::uint16_t>(plant_.ports[target->port].number());
      entry.ld = static_cast<std::uint16_t>(target->ld.value_or(SavedState::Vppb::kNone));
    }
  }
  return state;
}

Outcome ResetCommands::save() {
  SavedState state = configuration();
  cci::Ready ready{.mrds = static_cast<std::uint32_t>(state.mrds.size())};
  for (std::size_t vcs = 0; vcs < state.vcss.size(); ++vcs) {
    SavedState::Vcs& saved = state.vcss[vcs];
    for (const coherence::TrackedLine& line : plant_.vcss[vcs].cache().save()) saved.filter.push_back({line});
    ready.filter_entries += static_cast<std::uint32_t>(saved.filter.size());
    ready.bindings += static_cast<std::uint32_t>(std::ranges::count_if(
        saved.vppbs, [](const auto& vppb) { return vppb.port != SavedState::Vppb::kNone; }));
  }
  Bytes bytes = encode(state);
  if (const Expected<> written = write_ ? write_(bytes) : Expected<>{}; !written) {
    resume();
    return refuse(Code::kInternalError, "{} {}, so the switch goes on as before", written.error().where,
                  written.error().cause);
  }
  stored_ = std::move(bytes);
  phase_ = Phase::kReady;
  return wire::pack(ready);
}

// Reset.

Outcome ResetCommands::reset(cci::Reset::Scope scope) {
  using enum cci::Reset::Scope;
  if (scope > kKeepLinks) return refuse(Code::kInvalidInput, "scope {} is reserved", raw(scope));
  if (phase_ != Phase::kReady && phase_ != Phase::kRunning)
    return refuse(Code::kBusy, "a reset is under way");
  if (phase_ != Phase::kReady && scope == kKeepLinks)
    return refuse(Code::kInvalidInput, "a reset that keeps the links needs Prepare for Reset first");
  ++resets_;
  if (scope == kKeepLinks) {
    restore_tables(decode_saved_state(*stored_).value());
    resume();
    return {};
  }
  if (!stored_) stored_ = encode(configuration());
  phase_ = Phase::kResetting;
  plant_.agenda.after(kResetDelay, [this] { reset_conventionally(); });
  return {};
}

/// What another host has had since the save stays unbound, until a Bind has cleared it.
void ResetCommands::reset_conventionally() {
  SavedState state = decode_saved_state(*stored_).value();
  std::vector<std::vector<std::optional<Binder::Target>>> targets(state.vcss.size());
  std::vector<std::pair<std::size_t, std::size_t>> withheld;
  for (std::size_t vcs = 0; vcs < state.vcss.size(); ++vcs) {
    state.vcss[vcs].filter.clear();  // Every cache below is reset with its link.
    for (const SavedState::Vppb& vppb : state.vcss[vcs].vppbs) {
      std::optional<Binder::Target>& target = targets[vcs].emplace_back();
      if (vppb.port == SavedState::Vppb::kNone) continue;
      target = {plant_.ports.index_of(vppb.port),
                vppb.ld == SavedState::Vppb::kNone ? std::nullopt : std::optional<unsigned>{vppb.ld}};
      if (!bindings_.holds_foreign_data(*target, vcs)) continue;
      target.reset();
      withheld.emplace_back(vcs, targets[vcs].size());
    }
  }
  phase_ = Phase::kRunning;
  on_reset_();
  gate_.shut_until_down();
  plant_.binder.reset(targets);
  restore_tables(state);
  for (const auto& [vcs, vppb] : withheld) bindings_.log_binding(vcs, vppb, cci::Severity::kWarning);
}

void ResetCommands::restore_tables(const SavedState& state) {
  mrds_.restore(state.mrds);
  for (std::size_t vcs = 0; vcs < state.vcss.size(); ++vcs) {
    const std::vector<SavedState::Line>& lines = state.vcss[vcs].filter;
    plant_.vcss[vcs].cache().restore({lines.begin(), lines.end()});
  }
}

}  // namespace flitlab::sw
