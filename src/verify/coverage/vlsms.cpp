// Tables 5-2, 5-3 and 5-4 of CXL 3.1, and the start-up cases of §5.1.3.1.

#include "link/arbmux/tables.h"
#include "verify/coverage/watcher.h"

namespace flitlab::coverage {
namespace {

using arbmux::Arc;
using arbmux::State;
using events::VlsmStep;
namespace table = arbmux::table;

std::string cell_name(Flits flits, State io, State cachemem) {
  return bin_name("table-5-2", flits, "io in {}, cachemem in {}", name(io), name(cachemem));
}
std::string row_name(Flits flits, unsigned row, State to) {
  if (row == 0) return bin_name("table-5-3", flits, "any state -> Reset, in Detect");
  return bin_name("table-5-3", flits, "row {}, to {}", row, name(arbmux::as_listed(to)));
}
std::string resolution_name(unsigned row, State sent, State received, State resolved) {
  return bin_name("table-5-4", Flits::k68, "row {}: sent {}, received {}, resolved to {}", row,
                  name(arbmux::as_listed(sent)), name(arbmux::as_listed(received)),
                  name(arbmux::as_listed(resolved)));
}
std::string kept_name() {
  return bin_name("table-5-4", Flits::k68, "STATUS_EXCHANGE_PENDING keeps a snapshot");
}
std::string start_name(bool dsp, bool usp) {
  constexpr std::array kEnds{"neither end", "the DSP only", "the USP only", "both ends"};
  return bin_name("start-up", Flits::k68, "early Recoveries are shown to {}",
                  kEnds[(dsp ? 1U : 0U) + (usp ? 2U : 0U)]);
}

std::string_view why_no_cell(Flits flits, State io, State cachemem) {
  if (flits == Flits::k68 || io != State::kReset || !is_pm(cachemem)) return {};
  return "CXL.cachemem cannot sleep before CXL.io is up, and without Table 5-4 no vLSM returns to Reset "
         "alone";
}

std::string_view why_no_row(Flits flits, const Arc& arc) {
  if (arc.flits == Arc::Flits::k68 && flits == Flits::k256) return "the row is for 68B flit mode";
  return arc.flits == Arc::Flits::k256 && flits == Flits::k68 ? "the row is for 256B flit mode" : "";
}

class VlsmWatcher final : public Watcher {
 public:
  VlsmWatcher(fabric::System& system, Hits& hits)
      : Watcher{system, hits}, states_{system}, ports_(2 * system.links.size()) {
    system.events.arbmux.steps.subscribe(
        [this](const events::VlsmStepped& stepped) { handle(stepped.port, stepped.step); });
    system.events.arbmux.almps.subscribe([this](const events::AlmpSent& sent) { sample_pair(sent.port); });
    system.events.phy.transitions.subscribe([this](const events::LtssmTransition& arc) {
      Start& start = ports_[raw(arc.port)];
      if (port_of(arc.port).driver().arbmux() == nullptr) {
        start = {};
      } else {
        start.left_l0 = true;
      }
    });
  }

 private:
  /// Since the ARB/MUX was made.
  struct Start {
    bool left_l0 = false;
    bool shown = false;  // It took a snapshot before then.
  };

  void handle(PortId port, const VlsmStep& step) {
    if (step.kind == VlsmStep::Kind::kResolution) {
      hit(resolution_name(step.row, step.from, step.received, step.to));
    } else if (step.kind == VlsmStep::Kind::kSnapshot) {
      ports_[raw(port)].shown |= !ports_[raw(port)].left_l0;
      if (step.cause.starts_with("kept")) hit(kept_name());
    } else {
      hit(row_name(flits_of(port), step.row, step.to));
      sample_pair(port);
      if (step.from == State::kReset && step.to == State::kActive && flits_of(port) == Flits::k68)
        hit(start_name(ports_[2 * link_of(port)].shown, ports_[2 * link_of(port) + 1].shown));
    }
  }

  void sample_pair(PortId port) {
    const std::optional<State> io = states_.of(port_of(port), wire::VlsmId::kIo);
    const std::optional<State> cachemem = states_.of(port_of(port), wire::VlsmId::kCacheMem);
    if (io && std::ranges::count(table::kHeadings, *io) > 0 &&
        std::ranges::count(table::kHeadings, *cachemem) > 0)
      hit(cell_name(flits_of(port), *io, *cachemem));
  }

  VlsmStates states_;
  std::vector<Start> ports_;
};

}  // namespace

void list_vlsms(Bins& bins) {
  for (const Flits flits : kFlitModes) {
    for (const State io : table::kHeadings) {
      for (const State cachemem : table::kHeadings)
        bins.push_back({cell_name(flits, io, cachemem), why_no_cell(flits, io, cachemem)});
    }
  }
  for (const Flits flits : kFlitModes) {
    bins.push_back({row_name(flits, 0, State::kReset)});
    for (const Arc& arc : table::kArcs)
      bins.push_back({row_name(flits, arc.row, arc.to), why_no_row(flits, arc)});
  }
  for (const auto& [row, sent, received, resolved] : table::kResolutions)
    bins.push_back({resolution_name(row, sent, received, resolved)});
  bins.push_back({kept_name()});
  for (const bool usp : {false, true}) {
    for (const bool dsp : {false, true}) bins.push_back({start_name(dsp, usp)});
  }
}

std::unique_ptr<Watcher> watch_vlsms(fabric::System& system, Hits& hits) {
  return std::make_unique<VlsmWatcher>(system, hits);
}

}  // namespace flitlab::coverage
