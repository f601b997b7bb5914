#pragma once

#include <cstddef>
#include <cstdint>

#include "wire/message.h"
#include "wire/tlp.h"

namespace flitlab::link {

/// The transaction layer of a host, a switch or a device. It may use any port from inside these calls.
class PortOwner {
 public:
  PortOwner() = default;
  PortOwner(const PortOwner&) = delete;
  PortOwner(PortOwner&&) = delete;
  PortOwner& operator=(const PortOwner&) = delete;
  PortOwner& operator=(PortOwner&&) = delete;
  virtual ~PortOwner() = default;

  /// The message holds a receive buffer until Port::release.
  virtual void on_message(std::size_t port, const wire::Message& message) = 0;
  /// The TLP frees its receive buffer on return, unless Port::keep_tlp is called.
  virtual void on_tlp(std::size_t port, const wire::Tlp& tlp) = 0;
  /// The port's transmit queues may have shrunk, as Port::await_room asked to know.
  virtual void on_room(std::size_t /*port*/) {}
  /// The same for its queues of TLPs, as Port::await_tlp_room asked to know.
  virtual void on_tlp_room(std::size_t port) { on_room(port); }
  /// The partner has signalled viral, and may do so again. `ld_ids` is its Viral LD-ID Vector.
  virtual void on_viral(std::size_t /*port*/, std::uint16_t /*ld_ids*/) {}
  /// CXL.io has reached DL_Active.
  virtual void on_link_up(std::size_t /*port*/) {}
  /// The port has emptied its queues and its receive buffers. None of those is to be released.
  virtual void on_link_down(std::size_t /*port*/) {}
};

}  // namespace flitlab::link
