#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/ring.h"
#include "sim/delay_line.h"
#include "wire/message.h"

namespace flitlab::sw {

/// Aborts the reads that take too long.
///
/// The host may use an aborted read's tag again while the late response is still to come. So below the
/// switch, requests bear tags of its own.
class ReadDeadline {
 public:
  /// `abort` is given a request as the host sent it.
  ReadDeadline(sim::Scheduler& scheduler, Duration deadline, std::function<void(const wire::Message&)> abort);

  /// Gives the request its new tag. False if there is none left.
  bool admit(wire::Message& request);
  /// Gives the response the host's tag. False if it is late, or answers nothing.
  bool retire(wire::Message& response);
  /// The request, with its new tag, has left by that vPPB.
  void note_route(const wire::Message& request, std::size_t vppb);
  /// It has been dropped, and will be neither answered nor aborted.
  void forget(const wire::Message& request);
  /// The same for all that left by that vPPB.
  void forget_route(std::size_t vppb);
  /// Nothing that is in flight will be answered or aborted.
  void reset();

 private:
  struct Slot {
    Uint128 header = 0;
    std::uint32_t generation = 0;
    std::size_t vppb = 0;
    bool in_use = false;
    bool awaited = false;  // By the host.
  };
  struct Watch {
    std::uint16_t tag = 0;
    std::uint32_t generation = 0;
  };

  void on_deadline();
  void free(std::size_t tag);

  Duration deadline_;
  std::function<void(const wire::Message&)> abort_;
  std::vector<Slot> slots_;
  Ring<std::uint16_t> free_;
  sim::DelayLine<Watch> watches_;
};

}  // namespace flitlab::sw
