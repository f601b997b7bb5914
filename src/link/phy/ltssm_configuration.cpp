// Configuration: PCIe 6.2 §4.2.7.3, with the negotiation of CXL 3.1 §6.4.1.

#include <algorithm>
#include <bit>

#include "link/phy/ltssm.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using wire::first_lanes;
using wire::kPad;
using wire::Lanes;
using Numbers = std::array<std::uint8_t, wire::kMaxLanes>;

constexpr std::uint8_t kLinkNumber = 0;
constexpr std::string_view kPartnerLeft = "the partner went back to PAD on every lane";

/// 0 to n-1 over `lanes`, from the lowest of them or from the highest.
Numbers number(Lanes lanes, bool descending) {
  Numbers numbers;
  numbers.fill(kPad);
  const unsigned width = wire::width(lanes);
  for (unsigned lane = 0, next = 0; lane < wire::kMaxLanes; ++lane) {
    if (!wire::has_lane(lanes, lane)) continue;
    numbers[lane] = static_cast<std::uint8_t>(descending ? width - 1 - next : next);
    ++next;
  }
  return numbers;
}

bool same_on(Lanes lanes, const Numbers& a, const Numbers& b) {
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(lanes, lane) && a[lane] != b[lane]) return false;
  }
  return true;
}

}  // namespace

void Ltssm::enter_configuration(std::string_view cause, Duration timeout) {
  link_.number = downstream() ? kLinkNumber : kPad;
  link_.numbers.fill(kPad);
  link_.directed_speed_change = link_.changed_speed_recovery = false;
  time_out(State::kLinkwidthStart, cause, timeout);
}

/// A lane that is late, or has had an error, gets a moment before the link is formed without it. The standard
/// allows up to 1 ms.
bool Ltssm::gathered(const Watch& watch, Lanes excused) {
  return watch.lanes != 0 && ((watch.lanes | excused) == link_.lanes || reached(watch.met + 10us));
}

const Ltssm::Watch& Ltssm::watch_numbered(std::size_t slot) {
  return watch(slot, 2, [this](const TrainingSet& set, unsigned) {
    return set.ts1() && set.link == link_.number && set.lane != kPad;
  });
}

const Ltssm::Watch& Ltssm::watch_pad(std::size_t slot) {
  return watch(slot, 2, [](const TrainingSet& set, unsigned) {
    return set.ts1() && set.link == kPad && set.lane == kPad;
  });
}

void Ltssm::watch_phase1(std::size_t slot) {
  if (!link_.modified_ts) return;
  const Watch& offer = watch(slot, 2, [this](const TrainingSet& set, unsigned) {
    return set.ts1() && set.modified &&
           (!downstream() || set.modified->status != wire::ModifiedFields::Status::kNone);
  });
  if (offer.lanes != 0) link_.negotiation.handle_phase1(*offer.set.modified);
}

bool Ltssm::numbers_match(const TrainingSet& set, unsigned lane) const {
  return set.link == link_.number && set.lane == link_.numbers[lane];
}

void Ltssm::linkwidth_start() {
  const Watch& offered = watch(0, 2, [this](const TrainingSet& set, unsigned) {
    return set.ts1() && set.lane == kPad && !set.disable &&
           (downstream() ? set.link == link_.number : set.link != kPad);
  });
  const Watch& disable =
      watch(1, 2, [](const TrainingSet& set, unsigned) { return set.ts1() && set.disable; });
  if (must_disable()) {
    enter(State::kDisabled, "Link Disable is set");
  } else if (!downstream() && disable.lanes != 0) {
    enter(State::kDisabled, "2 consecutive TS1 with Disable Link");
  } else if (gathered(offered)) {
    link_.lanes = offered.lanes;
    link_.number = offered.set.link;
    enter(State::kLinkwidthAccept,
          downstream() ? "2 consecutive TS1 echo the link number" : "2 consecutive TS1 with a link number");
  } else {
    fail_after(24ms, "2 consecutive TS1 with a link number did not come");
  }
}

void Ltssm::assign_lanes(Lanes answering) {
  if (!number_widest_group(answering & ~refused_) && !number_widest_group(answering))
    fail(Failure::kNoLanes, "the lanes that answer do not include one that can be lane 0");
}

