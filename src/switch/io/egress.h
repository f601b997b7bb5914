#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/ring.h"
#include "link/ports.h"

namespace flitlab::sw {

/// The queues in which routed TLPs wait for the physical ports, and the arbiters among them.
///
/// Each pair of ingress and egress has its own, so a full port holds up only what goes to it. A TLP keeps its
/// receive buffer until it is in the egress port, and so the senders are held back by credits. In one pair a
/// posted request is passed by nothing, and passes what cannot move (PCIe 6.2 §2.4.1).
class IoEgress {
 public:
  struct Buffer {
    std::size_t port = 0;
    io::Charge charge;
    std::uint32_t link_ups = 0;  ///< Of that port when the TLP came, to tell if its buffer is still there.
  };
  /// The copies of a broadcast share one. Null: the TLP takes no receive buffer.
  using Hold = std::shared_ptr<const Buffer>;

  explicit IoEgress(const link::Ports& ports) : ports_{ports}, sides_(ports.size()) {}

  void set_weight(std::size_t ingress, unsigned weight) { sides_[ingress].weight = weight; }

  /// Keeps the buffer of the TLP that the port is delivering.
  Hold keep(std::size_t ingress);
  /// The last holder frees the buffer.
  void let_go(Hold hold);

  void push(std::size_t ingress, std::size_t egress, wire::Tlp tlp, Hold hold);
  /// Nothing waits here for that port, and it has room.
  [[nodiscard]] bool is_clear(std::size_t egress, wire::FcType type) const {
    return sides_[egress].inputs.empty() && ports_[egress].has_room(type);
  }
  [[nodiscard]] bool holds(std::size_t ingress, std::size_t egress) const {
    return sides_[egress].inputs.contains(ingress);
  }
  /// No TLP is in a pipeline or in a queue here.
  [[nodiscard]] bool empty() const;
  void handle_room(std::size_t egress);
  /// What waits for that port is dropped.
  void handle_link_down(std::size_t port);

  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  struct Entry {
    std::uint64_t order = 0;
    wire::Tlp tlp;
    Hold hold;
  };
  using Input = std::array<Ring<Entry>, wire::kFcTypes.size()>;
  struct Turn {
    std::size_t ingress = 0;  // Or the next that has something.
    unsigned sent = 0;
  };
  struct Side {
    std::map<std::size_t, Input> inputs;  // Those that wait for this port.
    std::array<Turn, wire::kFcTypes.size()> turns{};
    unsigned weight = 1;
    std::uint32_t link_ups = 0;
    std::size_t kept = 0;  // Of its receive buffers.
  };

  bool send_one(std::size_t egress, wire::FcType type);
  void leave(std::size_t egress, wire::Tlp tlp, Hold hold);

  const link::Ports& ports_;
  std::vector<Side> sides_;
  std::uint64_t pushed_ = 0;
};

}  // namespace flitlab::sw
