#pragma once

#include "link/phy/config.h"
#include "wire/flit68.h"

namespace flitlab::phy {

/// What stands on the physical layer: the ARB/MUX, or in PCIe mode the data link layer itself.
class Client {
 public:
  struct Polled {
    wire::Protocol protocol;  ///< kNull: there is nothing to send after all.
    bool more;                ///< Ask again at the next flit boundary.
  };

  Client() = default;
  Client(const Client&) = delete;
  Client(Client&&) = delete;
  Client& operator=(const Client&) = delete;
  Client& operator=(Client&&) = delete;
  virtual ~Client() = default;

  /// The LTSSM is in L0 and flits may flow. The first call comes once the top rate has been reached.
  virtual void on_l0(const Outcome& outcome) = 0;
  /// The LTSSM left L0 for Recovery.
  virtual void on_recovery() = 0;
  /// The LTSSM left L0 for L1 or L2, as Phy::request() asked. on_recovery() or on_link_down() ends that.
  virtual void on_sleep() {}
  /// LinkUp fell to 0 after on_l0().
  virtual void on_link_down() = 0;

  virtual void on_flit(wire::Protocol protocol, const wire::Flit68& flit) = 0;
  /// A flit boundary has come. `flit` holds old bytes: write all 66.
  virtual Polled poll_flit(wire::Flit68& flit) = 0;
};

}  // namespace flitlab::phy
