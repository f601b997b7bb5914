#include "device/io/endpoint.h"

namespace flitlab::device {

Endpoint::Endpoint(const regs::Identity& identity, regs::PortRegisters& port)
    : capacity_{identity.capacity}, function_{identity, port} {}

void Endpoint::reset() {
  function_.reset();
  decoders_.clear();
}

std::optional<wire::Tlp> Endpoint::handle(const wire::Tlp& tlp) {
  if (tlp.is_completion() || tlp.is_message()) return std::nullopt;  // It asks for nothing, and acts on none.
  if (tlp.is_config() && function_of(tlp.target()) != 0) return function_.absent(tlp);
  std::optional<wire::Tlp> answer = function_.handle(tlp);
  if (tlp.has_data()) decoders_ = function_.decoders();
  return answer;
}

}  // namespace flitlab::device
