#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "formats/verdict/explanation.h"
#include "link/phy/blame.h"

namespace flitlab::formats::verdict {
namespace {

namespace flex = wire::flex;
using phy::FlitFormat;
using wire::Rate;
using Status = wire::ModifiedFields::Status;

/// Every party that withholds one thing.
class Clauses {
 public:
  explicit Clauses(const LinkStory& link) : link_{link} {}

  Clauses& add(std::string clause) {
    if (std::ranges::count(clauses_, clause) == 0) clauses_.push_back(std::move(clause));
    return *this;
  }

  template <typename Guilty>
  Clauses& ends(const Guilty& guilty, phy::Blame::Verb verb, std::string_view rest) {
    std::vector<std::string> names;
    for (const PortStory& port : link_.ports.values) {
      if (guilty(port)) names.push_back(port.name);
    }
    if (names.empty()) return *this;
    return add(
        fmt::format("{} {} {}", phy::listed(names), names.size() == 1 ? verb.of_one : verb.of_many, rest));
  }

  /// Those that did not offer `bit`, or else one whose offer was not seen.
  Clauses& lacking(std::uint32_t bit, phy::Blame::Verb verb, std::string_view rest) {
    ends([bit](const PortStory& port) { return port.sent.offers(bit) == false; }, verb, rest);
    return empty() ? ends([](const PortStory& port) { return !port.sent.offer; }, verb, rest) : *this;
  }

  [[nodiscard]] bool empty() const { return clauses_.empty(); }
  [[nodiscard]] std::string text(std::string_view otherwise = "the capture does not show why") const {
    return empty() ? std::string{otherwise} : fmt::format("{}", fmt::join(clauses_, "; "));
  }

