#pragma once

namespace flitlab::host {

/// A host's CXL.io side.
struct IoConfig {};

}  // namespace flitlab::host
