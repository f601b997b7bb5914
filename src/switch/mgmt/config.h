#pragma once

#include "mgmt/config.h"

namespace flitlab::sw {

/// The management engine.
struct MgmtConfig {
  mgmt::Config cci;
};

}  // namespace flitlab::sw
