#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "device/cache/config.h"
#include "device/dram_config.h"
#include "device/io/config.h"
#include "device/mgmt/config.h"
#include "regs/interleave.h"

namespace flitlab::device {

struct Config {
  std::uint64_t capacity = std::uint64_t{16} << 30U;  ///< A multiple of 256 MiB, the unit of HDM decoders.
  Duration latency = std::chrono::nanoseconds{60};    ///< Of the media, for reads and writes alike.
  std::optional<double> bandwidth = 38.4e9;           ///< Of the media, in bytes a second. None: unlimited.
  std::optional<unsigned> queue;  ///< Requests that the device works on at once. None: enough for any link.
  unsigned type = 3;
  std::optional<unsigned> logical_devices;  ///< None: it is no MLD.
  DramConfig dram;
  IoConfig io;
  CacheConfig cache;
  MgmtConfig mgmt;

  [[nodiscard]] bool has_cache() const { return type != 3; }
  [[nodiscard]] bool has_memory() const { return type != 1; }
  /// Of each logical device, or of the whole device if it is no MLD.
  [[nodiscard]] std::uint64_t share() const {
    return has_memory() ? capacity / logical_devices.value_or(1) / regs::kHdmUnit * regs::kHdmUnit : 0;
  }
};

}  // namespace flitlab::device
