// Who withheld what from a link that is up.

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "link/phy/blame.h"
#include "link/phy/suspects.h"

namespace flitlab::phy {
namespace {

namespace flex = wire::flex;
using End = Witness::End;

constexpr Blame::Verb kSupports{"supports", "support"};

std::string turned_off(std::string_view feature) {
  return fmt::format("{} turned off in its Flex Bus Port Control register", feature);
}

/// The ends that lack the feature, or whose software has turned it off.
Cause blame_withheld(const Witness& link, std::uint32_t bit, bool (*supports)(const Offer&),
                     std::string_view feature) {
  return Blame{link}
      .ends([&](const End& end) { return !supports(end.offer()); }, Blame::kDoes,
            fmt::format("not support {}", feature))
      .ends([&](const End& end) { return supports(end.offer()) && !end.offered(bit); }, Blame::kHas,
            turned_off(feature))
      .cause();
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

void explain_mode(const Witness& link, const Outcome& outcome, Sentences& why) {
  if (outcome.mode == Mode::kPcie) {
    if (either(link, [](const Offer& offer) { return offer.cxl; }))
      add(why, "PCIe, not CXL", cause_of_pcie(link));
  } else if (outcome.mode == Mode::kCxlRcd && either(link, [](const Offer& offer) { return offer.vh; })) {
    add(why, "CXL 1.1 (RCD), not VH",
        Blame{link}
            .ends([](const End& end) { return !end.offer().vh; }, Blame::kIs, "a CXL 1.1 port")
            .ends([](const End& end) { return end.offer().vh && !end.offered(flex::kVh); }, Blame::kHas,
                  turned_off("VH"))
            .cause());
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
        Blame{link}
            .ends([wired](const End& end) { return end.offer().width == wired; }, Blame::kHas,
                  fmt::format("only {} lane{}", wired, wired == 1 ? "" : "s"))
            .cause());
  }
  if (outcome.width < wired) {
    const Trainer& dsp = link.dsp().trainer;
    add(why, fmt::format("x{}, not x{}", outcome.width, wired),
        lane_troubles(link, ~dsp.ltssm().lanes(), Instant{}, dsp.configuration_began(), link.medium.now())
            .value_or("some lanes gave no valid sets while the link was configured"));
  }
}

Cause cause_of_no_bypass(const Witness& link) {
  const End& dsp = link.dsp();
  const bool forbidden = dsp.trainer.ltssm().bypass_forbidden();
  Blame blame{link};
  blame.ends([](const End& end) { return !end.offer().sync_header_bypass; }, Blame::kDoes, "not support it")
      .retimers([](const RetimerConfig& retimer) { return !retimer.cxl_aware; }, Blame::kIs, "not CXL aware")
      .retimers([](const RetimerConfig& retimer) { return retimer.cxl_aware && !retimer.sync_header_bypass; },
                Blame::kDoes, "not support it");
  if (!dsp.settings().common_clock) blame.add("the two ends have no common reference clock");
  if (forbidden) {
    blame.add(fmt::format("{} saw the number of retimers change during training", dsp.name));
  } else if (dsp.offer().sync_header_bypass && !dsp.offered(flex::kSyncBypass)) {
    blame.add(fmt::format("{} has {}", dsp.name, turned_off("it")));
  }
  return blame.cause().value_or(
      fmt::format("{} expects a retimer that did not declare itself CXL aware", dsp.name));
}

Cause cause_of_no_mld(const Witness& link, const Outcome& outcome) {
  const auto is_root = [](const End& end) { return end.settings().role == Role::kRootPort; };
  const auto is_switch = [](const End& end) { return end.settings().role == Role::kSwitchUpstream; };
  Blame blame{link};
  blame.ends(is_switch, Blame::kIs, "a switch's Upstream Port, which never offers it")
      .ends(is_root, Blame::kIs, "a root port, which never offers it")
      .ends([&](const End& end) { return !end.asked().mld && !is_root(end); }, Blame::kDoes,
            "not support MLD")
      .ends([](const End& end) { return end.offer().mld && !end.offered(flex::kMld); }, Blame::kHas,
            turned_off("MLD"));
  if (outcome.mode == Mode::kCxlRcd) blame.add("MLD needs VH");
  return blame.cause();
}

Cause cause_of_throttle(const Witness& link) {
  if (link.usp().offered(flex::kIoThrottle))
    return fmt::format("{} cannot take CXL.io flits back to back at 64 GT/s", link.usp().name);
  for (const Suspect suspect : suspects(link, {fault::Kind::kRetimerSetsBit}, Instant{}, link.medium.now())) {
    if ((suspect->fault.bits & flex::kIoThrottle) != 0) return describe(suspect->fault);
  }
  return std::nullopt;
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
  if (device.mld && !outcome.mld) add(why, "one logical device, not MLD", cause_of_no_mld(link, outcome));
  if (outcome.flit == FlitFormat::k256LatencyOptimized && outcome.nop_hint == 0 &&
      either(link, [](const Offer& offer) { return offer.nop_hint != 0; })) {
    add(why, "no NOP hints",
        blame_withheld(
            link, flex::kNopHint.mask(), [](const Offer& offer) { return offer.nop_hint != 0; },
            "NOP hints"));
  }
  if (outcome.io_throttle) add(why, "CXL.io is throttled", cause_of_throttle(link));
}

/// Why two CXL ports that negotiate would not choose CXL.
void blame_refusal(const Witness& link, Blame& blame) {
  const End& dsp = link.dsp();
  const End& usp = link.usp();
  if (usp.settings().role == Role::kSwitchUpstream) {
    if (!dsp.offered(flex::kVh))
      blame.add(fmt::format("{} is a switch, and refuses the CXL 1.1 host {}", usp.name, dsp.name));
    if (!usp.offered(flex::kVh))
      blame.add(fmt::format("{} does not offer VH, and a switch has no CXL 1.1 mode", usp.name));
  } else if (dsp.settings().disable_rcd_training && !(dsp.offered(flex::kVh) && usp.offered(flex::kVh))) {
    blame.add(fmt::format("{} refuses to hot-add {} as a CXL 1.1 device (Disable_RCD_Training is set)",
                          dsp.name, usp.name));
  }
}

void blame_negotiation_off(const End& dsp, Blame& blame) {
  if (dsp.trainer.fell_back() != kNever) {
    blame.add(fmt::format("CXL failed, so {} turned negotiation off and retrained", dsp.name));
  } else if (dsp.offer().cxl && !dsp.settings().negotiate) {
    blame.add(
        fmt::format("{} has negotiation turned off (Modified TS Usage Mode Selected is not 010b){}", dsp.name,
                    dsp.offer().negotiate && !dsp.offer().vh ? ", as a CXL 1.1 host does after boot" : ""));
  }
}

/// The parts and settings that stop at exactly `rate`.
void blame_limit(const Witness& link, Rate rate, Blame& blame) {
  const std::string limit = fmt::format("{} GT/s", gigatransfers(rate));
  blame.ends([rate](const End& end) { return end.offer().rate == rate; }, kSupports, "at most " + limit)
      .retimers([rate](const RetimerConfig& retimer) { return retimer.rate == rate; }, kSupports,
                "at most " + limit);
  const End& dsp = link.dsp();
  if (dsp.trainer.registers().settings().target_rate == rate && rate < dsp.offer().rate)
    blame.add(fmt::format("{} has its Target Link Speed set to {}", dsp.name, limit));
  if (link.medium.max_rate() == rate) blame.add("the channel carries nothing above " + limit);
  if (rate != Rate::k32) return;
  if (const Cause cause = cause_of_no_flit_mode(link)) blame.add("64 GT/s needs Flit Mode, and " + *cause);
}

/// The first timeout above `rate` in the last attempt that had one.
std::string failed_speed_change(const Witness& link, Rate rate) {
  std::optional<Finding> first;
  for (const End& end : link.ends) {
    for (const Trainer::Setback& setback : end.trainer.setbacks()) {
      if (setback.transition.rate <= rate || setback.transition.timeout == Duration{}) continue;
      const bool later_attempt = !first || setback.since > first->setback->at;
      const bool sooner = first && setback.at < first->setback->at && setback.at > first->setback->since;
      if (later_attempt || sooner) first = {&end, &setback};
    }
  }
  if (!first) return "no faster rate was tried";
  const Transition& step = first->setback->transition;
  const Suspect suspect = prime_suspect(link, *first->setback);
  return fmt::format("at {} GT/s, {} timed out in {} after {}: {}{}", gigatransfers(step.rate),
                     first->end->name, name(step.from), to_string(step.timeout), step.cause,
                     suspect ? fmt::format(" (a fault: {})", describe(suspect->fault)) : "");
}

}  // namespace

std::string cause_of_pcie(const Witness& link) {
  Blame blame{link};
  blame.ends([](const End& end) { return !end.offer().cxl; }, Blame::kIs, "a PCIe-only port");
  blame_negotiation_off(link.dsp(), blame);
  for (const End& end : link.ends) {
    const Offer& offer = end.offer();
    if (!offer.cxl) continue;
    if (offer.rate < Rate::k8) {
      blame.add(fmt::format("{} stops at {} GT/s, and CXL needs 8", end.name, gigatransfers(offer.rate)));
    } else if (offer.rate < Rate::k32 && !offer.claim_32) {
      blame.add(fmt::format(
          "{} advertises only {} GT/s, and negotiation needs 32 GT/s to be advertised (claim_32 is off)",
          end.name, gigatransfers(offer.rate)));
    }
  }
  blame.retimers([](const RetimerConfig& retimer) { return retimer.rate < Rate::k32; }, {"clears", "clear"},
                 "the 32 GT/s bit, without which no negotiation takes place");
  if (link.dsp().offer().cxl && link.usp().offer().cxl) blame_refusal(link, blame);
  return blame.cause().value_or(
      fmt::format("{} had no answer from {} within 10 us", link.dsp().name, link.usp().name));
}

Cause cause_of_no_flit_mode(const Witness& link) {
  const auto has_it = [](const Offer& offer) { return offer.flit != FlitFormat::k68; };
  return Blame{link}
      .ends([&](const End& end) { return !has_it(end.asked()); }, Blame::kDoes, "not support Flit Mode")
      .ends([&](const End& end) { return has_it(end.asked()) && !has_it(end.offer()); },
            {"is a CXL 1.1 port,", "are CXL 1.1 ports,"}, "and those have no Flit Mode")
      .ends([&](const End& end) { return has_it(end.offer()) && !end.settings().flit_mode; }, Blame::kHas,
            "Flit Mode turned off by software")
      .retimers([](const RetimerConfig& retimer) { return !retimer.flit_mode; }, Blame::kDoes,
                "not support Flit Mode")
      .cause();
}

std::string cause_of_rate(const Witness& link, Rate reached, Rate wanted) {
  Blame blame{link};
  for (Rate rate = Rate::k2_5; rate < wanted; rate = static_cast<Rate>(raw(rate) + 1)) {
    blame_limit(link, rate, blame);
    if (rate == reached && !blame.cause()) blame.add(failed_speed_change(link, reached));
  }
  return blame.cause().value();
}

void explain_shortfalls(const Witness& link, const Outcome& outcome, Sentences& why) {
  explain_mode(link, outcome, why);
  explain_flit(link, outcome, why);
  if (const Rate best = std::max(link.dsp().offer().rate, link.usp().offer().rate); outcome.rate < best) {
    add(why, fmt::format("{} GT/s, not {}", gigatransfers(outcome.rate), gigatransfers(best)),
        cause_of_rate(link, outcome.rate, best));
  }
  explain_width(link, outcome, why);
  if (outcome.mode != Mode::kPcie) explain_features(link, outcome, why);
  if (const Cause loss = cause_of_lost_flits(link)) add(why, "replays slow the link, and may stall it", loss);
  if (outcome.flit == FlitFormat::kPbr) {
    why.emplace_back(
        "a PBR link trains, but carries no routed traffic yet: port based routing is not modelled");
  }
}

}  // namespace flitlab::phy
