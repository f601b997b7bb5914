#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/task.h"
#include "host/io/register_bus.h"
#include "regs/aer.h"
#include "regs/function.h"
#include "sim/report.h"

namespace flitlab::host {

/// The part of the firmware that serves the root ports' AER interrupts. It counts each message at once, and
/// then reads and clears what its source has logged.
class ErrorHandler {
 public:
  struct Capabilities {
    ConfigAddress express;
    ConfigAddress aer;
  };

  /// Of a function that is not added, the handler only counts the messages.
  void add(Capabilities at) { capabilities_[{at.aer.segment, at.aer.id}] = at; }

  /// The root port has logged one message.
  void handle_interrupt(std::size_t segment, regs::Function& root_port);
  [[nodiscard]] bool has_work() const { return !unexamined_.empty(); }
  /// Runs until there is no work.
  Task<> examine(RegisterBus* bus);

  void report(sim::Report& report) const;

 private:
  using Source = std::pair<std::size_t, wire::Bdf>;
  /// Of a function that has sent an uncorrectable error.
  struct Record {
    unsigned root_port = 0;
    bool fatal = false;
    std::uint32_t status = 0;  // All that its Uncorrectable Error Status has shown since.
    std::optional<wire::Tlp> header;
  };

  Task<> examine(RegisterBus* bus, Source source);
  [[nodiscard]] static std::string sentence(Source source, const Record& record);

  std::map<Source, Capabilities> capabilities_;
  std::set<Source> unexamined_;
  std::map<Source, Record> records_;
  std::uint64_t correctable_ = 0;
  std::uint64_t nonfatal_ = 0;
  std::uint64_t fatal_ = 0;
  std::array<std::uint64_t, regs::aer::kCauseNames.size()> causes_{};
};

}  // namespace flitlab::host
