#pragma once

namespace flitlab::traffic {

/// What a source of CXL.cache traffic has beyond Config.
struct CacheConfig {};

}  // namespace flitlab::traffic
