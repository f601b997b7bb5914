#include "switch/mgmt/plant.h"

#include <algorithm>
#include <string>

namespace flitlab::sw {

Found<std::size_t> Plant::find_port(unsigned id) const {
  for (std::size_t port = 0; port < ports.size(); ++port) {
    if (ports[port].number() == id) return port;
  }
  return refuse(Code::kInvalidInput, "the switch has no port {}", id);
}

Found<std::size_t> Plant::find_downstream_port(unsigned id) const {
  return find_port(id).and_then([&](std::size_t port) -> Found<std::size_t> {
    if (const auto vcs = vcs_above(port))
      return refuse(Code::kInvalidInput, "port {} is the upstream port of VCS {}", id, *vcs);
    return port;
  });
}

Found<VirtualSwitch*> Plant::find_vcs(unsigned id) const {
  if (id >= vcss.size())
    return refuse(Code::kInvalidInput, "there is no VCS {}: the switch has {}", id, vcss.size());
  return &vcss[id];
}

Found<std::size_t> Plant::find_vppb(unsigned vcs, unsigned id) const {
  return find_vcs(vcs).and_then([&](const VirtualSwitch* found) -> Found<std::size_t> {
    const std::size_t vppbs = found->ports().size() - 1;
    if (id < vppbs) return id + 1;
    return refuse(Code::kInvalidInput, "there is no vPPB {}: VCS {} has {}, and `spare_vppbs` adds more", id,
                  vcs, vppbs);
  });
}

std::optional<std::size_t> Plant::vcs_above(std::size_t port) const {
  const auto found =
      std::ranges::find(vcss, port, [](const VirtualSwitch& vcs) { return vcs.ports()[kUpstream].index; });
  if (found == vcss.end()) return std::nullopt;
  return found - vcss.begin();
}

std::optional<Binder::Target> Plant::target_of(std::size_t vcs, std::size_t vppb) const {
  const VcsPorts::Binding& binding = vcss[vcs].ports()[vppb];
  if (binding.port == nullptr) return std::nullopt;
  return Binder::Target{binding.index, binding.mld ? std::optional{binding.ld} : std::nullopt};
}

std::optional<std::string> Plant::holder_of(Binder::Target target) const {
  for (unsigned ld = 0; ld < wire::kMaxLogicalDevices; ++ld) {
    const auto [vcs, vppb] = binder.members(target.port)[ld];
    if (vcs == nullptr || (target.ld && target.ld != ld && vcs->ports()[vppb].mld != nullptr)) continue;
    return fmt::format("vPPB {} of VCS {}", vppb - 1, vcs_above(vcs->ports()[kUpstream].index).value());
  }
  return std::nullopt;
}

std::string Plant::describe(Binder::Target target) const {
  const unsigned id = ports[target.port].number();
  return target.ld ? fmt::format("LD {} of port {}", *target.ld, id) : fmt::format("port {}", id);
}

}  // namespace flitlab::sw
