#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "link/port.h"

namespace flitlab::link {

/// The ports of one part. They never move.
class Ports {
 public:
  Ports(Context context, std::span<const PortSpec> specs, PortOwner& owner) {
    for (const PortSpec& spec : specs) ports_.push_back(std::make_unique<Port>(context, spec, owner, size()));
  }

  [[nodiscard]] std::size_t size() const { return ports_.size(); }
  Port& operator[](std::size_t index) const { return *ports_[index]; }
  /// Of the port with that Port Number, which there must be.
  [[nodiscard]] std::size_t index_of(unsigned number) const {
    const auto found = std::ranges::find(ports_, number, [](const auto& port) { return port->number(); });
    ensure(found != ports_.end(), "a port has that number");
    return static_cast<std::size_t>(found - ports_.begin());
  }
  [[nodiscard]] std::vector<regs::PortRegisters*> registers() const {
    std::vector<regs::PortRegisters*> all;
    all.reserve(size());
    for (const auto& port : ports_) all.push_back(port.get());
    return all;
  }

 private:
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace flitlab::link
