#include "device/io/endpoint.h"

#include <utility>

#include "wire/tlp_message.h"

namespace flitlab::device {

Endpoint::Endpoint(const regs::Identity& identity, regs::PortRegisters& port)
    : capacity_{identity.capacity}, function_{identity, port} {}

void Endpoint::reset() {
  function_.reset();
  decoders_.clear();
  window_.clear();
}

void Endpoint::resize(std::uint64_t capacity) {
  capacity_ = capacity;
  function_.resize(capacity);
  decoders_.clear();
  window_.clear();
}

std::optional<wire::Tlp> Endpoint::handle(const wire::Tlp& tlp) {
  std::optional<wire::Tlp> reply = function_.admit(tlp) ? answer(tlp) : std::nullopt;
  return reply ? std::optional{function_.sealed(std::move(*reply))} : std::nullopt;
}

std::optional<wire::Tlp> Endpoint::answer(const wire::Tlp& tlp) {
  if (is_message(tlp, wire::MessageCode::kPmeTurnOff))
    return make_message(function_.id(), wire::Routing::kGathered, wire::MessageCode::kPmeToAck);
  if (tlp.is_completion()) function_.log({regs::aer::Cause::kUnexpectedCompletion, &tlp, /*advisory=*/true});
  if (tlp.is_completion() || tlp.is_message()) return std::nullopt;
  if (tlp.is_config()) {
    if (function_of(tlp.target()) != 0) return function_.absent(tlp);
  } else if (const auto offset = function_.window_offset(tlp.address())) {
    return window_.serve(function_, tlp, *offset);
  }
  std::optional<wire::Tlp> completion = function_.handle(tlp);
  if (tlp.has_data()) decoders_ = function_.decoders();
  return completion;
}

}  // namespace flitlab::device
