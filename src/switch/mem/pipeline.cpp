#include "switch/mem/pipeline.h"

#include <fmt/core.h>

namespace flitlab::sw {

MemPipeline::MemPipeline(sim::Scheduler& scheduler, const Config& config, const link::Ports& ports)
    : latency_{config.mem_latency},
      egress_queue_{config.egress_queue},
      ports_{ports},
      sides_(ports.size()),
      stages_{scheduler, this, sim::calls<&MemPipeline::on_stage_done>} {}

void MemPipeline::on_stage_done() {
  stages_.drain([this](const Transit& transit) {
    Input& blocked = sides_[transit.ingress].blocked[carries_data(transit.buffer) ? 1 : 0];
    if (blocked.empty() && try_to_leave(transit)) return;
    blocked.push(transit);
    if (blocked.size() == 1) wait_turn(blocked);
  });
}

bool MemPipeline::try_to_leave(const Transit& transit) {
  link::Port& egress = ports_[transit.egress];
  if (egress.queued(transit.message.channel) >= egress_queue_) return false;
  egress.send(transit.message);
  if (transit.link_ups == sides_[transit.ingress].link_ups) ports_[transit.ingress].release(transit.buffer);
  return true;
}

void MemPipeline::wait_turn(Input& input) {
  const std::size_t egress = input.front().egress;
  sides_[egress].turns.push(&input);
  ports_[egress].await_room();
}

void MemPipeline::handle_room(std::size_t egress) {
  Ring<Input*>& turns = sides_[egress].turns;
  // An input that is served goes to the back. One that is not keeps its place, ahead of those.
  for (std::size_t passed = 0; passed < turns.size();) {
    Input& input = *turns[passed];
    if (!try_to_leave(input.front())) {
      ++passed;
      continue;
    }
    for (std::size_t i = passed; i > 0; --i) turns[i] = turns[i - 1];
    turns.pop();
    input.pop();
    while (!input.empty() && input.front().egress != egress && try_to_leave(input.front())) input.pop();
    if (!input.empty()) wait_turn(input);
  }
  if (!turns.empty()) ports_[egress].await_room();
}

void MemPipeline::handle_link_down(std::size_t port) {
  ++sides_[port].link_ups;
  handle_room(port);
}

std::vector<std::string> MemPipeline::waiting_for() const {
  std::vector<std::string> waits;
  for (const Side& side : sides_) {
    for (const Input& input : side.blocked) {
      if (input.empty()) continue;
      const Transit& first = input.front();
      waits.push_back(fmt::format("its {} queue from port {} ({} messages) waits for room at port {}",
                                  name(first.buffer), ports_[first.ingress].number(), input.size(),
                                  ports_[first.egress].number()));
    }
  }
  return waits;
}

}  // namespace flitlab::sw
