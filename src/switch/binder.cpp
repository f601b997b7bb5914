// Bindings, resets and the events of links. unbinding.cpp has the steps of an unbind.

#include "switch/binder.h"

#include <algorithm>
#include <utility>

namespace flitlab::sw {

using wire::cci::VcsEvent;

Binder::Binder(sim::Scheduler& scheduler, std::deque<VirtualSwitch>& virtual_switches, Shared shared)
    : scheduler_{scheduler},
      virtual_switches_{virtual_switches},
      shared_{shared},
      members_(shared.ports.size()),
      perst_(shared.ports.size()),
      disabled_(shared.ports.size()) {
  for (std::size_t id = 0; id < virtual_switches.size(); ++id) {
    VirtualSwitch& vcs = virtual_switches[id];
    vcs.io().on_host_action(
        [this, id](std::size_t vppb, VcsEvent::Type type) { handle_host_action(id, vppb, type); });
    for (std::size_t port = 0; port < vcs.ports().size(); ++port) {
      const VcsPorts::Binding& binding = vcs.ports()[port];
      if (binding.mld) shared.mem.set_shared(binding.index);
      if (binding.port) members_[binding.index][binding.ld] = {&vcs, port};
    }
  }
}

void Binder::bind(std::size_t vcs, std::size_t vppb, Target target) {
  attach({&virtual_switches_[vcs], vppb}, target);
}

void Binder::attach(Member member, Target target) {
  member.vcs->ports().bind(member.port, target.port, target.ld);
  members_[target.port][target.ld.value_or(0)] = member;
  if (target.ld) shared_.mem.set_shared(target.port);
  follow_link_disable(target.port);
  member.vcs->io().follow_slot(member.port);
}

void Binder::detach(Member member) {
  const VcsPorts::Binding binding = member.vcs->ports()[member.port];
  if (binding.port == nullptr) return;
  members_[binding.index][binding.ld] = {};
  member.vcs->ports().unbind(member.port);
  member.vcs->handle_link_down(member.port);
  follow_link_disable(binding.index);
}

/// There are no sideband signals, so PERST# too is Link Disable. No host can disable an MLD's link.
void Binder::follow_link_disable(std::size_t port) {
  const Member member = members_[port][0];
  bool held = perst_[port] || disabled_[port];
  if (member.vcs != nullptr && member.vcs->ports()[member.port].mld == nullptr) {
    const Unbinding* unbinding = unbinding_of(member);
    held |= member.vcs->ports().link_disabled(member.port) ||
            (unbinding != nullptr && unbinding->step == Step::kLinkDown);
  }
  shared_.ports[port].hold_down(held);
}

void Binder::set_perst(std::size_t port, bool asserted) {
  perst_[port] = asserted;
  follow_link_disable(port);
}

void Binder::set_link_disable(std::size_t port, bool disabled) {
  disabled_[port] = disabled;
  follow_link_disable(port);
}

bool Binder::perst(std::size_t port) const { return perst_[port]; }

void Binder::reset_port(std::size_t port) { shared_.ports[port].reset_link(); }

void Binder::reset(const std::vector<std::vector<std::optional<Target>>>& targets) {
  unbindings_.clear();
  perst_.assign(perst_.size(), false);
  disabled_.assign(disabled_.size(), false);
  for (VirtualSwitch& vcs : virtual_switches_) {
    vcs.io().reset();  // Or the changes below would interrupt the host.
    for (std::size_t vppb = 1; vppb < vcs.ports().size(); ++vppb) detach({&vcs, vppb});
  }
  for (std::size_t port = 0; port < shared_.ports.size(); ++port) {
    shared_.ports[port].hold_down(false);
    shared_.ports[port].reset_link();
  }
  for (std::size_t vcs = 0; vcs < targets.size(); ++vcs) {
    for (std::size_t id = 0; id < targets[vcs].size(); ++id) {
      if (const std::optional<Target>& target = targets[vcs][id]) bind(vcs, id + 1, *target);
    }
  }
}

bool Binder::drained() const {
  for (std::size_t port = 0; port < shared_.ports.size(); ++port) {
    const link::Port& link = shared_.ports[port];
    if (link.queued(wire::Channel::kS2mDrs) + link.queued(wire::Channel::kS2mNdr) > 0) return false;
  }
  return shared_.mem.empty() && shared_.io.empty() &&
         std::ranges::all_of(virtual_switches_, [](const VirtualSwitch& vcs) {
           return vcs.mem().is_idle() && vcs.io().is_idle();
         });
}

bool Binder::settled() const {
  return unbindings_.empty() && std::ranges::none_of(virtual_switches_, [](const VirtualSwitch& vcs) {
           return vcs.io().slots().interrupting();
         });
}

void Binder::on_host_action(std::function<void(VcsEvent)> listener) { listener_ = std::move(listener); }

/// What loses its power or its link is reset, unless an unbind is about to see to that.
void Binder::handle_host_action(std::size_t vcs, std::size_t vppb, VcsEvent::Type type) {
  const Member member{&virtual_switches_[vcs], vppb};
  VcsPorts& ports = member.vcs->ports();
  if (ports[vppb].port != nullptr) {
    follow_link_disable(ports[vppb].index);
    if (!ports.is_enabled(vppb) && !ports[vppb].port->held_down() && unbinding_of(member) == nullptr)
      ports.reset(vppb);
  }
  look_soon();
  tell(member, type);
}

void Binder::tell(Member member, VcsEvent::Type type) {
  if (!listener_) return;
  const auto vcs =
      std::ranges::find_if(virtual_switches_, [&](const VirtualSwitch& one) { return &one == member.vcs; });
  const Slots& slots = member.vcs->io().slots();
  listener_({.vcs = static_cast<std::uint8_t>(vcs - virtual_switches_.begin()),
             .vppb = static_cast<std::uint8_t>(member.port - 1),
             .type = type,
             .link_control = slots.link_control(member.port),
             .slot_control = slots.slot_control(member.port)});
}

void Binder::handle_link_up(std::size_t port) {
  for (const auto [vcs, member] : members_[port]) {
    if (vcs != nullptr && member != kUpstream) vcs->io().follow_slot(member);
  }
  look_soon();
}

/// The surprise removal of an MLD unbinds its logical devices (CXL 2.0 §7.6.6.8).
void Binder::handle_link_down(std::size_t port) {
  const bool surprise = !shared_.ports[port].downs().last_was_ordered;
  for (const Member member : Members{members_[port]}) {
    if (member.vcs == nullptr) continue;
    const VcsPorts& ports = member.vcs->ports();
    if (surprise && ports[member.port].mld != nullptr) {
      detach(member);
      if (unbinding_of(member) == nullptr) tell(member, VcsEvent::Type::kBindingChange);
      continue;
    }
    member.vcs->handle_link_down(member.port);
    for (std::size_t vppb = 1; member.port == kUpstream && vppb < ports.size(); ++vppb) {
      if (ports[vppb].port) follow_link_disable(ports[vppb].index);
    }
  }
  look_soon();
}

}  // namespace flitlab::sw
