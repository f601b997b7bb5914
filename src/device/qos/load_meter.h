#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "device/qos/settings.h"

namespace flitlab::device {

/// As the field of an S2M message has it.
enum class DevLoad : std::uint8_t { kLight, kOptimal, kModerate, kSevere };

/// The last 100 samples of an egress port's backpressure (CXL 3.1 §3.3.4.3.9). Samples are numbered, and one
/// that is not taken repeats the one before it.
class BackpressureMeter {
 public:
  static constexpr unsigned kSamples = 100;

  void sample(std::int64_t number, bool backpressured);
  [[nodiscard]] unsigned percent(std::int64_t number) const {
    return static_cast<unsigned>(history_at(number).count());
  }

 private:
  using History = std::bitset<kSamples>;  // The latest is bit 0.

  [[nodiscard]] History history_at(std::int64_t number) const;

  History history_;
  std::int64_t latest_ = 0;
};

/// Counts each logical device's requests and recent responses, and finds its DevLoad (§3.3.4.3.7).
class LoadMeter {
 public:
  explicit LoadMeter(std::size_t lds) : lds_(lds) {}

  void configure(const QosSettings& settings);
  void handle_request(std::size_t ld) { ++lds_[ld].requests; }
  void handle_response(std::size_t ld, Instant now);
  /// `total` is the load of the whole device.
  [[nodiscard]] DevLoad load(std::size_t ld, DevLoad total) const;

 private:
  struct Counts {
    std::uint64_t requests = 0;                                    // ReqCnt.
    std::array<std::uint32_t, QosSettings::kHistory> responses{};  // CmpCnt, by interval.
    std::uint64_t recent = 0;                                      // Their sum.

    [[nodiscard]] std::uint64_t both() const { return requests + recent; }
  };

  [[nodiscard]] bool over_allocation(std::size_t ld) const;

  QosSettings settings_;
  std::vector<Counts> lds_;
  std::uint64_t interval_ = 0;  // The number of the one being collected.
};

}  // namespace flitlab::device
