#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/ring.h"
#include "base/task.h"
#include "wire/tlp.h"

namespace flitlab::host {

/// A function, or a structure in its configuration space.
struct ConfigAddress {
  std::size_t segment = 0;
  wire::Bdf id{};
  unsigned offset = 0;

  ConfigAddress operator+(unsigned bytes) const { return {segment, id, offset + bytes}; }
};

struct MemoryAddress {
  std::size_t segment = 0;
  std::uint64_t address = 0;

  MemoryAddress operator+(std::uint64_t bytes) const { return {segment, address + bytes}; }
};

/// Turns firmware's loads and stores into TLPs, with one unanswered at a time.
class RegisterBus {
 public:
  /// What a read gives when it fails, as on any PCI host.
  static constexpr std::uint32_t kAllOnes = 0xFFFF'FFFF;

  struct Request {
    std::size_t segment = 0;
    wire::Tlp tlp;
  };

  Task<std::uint32_t> read(ConfigAddress at);
  Task<std::uint32_t> read(MemoryAddress at);
  Task<> write(ConfigAddress at, std::uint32_t value, unsigned byte_enables = 0xF);
  /// Posted: only a later read shows that it has arrived.
  void post(MemoryAddress at, std::uint32_t value);
  /// Any request of one or two DWORDs, posted or not. It is given its Transaction ID here.
  Task<std::uint64_t> transfer(Request request);

  std::optional<Request> poll_request();
  /// Wakes the task that waits for `completion`. False if none does (PCIe 6.2 §2.3.2).
  bool handle_completion(std::size_t segment, const wire::Tlp& completion);
  /// Wakes the task that waits, as if its request had failed.
  void give_up() { wake(kFailed); }
  [[nodiscard]] const std::optional<Request>& unanswered() const { return unanswered_; }

 private:
  static constexpr std::uint64_t kFailed = ~std::uint64_t{0};

  struct Answer : std::suspend_always {
    RegisterBus* bus = nullptr;
    void await_suspend(std::coroutine_handle<> task) const { bus->sleeper_ = task; }
    [[nodiscard]] std::uint64_t await_resume() const { return bus->data_; }
  };

  Answer ask(std::size_t segment, wire::Tlp request);
  wire::TransactionId next_id();
  void wake(std::uint64_t data);

  Ring<Request> requests_;
  std::optional<Request> unanswered_;
  std::coroutine_handle<> sleeper_;
  std::uint64_t data_ = 0;
  std::uint8_t next_tag_ = 0;
};

}  // namespace flitlab::host
