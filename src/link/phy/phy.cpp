#include "link/phy/phy.h"

#include <bit>

#include "link/phy/trainer.h"

namespace flitlab::phy {

Phy::Phy(sim::Scheduler& scheduler, events::Stream& events, PortId id, Role role, unsigned port_number,
         const Offer& offer, Duration rx_latency, Client& client)
    : sender_{scheduler, events.phy.flits, id, client},
      receiver_{scheduler, rx_latency, client,
                [this](auto action) { trainer_->handle_bad_protocol_id(action); }},
      trainer_{std::make_unique<Trainer>(scheduler, events, id, Registers{role, port_number, offer}, sender_,
                                         receiver_, client)} {
  if (offer.flit == FlitFormat::k68) return;
  flit_mode_ = std::make_unique<FlitModePath>(
      scheduler, events, id, role, offer, rx_latency, client,
      FlitModePath::Hooks{[this](std::string_view cause) { request_recovery(cause); },
                          [this] { trainer_->log(Registers::Error::kEvenHalfFailed); }});
  trainer_->attach(*flit_mode_);
}

Phy::~Phy() = default;

void Phy::request_recovery(std::string_view cause) { trainer_->request_recovery(cause); }
void Phy::request(Directive directive) { trainer_->request(directive); }
void Phy::request_flit256() { flit_mode_->request(); }

void Phy::request_width(unsigned width) {
  if (flit_mode_) flit_mode_->request_width(width);
}

unsigned Phy::active_width() const {
  const std::optional<Outcome> trained = outcome();
  if (!trained) return 0;
  return in_l0() && trained->flit != FlitFormat::k68 ? flit_mode_->width() : trained->width;
}

Counters Phy::counters() const { return flit_mode_ ? flit_mode_->counters() : Counters{}; }
Duration Phy::busy() const { return sender_.busy() + (flit_mode_ ? flit_mode_->busy() : Duration{}); }
bool Phy::retry_buffer_full() const { return flit_mode_ && flit_mode_->retry_buffer_full(); }

bool Phy::in_l0() const { return trainer_->in_l0(); }
std::optional<Outcome> Phy::outcome() const { return trainer_->outcome(); }
bool Phy::settled() const { return trainer_->settled(); }
std::uint64_t Phy::recoveries() const { return trainer_->recoveries(); }

std::uint32_t Phy::read(regs::PortRegister which) const {
  std::uint32_t value = trainer_->registers().read(which, trainer_->ltssm());
  // It follows L0p (PCIe 6.2 §7.5.3.8).
  if (which == regs::PortRegister::kLinkControlStatus && in_l0()) kNegotiatedWidth.set(value, active_width());
  return value;
}

void Phy::write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask) {
  trainer_->write(which, value, mask);
}

Phy::Sensed Phy::sensed() const {
  const Ltssm& ltssm = trainer_->ltssm();
  Sensed sensed{.state = ltssm.state(),
                .present = ltssm.receivers() != 0,
                .offers_flit_mode = trainer_->registers().offer().flit != FlitFormat::k68};
  if (!ltssm.link_up()) return sensed;
  sensed.reversed = ltssm.reversed();
  sensed.first_lane = static_cast<unsigned>(std::countr_zero(ltssm.lanes()));
  return sensed;
}

}  // namespace flitlab::phy
