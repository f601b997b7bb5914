#pragma once

namespace flitlab::sw {

/// The CXL.io pipeline.
struct IoConfig {};

}  // namespace flitlab::sw
