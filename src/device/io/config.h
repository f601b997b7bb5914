#pragma once

namespace flitlab::device {

/// A device's CXL.io side.
struct IoConfig {};

}  // namespace flitlab::device
