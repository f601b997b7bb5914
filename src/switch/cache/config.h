#pragma once

namespace flitlab::sw {

/// The CXL.cache pipeline.
struct CacheConfig {};

}  // namespace flitlab::sw
