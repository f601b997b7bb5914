#pragma once

#include <cstdint>
#include <optional>

#include "mgmt/config.h"

namespace flitlab::device {

struct MgmtConfig {
  std::optional<std::uint8_t> eid;  ///< None: outside managers reach it through a switch alone.
  mgmt::Config cci;
};

}  // namespace flitlab::device
