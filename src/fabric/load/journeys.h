#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/time.h"

namespace flitlab::fabric {
class System;
struct Description;
}  // namespace flitlab::fabric

namespace flitlab::fabric::load {

/// Where one CXL.mem request spent its time, from being made until it was answered.
struct Journey {
  enum class Stage : std::uint8_t {
    kLine,         ///< In its host, behind another request to its line or until its region is back.
    kPortQueue,    ///< Until a flit takes its header: for credits, its turn, or the link to wake.
    kWire,         ///< Flits, flight, the receiving port, and any replay.
    kSwitch,       ///< The pipeline's fixed latency, or a host's `mem_latency`.
    kSwitchQueue,  ///< For a walk, or for room at the egress port.
    kDeviceQueue,
    kMedia,
  };
  struct Leg {
    Stage stage = Stage::kLine;
    PortId port{};  ///< That sends it next. In a device, that is the device's own.
    Instant end;    ///< It began at the end of the one before.
  };

  [[nodiscard]] Duration latency() const { return legs.back().end - made; }

  std::size_t source = 0;
  bool write = false;
  Hpa address{};
  Instant made;
  std::vector<Leg> legs;
};

/// The name of the link, or of the part, in which that stage lies.
std::string place_of(const Description& description, Journey::Stage stage, PortId port);
std::string_view name(Journey::Stage stage);

/// Follows every request of the CXL.mem sources, by joining the ports' events on port, LD-ID and tag.
class JourneyTracker {
 public:
  /// `on_answer` gets each request that succeeds. The system must not be stepped once this is gone.
  JourneyTracker(System& system, std::function<void(const Journey&)> on_answer);
  JourneyTracker(const JourneyTracker&) = delete;
  JourneyTracker(JourneyTracker&&) = delete;
  JourneyTracker& operator=(const JourneyTracker&) = delete;
  JourneyTracker& operator=(JourneyTracker&&) = delete;
  ~JourneyTracker();

 private:
  class Joiner;
  std::unique_ptr<Joiner> joiner_;
};

}  // namespace flitlab::fabric::load
