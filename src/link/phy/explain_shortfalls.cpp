#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "link/phy/witness.h"

namespace flitlab::phy {
namespace {

namespace flex = wire::flex;
using End = Witness::End;
using Cause = std::optional<std::string>;

/// "mem0 does not support Flit Mode", for the first end that `lacks` something.
template <typename Lacks>
Cause blame_end(const Witness& link, const Lacks& lacks, std::string_view what) {
  for (const End& end : link.ends) {
    if (lacks(end)) return fmt::format("{} {}", end.name, what);
  }
  return std::nullopt;
}

template <typename Lacks>
Cause blame_retimer(const Witness& link, const Lacks& lacks, std::string_view what) {
  const auto& retimers = link.medium.config().retimers;
  const auto found = std::ranges::find_if(retimers, lacks);
  if (found == retimers.end()) return std::nullopt;
  return fmt::format("retimer {} {}", found - retimers.begin() + 1, what);
}

/// An end that lacks the feature, or whose software has turned it off.
Cause blame_withheld(const Witness& link, std::uint32_t bit, bool (*supports)(const Offer&),
                     std::string_view feature) {
  const auto unsupported = [&](const End& end) { return !supports(end.offer()); };
  if (auto cause = blame_end(link, unsupported, fmt::format("does not support {}", feature))) return cause;
  return blame_end(
      link, [bit](const End& end) { return !end.offered(bit); },
      fmt::format("has {} turned off in its Flex Bus Port Control register", feature));
}

template <typename Wants>
bool either(const Witness& link, const Wants& wants) {
  return wants(link.dsp().asked()) || wants(link.usp().asked());
}

void add(Sentences& why, std::string_view shortfall, const Cause& cause) {
  why.push_back(fmt::format("{}: {}", shortfall, cause.value_or("the offer did not arrive as it was sent")));
}

std::string_view title(FlitFormat format) {
  constexpr std::array kTitles{"68B", "256B", "latency-optimized 256B", "PBR"};
  return kTitles[raw(format)];
}

Cause cause_of_no_flit_mode(const Witness& link) {
  if (auto cause = blame_end(
          link, [](const End& end) { return end.asked().flit == FlitFormat::k68; },
          "does not support Flit Mode")) {
    return cause;
  }
  if (auto cause = blame_end(
          link, [](const End& end) { return end.offer().flit == FlitFormat::k68; },
          "is a CXL 1.1 port, and those have no Flit Mode")) {
    return cause;
  }
  if (auto cause = blame_end(
          link, [](const End& end) { return !end.settings().flit_mode; },
          "has Flit Mode turned off by software")) {
    return cause;
  }
  return blame_retimer(
      link, [](const RetimerConfig& retimer) { return !retimer.flit_mode; }, "does not support Flit Mode");
}

void explain_mode(const Witness& link, const Outcome& outcome, Sentences& why) {
  if (outcome.mode == Mode::kPcie) {
    if (either(link, [](const Offer& offer) { return offer.cxl; }))
      add(why, "PCIe, not CXL", cause_of_pcie(link));
  } else if (outcome.mode == Mode::kCxlRcd && either(link, [](const Offer& offer) { return offer.vh; })) {
    const Cause old = blame_end(link, [](const End& end) { return !end.offer().vh; }, "is a CXL 1.1 port");
    add(why, "CXL 1.1 (RCD), not VH",
        old ? old : blame_withheld(link, flex::kVh, [](const Offer& offer) { return offer.vh; }, "VH"));
  }
}

void explain_flit(const Witness& link, const Outcome& outcome, Sentences& why) {
  for (const FlitFormat format : {FlitFormat::kPbr, FlitFormat::k256LatencyOptimized, FlitFormat::k256}) {
    const bool met =
        format == outcome.flit || (format == FlitFormat::k256 && outcome.flit != FlitFormat::k68);
    if (met || !either(link, [format](const Offer& offer) { return offer.flit == format; })) continue;
    const bool plain_pcie = outcome.mode == Mode::kPcie && outcome.flit == FlitFormat::k68;
    const std::string shortfall =
        fmt::format("{}, not {}", plain_pcie ? "Non-Flit Mode" : title(outcome.flit), title(format));
    if (outcome.flit == FlitFormat::k68) {
      add(why, shortfall, cause_of_no_flit_mode(link));
    } else if (outcome.mode == Mode::kPcie) {
      add(why, shortfall, "PCIe has only the standard flit");
    } else if (format == FlitFormat::kPbr) {
      add(why, shortfall,
          blame_withheld(
              link, flex::kPbr, [](const Offer& offer) { return offer.flit == FlitFormat::kPbr; },
              "PBR flits"));
    } else {
      add(why, shortfall,
          blame_withheld(
              link, flex::kLatencyOptimized,
              [](const Offer& offer) { return offer.flit == FlitFormat::k256LatencyOptimized; },
              "latency-optimized flits"));
    }
  }
}

void explain_width(const Witness& link, const Outcome& outcome, Sentences& why) {
  const unsigned widest = std::max(link.dsp().offer().width, link.usp().offer().width);
  const unsigned wired = wire::width(link.medium.wired());
  if (wired < widest) {
    add(why, fmt::format("x{}, not x{}", outcome.width, widest),
        blame_end(
            link, [wired](const End& end) { return end.offer().width == wired; },
            fmt::format("has only {} lane{}", wired, wired == 1 ? "" : "s")));
  }
  if (outcome.width < wired) {
    add(why, fmt::format("x{}, not x{}", outcome.width, wired),
        link.medium.dead() != 0
            ? dead_lanes(link)
            : fired(link, {fault::Kind::kKillLane})
                  .value_or("some lanes gave no valid sets while the link was configured"));
  }
}

Cause cause_of_no_bypass(const Witness& link) {
  if (auto cause = blame_end(
          link, [](const End& end) { return !end.offer().sync_header_bypass; }, "does not support it")) {
    return cause;
  }
  if (auto cause = blame_retimer(
          link, [](const RetimerConfig& retimer) { return !retimer.cxl_aware; }, "is not CXL aware")) {
    return cause;
  }
  if (auto cause = blame_retimer(
          link, [](const RetimerConfig& retimer) { return !retimer.sync_header_bypass; },
          "does not support it")) {
    return cause;
  }
  if (!link.dsp().settings().common_clock) return "the two ends have no common reference clock";
  if (!link.dsp().offered(flex::kSyncBypass)) {
    return fmt::format("{} saw the number of retimers change during training", link.dsp().name);
  }
  return fmt::format("{} expects a retimer that did not declare itself CXL aware", link.dsp().name);
}

/// A host offers every protocol, so only what the device wanted can be missed.
void explain_features(const Witness& link, const Outcome& outcome, Sentences& why) {
  const Offer& device = link.usp().asked();
  // At 64 GT/s there is no sync header to bypass.
  if (!outcome.sync_header_bypass &&
      either(link, [](const Offer& offer) { return offer.sync_header_bypass; }) &&
      outcome.rate != Rate::k64) {
    add(why, "no sync header bypass", cause_of_no_bypass(link));
  }
  if (device.cache && !outcome.cache) {
    add(why, "no CXL.cache",
        blame_withheld(link, flex::kCache, [](const Offer& offer) { return offer.cache; }, "CXL.cache"));
  }
  if (device.mem && !outcome.mem) {
    add(why, "no CXL.mem",
        blame_withheld(link, flex::kMem, [](const Offer& offer) { return offer.mem; }, "CXL.mem"));
  }
  if (device.mld && !outcome.mld) {
    const auto role = [](Role wanted) {
      return [wanted](const End& end) { return end.settings().role == wanted; };
    };
    Cause cause =
        blame_end(link, role(Role::kSwitchUpstream), "is a switch's Upstream Port, which never offers it");
    if (!cause) cause = blame_end(link, role(Role::kRootPort), "is a root port, which never offers it");
    if (!cause) cause = blame_withheld(link, flex::kMld, [](const Offer& offer) { return offer.mld; }, "MLD");
    add(why, "one logical device, not MLD", cause ? cause : "MLD needs VH");
  }
  if (outcome.flit == FlitFormat::k256LatencyOptimized && outcome.nop_hint == 0 &&
      either(link, [](const Offer& offer) { return offer.nop_hint != 0; })) {
    add(why, "no NOP hints",
        blame_withheld(
            link, flex::kNopHint.mask(), [](const Offer& offer) { return offer.nop_hint != 0; },
            "NOP hints"));
  }
  if (outcome.io_throttle) {
    add(why, "CXL.io is throttled",
        fmt::format("{} cannot take CXL.io flits back to back at 64 GT/s", link.usp().name));
  }
}

}  // namespace

std::string cause_of_pcie(const Witness& link) {
  if (auto cause = blame_end(link, [](const End& end) { return !end.offer().cxl; }, "is a PCIe-only port"))
    return *cause;
  const End& dsp = link.dsp();
  if (dsp.trainer.fell_back())
    return fmt::format("CXL failed, so {} turned negotiation off and retrained", dsp.name);
  if (!dsp.settings().negotiate) {
    return fmt::format("{} has negotiation turned off (Modified TS Usage Mode Selected is not 010b){}",
                       dsp.name,
                       dsp.offer().negotiate && !dsp.offer().vh ? ", as a CXL 1.1 host does after boot" : "");
  }
  for (const End& end : link.ends) {
    const Rate rate = end.offer().rate;
    if (rate < Rate::k8)
      return fmt::format("{} stops at {} GT/s, and CXL needs 8", end.name, gigatransfers(rate));
    if (rate < Rate::k32 && !end.offer().claim_32) {
      return fmt::format(
          "{} advertises only {} GT/s, and negotiation needs 32 GT/s to be advertised (claim_32 is off)",
          end.name, gigatransfers(rate));
    }
  }
  if (auto cause = blame_retimer(
          link, [](const RetimerConfig& retimer) { return retimer.rate < Rate::k32; },
          "clears the 32 GT/s bit, without which no negotiation takes place")) {
    return *cause;
  }
  if (!dsp.offered(flex::kVh) && link.usp().settings().role == Role::kSwitchUpstream) {
    return fmt::format("{} is a switch, and refuses the CXL 1.1 host {}", link.usp().name, dsp.name);
  }
  if (dsp.settings().disable_rcd_training && !(dsp.offered(flex::kVh) && link.usp().offered(flex::kVh))) {
    return fmt::format("{} refuses to hot-add {} as a CXL 1.1 device (Disable_RCD_Training is set)", dsp.name,
                       link.usp().name);
  }
  return fmt::format("{} had no answer from {} within 10 us", dsp.name, link.usp().name);
}

std::string cause_of_rate(const Witness& link, Rate rate) {
  const std::string limit = fmt::format("supports at most {} GT/s", gigatransfers(rate));
  if (auto cause = blame_end(link, [rate](const End& end) { return end.offer().rate <= rate; }, limit))
    return *cause;
  if (auto cause =
          blame_retimer(link, [rate](const RetimerConfig& retimer) { return retimer.rate <= rate; }, limit)) {
    return *cause;
  }
  if (link.dsp().trainer.registers().settings().target_rate <= rate) {
    return fmt::format("{} has its Target Link Speed set to {} GT/s", link.dsp().name, gigatransfers(rate));
  }
  if (link.medium.max_rate() <= rate) {
    return fmt::format("the channel carries nothing above {} GT/s", gigatransfers(link.medium.max_rate()));
  }
  const auto outcome = link.dsp().trainer.outcome();
  if (rate == Rate::k32 && outcome && outcome->flit == FlitFormat::k68) {
    return fmt::format("64 GT/s needs Flit Mode, and {}",
                       cause_of_no_flit_mode(link).value_or("it was not agreed"));
  }
  const Trainer::Setback* first = nullptr;
  std::string_view who;
  for (const End& end : link.ends) {
    for (const Trainer::Setback& setback : end.trainer.setbacks()) {
      if (setback.transition.rate <= rate || (first && first->at <= setback.at)) continue;
      first = &setback;
      who = end.name;
    }
  }
  if (!first) return "no faster rate was tried";
  const Transition& step = first->transition;
  return fmt::format("at {} GT/s, {} timed out in {} after {}: {}", gigatransfers(step.rate), who,
                     name(step.from), to_string(step.timeout), step.cause);
}

std::string dead_lanes(const Witness& link) {
  std::vector<unsigned> lanes;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(link.medium.dead(), lane)) lanes.push_back(lane);
  }
  if (lanes.size() == 1) return fmt::format("lane {} is dead", lanes.front());
  if (link.medium.dead() == link.medium.wired()) return "every lane is dead";
  return fmt::format("lanes {} and {} are dead", fmt::join(lanes.begin(), lanes.end() - 1, ", "),
                     lanes.back());
}

void explain_shortfalls(const Witness& link, const Outcome& outcome, Sentences& why) {
  explain_mode(link, outcome, why);
  explain_flit(link, outcome, why);
  if (const Rate best = std::max(link.dsp().offer().rate, link.usp().offer().rate); outcome.rate < best) {
    add(why, fmt::format("{} GT/s, not {}", gigatransfers(outcome.rate), gigatransfers(best)),
        cause_of_rate(link, outcome.rate));
  }
  explain_width(link, outcome, why);
  if (outcome.mode != Mode::kPcie) explain_features(link, outcome, why);
  if (outcome.flit == FlitFormat::kPbr) {
    why.emplace_back(
        "a PBR link trains, but carries no routed traffic yet: port based routing is not modelled");
  }
}

}  // namespace flitlab::phy
