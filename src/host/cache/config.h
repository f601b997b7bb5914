#pragma once

namespace flitlab::host {

/// A host's CXL.cache side.
struct CacheConfig {};

}  // namespace flitlab::host
