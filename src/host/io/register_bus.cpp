#include "host/io/register_bus.h"

#include <array>
#include <utility>

#include "base/ids.h"

namespace flitlab::host {

Task<std::uint32_t> RegisterBus::read(ConfigAddress at) {
  const Answer answer = ask(at.segment, config_read(next_id(), at.id, at.offset));
  co_return static_cast<std::uint32_t>(co_await answer);
}

Task<std::uint32_t> RegisterBus::read(MemoryAddress at) {
  const Answer answer = ask(at.segment, memory_read(next_id(), at.address));
  co_return static_cast<std::uint32_t>(co_await answer);
}

Task<> RegisterBus::write(ConfigAddress at, std::uint32_t value, unsigned byte_enables) {
  const Answer answer = ask(at.segment, config_write(next_id(), at.id, at.offset, value, byte_enables));
  (void)co_await answer;
}

void RegisterBus::post(MemoryAddress at, std::uint32_t value) {
  requests_.push() = {.segment = at.segment, .tlp = wire::memory_write({}, at.address, std::array{value})};
}

Task<std::uint64_t> RegisterBus::transfer(Request request) {
  if (request.tlp.fc_type() == wire::FcType::kPosted) {
    requests_.push(request);
    co_return 0;
  }
  const wire::TransactionId id = next_id();
  request.tlp.set(wire::tlp::kRequester, raw(id.requester));
  request.tlp.set(wire::tlp::kTag, id.tag);
  const Answer answer = ask(request.segment, std::move(request.tlp));
  co_return co_await answer;
}

RegisterBus::Answer RegisterBus::ask(std::size_t segment, wire::Tlp request) {
  ensure(!unanswered_, "firmware waits for one completion at a time");
  unanswered_ = {.segment = segment, .tlp = std::move(request)};
  requests_.push(*unanswered_);
  return {.bus = this};
}

/// The root complex asks in the name of its root port.
wire::TransactionId RegisterBus::next_id() {
  return {.requester = wire::make_bdf(0, 0, 0), .tag = next_tag_++};
}

std::optional<RegisterBus::Request> RegisterBus::poll_request() {
  if (requests_.empty()) return std::nullopt;
  Request request = std::move(requests_.front());
  requests_.pop();
  return request;
}

bool RegisterBus::handle_completion(std::size_t segment, const wire::Tlp& completion) {
  if (!unanswered_ || unanswered_->segment != segment) return false;
  if (completion.requester() != unanswered_->tlp.requester() || completion.tag() != unanswered_->tlp.tag())
    return false;
  const bool good = completion.status() == wire::CompletionStatus::kSuccess && completion.has_data() &&
                    completion.get(wire::tlp::kPoisoned) == 0;
  const std::uint64_t high = good && completion.length() > 1 ? completion.dword(1) : 0;
  wake(good ? high << 32U | completion.dword(0) : kFailed);
  return true;
}

void RegisterBus::wake(std::uint64_t data) {
  data_ = data;
  unanswered_.reset();
  std::exchange(sleeper_, {}).resume();
}

}  // namespace flitlab::host
