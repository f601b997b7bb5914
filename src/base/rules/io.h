#pragma once

#include <array>

#include "base/rule.h"

namespace flitlab::rules {

inline constexpr Rule kIoAckSequence{
    .id = "io.ack-sequence",
    .clause = "PCIe 6.2 §3.6.2.2",
    .text = "An Ack or Nak names a TLP that awaits its Ack, or the one acknowledged last."};

inline constexpr Rule kIoCreditGrant{
    .id = "io.credit-grant",
    .clause = "PCIe 6.2 §2.6.1",
    .text =
        "A receiver leaves at most 127 header and 2047 data credits unused, and adds none to infinite ones."};

inline constexpr Rule kIoReceiverOverflow{
    .id = "io.receiver-overflow",
    .clause = "PCIe 6.2 §2.6.1.2",
    .text = "A TLP is sent only if the receiver has granted its credits."};

inline constexpr Rule kIoMalformedTlp{
    .id = "io.malformed-tlp",
    .clause = "PCIe 6.2 §2.2.2, §2.3",
    .text = "A TLP has a defined Fmt and Type, and is as long as its header says."};

inline constexpr Rule kIoTlpsPerHalf{.id = "io.tlps-per-half",
                                     .clause = "PCIe 6.2 §4.2.3.4.1",
                                     .text = "Each half of a flit holds at most 8 TLPs, whole or in part."};

inline constexpr Rule kIoNopAlignment{
    .id = "io.nop-alignment",
    .clause = "PCIe 6.2 §4.2.3.4.1",
    .text = "NOP TLPs go on to the next 4 DW boundary, or to the end of the flit."};

inline constexpr Rule kIoFlitMarker{
    .id = "io.flit-marker",
    .clause = "PCIe 6.2 §4.2.3.4.2",
    .text = "A Flit_Marker has a defined Flit_Status, and a TLP in its flit to which that applies."};

inline constexpr Rule kIoTranslation{
    .id = "io.translation",
    .clause = "PCIe 6.2 §2.2.1.2",
    .text = "A TLP has the OHC that its type requires, and can be expressed in both Flit and Non-Flit Mode."};

// Only the checker judges these.
inline constexpr Rule kIoFraming{"io.framing", "PCIe 6.2 §4.2.2.3",
                                 "Outside Flit Mode, CXL.io is a stream of well-formed tokens."};
inline constexpr Rule kIoLcrc{"io.lcrc", "PCIe 6.2 §3.6.2.1",
                              "A TLP leaves with the right LCRC, or else with its inverse and an EDB."};
inline constexpr Rule kIoDllpCrc{"io.dllp-crc", "PCIe 6.2 §3.5.1", "A DLLP leaves with the right CRC."};
inline constexpr Rule kIoSequence{"io.sequence-number", "PCIe 6.2 §3.6.2.1",
                                  "TLPs are numbered without a gap."};
inline constexpr Rule kIoReplay{"io.replay", "PCIe 6.2 §3.6.2.1",
                                "A replayed TLP has the bytes that it had at first."};
inline constexpr Rule kIoErrorIgnored{
    "io.error-ignored", "PCIe 6.2 §3.6.3.1",
    "A TLP that arrived damaged is not acknowledged until it has come again."};
inline constexpr Rule kIoInitFirst{
    "io.init-first", "PCIe 6.2 §3.4.1",
    "A port sends no TLP or UpdateFC until both ports have sent an InitFC of each type."};
inline constexpr Rule kIoEcrc{"io.ecrc", "PCIe 6.2 §2.7.1", "A TLP Digest holds the ECRC."};
inline constexpr Rule kIoRequestFields{"io.request-fields", "PCIe 6.2 §2.2.4.1, §2.2.5, §2.2.7",
                                       "A request has a length, byte enables, traffic class and address "
                                       "format that its type allows, and crosses no 4 KB boundary."};
inline constexpr Rule kIoDirection{
    "io.direction", "PCIe 6.2 §2.2.8, §7.3.3",
    "Configuration requests and broadcasts travel down, and messages to the Root Complex up."};
inline constexpr Rule kIoTagInUse{"io.tag-in-use", "PCIe 6.2 §2.2.6.2",
                                  "No two non-posted requests in flight have the same Transaction ID."};
inline constexpr Rule kIoUnexpectedCompletion{"io.unexpected-completion", "PCIe 6.2 §2.3.2",
                                              "A completion has the Transaction ID of a request in flight."};
inline constexpr Rule kIoCompletionFields{
    "io.completion-fields", "PCIe 6.2 §2.2.9, §2.3.1.1",
    "A completion has a defined status, and the data and Byte Count that its request calls for."};
inline constexpr Rule kIoCompletionClass{
    "io.completion-class", "PCIe 6.2 §2.2.9",
    "A completion has the traffic class and the attributes of its request."};
inline constexpr Rule kIoCompleterId{
    "io.completer-id", "PCIe 6.2 §2.2.9",
    "A configuration write that succeeds is completed under the ID that it named."};

inline constexpr std::array kIoRules{&kIoAckSequence,      &kIoCreditGrant,
                                     &kIoReceiverOverflow, &kIoMalformedTlp,
                                     &kIoTlpsPerHalf,      &kIoNopAlignment,
                                     &kIoFlitMarker,       &kIoTranslation,
                                     &kIoFraming,          &kIoLcrc,
                                     &kIoDllpCrc,          &kIoSequence,
                                     &kIoReplay,           &kIoErrorIgnored,
                                     &kIoInitFirst,        &kIoEcrc,
                                     &kIoRequestFields,    &kIoDirection,
                                     &kIoTagInUse,         &kIoUnexpectedCompletion,
                                     &kIoCompletionFields, &kIoCompletionClass,
                                     &kIoCompleterId};

}  // namespace flitlab::rules
