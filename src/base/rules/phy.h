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

// Only the checker judges these.
inline constexpr Rule kTrainingSet{"phy.training-set", "PCIe 6.2 §4.2.5.1",
                                   "A TS1 or TS2 has its identifiers, its parity and a defined rate, and a "
                                   "Modified TS says the same on every lane."};
inline constexpr Rule kPollingCount{"phy.polling-count", "PCIe 6.2 §4.2.7.2.1",
                                    "A port sends 1024 TS1 in Polling.Active before it sends a TS2."};
inline constexpr Rule kTs2Handshake{
    "phy.ts2-handshake", "PCIe 6.2 §4.2.7.2.3, §4.2.7.3.5, §4.2.7.4.4",
    "A port goes on from TS2 only after it has received 8 of them, and has sent 16 since the first."};
inline constexpr Rule kRecoveryLock{
    "phy.recovery-lock", "PCIe 6.2 §4.2.7.4.1",
    "A port in Recovery.RcvrLock sends TS2 only after it has received 8 training sets."};
inline constexpr Rule kTrainingTimeout{"phy.training-timeout", "PCIe 6.2 §4.2.6, §4.2.7",
                                       "A port leaves a substate no later than 50% after its timeout."};
inline constexpr Rule kRateChange{
    "phy.rate-change", "PCIe 6.2 §4.2.7.4.3",
    "The rate rises only in electrical idle, and to one that both ports have advertised."};
inline constexpr Rule kModifiedTsGate{
    "phy.modified-ts-gate", "PCIe 6.2 §4.2.7.3.2",
    "Modified TS are sent only if both ports announced them in Polling, and the partner 32 GT/s too."};
inline constexpr Rule kIllegalEnables{"phy.illegal-enables", "CXL 3.1 Table 6-11",
                                      "Phase 2 of negotiation enables either PCIe or CXL.io, 68B flits only "
                                      "without Flit Mode, and PBR only with it."};
inline constexpr Rule kEchoIgnored{
    "phy.echo-ignored", "CXL 3.1 §6.4.1.1",
    "A Downstream Port ends Configuration as CXL only if its enables have come back unchanged."};
inline constexpr Rule kFlitOutOfPlace{"phy.flit-out-of-place", "CXL 3.1 §6.2, §6.4.1.1",
                                      "A flit has the size that training chose, lies in a data stream, and "
                                      "in CXL mode travels at 8 GT/s or more."};
inline constexpr Rule kProtocolId{
    "phy.protocol-id", "CXL 3.1 §6.2.2, Table 6-2",
    "A 68B flit has twice the same protocol ID, of a protocol that negotiation enabled."};
inline constexpr Rule kRecoveryOwed{
    "phy.recovery-owed", "CXL 3.1 §5.2, Table 6-3",
    "A port that receives a corrupt 68B ALMP, or a protocol ID that it must drop, goes to Recovery."};
inline constexpr Rule kFlitCodes{
    "phy.flit-codes", "CXL 3.1 §6.2.3.1, §6.2.3.2",
    "A 256B flit leaves with the right FEC, and a CRC that is right or exactly inverted."};
inline constexpr Rule kFlitSequence{
    "phy.sequence-number", "PCIe 6.2 §4.2.3.4.2.1",
    "Payload flits are numbered without a gap, and at most 511 await their Ack."};
inline constexpr Rule kFlitReplay{"phy.replay", "PCIe 6.2 §4.2.3.4.2.1.7",
                                  "A replayed flit has the type and the payload that it had at first."};
inline constexpr Rule kFlitErrorIgnored{
    "phy.error-ignored", "PCIe 6.2 §4.2.3.4.2.1.5",
    "A flit that arrived invalid is not acknowledged until it has come again."};
inline constexpr Rule kIoThrottle{
    "phy.io-throttle", "CXL 3.1 §6.4.1.3.2",
    "If the Upstream Port asks for it, no two CXL.io flits go to it back to back at 64 GT/s."};

inline constexpr std::array kPhyRules{
    &kEnableNotOffered,   &kEchoMismatch,    &kRetimerMismatch,  &kRetimerSetsBit, &kAckOutOfRange,
    &kZeroSequenceNumber, &kFlitType,        &kTrainingSet,      &kPollingCount,   &kTs2Handshake,
    &kRecoveryLock,       &kTrainingTimeout, &kRateChange,       &kModifiedTsGate, &kIllegalEnables,
    &kEchoIgnored,        &kFlitOutOfPlace,  &kProtocolId,       &kRecoveryOwed,   &kFlitCodes,
    &kFlitSequence,       &kFlitReplay,      &kFlitErrorIgnored, &kIoThrottle};

}  // namespace flitlab::rules
