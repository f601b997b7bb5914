#pragma once

#include "base/ids.h"
#include "coherence/holders.h"
#include "wire/cache.h"

namespace flitlab::coherence {

/// An entry of a switch's snoop filter, as it is saved.
struct TrackedLine {
  Hpa line{};
  Holders holders;
  wire::Mesi state = wire::Mesi::kInvalid;  ///< Of the switch's own copy, if it snoops by itself.
  wire::Block block;
};

}  // namespace flitlab::coherence
