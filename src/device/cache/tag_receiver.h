#pragma once

#include <cstdint>

#include "coherence/processor.h"
#include "coherence/tag_bus.h"
#include "link/port.h"
#include "regs/function.h"
#include "wire/cache_tag.h"

namespace flitlab::device {

/// The device's side of `tagged_writeback`: it pairs each payload with its tag, checks the tag and echoes it.
class TagReceiver {
 public:
  /// `skew` is that of the Tag Bus, which ends here.
  TagReceiver(sim::Scheduler& scheduler, Duration window, Duration skew, link::Port& port,
              const regs::Function& function, coherence::Processor& processor);

  [[nodiscard]] coherence::TagBus& bus() { return bus_; }
  /// False if it is no write to the push window.
  bool handle_tlp(const wire::Tlp& tlp);
  void report(sim::Report& report) const;

 private:
  struct Payload {
    wire::Tlp write;
    wire::Push push;
    Instant arrived;
  };

  void on_tag(wire::CoherencyTag tag);
  void echo(const wire::Tlp& write, wire::TagPrefixes prefixes);
  void complete(const Payload& payload, wire::CoherencyTag tag);

  const sim::Scheduler& scheduler_;
  Duration window_;
  link::Port& port_;
  const regs::Function& function_;
  coherence::Processor& processor_;
  coherence::TagBus bus_;
  Ring<Payload> payloads_;
  std::uint64_t next_sequence_ = 0;
  std::uint64_t paired_ = 0;
  std::uint64_t cached_ = 0;
  std::uint64_t unpaired_ = 0;
  Duration worst_skew_{};
};

}  // namespace flitlab::device
