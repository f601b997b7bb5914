#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "verify/compliance/bench.h"

namespace flitlab::compliance {

/// Notes which drivers the two hosts of the managed switch have loaded, marks the analyzers, and tells later
/// what a step did to each device.
class Witness {
 public:
  explicit Witness(Bench& bench);

  void expect_unloaded(std::string_view device) const;
  /// That, and its link went through Detect.
  void expect_link_down(std::string_view sld) const;
  /// Its driver is the same, and its link has not left L0.
  void expect_unaffected(std::string_view device) const;
  /// So are all its devices. It got no interrupt, and its traffic came to no harm.
  void expect_host_unaffected(std::string_view host) const;

 private:
  struct Driver {
    std::string_view host;
    std::shared_ptr<const bool> unloaded;
  };

  Bench& bench_;
  std::map<std::string_view, Driver> drivers_;  // By device.
};

}  // namespace flitlab::compliance
