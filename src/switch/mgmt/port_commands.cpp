#include "switch/mgmt/port_commands.h"

#include <algorithm>

#include "switch/mgmt/config_request.h"
#include "switch/mgmt/port_state.h"

namespace flitlab::sw {

PortCommands::PortCommands(const Plant& plant, const BindingCommands& bindings)
    : plant_{plant}, bindings_{bindings} {
  mgmt::Cci& served = plant.cci();
  served.serve(cci::kIdentifySwitch,
               [this](auto, const Origin& origin) { return wire::pack(identity(origin)); });
  served.serve<cci::GetPortState>(cci::kGetPortState, [this](const auto& request, const Origin&) {
    cci::PortStates states;
    for (const std::uint8_t id : request.ports) {
      const Found<std::size_t> port = plant_.find_port(id);
      states.ports.push_back(port ? state_of(*port)
                                  : cci::PortState{.port = id, .use = cci::PortState::Use::kInvalid});
    }
    return wire::pack(states);
  });
  served.serve<cci::PortControl>(cci::kPortControl,
                                 [this](const auto& request, const Origin&) { return control(request); });
  served.serve<cci::PpbConfig>(cci::kPpbConfig,
                               [this](const auto& request, const Origin&) { return configure(request); });
  serve_domain_validation();
}

cci::SwitchIdentity PortCommands::identity(const Origin& origin) const {
  const auto mark = [](auto& mask, std::size_t id) {
    mask[id / 8] |= static_cast<std::uint8_t>(1U << id % 8);
  };
  const auto byte = [](std::size_t count) {
    return static_cast<std::uint8_t>(std::min<std::size_t>(count, 0xFF));
  };
  cci::SwitchIdentity found{.ingress_port = byte(origin.port.value_or(0)),
                            .vcss = byte(plant_.vcss.size()),
                            .hdm_decoders = regs::kSwitchDecoders};
  for (std::size_t port = 0; port < plant_.ports.size(); ++port) {
    mark(found.active_ports, plant_.ports[port].number());
    found.ports = std::max(found.ports, byte(plant_.ports[port].number() + 1));
  }
  for (std::size_t vcs = 0; vcs < plant_.vcss.size(); ++vcs) {
    mark(found.active_vcss, vcs);
    for (std::size_t vppb = 1; vppb < plant_.vcss[vcs].ports().size(); ++vppb) {
      ++found.vppbs;
      if (plant_.target_of(vcs, vppb)) ++found.bound_vppbs;
    }
  }
  return found;
}

cci::PortState PortCommands::state_of(std::size_t port) const {
  using enum cci::PortState::Use;
  cci::PortState state = link_state(plant_.ports[port]);
  const auto& change = bindings_.change();
  state.use = plant_.vcs_above(port)                   ? kUsp
              : !change || change->target.port != port ? kDsp
              : change->binds                          ? kBinding
                                                       : kUnbinding;
  if (state.use == kUsp) state.device = cci::PortState::Device::kNone;
  if (plant_.binder.perst(port)) state.flags |= cci::PortState::kPerst;
  return state;
}

void PortCommands::handle_link_change(std::size_t port) {
  constexpr std::uint16_t kPresenceDetectState = 1U << 6U;
  constexpr std::uint16_t kDataLinkLayerStateChanged = 1U << 8U;
  cci::PhysicalSwitchEvent event{.slot_status = kDataLinkLayerStateChanged, .state = state_of(port)};
  event.port = std::exchange(event.state.port, 0);
  event.state.lds = 0;
  if ((event.state.flags & cci::PortState::kPresent) != 0) event.slot_status |= kPresenceDetectState;
  plant_.component().log_event(cci::Severity::kInformational, cci::PhysicalSwitchEvent::kUuid,
                               wire::pack(event));
  if (const auto vcs = plant_.vcs_above(port); vcs && plant_.ports[port].is_down()) secrets_.erase(*vcs);
}

void PortCommands::reset() {
  ppbs_.clear();
  secrets_.clear();
}

// The ports that the fabric manager owns.

Found<std::size_t> PortCommands::find_own_port(unsigned id) const {
  return plant_.find_downstream_port(id).and_then([&](std::size_t port) -> Found<std::size_t> {
    if (const auto& change = bindings_.change(); change && change->target.port == port)
      return refuse(Code::kRetryRequired, "the binding of port {} is changing", id);
    const auto [vcs, vppb] = plant_.binder.members(port)[0];
    if (vcs == nullptr || vcs->ports()[vppb].mld != nullptr) return port;
    return refuse(Code::kInvalidInput,
                  "port {} is bound to {}; only an unbound port or an MLD's is the manager's", id,
                  plant_.holder_of({port}).value());
  });
}

Outcome PortCommands::control(const cci::PortControl& request) {
  using enum cci::PortControl::Action;
  const Found<std::size_t> port = find_own_port(request.port);
  if (!port) return tl::unexpected{port.error()};
  if (request.action > kResetPpb)
    return refuse(Code::kInvalidInput, "Port Opcode {} is reserved", raw(request.action));
  if (request.action == kResetPpb) {
    ppbs_.erase(*port);
    plant_.binder.set_link_disable(*port, false);
    plant_.binder.reset_port(*port);
  } else {
    plant_.binder.set_perst(*port, request.action == kAssertPerst);
  }
  return {};
}

Outcome PortCommands::configure(const cci::PpbConfig& request) {
  const Found<std::size_t> port = find_own_port(config_port(request.request));
  Found<wire::Tlp> tlp = config_tlp(request.request, request.data);
  if (!port || !tlp) return tl::unexpected{port ? tlp.error() : port.error()};
  // The binder works Link Disable, so that the link is not taken for lost.
  const std::uint32_t disable = regs::pci::kLinkDisable.mask();
  if (tlp->has_data() && tlp->config_offset() == regs::place::kExpress + regs::pci::kLinkControlStatus &&
      (tlp->enabled_bits(0) & disable) != 0) {
    plant_.binder.set_link_disable(*port, (request.data & disable) != 0);
    store(tlp->data, (request.data & ~disable) | (plant_.ports[*port].held_down() ? disable : 0));
  }
  regs::Function& bridge = ppb(*port);
  const bool was_resetting = bridge.resets_secondary_bus();
  const wire::Tlp completion = bridge.handle(*tlp).value();
  if (!was_resetting && bridge.resets_secondary_bus()) plant_.binder.reset_port(*port);
  return wire::pack(completion.has_data() ? completion.dword(0) : 0);
}

regs::Function& PortCommands::ppb(std::size_t port) {
  return ppbs_.try_emplace(port, regs::Identity{.role = regs::Role::kDownstreamPort}, plant_.ports[port])
      .first->second;
}

// Domain validation: a host leaves a secret in its VCS, by which the fabric manager can tell whose that is.

void PortCommands::serve_domain_validation() {
  mgmt::Cci& served = plant_.cci();
  const auto state = [this](std::size_t vcs) {
    return Bytes{static_cast<std::uint8_t>(secrets_.count(vcs))};
  };
  served.serve(cci::kGetSecretState,
               [this, state](auto, const Origin& origin) { return state(vcs_of_host(origin)); });
  served.serve<wire::Uuid>(
      cci::kSetSecret, [this](const wire::Uuid& secret, const Origin& origin) -> Outcome {
        if (secrets_.try_emplace(vcs_of_host(origin), secret).second) return {};
        return refuse(Code::kInvalidInput, "VCS {} has its secret value already", vcs_of_host(origin));
      });
  served.serve<std::uint8_t>(cci::kGetVcsSecretState, [this, state](std::uint8_t vcs, const Origin&) {
    return plant_.find_vcs(vcs).map([&](VirtualSwitch* /*found*/) { return state(vcs); });
  });
  served.serve<std::uint8_t>(cci::kGetSecret, [this](std::uint8_t vcs, const Origin&) {
    return plant_.find_vcs(vcs).map([&](VirtualSwitch* /*found*/) {
      return wire::pack(secrets_.contains(vcs) ? secrets_.at(vcs) : wire::Uuid{});
    });
  });
}

/// Its commands come by a mailbox alone.
std::size_t PortCommands::vcs_of_host(const Origin& origin) const {
  return plant_.vcs_above(plant_.ports.index_of(origin.port.value())).value();
}

}  // namespace flitlab::sw
