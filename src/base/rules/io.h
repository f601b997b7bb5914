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

inline constexpr std::array kIoRules{&kIoAckSequence,  &kIoCreditGrant, &kIoReceiverOverflow,
                                     &kIoMalformedTlp, &kIoTlpsPerHalf, &kIoNopAlignment,
                                     &kIoFlitMarker,   &kIoTranslation};

}  // namespace flitlab::rules
