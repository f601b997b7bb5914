#include "formats/scenario/resolve_managers.h"

#include <algorithm>
#include <map>
#include <set>

namespace flitlab::formats::scenario {
namespace {

/// Turns one step's names into an order.
class StepResolver {
 public:
  StepResolver(FabricIds& ids, const fabric::Description& description, fabric::ManagerConfig& manager,
               const ManagerDraft::Step& draft, const Node& node)
      : ids_{ids}, description_{description}, manager_{manager}, draft_{draft}, node_{node} {}

  Expected<> resolve() {
    return check_step_keys(node_, draft_.operation)
        .and_then([this] { return find_parts(); })
        .and_then([this] { return operation(); })
        .and_then([this](const Operation& operation) {
          step_.order.operation = operation;
          return add_switches();
        })
        .map([this] {
          step_.operation = operation_name(draft_.operation);
          step_.schedule = draft_.schedule;
          manager_.steps.push_back(std::move(step_));
        });
  }

 private:
  using Operation = mgmt::client::Operation;
  using Name = ManagerDraft::Operation;

  Expected<> find_parts() {
    if (draft_.host) {
      const auto host = ids_.index(*draft_.host, Kind::kHost);
      if (!host) return tl::unexpected{host.error()};
      host_ = *host;
    }
    if (draft_.device) {
      if (!draft_.switches.empty()) return node_.at("switch").refuse("`device` tells the switch already");
      return ids_.place(*draft_.device).map([this](const FabricIds::Place& place) {
        place_ = place;
        switches_.insert(place.sw);
      });
    }
    for (const Reference& name : draft_.switches) {
      const auto sw = ids_.index(name, Kind::kSwitch);
      if (!sw) return tl::unexpected{sw.error()};
      switches_.insert(*sw);
    }
    if (!draft_.switches.empty() || !draft_.mrds.empty()) return {};
    for (std::size_t sw = 0; sw < description_.switches.size(); ++sw) {
      if (ids_.path(manager_.host, sw)) switches_.insert(sw);
    }
    if (switches_.empty()) return node_.refuse("no switch lies below the manager's host");
    return {};
  }

  Expected<> add_switches() {
    for (const std::size_t sw : switches_) {
      const std::optional<host::Path> path = ids_.path(manager_.host, sw);
      if (!path) {
        return node_.refuse("the switch '{}' does not lie below the manager's host '{}'",
                            description_.switches[sw].name, description_.hosts[manager_.host].name);
      }
      manager_.paths[step_.order.switches.emplace_back(description_.switches[sw].config.eid)] = *path;
    }
    std::ranges::stable_sort(step_.order.switches, {},
                             [this](auto eid) { return manager_.paths[eid].size(); });
    return draft_.operation == Name::kReset && !draft_.keep_links ? check_reset() : Expected<>{};
  }

  /// Traffic that an upper switch let through would be lost with the links.
  [[nodiscard]] Expected<> check_reset() const {
    std::set<host::Path> paths;
    for (const auto eid : step_.order.switches) {
      const host::Path& path = *paths.insert(manager_.paths.at(eid)).first;
      if (path.size() > 1 && !paths.contains(host::Path(path.begin(), std::prev(path.end()))))
        return node_.at("switch").refuse(
            "without `keep_links`, a switch is reset together with those between it and the manager's host");
    }
    return {};
  }

  Expected<Operation> operation() {
    namespace op = mgmt::client::op;
    using Action = wire::cci::PortControl::Action;
    switch (draft_.operation) {
      case Name::kIdentify: return op::Identify{};
      case Name::kPorts: return op::ListPorts{};
      case Name::kAssertPerst: return port_control(Action::kAssertPerst);
      case Name::kDeassertPerst: return port_control(Action::kDeassertPerst);
      case Name::kResetPort: return port_control(Action::kResetPpb);
      case Name::kVcs: return op::ListVcss{};
      case Name::kBind:
      case Name::kUnbind: return binding();
      case Name::kShowLd:
      case Name::kSetLd: return for_mld(op::Allocate{.sizes = draft_.sizes}, draft_.sizes.size());
      case Name::kShowQos:
      case Name::kSetQos:
        return for_mld(draft_.qos, std::max(draft_.qos.allocated.size(), draft_.qos.limits.size()));
      case Name::kListMrds:
        if (!host_) return op::ListMrds{};
        return only_vcs().map([](std::uint8_t vcs) -> Operation { return op::ListMrds{vcs}; });
      case Name::kSetMrds:
      case Name::kRemoveMrds: return mrds();
      case Name::kRegisters: return only_vcs().map([this](std::uint8_t vcs) { return registers(vcs); });
      case Name::kHealth: return op::GetHealth{};
      case Name::kEvents: return op::GetEvents{draft_.clear};
      case Name::kReset: return op::Reset{draft_.keep_links};
      case Name::kRaw: break;
    }
    return op::Raw{draft_.opcode, draft_.payload, draft_.device ? std::optional{place_.port} : std::nullopt,
                   place_.ld};
  }

  [[nodiscard]] Expected<std::uint8_t> only_vcs() const {
    if (switches_.size() > 1) return node_.at("switch").refuse("this operation is for one `switch`");
    return ids_.vcs(host_.value_or(manager_.host), *switches_.begin(), node_.at("host"));
  }

