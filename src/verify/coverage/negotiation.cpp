// What training and alternate protocol negotiation end with.

#include "base/rules/phy.h"
#include "check/training.h"
#include "verify/coverage/watcher.h"

namespace flitlab::coverage {
namespace {

using phy::FlitFormat;
using phy::Mode;
using phy::Outcome;
using phy::Rate;

constexpr std::string_view kNegotiation = "negotiation";

Flits flits_in(FlitFormat format) { return format == FlitFormat::k68 ? Flits::k68 : Flits::k256; }

std::string mode_name(Mode mode, FlitFormat format) {
  return bin_name(kNegotiation, flits_in(format), "{} with {} flits", name(mode), name(format));
}
std::string rate_name(Flits flits, bool cxl, Rate rate) {
  return bin_name(kNegotiation, flits, "{} at {} GT/s", cxl ? "CXL" : "PCIe", gigatransfers(rate));
}
std::string width_name(Flits flits, unsigned width) { return bin_name(kNegotiation, flits, "x{}", width); }
std::string protocols_name(Flits flits, bool cache, bool mem) {
  return bin_name(kNegotiation, flits, "io{}{}", cache ? "+cache" : "", mem ? "+mem" : "");
}
std::string bypass_name(Flits flits, bool bypass, std::size_t retimers) {
  return bin_name(kNegotiation, flits, "sync header {}, retimers: {}", bypass ? "bypassed" : "kept",
                  retimers);
}
std::string hint_name(unsigned nops) { return bin_name(kNegotiation, Flits::k256, "NOP hint of {}", nops); }
std::string feature_name(Flits flits, std::string_view what) {
  return bin_name(kNegotiation, flits, "{}", what);
}

constexpr std::string_view kMld = "MLD";
constexpr std::string_view kThrottle = "CXL.io throttle";
constexpr std::string_view kRefused = "the Upstream Port refuses";
constexpr std::string_view kNoProtocol = "CXL was not agreed, and one port has no PCIe mode";
constexpr std::array kBreaches{&rules::kEchoMismatch, &rules::kRetimerMismatch, &rules::kEnableNotOffered};

std::string_view why_no_mode(Mode mode, FlitFormat format) {
  if (mode == Mode::kCxlRcd && format != FlitFormat::k68) return "a CXL link in Flit Mode is always VH";
  return mode == Mode::kPcie && format > FlitFormat::k256 ? "only CXL negotiates this format" : "";
}

std::string_view why_no_rate(Flits flits, bool cxl, Rate rate) {
  if (rate == Rate::k64 && flits == Flits::k68) return "64 GT/s needs Flit Mode";
  return cxl && rate < Rate::k8 ? "CXL needs 8 GT/s" : "";
}

void list_link_shapes(Bins& bins, Flits flits) {
  for (const bool cxl : {false, true}) {
    for (unsigned rate = 0; rate <= raw(Rate::k64); ++rate)
      bins.push_back(
          {rate_name(flits, cxl, static_cast<Rate>(rate)), why_no_rate(flits, cxl, static_cast<Rate>(rate))});
  }
  for (unsigned width = 1; width <= wire::kMaxLanes; width *= 2) bins.push_back({width_name(flits, width)});
  for (const bool on : {false, true}) {
    for (const bool mem : {false, true}) bins.push_back({protocols_name(flits, on, mem)});
    for (std::size_t retimers = 0; retimers <= phy::kMaxRetimers; ++retimers)
      bins.push_back({bypass_name(flits, on, retimers)});
  }
}

class NegotiationWatcher final : public Watcher {
 public:
  NegotiationWatcher(fabric::System& system, Hits& hits) : Watcher{system, hits} {
    system.events.phy.transitions.subscribe([this](const events::LtssmTransition& arc) {
      if (arc.from == events::LtssmState::kL0) sample(arc.port);
      if (arc.cause == kNoProtocol) hit(feature_name(flits_of(arc.port), kNoProtocol));
    });
    system.events.phy.signals.subscribe([this](const events::SignalSent& sent) {
      const auto set = check::leading_set(sent.signal);
      if (set && set->modified && set->modified->status == wire::ModifiedFields::Status::kUnsupported)
        hit(feature_name(flits_of(sent.port), kRefused));
    });
    system.events.violations.subscribe([this](const events::Violation& violation) {
      if (std::ranges::count(kBreaches, violation.rule) > 0)
        hit(feature_name(flits_of(violation.port), violation.rule->id));
    });
    last_.resize(2 * system.links.size());
  }

  void finish() override {
    for (const fabric::System::Link& link : system().links) sample(link.dsp->id());
  }

 private:
  void sample(PortId port) {
    const std::optional<Outcome> outcome = port_of(port).trained();
    if (!outcome || std::exchange(last_[raw(port)], outcome) == outcome) return;
    const Flits flits = flits_in(outcome->flit);
    const bool cxl = outcome->mode != Mode::kPcie;
    hit(mode_name(outcome->mode, outcome->flit));
    hit(rate_name(flits, cxl, outcome->rate));
    hit(width_name(flits, outcome->width));
    if (!cxl) return;
    hit(protocols_name(flits, outcome->cache, outcome->mem));
    hit(bypass_name(flits, outcome->sync_header_bypass,
                    system().description.links[link_of(port)].channel.retimers.size()));
    if (outcome->mld) hit(feature_name(flits, kMld));
    if (outcome->io_throttle) hit(feature_name(flits, kThrottle));
    if (outcome->nop_hint != 0) hit(hint_name(outcome->nop_hint));
  }

  std::vector<std::optional<Outcome>> last_;  // By port.
};

}  // namespace

void list_negotiation(Bins& bins) {
  for (unsigned mode = 0; mode <= raw(Mode::kCxlVh); ++mode) {
    for (unsigned format = 0; format <= raw(FlitFormat::kPbr); ++format)
      bins.push_back({mode_name(static_cast<Mode>(mode), static_cast<FlitFormat>(format)),
                      why_no_mode(static_cast<Mode>(mode), static_cast<FlitFormat>(format))});
  }
  for (const Flits flits : kFlitModes) {
    list_link_shapes(bins, flits);
    for (const std::string_view what : {kMld, kNoProtocol}) bins.push_back({feature_name(flits, what)});
    bins.push_back(
        {feature_name(flits, kRefused),
         flits == Flits::k256 ? "it refuses only if one end is CXL 1.1, which has no Flit Mode" : ""});
    for (const Rule* rule : kBreaches) bins.push_back({feature_name(flits, rule->id)});
  }
  bins.push_back({feature_name(Flits::k256, kThrottle)});
  for (const unsigned nops : {1U, 2U}) bins.push_back({hint_name(nops)});
}

std::unique_ptr<Watcher> watch_negotiation(fabric::System& system, Hits& hits) {
  return std::make_unique<NegotiationWatcher>(system, hits);
}

}  // namespace flitlab::coverage
