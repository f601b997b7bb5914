#pragma once

#include <string>

namespace flitlab::fabric {

/// A fabric manager that runs on a host, and works in band.
struct ManagerConfig {
  std::string name;
};

}  // namespace flitlab::fabric
