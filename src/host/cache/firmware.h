#pragma once

#include <map>

#include "base/error.h"
#include "base/task.h"
#include "host/io/enumerator.h"
#include "host/io/register_bus.h"

namespace flitlab::host {

/// For each device that has a cache: its CacheID, or why the cache could not be enabled.
using Caches = std::map<Path, Expected<unsigned>>;

/// `hierarchy` must outlive the task.
Task<Caches> enable_caches(RegisterBus* bus, const Hierarchy* hierarchy);

}  // namespace flitlab::host
