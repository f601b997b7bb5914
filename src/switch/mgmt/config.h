#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"
#include "mgmt/config.h"

namespace flitlab::sw {

/// Non-volatile storage that outlasts the run.
struct Storage {
  std::optional<Bytes> saved;  ///< A SavedState that fits the switch, which starts from it.
  std::function<Expected<>(const Bytes&)> save;
};

/// The management engine.
struct MgmtConfig {
  mgmt::Config cci;
  bool priority = true;
  std::optional<unsigned> manager_port;  ///< The upstream port whose mailbox is the fabric manager's.
  bool compact = false;
  std::uint16_t compact_vendor = 0x1D93;
  bool drop_probes = false;  ///< A fault.
  Storage storage;
};

}  // namespace flitlab::sw
