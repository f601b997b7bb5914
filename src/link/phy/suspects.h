#pragma once

#include <initializer_list>
#include <vector>

#include "link/phy/witness.h"

namespace flitlab::phy {

using Suspect = const fault::Schedule::Entry*;

/// The faults that made a difference at some time from `since` to `until`, in the order of `kinds`.
std::vector<Suspect> suspects(const Witness& link, std::initializer_list<fault::Kind> kinds, Instant since,
                              Instant until);
/// The fault most likely to have kept sets or flits from the port that had this setback, or null.
Suspect prime_suspect(const Witness& link, const Trainer::Setback& setback);
/// What was wrong with these lanes by `until`: "lanes 3 and 9 are dead", kills that held after
/// `killed_since`, and strikes on their sets after `struck_since`.
Cause lane_troubles(const Witness& link, wire::Lanes lanes, Instant killed_since, Instant struck_since,
                    Instant until);

}  // namespace flitlab::phy
