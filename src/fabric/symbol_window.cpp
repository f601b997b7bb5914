#include "fabric/symbol_window.h"

#include <algorithm>

namespace flitlab::fabric {
namespace {

/// Longer than a block or a flit at any rate and width.
constexpr Duration kSlice = std::chrono::microseconds{10};

}  // namespace

SymbolWindow::SymbolWindow(events::PhyTopics& topics, PortId port, Instant from) : port_{port}, from_{from} {
  topics.signals.subscribe([this](const events::SignalSent& run) {
    if (run.port != port_) return;
    if (run.signal.kind == wire::Signal::Kind::kElectricalIdle && run.at <= from_) {
      events_.clear();
    } else {
      events_.emplace_back(run);
    }
  });
  topics.flits.subscribe([this](const events::FlitSent& flit) {
    if (flit.port == port_) events_.emplace_back(flit);
  });
}

Expected<std::vector<SymbolWindow::Block>> SymbolWindow::blocks(std::size_t count) const {
  std::vector<Block> blocks;
  if (events_.empty()) return blocks;
  const auto time_of = [](const Event& event) {
    return std::visit([](const auto& one) { return one.at; }, event);
  };
  Instant now = time_of(events_.front());
  if (from_ - now > kLongestLeadIn) {
    return fail("the symbol tap",
                "the port has been sending since {}, and a window must start within {} of that",
                to_string(now.time_since_epoch()), to_string(kLongestLeadIn));
  }
  events::PhyTopics replay;
  phy::SymbolTap tap{replay, port_, [&](const Block& block) {
                       if (block.at >= from_ && blocks.size() < count) blocks.push_back(block);
                     }};
  for (const Event& event : events_) {
    // The tap needs a little room before each event, to end a data stream in.
    for (; blocks.size() < count && now + 2 * kSlice < time_of(event); now += kSlice) tap.catch_up(now);
    if (blocks.size() == count) return blocks;
    if (const auto* run = std::get_if<events::SignalSent>(&event)) {
      replay.signals.emit([run] { return *run; });
    } else {
      replay.flits.emit([&event] { return std::get<events::FlitSent>(event); });
    }
  }
  now = std::max(from_, time_of(events_.back()));
  for (std::size_t before = count; blocks.size() != before && blocks.size() < count;) {
    before = blocks.size();
    tap.catch_up(now += kSlice);
  }
  return blocks;
}

}  // namespace flitlab::fabric
