// What lies behind a failed attempt, judged by how things stood while it lasted.

#include <fmt/core.h>

#include <cmath>

#include "link/phy/blame.h"
#include "link/phy/suspects.h"

namespace flitlab::phy {
namespace {

using fault::Kind;
using End = Witness::End;
using Setback = Trainer::Setback;

/// Ours: replay copes with a smaller share of lost flits than this.
constexpr double kHeavyLoss = 0.05;

/// A 68B flit is lost to any wrong bit, and a 256B flit to two wrong bytes in one of its three FEC groups.
double share_of_flits_lost(double ber, bool flit_mode) {
  const double good_byte = std::pow(1 - ber, 8);
  if (!flit_mode) return 1 - std::pow(good_byte, 68);
  const auto mended = [good_byte](int bytes) {
    return std::pow(good_byte, bytes) + bytes * (1 - good_byte) * std::pow(good_byte, bytes - 1);
  };
  return 1 - mended(86) * mended(85) * mended(85);
}

Cause fault_during(const Witness& link, Kind kind, const Setback& setback) {
  const std::vector<Suspect> found = suspects(link, {kind}, setback.since, setback.at);
  return found.empty() ? Cause{} : describe(found.front()->fault);
}

Cause cause_of_wrong_echo(const Witness& link, const Setback& setback) {
  if (const Cause fault = fault_during(link, Kind::kWrongEcho, setback))
    return fmt::format("from {}, {}", link.usp().name, *fault);
  if (const Cause fault = fault_during(link, Kind::kRetimerSetsBit, setback))
    return fmt::format("{}, which {} did not offer and does not echo", *fault, link.usp().name);
  return std::nullopt;
}

Cause cause_of_no_lanes(const Witness& link, const Finding& finding) {
  const Setback& setback = *finding.setback;
  const Cause troubles = lane_troubles(link, link.medium.wired(), setback.since, setback.since, setback.at);
  if (!troubles) return std::nullopt;
  if (finding.end == &link.dsp()) {
    return fmt::format(
        "{}, and a link must include lane 0 of each port, or its last lane if it can reverse them",
        *troubles);
  }
  const End& usp = link.usp();
  return fmt::format("{}, so {} chose lanes without lane 0 of {}, {}", *troubles, link.dsp().name, usp.name,
                     usp.offer().lane_reversal ? fmt::format("or its lane {}", usp.offer().width - 1)
                                               : "which does not support lane reversal");
}

std::string cause_of_endless_recovery(const Witness& link, const Finding& finding) {
  const End& partner = finding.end == &link.dsp() ? link.usp() : link.dsp();
  const bool followed =
      finding.setback->last_recovery == kPartnerRecovers && !partner.trainer.recovery_cause().empty();
  const Duration round_trip =
      2 * link.medium.flight() + link.dsp().trainer.rx_latency() + link.usp().trainer.rx_latency();
  // The Nak Ignore Window is at most 300 ns (PCIe 6.2 §4.2.3.4.2.1).
  const bool too_long = !cause_of_no_flit_mode(link) && round_trip > std::chrono::nanoseconds{300};
  Blame blame{link};
  blame.add(fmt::format("{} began the last Recovery ({})", followed ? partner.name : finding.end->name,
                        followed ? partner.trainer.recovery_cause() : finding.setback->last_recovery));
  blame.add(fmt::format("the round trip through both ports is {}{}", to_string(round_trip),
                        too_long ? ", which is long for the handshake and Nak timers of Flit Mode" : ""));
  blame.add(cause_of_lost_flits(link));
  if (const Suspect suspect = prime_suspect(link, *finding.setback)) blame.add(describe(suspect->fault));
  return *blame.cause();
}

/// What lies behind a failure that names its own kind.
Cause cause_by_kind(const Witness& link, const Finding& finding) {
  switch (finding.setback->transition.failure) {
    case Failure::kTooSlowForCxl:
      return fmt::format("{}, and a link that has chosen CXL does not fall back to PCIe by itself",
                         cause_of_rate(link, Rate::k5, Rate::k8));
    case Failure::kNoProtocol: return cause_of_pcie(link);
    case Failure::kEchoMismatch: return cause_of_wrong_echo(link, *finding.setback);
    case Failure::kRetimerMismatch: return fault_during(link, Kind::kRetimerSetsBit, *finding.setback);
    case Failure::kNoLanes: return cause_of_no_lanes(link, finding);
    case Failure::kLaneOrder:
      if (!link.medium.config().reversed) return std::nullopt;
      return "the lanes are wired in reverse, and neither port supports lane reversal";
    case Failure::kEndlessRecovery: return cause_of_endless_recovery(link, finding);
    default: return std::nullopt;
  }
}

/// A condition that still holds is told as a fact, and one that has passed as the fault that it was.
std::string tell(const Witness& link, const fault::Schedule::Entry& entry) {
  const fault::Fault& fault = entry.fault;
  if (fault.kind == Kind::kRemove && !link.medium.occupied())
    return fmt::format("{} was removed", link.usp().name);
  if (fault.kind == Kind::kSilence && entry.active(link.medium.now()))
    return fmt::format("{} sends nothing", fault.way == Direction::kUp ? link.usp().name : link.dsp().name);
  return describe(fault);
}

/// What kept sets from getting through.
Cause cause_in_channel(const Witness& link, const Setback& setback) {
  const Medium& medium = link.medium;
  if ((medium.dead() & medium.dead(setback.at)) == medium.wired())
    return lane_troubles(link, /*lanes=*/0, setback.since, setback.since, setback.at);
  if (const Suspect suspect = prime_suspect(link, setback)) return tell(link, *suspect);
  if (!medium.occupied() && setback.transition.failure == Failure::kNoReceiver)
    return fmt::format("{} is not plugged in", link.usp().name);
  if (medium.flight() >= std::chrono::microseconds{500}) {
    return fmt::format("the channel takes {} each way, which Configuration's 2 ms timeouts do not allow for",
                       to_string(medium.flight()));
  }
  if (medium.config().ber > 0)
    return fmt::format("the channel's bit error rate is {:g}", medium.config().ber);
  return std::nullopt;
}

}  // namespace

Cause cause_of(const Witness& link, const Finding& finding) {
  const Cause cause = cause_by_kind(link, finding);
  return cause ? cause : cause_in_channel(link, *finding.setback);
}

Cause cause_of_lost_flits(const Witness& link) {
  const double ber = link.medium.config().ber;
  const double share = share_of_flits_lost(ber, !cause_of_no_flit_mode(link));
  if (share < kHeavyLoss) return std::nullopt;
  return fmt::format("the channel's bit error rate of {:g} spoils {:.0f}% of the flits", ber, 100 * share);
}

}  // namespace flitlab::phy
