#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "events/stream.h"
#include "fabric/description.h"
#include "fabric/load/meter.h"
#include "fabric/managers.h"
#include "fabric/results.h"

namespace flitlab::fabric {

class System;

/// Takes a system through training, enumeration and traffic, a slice at a time, so that the caller can show
/// progress and stop early without the core knowing of clocks or signals.
class Simulation {
 public:
  enum class Phase : std::uint8_t { kTraining, kEnumeration, kTraffic, kDone };

  struct Progress {
    Phase phase;
    std::uint64_t completed;  ///< Requests, over all sources.
    std::uint64_t requests;
  };

  /// `last` is the last phase to run.
  explicit Simulation(Description description, Phase last = Phase::kTraffic);
  Simulation(const Simulation&) = delete;
  Simulation(Simulation&&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  Simulation& operator=(Simulation&&) = delete;
  ~Simulation();

  /// Does a few milliseconds of work. False once there is no more.
  bool advance();
  /// Advances to the end.
  Results run();

  /// For a caller with a clock of its own, before the end and after it: fires one event that is due by
  /// `limit`. False if there is none. It never gives up, since the caller may yet give the fabric work.
  bool step(Instant limit);
  /// The caller is a link partner, so training is not over merely because all is quiet.
  void await_caller() { awaits_caller_ = true; }

  /// After the end: does a few milliseconds of the work that an outside input has caused. False once all is
  /// quiet.
  bool settle();

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] Progress progress() const;
  /// At any time: the results so far.
  [[nodiscard]] Results results() const;

  [[nodiscard]] events::Stream& events();
  [[nodiscard]] System& system() { return *system_; }

 private:
  /// Why the run ended before that phase was over.
  struct Stall {
    Phase phase;
    std::string sentence;
  };

  bool may_go_on();
  bool is_over(Phase phase);
  bool hot_plug_is_done();
  bool switches_are_done();
  [[nodiscard]] bool is_ready(Phase phase, std::size_t part) const;
  [[nodiscard]] std::size_t workers(Phase phase) const;
  void next_phase();
  void start_traffic();
  void watch_progress();
  void give_up(std::string_view why);

  std::unique_ptr<System> system_;
  Managers managers_;
  load::Meter meter_;
  Phase phase_ = Phase::kTraining;
  Phase last_;
  bool awaits_caller_ = false;
  Instant grace_end_ = kNever;
  std::size_t awaited_ = 0;  // The first part that was not ready when last asked.

  std::uint64_t received_ = 0;     // Answers, to firmware or to traffic sources.
  std::uint64_t idle_events_ = 0;  // Since that last grew.
  std::vector<std::string> problems_;
  std::optional<Stall> stall_;

  std::vector<Results::Violation> violations_;
  std::uint64_t violation_count_ = 0;
};

}  // namespace flitlab::fabric
