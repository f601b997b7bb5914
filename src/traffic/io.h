#pragma once

namespace flitlab::traffic {

/// What a source of CXL.io traffic has beyond Config.
struct IoConfig {};

}  // namespace flitlab::traffic
