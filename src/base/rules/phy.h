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

inline constexpr std::array kPhyRules{&kEnableNotOffered, &kEchoMismatch, &kRetimerMismatch};

}  // namespace flitlab::rules