 private:
  const LinkStory& link_;
  std::vector<std::string> clauses_;
};

constexpr phy::Blame::Verb kDoes = phy::Blame::kDoes;

template <typename Holds>
bool either_port(const LinkStory& link, const Holds& holds) {
  return std::ranges::any_of(link.ports.values, holds);
}

bool either_offers(const LinkStory& link, std::uint32_t bit) {
  return either_port(link, [bit](const PortStory& port) { return port.sent.offers(bit) == true; });
}

unsigned retimers_of(const LinkStory& link) {
  return std::max(link.dsp().heard().retimers, link.usp().heard().retimers);
}
std::string_view a_retimer(const LinkStory& link) {
  return retimers_of(link) == 1 ? "retimer 1" : "a retimer";
}

/// One of the two conditions for Modified TS is known not to hold.
bool bars_negotiation(const PortStory& port) {
  return port.heard().announces == false || port.heard().top_at_first.value_or(Rate::k32) < Rate::k32;
}

void blame_gate(const LinkStory& link, const PortStory& port, Clauses& blame) {
  constexpr std::string_view kClears = "clears the 32 GT/s bit, without which no negotiation takes place";
  const Rate top = port.sent.top_at_first.value_or(Rate::k32);
  if (!bars_negotiation(port)) return;
  // Only a capture behind a retimer has that bit in what we take for the sent sets.
  const bool cleared_before_probe = port.sent.announces == true && port.sent.retimers > 0;
  if (top >= Rate::k32 ? port.sent.announces == true : cleared_before_probe) {
    blame.add(fmt::format("{} {}", a_retimer(link), kClears));
  } else if (top < Rate::k8) {
    blame.add(fmt::format("{} stops at {} GT/s, and CXL needs 8", port.name, gigatransfers(top)));
  } else if (top < Rate::k32) {
    blame.add(fmt::format("{} advertises only {} GT/s, and negotiation needs 32 GT/s to be advertised",
                          port.name, gigatransfers(top)));
  } else if (&port == &link.usp()) {
    blame.add(fmt::format("{} is a PCIe-only port", port.name));
  } else if (port.has_negotiated) {
    blame.add(fmt::format("CXL failed, so {} turned negotiation off and retrained", port.name));
  } else {
    blame.add(fmt::format(
        "{} has negotiation turned off (Modified TS Usage Mode Selected is not 010b), or is a PCIe-only port",
        port.name));
  }
}

/// Both ports sent Modified TS, or the one that was seen did.
std::string cause_of_refusal(const LinkStory& link) {
  const PortStory& dsp = link.dsp();
  const PortStory& usp = link.usp();
  const std::optional<bool> host_has_vh = dsp.sent.offers(flex::kVh);
  const auto& answer = usp.heard().offer;
  std::string hot_add = fmt::format(
      "{} refuses to hot-add {} as a CXL 1.1 device (Disable_RCD_Training is set)", dsp.name, usp.name);
  if (!usp.seen) {
    return host_has_vh == false
               ? fmt::format("{} refuses the CXL 1.1 host {}, as a switch does, or does not answer", usp.name,
                             dsp.name)
               : fmt::format("{} refuses the offer or does not answer, or {}", usp.name, hot_add);
  }
  if (!answer || answer->status == Status::kNone)
    return fmt::format("{} had no answer from {} within 10 us", dsp.name, usp.name);
  if (answer->status == Status::kSupported) {
    if (usp.sent.offers(flex::kVh) == false || host_has_vh == false) return hot_add;
    return fmt::format("{} did not enable CXL, though {} offered it", dsp.name, usp.name);
  }
  if (host_has_vh == false)
    return fmt::format("{} is a switch, and refuses the CXL 1.1 host {}", usp.name, dsp.name);
  return fmt::format("{} answers that it does not support the offer{}", usp.name,
                     host_has_vh ? "" : ", as a switch does below a CXL 1.1 host");
}

std::string cause_of_pcie(const LinkStory& link) {
  Clauses blame{link};
  for (const PortStory& port : link.ports.values) blame_gate(link, port, blame);
  if (!blame.empty()) return blame.text();
  if (link.enables() || link.dsp().sent.offer || link.usp().sent.offer) return cause_of_refusal(link);
  if (link.dsp().seen && link.usp().seen) return fmt::format("{} sent no Modified TS", link.dsp().name);
  const PortStory& other = link.dsp().seen ? link.usp() : link.dsp();
  return fmt::format(
      "{} is a PCIe-only port{} or does not advertise 32 GT/s, or a retimer clears the 32 GT/s bit; the "
      "other "
      "direction would tell which",
      other.name, link.dsp().seen ? "" : ", has negotiation turned off");
}

std::optional<bool> in_flit_mode(const LinkStory& link) {
  const Said& down = link.dsp().heard();
  const Said& up = link.usp().heard();
  if (down.flit_mode == false || up.flit_mode == false || link.enabled(flex::kVh)) return false;
  if (down.flit_mode && up.flit_mode) return true;
  if (link.enabled(flex::kLatencyOptimized | flex::kPbr)) return true;
  return down.flit_mode_agreed ? down.flit_mode_agreed : up.flit_mode_agreed;
}

FlitFormat format_offered(const PortStory& port) {
  if (port.sent.flit_mode != true) return FlitFormat::k68;
  if (port.sent.offers(flex::kPbr) == true) return FlitFormat::kPbr;
  return port.sent.offers(flex::kLatencyOptimized) == true ? FlitFormat::k256LatencyOptimized
                                                           : FlitFormat::k256;
}

std::string cause_of_no_flit_mode(const LinkStory& link) {
  Clauses blame{link};
  blame.ends([](const PortStory& port) { return port.sent.flit_mode == false; }, kDoes,
             "not support Flit Mode");
  if (either_port(link, [](const PortStory& port) {
        return port.sent.flit_mode == true && port.heard().flit_mode == false;
      }))
    blame.add(fmt::format("{} does not support Flit Mode", a_retimer(link)));
  return blame.text(fmt::format("{} or a retimer does not support Flit Mode",
                                (link.dsp().seen ? link.usp() : link.dsp()).name));
}

void explain_mode(const LinkStory& link, Outcome& outcome) {
  const std::optional<bool> flit_mode = in_flit_mode(link);
  if (flit_mode) {
    outcome.flit = !*flit_mode                             ? FlitFormat::k68
                   : link.enabled(flex::kPbr)              ? FlitFormat::kPbr
                   : link.enabled(flex::kLatencyOptimized) ? FlitFormat::k256LatencyOptimized
                                                           : FlitFormat::k256;
  }
  if (link.enabled(flex::kIo)) {
    if (flit_mode)
      outcome.mode = *flit_mode || link.enabled(flex::kVh) ? phy::Mode::kCxlVh : phy::Mode::kCxlRcd;
    const bool unwanted =
        link.dsp().sent.offers(flex::kVh) == false && link.usp().sent.offers(flex::kVh) == false;
    if (outcome.mode != phy::Mode::kCxlRcd || unwanted) return;
    outcome.why.push_back("CXL 1.1 (RCD), not VH: " +
                          Clauses{link}.lacking(flex::kVh, phy::Blame::kIs, "a CXL 1.1 port").text());
  } else if (link.enables() || either_port(link, bars_negotiation) ||
             either_port(link,
                         [](const PortStory& port) { return port.sent.completed && port.sent.announces; })) {
    outcome.mode = phy::Mode::kPcie;
    outcome.why.push_back("PCIe, not CXL: " + cause_of_pcie(link));
  } else if (flit_mode == true) {
    // Only the enables, or the flits themselves, tell the 256B formats apart.
    outcome.flit.reset();
  }
}

void explain_flit(const LinkStory& link, Outcome& outcome) {
  constexpr std::array kTitles{"68B", "256B", "latency-optimized 256B", "PBR"};
  if (!outcome.flit) return;
  const FlitFormat got = *outcome.flit;
  for (const FlitFormat format : {FlitFormat::kPbr, FlitFormat::k256LatencyOptimized, FlitFormat::k256}) {
    const bool met = format == got || (format == FlitFormat::k256 && got != FlitFormat::k68);
    if (met || !either_port(link, [format](const PortStory& port) { return format_offered(port) == format; }))
      continue;
    const bool pcie = outcome.mode == phy::Mode::kPcie;
    const bool pbr = format == FlitFormat::kPbr;
    const std::string cause =
        got == FlitFormat::k68 ? cause_of_no_flit_mode(link)
        : pcie                 ? "PCIe has only the standard flit"
                               : Clauses{link}
                     .lacking(pbr ? flex::kPbr : flex::kLatencyOptimized, kDoes,
                              pbr ? "not support PBR flits" : "not support latency-optimized flits")
                     .text();
    outcome.why.push_back(fmt::format("{}, not {}: {}",
                                      pcie && got == FlitFormat::k68 ? "Non-Flit Mode" : kTitles[raw(got)],
                                      kTitles[raw(format)], cause));
  }
}

void explain_rate(const LinkStory& link, Outcome& outcome) {
  Rate best = Rate::k2_5;
  Rate shared = Rate::k64;
  for (const PortStory& port : link.ports.values) {
    best = std::max(best, port.sent.top_rate().value_or(Rate::k2_5));
    shared = std::min(shared, port.heard().top_rate().value_or(Rate::k64));
  }
  // A Downstream Port that has given up on a rate no longer advertises it.
  const Rate tried = std::max(link.dsp().fastest, link.usp().fastest).value_or(Rate::k2_5);
  const Rate reached = outcome.rate.value_or(shared);
  if (reached >= best) return;

  Clauses blame{link};
  for (Rate rate = reached; rate < best; rate = static_cast<Rate>(raw(rate) + 1)) {
    const std::string limit = fmt::format("at most {} GT/s", gigatransfers(rate));
    blame.ends([rate](const PortStory& port) { return port.sent.top_rate() == rate; },
               {"supports", "support"}, limit);
    if (either_port(link, [rate](const PortStory& port) {
          return port.heard().top_rate() == rate && port.sent.top_rate() > rate;
        }))
      blame.add(fmt::format("{} supports {}", a_retimer(link), limit));
  }
  if (link.exact && tried > reached) {
    const bool left = std::max(link.dsp().latest, link.usp().latest) < tried;
    blame.add(fmt::format("{} GT/s {}", gigatransfers(tried),
                          left ? "was tried, and the link fell back" : "is still being tried"));
  }
  const bool both = link.dsp().seen && link.usp().seen;
  outcome.why.push_back(fmt::format(
      "{}{} GT/s, not {}: {}", outcome.rate ? "" : "at most ", gigatransfers(reached), gigatransfers(best),
      blame.text(both ? "no faster rate is tried before the capture ends"
                      : "the partner or a retimer has no faster rate, or the capture ends too soon")));
}

std::string lanes_are(wire::Lanes lanes, std::string_view what) {
  std::vector<std::string> numbers;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(lanes, lane)) numbers.push_back(std::to_string(lane));
  }
  const bool one = numbers.size() == 1;
  return fmt::format("lane{} {} {} {}", one ? "" : "s", phy::listed(numbers), one ? "is" : "are", what);
}