/// A link begins at lane 0 or, reversed, at the port's last lane. False if `usable` holds none.
bool Ltssm::number_widest_group(Lanes usable) {
  for (unsigned width = settings_.width; width > 0; width /= 2) {
    for (const bool descending : {false, true}) {
      const Lanes group = first_lanes(width) << (descending ? settings_.width - width : 0);
      if ((group & ~usable) != 0 || (descending && !settings_.lane_reversal)) continue;
      link_.lanes = group;
      link_.numbers = number(group, descending);
      enter(State::kLanenumWait, descending ? "lane numbers assigned, reversed" : "lane numbers assigned");
      return true;
    }
  }
  return false;
}

/// Echoes the Downstream Port's numbers if this port can use them, and otherwise proposes its own.
void Ltssm::adopt_lanes(const Watch& numbered) {
  const Lanes group = numbered.lanes;
  const bool from_first = group == first_lanes(wire::width(group));
  const bool from_last = group == first_lanes(wire::width(group)) << (settings_.width - wire::width(group));
  const bool descending = settings_.lane_reversal && (from_first || from_last) &&
                          same_on(group, numbered.numbers, number(group, true));
  if (!std::has_single_bit(wire::width(group)) || (!from_first && !descending)) {
    fail(Failure::kNoLanes, "the numbered lanes do not include one that can be lane 0");
    return;
  }
  link_.lanes = group;
  link_.numbers = number(group, descending);
  link_.heard_numbers = numbered.numbers;
  enter(State::kLanenumWait, !same_on(group, link_.numbers, numbered.numbers)
                                 ? "2 consecutive TS1 with lane numbers that this port cannot use"
                             : reversed() ? "2 consecutive TS1 with lane numbers, which this port reverses"
                                          : "2 consecutive TS1 with lane numbers");
}

void Ltssm::linkwidth_accept() {
  if (downstream()) {
    assign_lanes(link_.lanes);
    return;
  }
  const Watch& numbered = watch_numbered(0);
  const Watch& pad = watch_pad(1);
  watch_phase1(2);
  if (gathered(numbered, pad.lanes)) {
    adopt_lanes(numbered);
  } else if (on_all_lanes(pad)) {
    fail(Failure::kPartnerLeft, kPartnerLeft);
  } else {
    fail_after(2ms, "2 consecutive TS1 with lane numbers did not come");
  }
}

void Ltssm::lanenum_wait() {
  const Lanes group = link_.lanes;
  const Watch& news = watch(0, 2, [this](const TrainingSet& set, unsigned lane) {
    if (downstream()) return set.ts1() && set.link == link_.number && set.lane != kPad;
    return set.ts2() || set.lane != link_.heard_numbers[lane];
  });
  const Watch& pad = watch_pad(1);
  watch_phase1(2);
  if (on_all_lanes(pad)) {
    fail(Failure::kPartnerLeft, kPartnerLeft);
  } else if (news.lanes != 0) {
    enter(State::kLanenumAccept,
          news.set.ts2() ? "2 consecutive TS2" : "2 consecutive TS1 with new lane numbers");
  } else {
    fail_after(2ms, downstream() ? "no lane numbers came back" : "2 consecutive TS2 did not come");
  }
  if (downstream() && transition_) note_refusal(group);
}

/// An Upstream Port that cannot begin a link on these lanes leaves for Detect, and has no way to say why
/// (§4.2.7.3.2.2). The next attempt therefore starts from this port's other end, if it can.
void Ltssm::note_refusal(Lanes group) {
  const bool left =
      transition_->failure == Failure::kSilence || transition_->failure == Failure::kPartnerLeft;
  if (left && group != first_lanes(settings_.width)) refused_ = group & (1U | 1U << (settings_.width - 1));
}

