#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coherence/processor.h"
#include "device/cache/dcoh.h"
#include "device/cache/tag_receiver.h"
#include "device/config.h"

namespace flitlab::device {

/// The CXL.cache side of a Type 1 or Type 2 device: joins its cache to the link, and to its own memory.
class CacheAgent {
 public:
  CacheAgent(sim::Scheduler& scheduler, const Config& config, link::Port& port,
             const regs::Function& function, Memory& memory, coherence::Checker& checker);

  [[nodiscard]] coherence::Processor& processor() { return processor_; }
  /// Lays a Tag Bus to the device, once.
  coherence::TagBus& tag_bus(Duration skew);

  // These two are false for what is not theirs.
  bool handle_message(const wire::Message& message);
  bool handle_tlp(const wire::Tlp& tlp) { return tags_ && tags_->handle_tlp(tlp); }

  void report(sim::Report& report) const;
  [[nodiscard]] std::vector<std::string> waiting_for() const { return processor_.waiting_for(); }

 private:
  [[nodiscard]] bool enabled() const;
  void send(const wire::Message& message, Hpa line);

  sim::Scheduler& scheduler_;
  Duration tag_window_;
  link::Port& port_;
  const regs::Function& function_;
  Memory& memory_;
  coherence::Processor processor_;
  std::optional<Dcoh> dcoh_;
  std::optional<TagReceiver> tags_;
};

}  // namespace flitlab::device