void explain_width(const LinkStory& link, Outcome& outcome) {
  const PortStory& port = link.dsp().seen ? link.dsp() : link.usp();
  const auto widest = std::bit_ceil(static_cast<unsigned>(std::bit_width(port.sent.lanes_at_first)));
  if (!outcome.width || *outcome.width >= widest) return;
  wire::Lanes alive = port.sent.lanes_at_first;
  if (link.usp().probed) alive &= link.usp().arrived.lanes_configured;
  const wire::Lanes dead = link.exact ? wire::first_lanes(widest) & ~alive : 0;
  outcome.why.push_back(fmt::format(
      "x{}, not x{}: {}", *outcome.width, widest,
      dead != 0 ? lanes_are(dead, "dead") : "some lanes gave no valid sets while the link was configured"));
}

std::string cause_of_no_bypass(const LinkStory& link) {
  const PortStory& usp = link.usp();
  Clauses blame{link};
  blame.ends([](const PortStory& port) { return port.sent.offers(flex::kSyncBypass) == false; }, kDoes,
             "not support it");
  std::vector<std::string> unaware;
  const unsigned retimers = usp.heard().retimers;
  if (retimers > 0 && usp.heard().offers(flex::kRetimer1Aware) == false) unaware.emplace_back("1");
  if (retimers > 1 && usp.heard().offers(flex::kRetimer2Aware) == false) unaware.emplace_back("2");
  if (!unaware.empty()) {
    const bool one = unaware.size() == 1;
    blame.add(fmt::format("retimer{} {} {} not CXL aware", one ? "" : "s", phy::listed(unaware),
                          one ? "is" : "are"));
  }
  if (usp.sent.offers(flex::kSyncBypass) == true && usp.heard().offers(flex::kSyncBypass) == false)
    blame.add(fmt::format("{} does not support it", a_retimer(link)));
  if (!link.enables()->common_clock) blame.add("the two ends have no common reference clock");
  if (link.dsp().seen && usp.seen) return blame.text("a retimer is not CXL aware, or does not support it");
  return blame.text(fmt::format("{} or a retimer does not support it", (usp.seen ? link.dsp() : usp).name));
}

