#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "mgmt/component.h"
#include "mgmt/control.h"
#include "wire/mctp.h"

namespace flitlab::mgmt {

namespace mctp = wire::mctp;

/// An MCTP endpoint: it joins packets, answers the control commands, and hands CCI messages to its component.
class Endpoint {
 public:
  /// The way by which a packet has come, and back.
  struct Path {
    std::uint64_t id = 0;          ///< Each way has its own. Those from kOutOfBand on are for sockets.
    std::optional<unsigned> port;  ///< Of the component, if it is in band.
    std::function<void(const mctp::Packet&)> send;
    std::size_t room = cci::kMaxPayload;  ///< For the payload of a response.
  };
  static constexpr std::uint64_t kOutOfBand = std::uint64_t{1} << 32U;

  struct Errors {
    std::uint64_t bad_checksum = 0;
    std::uint64_t invalid_type = 0;
    std::uint64_t malformed =
        0;  ///< Frames, packets and messages that cannot be read, or break a rule of MCTP.
    std::uint64_t incomplete = 0;  ///< Messages that lost a packet.
  };

  /// `component` must outlive it. With the null EID it has none until it is given one.
  Endpoint(Component& component, mctp::Eid eid);

  [[nodiscard]] mctp::Eid eid() const { return control_.eid(); }
  [[nodiscard]] bool takes(mctp::Eid destination) const {
    return destination == eid() || destination == mctp::kNullEid || destination == mctp::kBroadcastEid;
  }
  [[nodiscard]] Component& component() { return component_; }

  /// Drops a packet that is for another EID.
  void handle_packet(const Path& path, const mctp::Packet& packet);
  /// That way is closed.
  void forget(std::uint64_t path);

  /// For a binding to count what it could not hand over.
  [[nodiscard]] Errors& binding_errors() { return errors_; }
  [[nodiscard]] Errors errors() const;

 private:
  void handle_control(const Path& path, const mctp::Message& message);
  void handle_cci(const Path& path, const mctp::Message& message);
  void send(const Path& path, mctp::Message envelope, mctp::Type type, const Bytes& body) const;

  Component& component_;
  Control control_;
  mctp::Reassembler reassembler_;
  Errors errors_;
};

}  // namespace flitlab::mgmt
