#pragma once

#include <cstddef>

#include "link/io/flow.h"
#include "regs/aer.h"

namespace flitlab::io {

/// The CXL.io transaction layer behind a port, for what it needs beyond link::PortOwner.
class Client {
 public:
  Client() = default;
  Client(const Client&) = delete;
  Client(Client&&) = delete;
  Client& operator=(const Client&) = delete;
  Client& operator=(Client&&) = delete;
  virtual ~Client() = default;

  /// The time given to Port::set_alarm has come.
  virtual void on_alarm(std::size_t port) = 0;
  virtual void on_link_error(std::size_t port, regs::aer::Cause cause) = 0;
  /// After each CXL.io flit and the TLPs that it ended, and when the link stops.
  virtual void on_arriving(std::size_t /*port*/, const Arriving& /*arriving*/) {}
};

}  // namespace flitlab::io
