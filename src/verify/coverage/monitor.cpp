#include "verify/coverage/monitor.h"

#include <algorithm>

#include "verify/coverage/watcher.h"

namespace flitlab::coverage {

Monitor::Monitor(fabric::System& system) {
  for (const auto watch : {watch_ltssm, watch_negotiation, watch_vlsms, watch_almps, watch_flits})
    watchers_.push_back(watch(system, hits_));
}

Monitor::~Monitor() = default;

const Hits& Monitor::finish() {
  for (const auto& watcher : watchers_) watcher->finish();
  return hits_;
}

bool offers_flit_mode(const fabric::Description::Link& link) {
  // A CXL 1.1 port has none, unless it does not negotiate.
  const auto has_it = [](const phy::Offer& offer, bool negotiates) {
    return offer.flit != phy::FlitFormat::k68 && (offer.vh || !offer.cxl || !negotiates);
  };
  return has_it(link.dsp.offer, link.dsp.offer.negotiate) && has_it(link.usp.offer, true) &&
         std::ranges::all_of(link.channel.retimers, &phy::RetimerConfig::flit_mode);
}

Flits Watcher::flits_of(PortId port) const {
  return offers_flit_mode(system_->description.links[link_of(port)]) ? Flits::k256 : Flits::k68;
}

VlsmStates::VlsmStates(fabric::System& system) : stepped_(2 * system.links.size()) {
  system.events.arbmux.steps.subscribe([this](const events::VlsmStepped& stepped) {
    const events::VlsmStep& step = stepped.step;
    if (step.kind == events::VlsmStep::Kind::kTransition)
      stepped_[raw(stepped.port)][raw(step.vlsm) - 1U] = step.to;
  });
}

std::optional<wire::VlsmState> VlsmStates::of(const link::Port& port, wire::VlsmId layer) const {
  if (port.external() != link::Port::External::kNothing) return stepped_[raw(port.id())][raw(layer) - 1U];
  const arbmux::ArbMux* arbmux = port.driver().arbmux();
  return arbmux ? std::optional{arbmux->vlsm(layer).state()} : std::nullopt;
}

}  // namespace flitlab::coverage
