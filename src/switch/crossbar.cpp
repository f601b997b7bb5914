#include "switch/crossbar.h"

#include <fmt/core.h>

#include <algorithm>

namespace flitlab::sw {

Crossbar::Crossbar(sim::Scheduler& scheduler, const link::Ports& ports, Duration latency,
                   unsigned egress_queue)
    : latency_{latency},
      egress_queue_{egress_queue},
      ports_{ports},
      sides_(ports.size()),
      stages_{scheduler, this, sim::calls<&Crossbar::on_stage_done>} {}

void Crossbar::on_stage_done() {
  stages_.drain([this](const Transit& transit) {
    if (blocked_inputs_ > 0 || !try_to_leave(transit)) leave_or_wait(transit);
  });
}

[[gnu::noinline]] void Crossbar::leave_or_wait(const Transit& transit) {
  Side& from = sides_[transit.ingress];
  Input& blocked = (from.shared ? sides_[transit.egress].held : from.blocked)[credit_class(transit.buffer)];
  if (blocked.empty() && try_to_leave(transit)) return;
  blocked.push(transit);
  if (from.shared) {
    release(transit);
    blocked.back().released = true;
  }
  if (blocked.size() == 1) wait_turn(blocked);
}

inline bool Crossbar::try_to_leave(const Transit& transit) {
  link::Port& egress = ports_[transit.egress];
  // An H2D response never waits here, so no snoop can pass it (§3.2.2.1). The caches' CQIDs bound their
  // number.
  const wire::Channel channel = transit.message.channel;
  if (egress.queued(channel) >= egress_queue_ && channel != wire::Channel::kH2dRsp) return false;
  if (!egress.is_down()) egress.send(transit.message);
  if (!transit.released) release(transit);
  return true;
}

inline void Crossbar::release(const Transit& transit) {
  if (transit.link_ups == sides_[transit.ingress].link_ups) ports_[transit.ingress].release(transit.buffer);
}

void Crossbar::wait_turn(Input& input) {
  const std::size_t egress = input.front().egress;
  sides_[egress].turns.push(&input);
  ++blocked_inputs_;
  ports_[egress].await_room();
}

void Crossbar::handle_room(std::size_t egress) {
  Ring<Input*>& turns = sides_[egress].turns;
  // An input that has had its turn goes to the back. One that cannot send keeps its place, ahead of those.
  for (std::size_t passed = 0; passed < turns.size();) {
    Input& input = *turns[passed];
    if (!try_to_leave(input.front())) {
      ++passed;
      continue;
    }
    const unsigned weight = sides_[input.front().ingress].weight;
    input.pop();
    while (!input.empty() && input.front().egress != egress && try_to_leave(input.front())) input.pop();
    if (++input.sent_in_turn < weight && !input.empty() && input.front().egress == egress) continue;
    input.sent_in_turn = 0;
    for (std::size_t i = passed; i > 0; --i) turns[i] = turns[i - 1];
    turns.pop();
    --blocked_inputs_;
    if (!input.empty()) wait_turn(input);
  }
  if (!turns.empty()) ports_[egress].await_room();
}

void Crossbar::handle_link_down(std::size_t port) {
  ++sides_[port].link_ups;
  handle_room(port);
}

bool Crossbar::empty() const { return stages_.size() == 0 && blocked_inputs_ == 0; }

std::vector<std::string> Crossbar::waiting_for() const {
  std::vector<std::string> waits;
  const auto add = [&](const Input& input) {
    if (input.empty()) return;
    const Transit& first = input.front();
    waits.push_back(fmt::format("its {} queue from port {} ({} messages) waits for room at port {}",
                                name(first.buffer), ports_[first.ingress].number(), input.size(),
                                ports_[first.egress].number()));
  };
  for (const Side& side : sides_) {
    std::ranges::for_each(side.blocked, add);
    std::ranges::for_each(side.held, add);
  }
  return waits;
}

}  // namespace flitlab::sw