void explain_features(const LinkStory& link, Outcome& outcome) {
  // At 64 GT/s there is no sync header to bypass.
  if (!link.enabled(flex::kSyncBypass) && either_offers(link, flex::kSyncBypass) && outcome.rate != Rate::k64)
    outcome.why.push_back("no sync header bypass: " + cause_of_no_bypass(link));
  // A host offers every protocol, so only what the device wanted can be missed.
  const auto missed = [&](std::uint32_t bit, std::string_view shortfall, std::string_view feature) {
    if (link.usp().sent.offers(bit) != true || link.enabled(bit)) return;
    outcome.why.push_back(fmt::format("{}: {}", shortfall,
                                      Clauses{link}
                                          .lacking(bit, kDoes, fmt::format("not support {}", feature))
                                          .text(fmt::format("{} did not enable it", link.dsp().name))));
  };
  missed(flex::kCache, "no CXL.cache", "CXL.cache");
  missed(flex::kMem, "no CXL.mem", "CXL.mem");
  missed(flex::kMld, "one logical device, not MLD", "MLD");
  if (outcome.rate == Rate::k64 && link.usp().sent.offers(flex::kIoThrottle) == true) {
    outcome.why.push_back(fmt::format(
        "CXL.io is throttled: {} cannot take CXL.io flits back to back at 64 GT/s", link.usp().name));
  }
}

}  // namespace

void explain_shortfalls(const LinkStory& link, Outcome& outcome) {
  explain_mode(link, outcome);
  explain_flit(link, outcome);
  explain_rate(link, outcome);
  explain_width(link, outcome);
  if (link.enabled(flex::kIo)) explain_features(link, outcome);
}

}  // namespace flitlab::formats::verdict
