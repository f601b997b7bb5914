#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>

#include "c/handle.h"
#include "device/memory.h"

namespace flitlab::capi {

/// The devices whose memory the caller serves.
struct DeviceMemories : Part {
  struct Attached {
    std::deque<flitlab_access> requests;                         ///< Not yet polled.
    std::map<std::uint64_t, device::Memory::Handed> unanswered;  ///< By id.
    std::uint64_t last_id = 0;
  };

  [[nodiscard]] bool any() const { return !by_device.empty(); }

  std::map<std::size_t, Attached> by_device;
};

}  // namespace flitlab::capi
