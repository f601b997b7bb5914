#include "switch/mem/read_deadline.h"

#include <utility>

#include "wire/mem.h"

namespace flitlab::sw {

ReadDeadline::ReadDeadline(sim::Scheduler& scheduler, Duration deadline,
                           std::function<void(const wire::Message&)> abort)
    : deadline_{deadline},
      abort_{std::move(abort)},
      watches_{scheduler, this, sim::calls<&ReadDeadline::on_deadline>} {}

bool ReadDeadline::admit(wire::Message& request) {
  const wire::Answer answer = answer_to(request);
  if (answer == wire::Answer::kNothing) return true;
  if (free_.empty()) {
    if (slots_.size() > wire::m2s::kTag.max()) return false;
    free_.push(static_cast<std::uint16_t>(slots_.size()));
    slots_.emplace_back();
  }
  const std::uint16_t tag = free_.front();
  free_.pop();
  Slot& slot = slots_[tag];
  slot = {.header = request.header, .generation = slot.generation + 1, .in_use = true, .awaited = true};
  if (answer == wire::Answer::kData) watches_.push(watches_.now() + deadline_) = {tag, slot.generation};
  request.set(wire::m2s::kTag, tag);
  return true;
}

bool ReadDeadline::retire(wire::Message& response) {
  const auto tag = static_cast<std::uint16_t>(response.get(wire::s2m::kTag));
  if (tag >= slots_.size() || !std::exchange(slots_[tag].in_use, false)) return false;
  free_.push(tag);
  response.set(wire::s2m::kTag, wire::m2s::kTag.get(slots_[tag].header));
  return std::exchange(slots_[tag].awaited, false);
}

void ReadDeadline::note_route(const wire::Message& request, std::size_t vppb) {
  if (answer_to(request) != wire::Answer::kNothing) slots_[request.get(wire::m2s::kTag)].vppb = vppb;
}

void ReadDeadline::forget(const wire::Message& request) {
  if (answer_to(request) != wire::Answer::kNothing) free(request.get(wire::m2s::kTag));
}

void ReadDeadline::forget_route(std::size_t vppb) {
  for (std::size_t tag = 0; tag < slots_.size(); ++tag) {
    if (slots_[tag].vppb == vppb) free(tag);
  }
}

void ReadDeadline::free(std::size_t tag) {
  slots_[tag].awaited = false;
  if (std::exchange(slots_[tag].in_use, false)) free_.push(static_cast<std::uint16_t>(tag));
}

void ReadDeadline::reset() {
  slots_.clear();
  free_.clear();
  watches_.clear();
}

void ReadDeadline::on_deadline() {
  watches_.drain([this](const Watch& watch) {
    Slot& slot = slots_[watch.tag];
    if (slot.generation == watch.generation && std::exchange(slot.awaited, false)) {
      abort_({.header = slot.header, .channel = wire::Channel::kM2sReq});
    }
  });
}

}  // namespace flitlab::sw
