#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/checkers.h"
#include "fabric/system.h"
#include "verify/compliance/analyzer.h"
#include "verify/compliance/test.h"

namespace flitlab::compliance {

using namespace std::chrono_literals;

/// Each is a PATH=VALUE of `--set`.
using Settings = std::vector<std::string>;

/// A fault, whose time counts from Bench::trigger(). `keys` are those of its table.
std::string armed(std::string_view name, std::string_view keys);

/// Runs `steps` in each flit mode, and gives them the setting that puts the link "dut" in it.
void in_each_flit_mode(Trial& trial, const std::function<void(const std::string&)>& steps);

/// A system under test, with an analyzer and a checker on each link. It is trained, enumerated and quiet once
/// it is built. Traffic and armed faults wait until the test asks for them.
class Bench {
 public:
  Bench(Trial& trial, std::string_view topology, const Settings& settings = {});
  Bench(const Bench&) = delete;
  Bench(Bench&&) = delete;
  Bench& operator=(const Bench&) = delete;
  Bench& operator=(Bench&&) = delete;
  ~Bench() = default;

  [[nodiscard]] Trial& trial() const { return trial_; }
  [[nodiscard]] fabric::System& system() { return system_; }
  [[nodiscard]] host::Host& host(std::string_view name);
  /// Of "sld0", or of "mld.1".
  [[nodiscard]] std::uint64_t serial(std::string_view device) const;
  [[nodiscard]] fabric::System::Link& link(std::string_view name = "dut");
  [[nodiscard]] const Analyzer& analyzer(std::string_view link = "dut") const;

  [[nodiscard]] Instant now() const { return system_.scheduler.now(); }
  void pass(Duration time);
  /// The test fails unless `done` comes to hold.
  bool await(std::string_view what, const std::function<bool()>& done);
  /// Until nothing more happens.
  void settle();

  /// Every analyzer forgets what has been so far.
  void mark();
  void trigger();
  void jam(Direction way, phy::Jammer jammer, std::string_view name = "dut");
  void start(std::string_view traffic);
  /// Starts it, and settles.
  void run(std::string_view traffic);
  [[nodiscard]] const traffic::Stats& stats(std::string_view traffic) const;

  /// The traffic that was started is done, and all that it read was right.
  void expect_no_corruption();
  /// That, and no port or checker saw a rule broken, and no host logged an uncorrectable error.
  void expect_no_errors();

 private:
  Trial& trial_;
  fabric::System system_;
  std::unique_ptr<Rig::Mount> mount_;
  std::optional<fabric::Checkers> checkers_;  // A mount has its own.
  std::deque<Analyzer> analyzers_;
  std::vector<std::size_t> started_;
  std::string violation_;  // The first.
};

}  // namespace flitlab::compliance
