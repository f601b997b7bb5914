#include "link/phy/suspects.h"

#include <fmt/core.h>

#include "link/phy/blame.h"

namespace flitlab::phy {
namespace {

using enum fault::Kind;
using Entry = fault::Schedule::Entry;

/// Silence and open lanes do their harm for as long as they hold, even while nothing is sent.
Instant harmful_until(const Witness& link, const Entry& entry) {
  const fault::Kind kind = entry.fault.kind;
  const bool holds = kind == kSilence || kind == kKillLane || (kind == kRemove && !link.medium.occupied());
  return holds ? entry.end() : entry.felt;
}

Cause dead_lanes(const Witness& link, wire::Lanes dead) {
  std::vector<std::string> lanes;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(dead, lane)) lanes.push_back(std::to_string(lane));
  }
  if (lanes.empty()) return std::nullopt;
  if (lanes.size() == 1) return fmt::format("lane {} is dead", lanes.front());
  return dead == link.medium.wired() ? "every lane is dead" : fmt::format("lanes {} are dead", listed(lanes));
}

}  // namespace

std::vector<Suspect> suspects(const Witness& link, std::initializer_list<fault::Kind> kinds, Instant since,
                              Instant until) {
  std::vector<Suspect> found;
  for (const fault::Kind kind : kinds) {
    for (const Entry& entry : link.medium.schedule().entries()) {
      if (entry.fault.kind == kind && entry.felt != kNever && entry.fired <= until &&
          harmful_until(link, entry) >= since)
        found.push_back(&entry);
    }
  }
  return found;
}

Suspect prime_suspect(const Witness& link, const Trainer::Setback& setback) {
  Suspect prime = nullptr;
  for (const Suspect suspect :
       suspects(link, {kRemove, kSilence, kCapRate, kDropSet, kCorruptSet, kCorruptProtocolId, kKillLane},
                setback.since, setback.at)) {
    // A link is formed without a lane that was dead from the start.
    if (suspect->fault.kind == kKillLane && suspect->fired < setback.since && suspect->end() > setback.at)
      continue;
    if (!prime || (suspect->fault.kind == prime->fault.kind && suspect->fired > prime->fired))
      prime = suspect;
  }
  return prime;
}

Cause lane_troubles(const Witness& link, wire::Lanes lanes, Instant killed_since, Instant struck_since,
                    Instant until) {
  const wire::Lanes dead = link.medium.dead() & link.medium.dead(until);
  Blame blame{link};
  blame.add(dead_lanes(link, dead));
  for (const auto& faults : {suspects(link, {kKillLane}, killed_since, until),
                             suspects(link, {kDropSet, kCorruptSet}, struck_since, until)}) {
    for (const Suspect suspect : faults) {
      const fault::Fault& fault = suspect->fault;
      if (fault.lane && wire::has_lane(lanes & ~dead, *fault.lane)) blame.add(describe(fault));
    }
  }
  return blame.cause();
}

}  // namespace flitlab::phy
