#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "verify/compliance/rig.h"

namespace flitlab::fabric {
struct Description;
}

namespace flitlab::compliance {

/// Changes each system that a test builds, to show that the test can fail.
using Tamper = std::function<void(fabric::Description&)>;

/// One run of one test. It goes on after a criterion has failed, and the first failure is its reason.
class Trial {
 public:
  enum class Result : std::uint8_t { kPassed, kSkipped, kFailed };

  explicit Trial(Tamper tamper = {}) : tamper_{std::move(tamper)} {}
  explicit Trial(Rig& rig) : rig_{&rig} {}

  /// Names the case in hand, for a test that has several.
  void begin_case(std::string_view name) { case_ = name; }

  /// Gives `holds` back, for the steps that depend on it.
  template <typename... Args>
  bool expect(bool holds, fmt::format_string<Args...> criterion, Args&&... args) {
    if (holds || result_ == Result::kFailed) return holds;
    result_ = Result::kFailed;
    reason_ = fmt::format("{}{}expected that {}", case_, case_.empty() ? "" : ": ",
                          fmt::format(criterion, std::forward<Args>(args)...));
    return false;
  }

  /// A failure outranks it.
  void skip(std::string_view why) {
    if (result_ != Result::kPassed) return;
    result_ = Result::kSkipped;
    reason_ = why;
  }

  [[nodiscard]] Result result() const { return result_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] const Tamper& tamper() const { return tamper_; }
  /// Null if every port is ours.
  [[nodiscard]] Rig* rig() const { return rig_; }
  /// The way in which the port sends that a test of one end is aimed at.
  [[nodiscard]] Direction aim() const { return rig_ ? rig_->way() : Direction::kDown; }

 private:
  Rig* rig_ = nullptr;
  Tamper tamper_;
  std::string case_;
  Result result_ = Result::kPassed;
  std::string reason_;
};

/// A test of chapter 14, under its number in CXL 3.1.
struct Test {
  std::string_view number;
  std::string_view title;
  void (*steps)(Trial&) = nullptr;
  std::string_view note;  ///< What is done another way than the standard's.
};
using Tests = std::vector<Test>;

Tests traffic_tests();
Tests link_layer_tests();
Tests arbmux_tests();
Tests l0p_tests();
Tests framing_tests();
Tests training_tests();
Tests switch_reset_tests();
Tests switch_binding_tests();
Tests switch_error_tests();
Tests config_register_tests();
Tests ras_tests();
Tests mapped_register_tests();

}  // namespace flitlab::compliance
