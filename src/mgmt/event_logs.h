#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "mgmt/features.h"
#include "mgmt/notifier.h"
#include "mgmt/timestamp.h"

namespace flitlab::mgmt {

/// Command set 01h: a log for each severity (CXL 3.1 §8.2.9.2).
class EventLogs : Pinned {
 public:
  /// Our own feature: the records that each log holds, in two bytes.
  static constexpr wire::Uuid kDepthFeature = wire::uuid("6f1c52d4-93a7-4be0-8c35-d1e07a4b29f6");
  static constexpr std::uint16_t kDefaultDepth = 64;
  static constexpr std::uint16_t kMaxDepth = 1024;

  /// `kind` is one of cci::by.
  EventLogs(Cci& cci, unsigned kind, const Timestamp& timestamp, Notifier& notifier, Features& features);

  void add(cci::Severity severity, const wire::Uuid& type, const Bytes& data);
  /// `signal` is called when a log whose policy asks for an MSI stops being empty.
  void on_interrupt(std::function<void()> signal) { signal_ = std::move(signal); }
  /// A bit for each log that is not empty.
  [[nodiscard]] unsigned status() const;
  [[nodiscard]] std::uint16_t depth() const { return depth_; }
  void erase();
  /// The records survive it.
  void reset() { interrupts_ = {}; }

 private:
  struct Log {
    cci::EventRecords content;
    std::uint16_t last_handle = 0;
  };

  [[nodiscard]] Verdict check(cci::Severity log) const;
  [[nodiscard]] Outcome get(cci::Severity log, const Origin& origin) const;
  Outcome clear(const cci::ClearEventRecords& input, const Origin& origin);
  Outcome set_interrupts(const cci::InterruptPolicy& policy, const Origin& origin);
  Verdict set_depth(const Bytes& data);

  const Timestamp& timestamp_;
  Notifier& notifier_;
  std::array<Log, 4> logs_;
  std::uint16_t depth_ = kDefaultDepth;
  cci::InterruptPolicy interrupts_{};
  std::function<void()> signal_;
};

}  // namespace flitlab::mgmt
