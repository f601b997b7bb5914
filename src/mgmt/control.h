#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>

#include "base/random.h"
#include "wire/layout.h"
#include "wire/mctp.h"

namespace flitlab::mgmt {

/// The MCTP control commands of a simple endpoint, and the EID that they set (DSP0236).
class Control {
 public:
  /// Of a request, after the message type: its flags and instance, and the command.
  static constexpr std::size_t kHeaderBytes = 2;
  static constexpr std::uint8_t kRequest = 0x80;

  /// `eid` is the static one, if it is not null. The UUID is drawn from `random`.
  Control(wire::mctp::Eid eid, Random random);

  [[nodiscard]] wire::mctp::Eid eid() const { return eid_; }

  /// Both are without the message type. Each `bus` discovers the endpoint for itself.
  std::optional<Bytes> respond(std::span<const std::uint8_t> request, std::uint64_t bus, bool broadcast);
  void forget(std::uint64_t bus) { discovered_.erase(bus); }

 private:
  using Data = std::span<const std::uint8_t>;

  // Each gives the completion code, and what follows it.
  std::optional<Bytes> execute(std::uint8_t command, Data data, std::uint64_t bus);
  Bytes set_eid(Data data, std::uint64_t bus);

  wire::mctp::Eid static_eid_;
  wire::mctp::Eid eid_;
  wire::Uuid uuid_{};
  std::set<std::uint64_t> discovered_;
};

}  // namespace flitlab::mgmt
