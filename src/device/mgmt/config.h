#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "base/time.h"
#include "mgmt/config.h"

namespace flitlab::device {

enum class Persistence : std::uint8_t { kPartitionable, kVolatile, kPersistent };

struct MgmtConfig {
  std::optional<std::uint8_t> eid;  ///< None: outside managers reach it through a switch alone.
  mgmt::Config cci;
  Persistence persistence = Persistence::kPartitionable;  ///< What is partitionable starts as volatile.
  std::uint64_t label_storage = 128U << 10U;              ///< Of each logical device.
  Duration sanitize_time = std::chrono::microseconds{5};
  std::int16_t temperature = 40;  ///< In degrees Celsius.
};

}  // namespace flitlab::device
