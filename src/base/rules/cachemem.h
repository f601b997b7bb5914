#pragma once

#include <array>

#include "base/rule.h"

namespace flitlab::rules {

inline constexpr Rule kSlotFormat{
    "cachemem.slot-format", "CXL 2.0 §4.2.2",
    "A slot has a defined format, and holds no MAC unless the link is encrypted."};
inline constexpr Rule kDataSlot{
    "cachemem.data-slot", "CXL 2.0 §4.2.5",
    "Data follows its header in the next slots that can hold it, and nowhere else."};
inline constexpr Rule kDataHeaders{
    "cachemem.data-headers", "CXL 2.0 §4.2.5",
    "A flit holds one data header, or one multi-data-header slot with at least two, all of whole lines."};
inline constexpr Rule kTransferSize{"cachemem.transfer-size", "CXL 2.0 §4.2.2",
                                    "M2S data is 64 bytes, and only M2S and D2H data has byte enables."};
inline constexpr Rule kMessagesPerFlit{"cachemem.messages-per-flit", "CXL 2.0 §4.2.5",
                                       "A flit holds no more messages of a channel than the limit for it."};
inline constexpr Rule kControlType{"cachemem.control-type", "CXL 2.0 §4.2.6",
                                   "A control flit is LLCRD, RETRY or INIT, of a defined subtype."};
inline constexpr Rule kStaticBits{"cachemem.static-bits", "CXL 2.0 §4.2.2",
                                  "The static bits of a control flit are zero."};
inline constexpr Rule kMdhDisabled{"cachemem.mdh-disabled", "CXL 2.0 §4.2.5",
                                   "No multi-data-header slot is sent while MDH Disable is set."};
inline constexpr Rule kLdId{
    "mld.ld-id", "CXL 2.0 §2.4.1",
    "On an MLD link, each TLP and each CXL.mem message names a logical device that exists."};
inline constexpr Rule kInitFirst{"cachemem.init-first", "CXL 2.0 §4.2.7",
                                 "INIT.Param is sent once, before any other flit but RETRY."};
inline constexpr Rule kCreditOverrun{"cachemem.credit-overrun", "CXL 2.0 §4.2.2",
                                     "A message is sent only against a credit for its channel."};
inline constexpr Rule kAckOverrun{"cachemem.ack-overrun", "CXL 2.0 §4.2.8.1",
                                  "No more flits are acknowledged than were sent."};
inline constexpr Rule kRetrySequence{
    "cachemem.retry-sequence", "CXL 2.0 §4.2.8.3",
    "RETRY.Req names a flit that has not been acknowledged, or the next new one."};
inline constexpr Rule kUnexpectedRetryAck{"cachemem.unexpected-retry-ack", "CXL 2.0 §4.2.8.4",
                                          "RETRY.Ack answers a RETRY.Req."};
inline constexpr Rule kUnsupportedMessage{
    "cachemem.unsupported-message", "CXL 2.0 §3.2, §3.3",
    "A component is sent only messages of the flows in which it takes part."};
inline constexpr Rule kMemResponse{"mem.unexpected-response", "CXL 2.0 §3.3",
                                   "A response has the tag of a request in flight, and suits that request."};

// 256B flits.
inline constexpr Rule kSlotFormat256{"cachemem.slot-format-256", "CXL 3.1 §4.3.2",
                                     "A slot has a format that is defined for its direction."};
inline constexpr Rule kRollover{
    "cachemem.rollover", "CXL 3.1 §4.3.4",
    "An H or HS slot holds data headers only if at most 16 data slots are still to be sent."};
inline constexpr Rule kFirstDataHeader{"cachemem.first-data-header", "CXL 3.1 §4.3.4",
                                       "In a slot of data headers the first is valid."};
inline constexpr Rule kTightlyPacked{
    "cachemem.tightly-packed", "CXL 3.1 §4.3.4",
    "Within a group of four slots, a message takes the first place for its channel."};
inline constexpr Rule kMessageRate{
    "cachemem.message-rate", "CXL 3.1 §4.3.4",
    "A 128B group of slots holds no more messages of a channel than the limit for it."};
inline constexpr Rule kTrailer{"cachemem.trailer", "CXL 3.1 §4.3.3.2",
                               "A DRS has no trailer unless extended metadata is enabled."};
inline constexpr Rule kCreditCode{
    "cachemem.credit-code", "CXL 3.1 §4.3.5",
    "The CRD field holds codes that are defined for the direction of the link."};
inline constexpr Rule kControlType256{
    "cachemem.control-type-256", "CXL 3.1 §4.3.6",
    "A control message is INIT.Param, Viral or Poison, unless the link is encrypted."};
inline constexpr Rule kInitFirst256{
    "cachemem.init-first-256", "CXL 3.1 §4.3.6.1",
    "INIT.Param is sent once, before any message, credit or other control message."};
inline constexpr Rule kEmptyFlit{"cachemem.empty-flit", "CXL 3.1 §4.3.8.1",
                                 "A flit marked Empty holds no message, data or credit."};

// Only the checker judges these.
inline constexpr Rule kFlitCrc{"cachemem.crc", "CXL 2.0 §4.2.8.7, §4.2.9",
                               "A flit leaves with the right CRC, unless its port is signalling viral."};
inline constexpr Rule kInitTooEarly{
    "cachemem.init-too-early", "CXL 2.0 §4.2.7",
    "A port sends INIT.Param only after it has received a flit with a good CRC."};
inline constexpr Rule kRetryFraming{"cachemem.retry-framing", "CXL 2.0 §4.2.8.4",
                                    "Five RETRY.Frame flits come right before a RETRY.Req or a RETRY.Ack."};
inline constexpr Rule kReplay{"cachemem.replay", "CXL 2.0 §4.2.8.3",
                              "RETRY.Ack is followed by the flits from ESeq on, unchanged and in order."};
inline constexpr Rule kRetryBuffer{"cachemem.retry-buffer", "CXL 2.0 §4.2.8.1",
                                   "The flits that await their acknowledgement never fill the retry buffer."};
inline constexpr Rule kErrorIgnored{
    "cachemem.error-ignored", "CXL 2.0 §4.2.8.5.1",
    "A flit that arrived with a bad CRC is not acknowledged until it has come again."};
inline constexpr Rule kRetryAfterRetrain{
    "cachemem.retry-after-retrain", "CXL 2.0 §4.2.8.6",
    "After a Recovery, a port sends RETRY.Req before any new flit that has a header."};
inline constexpr Rule kOpcode{"cachemem.opcode", "CXL 2.0 §3.2.4, §3.3", "A message has a defined opcode."};
inline constexpr Rule kMemTagInUse{"mem.tag-in-use", "CXL 2.0 §3.3.3, §3.3.4",
                                   "No two requests in flight to a logical device have the same tag."};

inline constexpr std::array kCacheMemRules{&kSlotFormat,
                                           &kDataSlot,
                                           &kDataHeaders,
                                           &kTransferSize,
                                           &kMessagesPerFlit,
                                           &kControlType,
                                           &kStaticBits,
                                           &kMdhDisabled,
                                           &kInitFirst,
                                           &kCreditOverrun,
                                           &kAckOverrun,
                                           &kRetrySequence,
                                           &kUnexpectedRetryAck,
                                           &kUnsupportedMessage,
                                           &kMemResponse,
                                           &kLdId,
                                           &kSlotFormat256,
                                           &kRollover,
                                           &kFirstDataHeader,
                                           &kTightlyPacked,
                                           &kMessageRate,
                                           &kTrailer,
                                           &kCreditCode,
                                           &kControlType256,
                                           &kInitFirst256,
                                           &kEmptyFlit,
                                           &kFlitCrc,
                                           &kInitTooEarly,
                                           &kRetryFraming,
                                           &kReplay,
                                           &kRetryBuffer,
                                           &kErrorIgnored,
                                           &kRetryAfterRetrain,
                                           &kOpcode,
                                           &kMemTagInUse};

}  // namespace flitlab::rules
