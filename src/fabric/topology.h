#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "fabric/description.h"
#include "host/region_plan.h"

namespace flitlab::fabric {

/// Which host each device and logical device starts out bound to, and so the virtual switches.
///
/// A host has its regions' targets, what it `binds`, and the ports on the way to those. A switch with one
/// upstream link gives that link's host every other port too, but those of MLDs and of targets that are to be
/// hot-added. For each of the latter, its host has the ports on the way to its switch, and an unbound vPPB
/// there.
class Topology {
 public:
  using Target = Description::Target;

  /// The description must outlive it. Nothing is bound until bind() and finish().
  explicit Topology(const Description& description);
  /// All of it, for a description that is known to be sound.
  static Topology of(const Description& description);

  /// An Error says what is in the way.
  Expected<> bind(std::size_t host, Target target);
  /// The target is not bound to the host, but will be. Call it after every bind().
  Expected<> expect(std::size_t host, Target target);
  Expected<> finish();

  /// None: it is unbound.
  [[nodiscard]] std::optional<std::size_t> host_of(Target target) const;
  /// The ID of the vPPB that has the target, or is kept for it, in the host's virtual switch of its switch.
  [[nodiscard]] std::optional<std::size_t> vppb_for(std::size_t host, Target target) const;
  // These three are for a target that is bound.
  /// From its host down.
  [[nodiscard]] std::vector<std::size_t> links_to(Target target) const;
  /// As its host sees it.
  [[nodiscard]] host::Path path_to(Target target) const;
  /// The switch that it hangs on, and which of that switch's virtual switches has it.
  [[nodiscard]] std::pair<std::size_t, std::size_t> vcs_above(Target target) const;

  /// One for each upstream link.
  [[nodiscard]] const std::vector<sw::VcsSpec>& virtual_switches(std::size_t sw) const { return specs_[sw]; }
  /// What the host's firmware is asked to set up: one request for each of its regions, in order.
  [[nodiscard]] std::vector<host::RegionRequest> region_requests(std::size_t host) const;

 private:
  /// A link, and on an MLD's the logical device.
  using Slot = std::pair<std::size_t, unsigned>;

  struct Vppb {
    std::size_t id = 0;
    unsigned number = 0;
  };

  [[nodiscard]] Slot slot_of(Target target) const { return {device_links_[target.device], target.ld}; }
  bool reach(std::size_t host, Slot slot, std::vector<bool>& tried, bool heed_owners,
             std::vector<Slot>& way) const;
  [[nodiscard]] Expected<std::vector<Slot>> way_to(std::size_t host, Target target, bool shared) const;
  void take(std::size_t host, std::span<const Slot> way);
  [[nodiscard]] std::vector<std::size_t> links_from(std::size_t host, Target target) const;
  [[nodiscard]] host::Path path_from(std::size_t host, Target target) const;
  void bind_the_rest(std::size_t sw, std::size_t host);
  /// Those below the switch that are bound to the host.
  [[nodiscard]] std::vector<Slot> slots_of(std::size_t sw, std::size_t host) const;
  Expected<> describe_switch(std::size_t sw);
  Expected<> add_vppbs(std::size_t sw, std::size_t host, sw::VcsSpec& spec);
  [[nodiscard]] std::optional<unsigned> logical_devices(std::size_t link) const;

  const Description* description_;
  std::vector<std::size_t> device_links_;
  std::vector<std::vector<std::size_t>> upstream_links_;    // By switch.
  std::vector<std::vector<std::size_t>> downstream_links_;  // By switch, in the order of their ports.
  std::map<Slot, std::size_t> owners_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> entrances_;  // A switch and a host give a link.
  std::set<std::pair<Slot, std::size_t>> expected_;                       // With the host.
  std::map<std::pair<Slot, std::size_t>, Vppb> vppbs_;                    // The same.
  std::vector<std::vector<sw::VcsSpec>> specs_;
};

/// As its Device Serial Number capability shows it.
constexpr std::uint64_t serial_of(Description::Target target) {
  return std::uint64_t{target.ld} << 32U | (target.device + 1);
}
/// The name of the part at one end of a link.
const std::string& name_of(const Description& description, const Description::End& end);
/// "mem0", or "mem0.2" in an MLD.
std::string name_of(const Description& description, Description::Target target);

}  // namespace flitlab::fabric
