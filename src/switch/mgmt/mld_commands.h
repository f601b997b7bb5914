#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "switch/mgmt/downlinks.h"
#include "switch/mgmt/plant.h"

namespace flitlab::sw {

/// The MLD Port command set, 53h (CXL 3.1 §7.6.7.3).
class MldCommands {
 public:
  MldCommands(const Plant& plant, Downlinks& downlinks);

  /// From the logical device that the fabric manager owns.
  void handle_error_message(std::size_t port, const wire::Tlp& message) const;

 private:
  struct Transfer;

  [[nodiscard]] Found<std::size_t> find_mld_port(unsigned id) const;
  void tunnel(const cci::Tunnel& request, const Answer& answer);
  void reach(unsigned port_id, unsigned ld, const Answer& answer,
             const std::function<void(std::size_t)>& act);
  void configure(const cci::LdConfig& request, const Answer& answer);
  void access_memory(const cci::LdMemory& request, const Origin& origin, const Answer& answer);
  void go_on(std::size_t port, const std::shared_ptr<Transfer>& transfer);

  const Plant& plant_;
  Downlinks& downlinks_;
};

}  // namespace flitlab::sw
