#include "verify/random/licence.h"

#include <algorithm>

#include "base/rules/catalogue.h"
#include "verify/coverage/monitor.h"

namespace flitlab::stimulus {
namespace {

using phy::FlitFormat;
using phy::Rate;
using wire::VlsmState;
using Link = fabric::Description::Link;

Rate top_rate(const Link& link) {
  Rate rate = std::min(
      {link.dsp.offer.rate, link.usp.offer.rate, coverage::offers_flit_mode(link) ? Rate::k64 : Rate::k32});
  for (const phy::RetimerConfig& retimer : link.channel.retimers) rate = std::min(rate, retimer.rate);
  return rate;
}

/// CXL 3.1 §6.4.1: negotiation needs 32 GT/s to be advertised from end to end.
bool agrees_on_cxl(const Link& link) {
  const auto negotiates = [](const phy::Offer& offer) {
    return offer.cxl && (offer.rate >= Rate::k32 || offer.claim_32);
  };
  const bool to_switch = link.usp.kind == fabric::Description::Kind::kSwitch;
  return negotiates(link.dsp.offer) && negotiates(link.usp.offer) && link.dsp.offer.negotiate &&
         (!to_switch || (link.dsp.offer.vh && link.usp.offer.vh)) &&
         std::ranges::all_of(link.channel.retimers,
                             [](const auto& retimer) { return retimer.rate >= Rate::k32; });
}

void allow(Licence& licence, std::span<const Rule* const> rules) {
  for (const Rule* rule : rules) licence.rules.push_back(rule->id);
}

/// A wrong ALMP that no check can notice. The standard does not claim to survive that.
void allow_confusion(Licence& licence) {
  allow(licence, rules::kArbMuxRules);
  licence.may_drop = licence.may_stay_down = licence.may_spoil = true;
}

void allow_for(Licence& licence, const fault::Fault& fault, bool flit256) {
  using enum fault::Kind;
  switch (fault.kind) {
    case kRetrain:
    case kBadLcrc:
    case kCorruptProtocolId: break;
    case kRequest:
      // Every way out of L2, LinkReset, LinkDisable and LinkError leads through Detect.
      licence.may_drop |= fault.state >= VlsmState::kL2 && fault.state != VlsmState::kRetrain;
      // Nothing withdraws this one. A link that is in L2 stays there, and carries as little.
      if (fault.state == VlsmState::kLinkDisable) licence.may_stay_down = licence.may_spoil = true;
      break;
    case kCorruptAlmp:
    case kDropAlmp:
      if (flit256) allow_confusion(licence);
      break;
    case kDelayAlmp:
    case kInsertAlmp: allow_confusion(licence); break;
    case kTargetRate:
      licence.may_degrade = true;
      if (fault.rate < Rate::k8) licence.may_drop = licence.may_stay_down = true;
      break;
    case kHotReset:
    case kLinkDisable:
    case kRemove:
    case kHotAdd: licence.may_drop = true; break;
    case kWrongEcho:
    case kRetimerSetsBit:
      allow(licence, std::array{&rules::kEchoMismatch, &rules::kRetimerMismatch, &rules::kEnableNotOffered,
                                &rules::kRetimerSetsBit});
      [[fallthrough]];
    case kCorruptSet:
    case kDropSet:
    case kKillLane:
    case kCapRate:
    case kSilence: licence.may_drop = licence.may_degrade = true; break;
    case kUnexpectedCompletion:
    case kBadEcrc:
    case kViral:
    case kLatePoison:
    case kPoisonTlp: licence.may_spoil = true; break;
  }
}

}  // namespace

Licence licence_of(const Link& link) {
  Licence licence;
  for (const fault::Fault& fault : link.channel.faults)
    allow_for(licence, fault, coverage::offers_flit_mode(link));

  const phy::ChannelConfig& channel = link.channel;
  const bool reversible = link.dsp.offer.lane_reversal || link.usp.offer.lane_reversal;
  const bool impaired = channel.dead_lanes != 0 || channel.max_rate < top_rate(link) ||

                        (channel.reversed && (!reversible || link.dsp.offer.width != link.usp.offer.width));
  if (impaired || !predict(link)) licence.may_drop = licence.may_stay_down = licence.may_degrade = true;
  // An ALMP may then take longer than the watchdog waits.
  if (channel.burst_rate >= kHopelessBursts) allow_confusion(licence);
  // The Sequence Number Handshake must end within 256 flits, which at x16 and 32 GT/s is a microsecond.
  if (coverage::offers_flit_mode(link) && channel.delay > std::chrono::nanoseconds{400})
    licence.may_drop = licence.may_stay_down = true;
  // A timeout shorter than the round trip gives up on answers that are on their way.
  if (link.dsp.config.retry_timeout) licence.may_drop = licence.may_stay_down = true;
  if (licence.may_drop && link.dsp.offer.attempts < kPatientAttempts) licence.may_stay_down = true;
  return licence;
}

std::optional<phy::Outcome> predict(const Link& link) {
  const phy::Offer& dsp = link.dsp.offer;
  const phy::Offer& usp = link.usp.offer;
  const bool flit_mode = coverage::offers_flit_mode(link);
  phy::Outcome outcome{.flit = flit_mode ? FlitFormat::k256 : FlitFormat::k68,
                       .rate = top_rate(link),
                       .width = std::min(dsp.width, usp.width)};
  if (!agrees_on_cxl(link)) return dsp.pcie && usp.pcie ? std::optional{outcome} : std::nullopt;
  if (outcome.rate < Rate::k8) return std::nullopt;
  outcome.mode = flit_mode || (dsp.vh && usp.vh) ? phy::Mode::kCxlVh : phy::Mode::kCxlRcd;
  if (flit_mode && dsp.flit == usp.flit) outcome.flit = dsp.flit;
  outcome.sync_header_bypass =
      dsp.sync_header_bypass && usp.sync_header_bypass && link.channel.common_clock &&
      outcome.rate < Rate::k64 &&
      std::ranges::all_of(
          link.channel.retimers,
          [](const phy::RetimerConfig& retimer) { return retimer.cxl_aware && retimer.sync_header_bypass; });
  return outcome;
}

}  // namespace flitlab::stimulus
