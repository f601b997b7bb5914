#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/report.h"
#include "switch/config.h"
#include "switch/crossbar.h"
#include "switch/io/router.h"
#include "switch/mem/mrtu.h"
#include "switch/mem/read_deadline.h"
#include "switch/vcs_ports.h"

namespace flitlab::sw {

/// The CXL.mem side of one virtual switch. A request goes where the HDM decoders say, or else the MRDs.
class MemPipeline {
 public:
  MemPipeline(sim::Scheduler& scheduler, const MemConfig& config, Tenant tenant, const VcsPorts& ports,
              IoRouter& router, Crossbar& crossbar, std::function<void()> on_error);

  void handle_request(const wire::Message& request);
  void handle_response(std::size_t vppb, const wire::Message& response);
  /// The MRDs stay, since they are not the host's.
  void reset();
  /// What left by that vPPB will not be answered.
  void abandon(std::size_t vppb);
  /// No request that left by that vPPB is unanswered.
  [[nodiscard]] bool is_idle(std::size_t vppb) const { return unanswered_[vppb] == Unanswered{}; }
  /// The same for all, and none waits for a walk.
  [[nodiscard]] bool is_idle() const;

  /// From the first call on, an address that nothing claims is a range violation.
  Mrtu& mrtu();
  /// Null until then.
  [[nodiscard]] const Mrtu* translator() const { return mrtu_ ? &*mrtu_ : nullptr; }
  [[nodiscard]] std::uint64_t requests() const { return requests_; }
  [[nodiscard]] std::uint64_t responses() const { return responses_; }
  [[nodiscard]] bool updating() const { return mrtu_ && mrtu_->updating(); }

  /// Each path begins with `prefix`.
  void report(const std::string& prefix, sim::Report& report) const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  enum class Error : std::uint8_t { kRange, kAccess, kAbort, kUpdate };
  struct Log {
    std::uint64_t count = 0;
    std::string first;
  };

  /// By what they wait for, since a Type 2 device answers a read with both.
  struct Unanswered {
    std::uint32_t data = 0;
    std::uint32_t completions = 0;

    bool operator==(const Unanswered&) const = default;
  };

  /// A vPPB, as of the last time that one was unbound.
  struct Departure {
    bool left = false;  // It was that one, or another since the host last found a device.
    bool open = false;
  };

  [[nodiscard]] bool is_away(std::size_t vppb) const;
  [[nodiscard]] bool has_just_left(std::size_t vppb) const;
  [[nodiscard]] bool host_has_found_more() const;
  void drop(const wire::Message& request);
  void route(const wire::Message& request);
  wire::Message& forward(std::size_t vppb, const wire::Message& request);
  void on_translated(const wire::Message& request, const Mrd* mrd);
  void answer_unclaimed(const wire::Message& request);
  void respond(const VcsPorts::Binding& from, wire::Channel buffer, const wire::Message& response);
  void abort(const wire::Message& read);
  [[nodiscard]] std::string describe_range_violation(Hpa address) const;
  template <typename Describe>
  void log(Error error, const Describe& describe);

  sim::Scheduler& scheduler_;
  MemConfig config_;
  Tenant tenant_;
  const VcsPorts& ports_;
  IoRouter& router_;
  Crossbar& crossbar_;
  std::function<void()> on_error_;
  // Each has a timer, and every timer slows the scheduler.
  std::optional<Mrtu> mrtu_;
  std::optional<ReadDeadline> deadline_;

  std::vector<Unanswered> unanswered_;  // By vPPB.
  std::vector<Departure> departures_;   // Likewise.
  std::uint64_t requests_ = 0;
  std::uint64_t responses_ = 0;
  std::uint64_t unclaimed_ = 0;
  std::uint64_t dropped_ = 0;
  std::array<Log, 4> logs_;  // By Error.
};

}  // namespace flitlab::sw
