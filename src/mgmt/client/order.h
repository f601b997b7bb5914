#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "wire/cci/vendor.h"
#include "wire/mctp.h"

// What a fabric manager can be asked to do. Each may take many commands.

namespace flitlab::mgmt::client {

namespace cci = wire::cci;
using wire::mctp::Eid;

namespace op {

struct Identify {};
struct ListPorts {};
struct ListVcss {};
struct GetHealth {};

/// One command whose answer tells nothing: a bind, an unbind, a port's reset.
struct Plain {
  std::uint16_t opcode = 0;
  Bytes payload;
};

struct Raw {
  std::uint16_t opcode = 0;
  Bytes payload;
  std::optional<std::uint8_t> port;  ///< To tunnel to.
  std::optional<std::uint8_t> ld;    ///< To tunnel on to from there.
};

/// Sets the `sizes`, if there are any, and shows the allocations.
struct Allocate {
  std::uint8_t port = 0;
  std::uint8_t first = 0;
  std::vector<std::uint64_t> sizes;  ///< In bytes, from logical device `first` on.
};

/// Sets what is given, and shows it all.
struct Qos {
  std::uint8_t port = 0;
  std::uint8_t first = 0;
  std::vector<std::uint8_t> allocated;  ///< In 256ths, from logical device `first` on.
  std::vector<std::uint8_t> limits;
  std::optional<bool> egress_congestion;
  std::optional<bool> throughput_reduction;
  std::optional<std::uint8_t> moderate_percent;
  std::optional<std::uint8_t> severe_percent;
  std::optional<std::uint8_t> sample_interval;
  std::optional<std::uint16_t> req_cmp_basis;
  std::optional<std::uint8_t> collection_interval;
};

struct ListMrds {
  std::optional<std::uint8_t> vcs;  ///< None: all.
};

/// Takes effect on all its switches or on none.
struct ChangeMrds {
  std::map<Eid, std::vector<cci::MrdEntry>> entries;
};

struct AccessRegisters {
  std::vector<cci::RegisterAccess> accesses;
};

struct GetEvents {
  bool clear = false;
};

/// Of all the order's switches together.
struct Reset {
  bool keep_links = false;
};

}  // namespace op

using Operation =
    std::variant<op::Identify, op::ListPorts, op::ListVcss, op::GetHealth, op::Plain, op::Raw, op::Allocate,
                 op::Qos, op::ListMrds, op::ChangeMrds, op::AccessRegisters, op::GetEvents, op::Reset>;

struct Order {
  std::vector<Eid> switches;  ///< In a cascade, the upper ones first.
  Operation operation;
};

/// More than any component takes, so that its refusal can be tried.
inline constexpr std::size_t kMaxRawPayload = 4096;

/// As in MrdEntry::attributes.
constexpr std::uint8_t mrd_attributes(bool writable, bool secure, bool cacheable) {
  return static_cast<std::uint8_t>((writable ? 1U : 0U) | (secure ? 2U : 0U) | (cacheable ? 4U : 0U));
}

}  // namespace flitlab::mgmt::client
