#include "device/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wire/mem.h"

namespace flitlab::device {

using wire::Answer;
using wire::Channel;

namespace {

/// The fastest link brings fewer than three requests a nanosecond.
unsigned enough_for_any_link(Duration latency) {
  return std::clamp(static_cast<unsigned>(3 * nanoseconds(latency)) + 128, 512U, 65536U);
}

}  // namespace

Device::Device(link::Context context, const Config& config, std::uint64_t serial, const link::PortSpec& port)
    : queue_{config.queue.value_or(enough_for_any_link(config.latency))},
      port_{context, port, *this, 0},
      endpoint_{config, serial, port_},
      media_{config},
      accesses_{context.scheduler, this, sim::calls<&Device::on_media_done>} {}

void Device::on_tlp(std::size_t /*port*/, const wire::Tlp& tlp) {
  if (auto completion = endpoint_.handle(tlp)) port_.send(std::move(*completion));
}

void Device::on_message(std::size_t /*port*/, const wire::Message& request) {
  const Answer answer = answer_to(request);
  if (answer == Answer::kUnsupported) {
    port_.refuse(request);
  } else if (answer == Answer::kNothing) {
    port_.release(request.channel);
  } else if (waiting_.empty() && has_room()) {
    admit(request);
  } else {
    waiting_.push(request);
    port_.await_room();
  }
}

void Device::on_room(std::size_t /*port*/) {
  for (; !waiting_.empty() && has_room(); waiting_.pop()) admit(waiting_.front());
  if (!waiting_.empty()) port_.await_room();
}

void Device::on_link_down(std::size_t /*port*/) {
  waiting_.clear();
  accesses_.clear();
  endpoint_.reset();
}

/// A request keeps its place until its response has left.
bool Device::has_room() const {
  return accesses_.size() + port_.queued(Channel::kS2mDrs) + port_.queued(Channel::kS2mNdr) < queue_;
}

void Device::admit(const wire::Message& request) {
  Access& access = accesses_.push(media_.access(accesses_.now()));
  access.request = request;
  access.line = endpoint_.decode(line_address(request));
  if (access.line) store_.prefetch(*access.line);
  port_.release(request.channel);
}

wire::Message Device::serve(const Access& access) {
  const auto& [request, line] = access;
  if (!line) return unclaimed(request, endpoint_.poison_on_decode_error());
  if (request.channel == Channel::kM2sRwd) {
    ++writes_;
    store_.write(*line, {request.data, request.get(wire::m2s_rwd::kPoison) != 0},
                 request.has_byte_enable ? request.byte_enable : Store::kAllBytes);
  } else if (answer_to(request) == Answer::kData) {
    ++reads_;
    const Store::Cell& cell = store_.read(*line);
    return mem_data(request, cell.data, cell.poison);
  }
  return cmp(request);
}

void Device::on_media_done() {
  accesses_.drain([this](const Access& access) { port_.send(serve(access)); });
}

std::vector<std::string> Device::waiting_for() const {
  if (waiting_.empty()) return {};
  return {fmt::format("its request queue ({} messages) waits for responses to leave", waiting_.size())};
}

}  // namespace flitlab::device
