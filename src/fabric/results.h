#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "link/phy/config.h"
#include "link/power/usage.h"
#include "mgmt/client/answer.h"
#include "sim/report.h"

namespace flitlab::fabric {

/// What a run found, each list in the order of the description. Nothing here depends on the wall clock.
struct Results {
  struct Link {
    std::string name;
    std::optional<phy::Outcome> outcome;  ///< None: the link is down.
    std::vector<std::string> why;         ///< Each thing that fell short of an offer, and its cause.
    // These add both directions.
    std::uint64_t crc_errors = 0;
    std::uint64_t fec_corrected = 0;
    std::uint64_t replays = 0;
    std::uint64_t recoveries = 0;  ///< Since the link first came up.
    std::uint64_t flits_256b = 0;  ///< Received, and so checked by FEC and CRC.
    std::uint64_t unexpected_almps = 0;
    /// Since the traffic started, or else since the link came up. Energy and waits add both ends, and the
    /// rest is as the Downstream Port saw it.
    power::Usage power;
    /// By Direction: the share of the traffic's time in which flits other than NULL and NOP were sent.
    std::array<double, 2> busy{};
  };

  /// In nanoseconds.
  struct Latency {
    double mean = 0;
    double p50 = 0;
    double p99 = 0;
    double p999 = 0;
    double max = 0;
  };
  struct Traffic {
    std::string name;
    std::uint64_t reads = 0;  ///< Completed.
    std::uint64_t writes = 0;
    std::uint64_t failed = 0;  ///< Answered with poison, or never to be answered.
    std::uint64_t data_errors = 0;
    double read_gb_per_s = 0;
    double write_gb_per_s = 0;
    Latency read_latency;
    Latency write_latency;
    std::vector<sim::Report::Figure> figures;  ///< Of its trace.
  };

  struct Device {
    std::string name;
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    std::vector<sim::Report::Figure> figures;
  };
  /// A host or a switch.
  struct Part {
    std::string name;
    std::vector<sim::Report::Figure> figures;
  };

  /// One of a manager's, with all its repetitions.
  struct Step {
    enum class Outcome : std::uint8_t { kNotRun, kOk, kLate, kRefused, kAccepted, kTimedOut, kFailed };
    static constexpr std::array kOutcomeNames{"not_run",  "ok",        "late",  "refused",
                                              "accepted", "timed_out", "failed"};

    std::string operation;
    Outcome outcome = Outcome::kNotRun;
    std::uint64_t count = 0;  ///< Of the runs that were answered, whose latencies these are.
    Duration min{};
    Duration total{};
    Duration max{};
    std::uint64_t missed_deadlines = 0;
    std::optional<Duration>
        recovery;                   ///< The longest, from the answer to Reset until the host had enumerated.
    mgmt::client::Answers answers;  ///< The last.
    std::uint64_t rows_left_out = 0;

    [[nodiscard]] Duration mean() const {
      return count == 0 ? total : total / static_cast<std::int64_t>(count);
    }
  };
  struct Refusal {
    std::string component;
    std::uint16_t opcode = 0;
    wire::cci::Code code = wire::cci::Code::kSuccess;
    std::string reason;

    bool operator==(const Refusal&) const = default;
  };
  struct CountedRefusal {
    Refusal refusal;
    std::uint64_t count = 0;
  };
  struct Manager {
    std::string name;
    std::vector<Step> steps;
    std::vector<CountedRefusal> refusals;
    std::uint64_t refusals_left_out = 0;
  };

  /// What keeps some traffic sources from going faster.
  struct Limit {
    enum class Kind : std::uint8_t {
      kLink,
      kCredits,
      kRetryBuffer,
      kInactiveLink,
      kMedia,
      kDeviceQueue,
      kQos,
      kTranslation,
      kSameLine,
      kOutstanding,
      kOffered,
      kRequests,
      kOther,
    };
    static constexpr std::array kKindNames{
        "link",        "credits",   "retry_buffer", "inactive_link", "media",    "device_queue", "qos",
        "translation", "same_line", "outstanding",  "offered",       "requests", "other"};

    Kind kind = Kind::kOther;
    std::string where;                   ///< A link, a device, a switch or a source, as the kind has it.
    std::optional<Direction> direction;  ///< On a link.
    std::vector<std::string> traffic;
    std::string message;
  };

  struct Violation {
    std::string rule;
    std::string where;
    std::string message;
  };

  bool ok = true;         ///< False for a link down, a failed request, wrong data, a violation or a problem.
  bool finished = false;  ///< False if the run was cut short by its caller.
  Duration elapsed{};     ///< Simulated.
  std::vector<Link> links;
  std::vector<Traffic> traffic;
  std::vector<Device> devices;
  std::vector<Part> hosts;
  std::vector<Part> switches;
  std::vector<Manager> managers;
  std::vector<Limit> limits;  ///< That of the source that ended last comes first.
  /// Sentences: the vendor options in use.
  std::vector<std::string> deviations;
  std::vector<Violation> violations;
  /// Sentences: a region that could not be set up, or which queue waits for what in a run that stalled.
  std::vector<std::string> problems;
};

}  // namespace flitlab::fabric
