#include "switch/io/route_table.h"

#include <algorithm>

namespace flitlab::sw {

void RouteTable::load(std::size_t port, const regs::Function& bridge) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.port == port; });
  const auto add = [&](Kind kind, regs::Span span) {
    if (span.empty()) return;
    if (entries_.size() < capacity_) {
      entries_.push_back({kind, span, port});
    } else {
      overflowed_ = true;
    }
  };
  add(Kind::kBuses, bridge.buses());
  add(Kind::kRegisters, bridge.registers());
  if (!bridge.memory_space_enabled()) return;
  for (const regs::Span window : bridge.windows()) add(Kind::kWindow, window);
}

std::optional<std::size_t> RouteTable::find(Kind kind, std::uint64_t value) const {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.kind == kind && entry.span.contains(value); });
  return found == entries_.end() ? std::nullopt : std::optional{found->port};
}

}  // namespace flitlab::sw
