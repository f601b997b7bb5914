#pragma once

#include <chrono>

#include "base/time.h"

namespace flitlab::arbmux {

/// What the standard leaves to an ARB/MUX. Its times count only while the LTSSM is in L0.
struct Settings {
  /// 68B: it is told of the Recoveries on the way to the top rate (CXL 3.1 §5.1.3.1).
  bool show_early_recoveries = false;
  /// For an answer to an Active Request or a status exchange. The standard sets no such time.
  Duration watchdog = std::chrono::microseconds{100};
  /// 68B: an Upstream Port repeats an unanswered PM Request this often, and then aborts.
  Duration pm_retry = std::chrono::milliseconds{1};
  unsigned pm_retries = 2;
  /// 256B: how long a Downstream Port waits for its link layer before it sends PMNAK.
  Duration pmnak_delay = std::chrono::microseconds{1};
  /// 256B: an unexpected ALMP forces Recovery, besides being logged.
  bool recover_on_unexpected = false;

  bool operator==(const Settings&) const = default;
};

/// The end of a link at which an ARB/MUX stands, and what training made of that link.
struct Place {
  bool upstream = false;
  bool flit256 = false;
  bool has_cachemem = true;
  unsigned width = 16;

  bool operator==(const Place&) const = default;
};

/// The one value that the PM Timeout Control register has (§8.2.5.1).
inline constexpr Duration kPmTimeout = std::chrono::milliseconds{1};

}  // namespace flitlab::arbmux
