#pragma once

#include <array>

#include "base/rule.h"

namespace flitlab::rules {

inline constexpr Rule kEnableNotOffered{
    "phy.enable-not-offered", "CXL 3.1 §6.4.1.1",
    "In phase 2 of negotiation the Downstream Port enables only what the Upstream Port offered in phase 1."};
inline constexpr Rule kEchoMismatch{
    "phy.echo-mismatch", "CXL 3.1 §6.4.1.1",
    "In phase 2 of negotiation the Upstream Port echoes the Flex Bus enable bits exactly."};
inline constexpr Rule kRetimerMismatch{
    "phy.retimer-mismatch", "CXL 3.1 §6.4.1.2.1",
    "Configuration.Complete shows as many retimers as Polling.Configuration did."};
inline constexpr Rule kRetimerSetsBit{"phy.retimer-sets-bit", "CXL 3.1 Table 6-11",
                                      "A retimer sets no bit of a Modified TS but those that truly declare "
                                      "its presence and its CXL awareness."};
inline constexpr Rule kAckOutOfRange{
    "phy.ack-out-of-range", "PCIe 6.2 §4.2.3.4.2.1.4",
    "An Ack or Nak names the flit last acknowledged, or one that is outstanding."};
inline constexpr Rule kZeroSequenceNumber{
    "phy.zero-sequence-number", "PCIe 6.2 §4.2.3.4.2.1.5",
    "Only IDLE flits have the explicit sequence number 0, and none comes after the handshake has begun."};
inline constexpr Rule kFlitType{"phy.flit-type", "CXL 3.1 §6.2.3.1.1.1",
                                "A 256B flit has a type that negotiation enabled."};

inline constexpr std::array kPhyRules{&kEnableNotOffered, &kEchoMismatch,  &kRetimerMismatch,
                                      &kRetimerSetsBit,   &kAckOutOfRange, &kZeroSequenceNumber,
                                      &kFlitType};

}  // namespace flitlab::rules