  [[nodiscard]] Expected<Operation> port_control(wire::cci::PortControl::Action action) const {
    if (place_.ld) return node_.at("device").refuse("this acts on a whole port, not on one logical device");
    return mgmt::client::op::Plain{wire::cci::kPortControl.opcode,
                                   wire::pack(wire::cci::PortControl{place_.port, action})};
  }

  Expected<Operation> binding() {
    namespace cci = wire::cci;
    if (place_.mld && !place_.ld) {
      return node_.at("device").refuse("an MLD is bound one logical device at a time, as in \"{}\"",
                                       name_of(description_, place_.target));
    }
    const Expected<std::uint8_t> vcs = only_vcs();
    if (!vcs) return tl::unexpected{vcs.error()};
    const Expected<std::uint8_t> vppb = draft_.vppb ? *draft_.vppb : ids_.vppb(host_.value(), place_, node_);
    if (!vppb) return tl::unexpected{vppb.error()};
    if (draft_.operation == Name::kUnbind)
      return mgmt::client::op::Plain{cci::kUnbind.opcode, wire::pack(cci::Unbind{*vcs, *vppb, draft_.mode})};
    cci::Bind bind{*vcs, *vppb, place_.port};
    if (place_.ld) bind.ld = *place_.ld;
    return mgmt::client::op::Plain{cci::kBind.opcode, wire::pack(bind)};
  }

  template <typename Op>
  [[nodiscard]] Expected<Operation> for_mld(Op operation, std::size_t listed) const {
    if (!place_.mld) return node_.at("device").refuse("this operation is for an MLD");
    if (place_.ld && listed == 0) return node_.at("device").refuse("this is for the whole MLD, so name that");
    operation.port = place_.port;
    operation.first = place_.ld.value_or(0);
    return operation;
  }

  Expected<Operation> mrds() {
    const bool remove = draft_.operation == Name::kRemoveMrds;
    std::map<std::pair<std::size_t, std::uint64_t>, const Node*> bases;  // By region and offset.
    for (std::size_t i = 0; i < draft_.mrds.size(); ++i) {
      const Node& node = node_.at("mrds").children[i];
      for (const Node& key : node.children) {
        if (remove && key.name != "region" && key.name != "offset")
          return key.refuse("an MRD to remove has no use for this");
      }
      const std::optional<Reference>& region = draft_.mrds[i].region ? draft_.mrds[i].region : draft_.region;
      if (!region) return node.refuse("the key 'region' is missing, here or in the step");
      const auto found = ids_.mrd(draft_.mrds[i], *region, remove, node);
      if (!found) return tl::unexpected{found.error()};
      const auto [first, fresh] = bases.try_emplace({found->second.region, found->second.entry.base}, &node);
      if (!fresh)
        return node.refuse("it has the same base as {} ({})", first->second->path, first->second->where);
      switches_.insert(found->first);
      step_.mrds.push_back(found->second);
    }
    return mgmt::client::op::ChangeMrds{};
  }

  [[nodiscard]] Operation registers(std::uint8_t vcs) const {
    mgmt::client::op::AccessRegisters operation;
    for (const ManagerDraft::Access& access : draft_.accesses) {
      operation.accesses.push_back({vcs, access.vppb.value_or(wire::cci::RegisterAccess::kUpstreamPort),
                                    access.space, static_cast<std::uint8_t>(access.value.has_value()),
                                    access.offset, access.value.value_or(0)});
    }
    return operation;
  }

  FabricIds& ids_;
  const fabric::Description& description_;
  fabric::ManagerConfig& manager_;
  const ManagerDraft::Step& draft_;
  const Node& node_;
  std::optional<std::size_t> host_;
  FabricIds::Place place_;
  std::set<std::size_t> switches_;
  fabric::ManagerConfig::Step step_;
};

/// From the top down, where switches count from the bottom up.
std::optional<wire::mctp::Eid> free_eid(const fabric::Description& description) {
  std::set<std::optional<wire::mctp::Eid>> taken;
  for (const auto& sw : description.switches) taken.insert(sw.config.eid);
  for (const auto& device : description.devices) taken.insert(device.config.mgmt.eid);
  for (const auto& manager : description.managers) taken.insert(manager.eid);
  for (wire::mctp::Eid eid = wire::mctp::kBroadcastEid - 1; eid >= wire::mctp::kFirstEid; --eid) {
    if (!taken.contains(eid)) return eid;
  }
  return std::nullopt;
}

}  // namespace

Expected<> resolve_managers(const Draft& draft, const Directory& directory, const fabric::Topology& topology,
                            fabric::Description& description) {
  FabricIds ids{directory, topology, description};
  for (const auto& [table, written] : draft.managers) {
    const auto host = ids.index(written.host, Kind::kHost);
    if (!host) return tl::unexpected{host.error()};
    const auto eid = free_eid(description);
    if (!eid) return table->refuse("no EID is left for it: there are 247");
    if (const Node* vendor = table->find("compact_vendor_id"); vendor != nullptr && !written.settings.compact)
      return vendor->refuse("this needs compact_management = true");
    fabric::ManagerConfig manager{
        .name = table->name, .host = *host, .eid = *eid, .settings = written.settings};
    for (std::size_t i = 0; i < written.steps.size(); ++i) {
      StepResolver step{ids, description, manager, written.steps[i], table->at("steps").children[i]};
      if (auto done = step.resolve(); !done) return done;
    }
    description.managers.push_back(std::move(manager));
  }
  return {};
}

}  // namespace flitlab::formats::scenario