void Ltssm::lanenum_accept_downstream() {
  const Watch& numbered = watch_numbered(0);
  const Watch& pad = watch_pad(1);
  watch_phase1(2);
  if (on_all_lanes(pad)) {
    fail(Failure::kPartnerLeft, kPartnerLeft);
    return;
  }
  if (!gathered(numbered, pad.lanes)) {
    fail_after(2ms, "no lane numbers came back");
    return;
  }
  if (!on_all_lanes(numbered)) {
    assign_lanes(numbered.lanes);
    return;
  }
  const bool match = same_on(link_.lanes, numbered.numbers, link_.numbers);
  if (!match && !(settings_.lane_reversal &&
                  same_on(link_.lanes, numbered.numbers, number(link_.lanes, !reversed())))) {
    fail(Failure::kLaneOrder, "the lane numbers came back in an order that this port cannot use");
    return;
  }
  const bool unanswered = link_.modified_ts && !link_.negotiation.partner_phase1();
  if (unanswered && !lasted(10us)) return;
  link_.numbers = numbered.numbers;
  if (link_.modified_ts) link_.negotiation.decide();
  enter(State::kConfigurationComplete, unanswered ? "no answer to the offer within 10 us"
                                       : match    ? "the lane numbers match"
                                                  : "the lane numbers match once reversed");
}

void Ltssm::lanenum_accept_upstream() {
  const Watch& confirmed = watch(
      0, 2, [this](const TrainingSet& set, unsigned lane) { return set.ts2() && numbers_match(set, lane); });
  const Watch& numbered = watch_numbered(1);
  const Watch& pad = watch_pad(2);
  if (on_all_lanes(confirmed)) {
    if (link_.modified_ts && confirmed.set.modified) link_.negotiation.handle_phase2(*confirmed.set.modified);
    enter(State::kConfigurationComplete, "2 consecutive TS2 with matching numbers");
  } else if (gathered(numbered, pad.lanes)) {
    adopt_lanes(numbered);
  } else if (on_all_lanes(pad)) {
    fail(Failure::kPartnerLeft, kPartnerLeft);
  } else {
    fail_after(2ms, "2 consecutive TS2 with matching numbers did not come");
  }
}

void Ltssm::configuration_complete() {
  const Watch& confirmed = watch(0, 8, [this](const TrainingSet& set, unsigned lane) {
    return set.ts2() && numbers_match(set, lane) && set.modified.has_value() == link_.modified_ts;
  });
  if (on_all_lanes(confirmed) && sent(16, confirmed.first)) {
    finish_configuration(confirmed.set);
  } else if (link_.rate >= Rate::k8 && link_.idle_to_rlock < 0xFF && lasted(2ms)) {
    link_.driven = link_.lanes;
    time_out(State::kConfigurationIdle, "8 consecutive TS2 did not come on every lane", 2ms);
  } else {
    fail_after(2ms, "8 consecutive TS2 did not come on every lane");
  }
}

void Ltssm::finish_configuration(const TrainingSet& received) {
  if (link_.rate == Rate::k2_5) status_.retimers = received.two_retimers ? 2 : received.retimer ? 1 : 0;
  if (link_.modified_ts) {
    const Negotiation& negotiation = link_.negotiation;
    status_.modified_received = received.modified;
    status_.modified_sent = negotiation.phase2();
    link_.equalization =
        std::min(settings_.equalization, received.no_equalization       ? Equalization::kNone
                                         : received.equalization_bypass ? Equalization::kBypass
                                                                        : Equalization::kFull);
    if (downstream() && received.modified->flex != negotiation.phase2().flex) {
      fail(Failure::kEchoMismatch, "the 8 Modified TS2 received do not echo the enables sent");
      return;
    }
    // The retraining that follows has no bypass to lose, so it is not checked again.
    if (downstream() && !bypass_forbidden_ && (settings_.flex & wire::flex::kVh) != 0 &&
        status_.retimers != link_.polling_retimers) {
      bypass_forbidden_ = true;
      fail(Failure::kRetimerMismatch, "the number of retimers is not that seen in Polling.Configuration");
      return;
    }
  }
  if (!link_.negotiation.has_a_protocol() ||
      (!link_.negotiation.cxl() && (settings_.flex & wire::flex::kPcie) == 0)) {
    fail(Failure::kNoProtocol, "CXL was not agreed, and one port has no PCIe mode");
    return;
  }
  link_.announced = advertised_rate();
  link_.partner_rate = received.top_rate;
  link_.driven = link_.lanes;
  link_.up = true;
  link_.modified_ts = false;
  enter(State::kConfigurationIdle, "8 consecutive TS2 received, 16 sent after the first");
}

}  // namespace flitlab::phy
