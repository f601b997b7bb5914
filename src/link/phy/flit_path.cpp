#include "link/phy/flit_path.h"

#include <algorithm>
#include <utility>

namespace flitlab::phy {
namespace {

using wire::Protocol;

constexpr unsigned bit(Protocol protocol) { return 1U << raw(protocol); }

}  // namespace

FlitReceiver::FlitReceiver(sim::Scheduler& scheduler, Duration latency, Client& client, OnBadId on_bad_id)
    : client_{client},
      timer_{scheduler, this, sim::calls<&FlitReceiver::receive>},
      latency_{latency},
      on_bad_id_{std::move(on_bad_id)} {}

void FlitReceiver::open(const Outcome& outcome) {
  open_ = true;
  received_ = 0;
  pcie_ = outcome.mode == Mode::kPcie;
  expected_ = bit(Protocol::kIo) | (pcie_ ? 0 : bit(Protocol::kAlmp)) |
              (outcome.cache || outcome.mem ? bit(Protocol::kCacheMem) : 0);
  if (!flits_.empty()) timer_.set(std::max(flits_.front().due, timer_.now()));
}

[[gnu::always_inline]] inline void FlitReceiver::deliver() {
  const FlitInFlight& arrival = flits_.front();
  const unsigned protocol = wire::kProtocolOfByte[arrival.id[0]];
  ++received_;
  if (arrival.id[0] == arrival.id[1] && ((expected_ >> protocol) & 1U) != 0) [[likely]] {
    client_.on_flit(static_cast<Protocol>(protocol), arrival.flit);
  } else {
    deliver_doubtful(arrival);
  }
  flits_.pop();
}

void FlitReceiver::drain() {
  while (open_ && !flits_.empty() && flits_.front().due - latency_ <= timer_.now()) deliver();
  open_ = false;
}

void FlitReceiver::discard() {
  flits_.clear();
  timer_.cancel();
}

void FlitReceiver::receive() {
  if (open_) [[likely]] {
    flits_.prefetch_second();
    deliver();
    if (!flits_.empty()) timer_.set(std::max(flits_.front().due, timer_.now()));
  }
}

[[gnu::noinline]] void FlitReceiver::deliver_doubtful(const FlitInFlight& arrival) {
  using Action = wire::ProtocolIdVerdict::Action;
  if (pcie_) {  // The wire has no protocol ID to go wrong.
    client_.on_flit(Protocol::kIo, arrival.flit);
    return;
  }
  const auto [action, protocol] = wire::judge(arrival.id, (expected_ & bit(Protocol::kCacheMem)) != 0);
  if (action != Action::kAccept) on_bad_id_(action);
  if (action <= Action::kAcceptCorrectable && protocol != Protocol::kNull)
    client_.on_flit(protocol, arrival.flit);
}

FlitSender::FlitSender(sim::Scheduler& scheduler, const events::Topic<events::FlitSent>& topic, PortId id,
                       Client& client)
    : timer_{scheduler, this, sim::calls<&FlitSender::send>}, client_{client}, topic_{topic}, id_{id} {}

void FlitSender::connect(FlitReceiver& partner, Duration flight, Disturb disturb) {
  partner_ = &partner;
  flight_ = flight;
  disturb_ = std::move(disturb);
}

void FlitSender::open(const FlitGrid& grid) {
  grid_ = grid;
  journey_ = grid.period() + flight_ + partner_->latency();
  open_ = true;
  due_ = false;
}

void FlitSender::close() {
  open_ = false;
  due_ = true;
  timer_.cancel();
}

void FlitSender::send() {
  FlitInFlight& slot = partner_->slot();
  requested_ = false;
  const auto [protocol, more] = client_.poll_flit(slot.flit);
  if (protocol != Protocol::kNull) [[likely]] {
    slot.id = wire::protocol_id(protocol, /*implied_eds=*/false);
    if (grid_.last_in_frame()) [[unlikely]] {
      slot.id = wire::protocol_id(protocol, /*implied_eds=*/true);
    }
    slot.due = grid_.next() + journey_;
    busy_ += grid_.period();
    topic_.emit(
        [this, &slot] { return events::FlitSent{grid_.next(), id_, grid_.position(), slot.id, slot.flit}; });
    if (undisturbed_ == 0) [[unlikely]] {
      disturb_(slot);
    } else {
      --undisturbed_;
    }
    partner_->launch();
  }
  grid_.advance();
  if (!open_) [[unlikely]] {  // The client asked for Recovery.
    return;
  }
  due_ = more || requested_;
  if (due_) timer_.set(grid_.next());
}

}  // namespace flitlab::phy
