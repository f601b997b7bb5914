#include "device/memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "wire/mem.h"

namespace flitlab::device {
namespace {

using wire::Answer;
using wire::Channel;

/// The fastest link brings fewer than three requests a nanosecond.
unsigned enough_for_any_link(Duration latency) {
  return std::clamp(static_cast<unsigned>(3 * nanoseconds(latency)) + 128, 512U, 65536U);
}

}  // namespace

Memory::Memory(sim::Scheduler& scheduler, const Config& config, link::Port& port, const IoAgent& io)
    : queue_{config.queue.value_or(enough_for_any_link(config.latency))},
      share_{config.share()},
      is_mld_{config.logical_devices.has_value()},
      port_{port},
      io_{io},
      media_{config},
      accesses_{scheduler, this, sim::calls<&Memory::on_media_done>},
      served_(config.logical_devices.value_or(1)) {}

std::size_t Memory::ld_of(const wire::Message& request) const {
  return is_mld_ && port_.is_mld() ? request.get(wire::m2s::kLdId) : 0;
}

void Memory::handle_request(const wire::Message& request) {
  const Answer answer = answer_to(request);
  if (answer == Answer::kUnsupported) {
    port_.refuse(request);
  } else if (ld_of(request) >= served_.size()) {
    port_.refuse_ld(ld_of(request));
    port_.release(request.channel);
  } else if (answer == Answer::kNothing) {
    port_.release(request.channel);
  } else if (waiting_.empty() && has_room()) {
    admit(request);
  } else {
    waiting_.push(request);
    port_.await_room();
  }
}

void Memory::handle_room() {
  for (; !waiting_.empty() && has_room(); waiting_.pop()) admit(waiting_.front());
  if (!waiting_.empty()) port_.await_room();
}

void Memory::handle_link_down() {
  waiting_.clear();
  accesses_.clear();
}

/// A request keeps its place until its response has left.
bool Memory::has_room() const {
  return accesses_.size() + port_.queued(Channel::kS2mDrs) + port_.queued(Channel::kS2mNdr) < queue_;
}

void Memory::admit(const wire::Message& request) {
  Access& access = accesses_.push(media_.access(accesses_.now()));
  access.request = request;
  access.line.reset();
  const std::size_t ld = ld_of(request);
  if (const std::optional<Dpa> local = io_.endpoint(ld)->decode(line_address(request))) {
    access.line = Dpa{ld * share_ + raw(*local)};
    store_.prefetch(*access.line);
  }
  port_.release(request.channel);
}

wire::Message Memory::serve(const Access& access) {
  const auto& [request, line] = access;
  const std::size_t ld = ld_of(request);
  if (!line) return unclaimed(request, io_.endpoint(ld)->function().decode_error());
  if (request.channel == Channel::kM2sRwd) {
    ++served_[ld].writes;
    store_.write(*line, {request.data, request.get(wire::m2s_rwd::kPoison) != 0},
                 request.has_byte_enable ? request.byte_enable : Store::kAllBytes);
  } else if (answer_to(request) == Answer::kData) {
    ++served_[ld].reads;
    const Store::Cell& cell = store_.read(*line);
    return mem_data(request, cell.data, cell.poison);
  }
  return cmp(request);
}

Duration Memory::book(bool write) {
  ++(write ? served_.front().writes : served_.front().reads);
  return media_.access(accesses_.now()) - accesses_.now();
}

void Memory::on_media_done() {
  accesses_.drain([this](const Access& access) { port_.send(serve(access)); });
}

Memory::Served Memory::served() const {
  Served all;
  for (const auto& [reads, writes] : served_) all = {all.reads + reads, all.writes + writes};
  return all;
}

void Memory::report(sim::Report& report) const {
  for (std::size_t ld = 0; is_mld_ && ld < served_.size(); ++ld) {
    report.count(fmt::format("logical_devices.{}.reads", ld), served_[ld].reads, false);
    report.count(fmt::format("logical_devices.{}.writes", ld), served_[ld].writes, false);
  }
}

std::vector<std::string> Memory::waiting_for() const {
  if (waiting_.empty()) return {};
  return {fmt::format("its request queue ({} messages) waits for responses to leave", waiting_.size())};
}

}  // namespace flitlab::device
