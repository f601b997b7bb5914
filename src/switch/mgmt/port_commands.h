#pragma once

#include <cstddef>
#include <map>

#include "regs/function.h"
#include "switch/mgmt/binding_commands.h"
#include "switch/mgmt/plant.h"

namespace flitlab::sw {

/// The Physical Switch command set, 51h (CXL 3.1 §7.6.7.1), and the PPBs that the fabric manager owns.
class PortCommands {
 public:
  PortCommands(const Plant& plant, const BindingCommands& bindings);

  /// The link has come up or gone down.
  void handle_link_change(std::size_t port);
  /// An error on a link that no host owns.
  void handle_link_error(std::size_t port, regs::aer::Cause cause) { ppb(port).log({cause}); }
  void reset();

 private:
  [[nodiscard]] cci::SwitchIdentity identity(const Origin& origin) const;
  [[nodiscard]] cci::PortState state_of(std::size_t port) const;
  [[nodiscard]] Found<std::size_t> find_own_port(unsigned id) const;
  Outcome control(const cci::PortControl& request);
  Outcome configure(const cci::PpbConfig& request);
  regs::Function& ppb(std::size_t port);
  void serve_domain_validation();
  [[nodiscard]] std::size_t vcs_of_host(const Origin& origin) const;

  const Plant& plant_;
  const BindingCommands& bindings_;
  std::map<std::size_t, regs::Function> ppbs_;  // Those that have been used.
  std::map<std::size_t, wire::Uuid> secrets_;   // By VCS.
};

}  // namespace flitlab::sw
