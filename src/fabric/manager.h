#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/task.h"
#include "fabric/manager_transport.h"
#include "fabric/results.h"
#include "fabric/system.h"

namespace flitlab::fabric {

/// With its MRDs at the addresses that their regions were given.
Expected<mgmt::client::Order> order_of(const System& system, const ManagerConfig::Step& step);

/// Goes through the steps of one scheduled fabric manager, and judges how each ends.
class Manager {
 public:
  /// It begins at once. Both must outlive it.
  Manager(System& system, const ManagerConfig& config);

  [[nodiscard]] bool done() const { return task_.done(); }
  [[nodiscard]] std::uint64_t answers() const { return transport_.session().responses(); }
  void gather(Results& results) const;

 private:
  using Outcome = Results::Step::Outcome;

  Task<> run();
  Task<> probe();
  Task<> run_step(std::size_t index);
  Task<> await_recovery(std::size_t index, std::uint64_t enumerations);

  void record_latency(std::size_t index, Duration latency);
  void judge(std::size_t index, mgmt::client::Result<mgmt::client::Answers> result);
  std::string note_refusal(const mgmt::client::Failure& failure);
  void stop(std::size_t index, Outcome outcome, const std::string& cause);
  [[nodiscard]] std::optional<Duration> deadline_of(std::size_t index) const;
  [[nodiscard]] std::string title(std::size_t index) const;
  [[nodiscard]] Instant now() const { return system_.scheduler.now(); }

  System& system_;
  const ManagerConfig& config_;
  const host::RootComplex& root_complex_;
  InBandTransport transport_;
  Instant start_;
  Results::Manager results_;
  std::optional<std::string> failure_;   // Which has stopped it.
  std::vector<events::Refusal> recent_;  // Of any component, since the operation began.
  Task<> task_;
};

}  // namespace flitlab::fabric
