#include "link/phy/channel.h"

#include "link/phy/medium.h"

namespace flitlab::phy {

Channel::Channel(sim::Scheduler& scheduler, Phy& dsp, Phy& usp, const ChannelConfig& config, Random random)
    : medium_{std::make_unique<Medium>(scheduler, *dsp.trainer_, *usp.trainer_, config, random)} {}

Channel::~Channel() = default;

bool Channel::settled() const {
  return medium_->dsp().settled() && medium_->usp().settled() &&
         medium_->schedule().poll_timeout(medium_->now()) == kNever;
}

bool Channel::awaits_hot_add() const { return medium_->awaits_hot_add(); }

}  // namespace flitlab::phy
