#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "link/ports.h"

namespace flitlab::sw {

/// Stops admitting: new requests stay in their receive buffers, while the answers to earlier ones go on.
class Gate {
 public:
  /// Where what is let in goes.
  struct Inside {
    std::function<void(std::size_t, const wire::Message&)> message;
    std::function<void(std::size_t, const wire::Tlp&)> tlp;
  };
  /// A device's request may need a snoop, CXL.mem or the switch above to end, so it is stopped first.
  enum class Stops : std::uint8_t { kNothing, kDeviceRequests, kRequests };

  /// The first `upstream_ports` of `ports` lead to hosts.
  Gate(const link::Ports& ports, std::size_t upstream_ports, Inside inside)
      : ports_{ports}, upstream_ports_{upstream_ports}, inside_{std::move(inside)}, held_(ports.size()) {}

  /// False: it would hold nothing.
  [[nodiscard]] bool watchful() const { return watchful_; }
  [[nodiscard]] bool stops_tlps(std::size_t port) const {
    return held_[port].stops >= (port < upstream_ports_ ? Stops::kRequests : Stops::kDeviceRequests);
  }

  /// In-band management is posted too, so writes go on through the port by which the manager reaches the
  /// switch.
  void stop(Stops stops, std::optional<std::size_t> managers_port = {});
  void open();
  /// Each port stays shut until its link has gone down, and opens then.
  void shut_until_down();

  // True if it has kept it.
  bool hold(std::size_t port, const wire::Message& message);
  bool hold(std::size_t port, const wire::Tlp& tlp);
  void handle_link_down(std::size_t port);

 private:
  struct HeldTlp {
    wire::Tlp tlp;
    std::optional<io::Charge> buffer;
  };
  struct Held {
    Stops stops = Stops::kNothing;
    bool until_down = false;
    std::vector<wire::Message> messages;
    std::vector<HeldTlp> tlps;
  };

  void let_in(std::size_t port, const HeldTlp& held);

  bool watchful_ = false;
  const link::Ports& ports_;
  std::size_t upstream_ports_;
  Inside inside_;
  std::vector<Held> held_;
  std::optional<std::size_t> managers_port_;
};

}  // namespace flitlab::sw
