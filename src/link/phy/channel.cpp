#include "link/phy/channel.h"

#include <utility>

#include "link/phy/medium.h"

namespace flitlab::phy {

Channel::Channel(sim::Scheduler& scheduler, Phy& dsp, Phy& usp, const ChannelConfig& config, Random random)
    : medium_{std::make_unique<Medium>(scheduler, *dsp.trainer_, *usp.trainer_, config, random)} {
  dsp.count_almp_ = [this](std::uint32_t word) { medium_->count_almp(Direction::kDown, word); };
  usp.count_almp_ = [this](std::uint32_t word) { medium_->count_almp(Direction::kUp, word); };
}

Channel::~Channel() = default;

bool Channel::settled() const {
  return medium_->dsp().settled() && medium_->usp().settled() &&
         medium_->schedule().poll_timeout(medium_->now()) == kNever;
}

void Channel::add_fault(const fault::Fault& fault) { medium_->add_fault(fault); }

void Channel::handle_traffic_start() { medium_->handle_traffic_start(); }

void Channel::set_jammer(Direction way, Jammer jammer) { medium_->line(way).set_jammer(std::move(jammer)); }

bool Channel::awaits_hot_add() const { return medium_->awaits_hot_add(); }

}  // namespace flitlab::phy
