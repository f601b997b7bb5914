#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "fabric/load/journeys.h"

namespace flitlab::fabric::load {

/// The latency of like requests, hop by hop. The same hop to different devices counts as one.
class LatencySplit {
 public:
  struct Row {
    Journey::Stage stage = Journey::Stage::kLine;
    bool answer = false;     ///< On the way back.
    std::set<PortId> ports;  ///< As Journey::Leg names them.
    double mean_ns = 0;      ///< Over all requests, so that the rows add up to the mean latency.
    double slow_ns = 0;      ///< The same for the slowest().
  };

  void add(const Journey& journey);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// How many count as the slowest: one in a hundred, and at most a hundred.
  [[nodiscard]] std::size_t slowest() const;
  /// In the order of the way there and back.
  [[nodiscard]] std::vector<Row> rows() const;

 private:
  static constexpr std::size_t kMostKept = 100;

  std::map<std::pair<int, int>, Row> sums_;  // By hop, and by the stage's place in it.
  std::uint64_t count_ = 0;
  std::vector<Journey> slow_;  // A heap, with the fastest on top.
};

}  // namespace flitlab::fabric::load
