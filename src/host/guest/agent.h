#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/ring.h"
#include "host/guest/address_map.h"
#include "host/guest/bridge.h"
#include "host/io/agent.h"
#include "link/ports.h"
#include "sim/report.h"
#include "sim/scheduler.h"
#include "wire/message.h"

namespace flitlab::host {

/// Turns a guest's loads and stores into TLPs and CXL.mem requests, one at a time. It steps the scheduler
/// until each is answered, so no timer's handler may call it.
class GuestAgent final : public Bridge {
 public:
  /// A CXL.mem request fails if it has no answer within `timeout`.
  GuestAgent(sim::Scheduler& scheduler, const link::Ports& ports, IoAgent& io, AddressMap map,
             Duration timeout);

  std::uint64_t read(std::uint64_t address, unsigned size) override;
  void write(std::uint64_t address, unsigned size, std::uint64_t value) override;
  std::optional<Interrupt> poll_interrupt() override;

  /// False if it answers none of its requests.
  bool handle_response(const wire::Message& response);
  void report(sim::Report& report) const;

 private:
  /// A load, or with `value` a store.
  struct Access {
    std::uint64_t address = 0;
    unsigned size = 0;
    std::optional<std::uint64_t> value;
  };
  struct Counts {
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;

    void add(const Access& access) { ++(access.value ? writes : reads); }
  };

  std::uint64_t split(const Access& whole);
  std::uint64_t route(const Access& access);
  std::uint64_t access_config(std::size_t port, const Access& access);
  std::uint64_t access_bar(std::size_t port, const Access& access);
  std::uint64_t access_memory(std::size_t port, const Access& access);
  std::uint64_t transfer(std::size_t port, wire::Tlp request);
  std::optional<wire::Message> exchange(link::Port& port, const wire::Message& request);

  sim::Scheduler& scheduler_;
  const link::Ports& ports_;
  IoAgent& io_;
  AddressMap map_;
  Duration timeout_;
  Ring<Interrupt> interrupts_;
  std::uint16_t tag_ = 0;  // It changes only when a request is given up, whose answer may yet come.
  bool awaiting_ = false;
  std::optional<wire::Message> response_;

  Counts config_;
  Counts bars_;
  Counts memory_;
  std::uint64_t memory_failed_ = 0;
  std::uint64_t interrupt_count_ = 0;
};

}  // namespace flitlab::host
