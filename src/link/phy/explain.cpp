#include "link/phy/explain.h"

#include "link/phy/witness.h"

namespace flitlab::phy {
namespace {

using Entry = fault::Schedule::Entry;

std::string_view why_harmless(fault::Kind kind) {
  using enum fault::Kind;
  switch (kind) {
    case kCorruptSet:
    case kDropSet: return "no ordered set went that way afterwards";
    case kCorruptProtocolId: return "no 68B flit in CXL mode followed, and only those have a protocol ID";
    case kWrongEcho: return "no Modified TS2 came meanwhile";
    case kRetimerSetsBit: return "no Modified TS lacked those bits meanwhile";
    case kCapRate: return "nothing faster was sent meanwhile";
    case kSilence: return "the port had nothing to send meanwhile";
    default: return "the link was not up";
  }
}

/// The traffic that it counts from never started, or ended as it did.
bool awaits_traffic(const Entry& entry, Instant now) {
  const fault::Trigger& trigger = entry.fault.trigger;
  return trigger.after_traffic_starts && entry.start - trigger.at >= now;
}

void explain_idle_faults(const Medium& medium, Sentences& why) {
  for (const Entry& entry : medium.schedule().entries()) {
    if (entry.felt != kNever || awaits_traffic(entry, medium.now())) continue;
    why.push_back(entry.fired == kNever ? "a fault never fired: " + describe(entry.fault)
                                        : had_no_effect(entry.fault, why_harmless(entry.fault.kind)));
  }
}

}  // namespace

std::vector<std::string> explain(const Channel& channel, std::string_view dsp_name,
                                 std::string_view usp_name) {
  const Medium& medium = channel.medium();
  const Witness link{medium, {{{dsp_name, medium.dsp()}, {usp_name, medium.usp()}}}};
  Sentences why;
  if (const auto outcome = medium.dsp().outcome(); outcome && !medium.usp().vacant())
    explain_shortfalls(link, *outcome, why);
  explain_failures(link, why);
  explain_idle_faults(medium, why);
  return why;
}

}  // namespace flitlab::phy
