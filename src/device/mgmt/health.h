#pragma once

#include <cstdint>

#include "device/mgmt/subject.h"
#include "wire/cci/memory_device.h"

namespace flitlab::device {

/// Health, alerts and the shutdown state (CXL 3.1 §8.2.9.9.3). The media neither wear nor correct errors.
class Health {
 public:
  explicit Health(const Subject& subject);

  void reset();
  [[nodiscard]] cci::HealthInfo info() const;

 private:
  [[nodiscard]] cci::HealthInfo::Level temperature_level() const;
  [[nodiscard]] Verdict check(const cci::SetAlertConfig& input) const;
  void apply(const cci::SetAlertConfig& input);
  void set_alerts(const cci::AlertConfig& alerts);

  Subject subject_;
  cci::AlertConfig alerts_;
  bool dirty_ = false;
  std::uint32_t dirty_shutdowns_ = 0;
};

}  // namespace flitlab::device
