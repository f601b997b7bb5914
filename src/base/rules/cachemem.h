#pragma once

#include <array>

#include "base/rule.h"

namespace flitlab::rules {

inline constexpr Rule kSlotFormat{"cachemem.slot-format", "CXL 2.0 §4.2.2",
                                  "A slot has a defined format, and holds no MAC unless the link is encrypted."};
inline constexpr Rule kDataSlot{"cachemem.data-slot", "CXL 2.0 §4.2.5",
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
inline constexpr Rule kInitFirst{"cachemem.init-first", "CXL 2.0 §4.2.7",
                                 "INIT.Param is sent once, before any other flit but RETRY."};
inline constexpr Rule kCreditOverrun{"cachemem.credit-overrun", "CXL 2.0 §4.2.2",
                                     "A message is sent only against a credit for its channel."};
inline constexpr Rule kAckOverrun{"cachemem.ack-overrun", "CXL 2.0 §4.2.8.1",
                                  "No more flits are acknowledged than were sent."};
inline constexpr Rule kRetrySequence{"cachemem.retry-sequence", "CXL 2.0 §4.2.8.3",
                                     "RETRY.Req names a flit that has not been acknowledged, or the next new one."};
inline constexpr Rule kUnexpectedRetryAck{"cachemem.unexpected-retry-ack", "CXL 2.0 §4.2.8.4",
                                          "RETRY.Ack answers a RETRY.Req."};
inline constexpr Rule kUnsupportedMessage{"cachemem.unsupported-message", "CXL 2.0 §3.2, §3.3", "A component is sent only messages of the flows in which it takes part."};
inline constexpr Rule kMemResponse{"mem.unexpected-response", "CXL 2.0 §3.3",
                                   "A response has the tag of a request in flight, and suits that request."};

inline constexpr std::array kCacheMemRules{
    &kSlotFormat, &kDataSlot,      &kDataHeaders, &kTransferSize,  &kMessagesPerFlit,    &kControlType, &kInitFirst,
    &kCreditOverrun, &kAckOverrun, &kRetrySequence, &kUnexpectedRetryAck, &kUnsupportedMessage,   &kMemResponse};

}  // namespace flitlab::rules
