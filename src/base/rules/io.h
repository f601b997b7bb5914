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

inline constexpr std::array kIoRules{&kIoAckSequence, &kIoCreditGrant, &kIoReceiverOverflow,
                                     &kIoMalformedTlp};

}  // namespace flitlab::rules
