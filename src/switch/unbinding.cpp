// The steps of an unbind (CXL 2.0 §7.2.3, §7.6.6.6). They are polled, which keeps them off the data path.

#include <algorithm>
#include <string>
#include <utility>

#include "switch/binder.h"

namespace flitlab::sw {
namespace {

using UnbindOption = wire::cci::Unbind::Option;

/// The pause between two looks is an eighth of the wait so far, and at least this.
constexpr Duration kShortestPause = std::chrono::nanoseconds{50};

}  // namespace

void Binder::unbind(std::size_t vcs, std::size_t vppb, UnbindOption option,
                    std::function<void(Expected<>)> done) {
  VirtualSwitch& from = virtual_switches_[vcs];
  const VcsPorts::Binding& binding = from.ports()[vppb];
  const Unbinding& unbinding = unbindings_.emplace_back(
      Unbinding{.from = {&from, vppb},
                .target = {binding.index, binding.mld ? std::optional{binding.ld} : std::nullopt},
                .option = option,
                .done = std::move(done),
                .since = scheduler_.now()});
  if (option == UnbindOption::kManaged && !step_is_over(unbinding)) from.io().press_button(vppb);
  if (!timer_) timer_.emplace(scheduler_, this, sim::calls<&Binder::on_timer>);
  look_soon();
}

const Binder::Unbinding* Binder::unbinding_of(Member member) const {
  const auto found = std::ranges::find(unbindings_, member, &Unbinding::from);
  return found == unbindings_.end() ? nullptr : &*found;
}

void Binder::look_soon() {
  if (timer_ && !unbindings_.empty()) timer_->set(scheduler_.now());
}

void Binder::on_timer() {
  const Instant now = scheduler_.now();
  Instant next = kNever;
  for (Unbinding& unbinding : unbindings_) {
    if (now >= unbinding.since + kPatience && !step_is_over(unbinding)) give_up_step(unbinding);
    while (unbinding.step != Step::kNothing && step_is_over(unbinding)) next_step(unbinding);
    if (unbinding.step == Step::kNothing) continue;
    next = std::min(next, unbinding.since + kPatience);
    // Whatever the host does calls look_soon(), so nothing ticks while a guest takes its time.
    if (unbinding.step != Step::kHost)
      next = std::min(next, now + std::max(kShortestPause, (now - unbinding.since) / 8));
  }
  if (timer_) timer_->set(next);

  // Whoever is told may begin another, or reset the switch.
  const auto finished = [this] { return std::ranges::find(unbindings_, Step::kNothing, &Unbinding::step); };
  for (auto one = finished(); one != unbindings_.end(); one = finished()) {
    const Unbinding told = std::move(*one);
    unbindings_.erase(one);
    told.done(told.outcome);
  }
}

bool Binder::step_is_over(const Unbinding& unbinding) const {
  const auto [vcs, vppb] = unbinding.from;
  const VcsPorts& ports = vcs->ports();
  const link::Port& link = shared_.ports[unbinding.target.port];
  const bool shares_link = unbinding.target.ld && link.is_mld();
  if (unbinding.step == Step::kReset)
    return shares_link ? !shared_.mlds[unbinding.target.port].resetting() : link.settled();
  if (ports[vppb].port == nullptr) return true;  // Its MLD has been pulled out.

  switch (unbinding.step) {
    case Step::kHost:
      return unbinding.option == UnbindOption::kSurprise || !ports.is_enabled(vppb) ||
             ports.upstream().is_down() ||
             (unbinding.option == UnbindOption::kWaitForLinkDown && !ports.is_present(vppb));
    case Step::kAnswers: return link.is_down() || (vcs->mem().is_idle(vppb) && vcs->io().is_idle(vppb));
    default: return unbinding.target.ld || link.is_down();
  }
}

/// An answer that came after all would reach the next owner of a logical device. A port's dies with its link.
void Binder::give_up_step(Unbinding& unbinding) {
  const auto [vcs, vppb] = unbinding.from;
  const std::string patience = to_string(kPatience);
  if (unbinding.step == Step::kHost && unbinding.option == UnbindOption::kManaged) {
    unbinding.outcome =
        fail({}, "the host did not switch the slot off within {} of the Attention Button", patience);
  } else if (unbinding.step == Step::kHost) {
    unbinding.outcome = fail({}, "the host did not disable the link within {}", patience);
  } else if (unbinding.step == Step::kAnswers && unbinding.target.ld && !vcs->mem().is_idle(vppb)) {
    unbinding.outcome = fail({}, "the logical device left CXL.mem requests unanswered for {}", patience);
    vcs->ports().set_withdrawn(vppb, false);
    vcs->io().follow_slot(vppb);
  }
  if (unbinding.outcome) {
    next_step(unbinding);
  } else {
    unbinding.step = Step::kNothing;
  }
}

void Binder::next_step(Unbinding& unbinding) {
  const auto [vcs, vppb] = unbinding.from;
  unbinding.step = static_cast<Step>(raw(unbinding.step) + 1);
  unbinding.since = scheduler_.now();
  if (vcs->ports()[vppb].port == nullptr) return;
  if (unbinding.step == Step::kAnswers) {
    vcs->ports().set_withdrawn(vppb, true);
    vcs->io().follow_slot(vppb);
  } else if (unbinding.step == Step::kLinkDown) {
    follow_link_disable(unbinding.target.port);
  } else if (unbinding.step == Step::kReset) {
    if (unbinding.target.ld) vcs->ports().reset(vppb);
    detach(unbinding.from);
  }
}

}  // namespace flitlab::sw
