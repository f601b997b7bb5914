#include "host/requester.h"

#include <array>
#include <utility>

namespace flitlab::host {

Task<std::uint32_t> Requester::read(ConfigAddress at) {
  const Answer answer = ask(at.segment, config_read(next_id(), at.id, at.offset));
  co_return co_await answer;
}

Task<std::uint32_t> Requester::read(MemoryAddress at) {
  const Answer answer = ask(at.segment, memory_read(next_id(), at.address));
  co_return co_await answer;
}

Task<> Requester::write(ConfigAddress at, std::uint32_t value, unsigned byte_enables) {
  const Answer answer = ask(at.segment, config_write(next_id(), at.id, at.offset, value, byte_enables));
  (void)co_await answer;
}

void Requester::post(MemoryAddress at, std::uint32_t value) {
  requests_.push() = {.segment = at.segment, .tlp = wire::memory_write({}, at.address, std::array{value})};
}

Requester::Answer Requester::ask(std::size_t segment, wire::Tlp request) {
  ensure(!unanswered_, "firmware waits for one completion at a time");
  unanswered_ = {.segment = segment, .tlp = std::move(request)};
  requests_.push(*unanswered_);
  return {.requester = this};
}

/// The root complex asks in the name of its root port.
wire::TransactionId Requester::next_id() {
  return {.requester = wire::make_bdf(0, 0, 0), .tag = next_tag_++};
}

std::optional<Requester::Request> Requester::poll_request() {
  if (requests_.empty()) return std::nullopt;
  Request request = std::move(requests_.front());
  requests_.pop();
  return request;
}

void Requester::handle_completion(std::size_t segment, const wire::Tlp& completion) {
  if (!unanswered_ || unanswered_->segment != segment) return;
  if (completion.requester() != unanswered_->tlp.requester() || completion.tag() != unanswered_->tlp.tag())
    return;
  const bool good = completion.status() == wire::CompletionStatus::kSuccess && completion.has_data() &&
                    completion.get(wire::tlp::kPoisoned) == 0;
  data_ = good ? completion.dword(0) : kAllOnes;
  unanswered_.reset();
  std::exchange(sleeper_, {}).resume();
}

}  // namespace flitlab::host
