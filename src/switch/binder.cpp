#include "switch/binder.h"

namespace flitlab::sw {

Binder::Binder(sim::Scheduler& /*scheduler*/, std::deque<VirtualSwitch>& virtual_switches, Shared shared)
    : members_(shared.ports.size()) {
  for (VirtualSwitch& vcs : virtual_switches) {
    for (std::size_t port = 0; port < vcs.ports().size(); ++port) {
      const VcsPorts::Binding& binding = vcs.ports()[port];
      if (binding.mld) shared.mem.set_shared(binding.index);
      if (binding.port) members_[binding.index][binding.ld] = {&vcs, port};
    }
  }
}

void Binder::bind(std::size_t, std::size_t, Target) {}
void Binder::unbind(std::size_t, std::size_t, wire::cci::Unbind::Option, std::function<void(Expected<>)>) {}
void Binder::set_perst(std::size_t, bool) {}
bool Binder::perst(std::size_t) const { return false; }
void Binder::reset_port(std::size_t) {}
void Binder::reset(const std::vector<std::vector<std::optional<Target>>>&) {}
bool Binder::drained() const { return true; }
void Binder::on_host_action(std::function<void(wire::cci::VcsEvent)>) {}
void Binder::handle_link_up(std::size_t) {}

void Binder::handle_link_down(std::size_t port) {
  for (const auto [vcs, member] : members_[port]) {
    if (vcs) vcs->handle_link_down(member);
  }
}

}  // namespace flitlab::sw
