#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "wire/tlp.h"

namespace flitlab::host {

/// A function's configuration space, as the host read it.
struct ConfigDump {
  std::size_t segment = 0;
  wire::Bdf id{};
  std::vector<std::uint32_t> dwords;
};

}  // namespace flitlab::host
