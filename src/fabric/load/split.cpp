#include "fabric/load/split.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>

namespace flitlab::fabric::load {
namespace {

constexpr int kAtDevice = 1000;

/// Calls `take` with each leg's place and its length in nanoseconds. Hops count up from the host on the way
/// there, and to twice kAtDevice on the way back.
template <typename Take>
void walk(const Journey& journey, const Take& take) {
  using enum Journey::Stage;
  constexpr std::array kOrder{0, 3, 4, 1, 2, 0, 1};  // By Stage.
  Instant start = journey.made;
  int depth = 0;
  for (const Journey::Leg& leg : journey.legs) {
    const bool back = raw(leg.port) % 2 == 1;
    const int hop = leg.stage == kDeviceQueue || leg.stage == kMedia ? kAtDevice
                    : back                                           ? 2 * kAtDevice - depth
                                                                     : depth;
    take(std::pair{hop, kOrder[raw(leg.stage)]}, leg, nanoseconds(leg.end - std::exchange(start, leg.end)));
    if (leg.stage == kWire) depth += back ? -1 : 1;
  }
}

}  // namespace

void LatencySplit::add(const Journey& journey) {
  ++count_;
  walk(journey, [this](std::pair<int, int> place, const Journey::Leg& leg, double ns) {
    Row& row = sums_[place];
    row.stage = leg.stage;
    row.answer = place.first > kAtDevice;
    row.ports.insert(leg.port);
    row.mean_ns += ns;
  });
  if (slow_.size() == kMostKept) {
    if (journey.latency() <= slow_.front().latency()) return;
    std::ranges::pop_heap(slow_, std::greater{}, &Journey::latency);
    slow_.pop_back();
  }
  slow_.push_back(journey);
  std::ranges::push_heap(slow_, std::greater{}, &Journey::latency);
}

std::size_t LatencySplit::slowest() const { return std::min<std::uint64_t>((count_ + 99) / 100, kMostKept); }

std::vector<LatencySplit::Row> LatencySplit::rows() const {
  auto sums = sums_;
  std::vector<Journey> slow = slow_;
  std::ranges::sort_heap(slow, std::greater{}, &Journey::latency);
  for (const Journey& journey : std::span{slow}.first(slowest()))
    walk(journey,
         [&](std::pair<int, int> place, const Journey::Leg&, double ns) { sums[place].slow_ns += ns; });
  std::vector<Row> rows;
  for (auto& [place, row] : sums) {
    row.mean_ns /= static_cast<double>(count_);
    row.slow_ns /= static_cast<double>(slowest());
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace flitlab::fabric::load
