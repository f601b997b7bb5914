#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/bytes.h"
#include "wire/cci/generic.h"
#include "wire/cci/message.h"

namespace flitlab::regs {

/// The mailbox registers (CXL 3.1 §8.2.8.4).
class Mailbox {
 public:
  static constexpr unsigned kPayloadLog2 = 11;
  static constexpr unsigned kPayloadBytes = 1U << kPayloadLog2;
  static constexpr unsigned kPayloadOffset = 0x20;
  static constexpr unsigned kBytes = kPayloadOffset + kPayloadBytes;

  /// The commands that software may expect of it.
  enum class Type : std::uint8_t { kMemoryDevice = 1, kFmApi = 2 };

  using Reply = std::function<void(const wire::cci::Message&)>;
  struct Handler {
    /// Replies once, then or later, with at most kPayloadBytes.
    std::function<void(wire::cci::Message, Reply)> execute;
    std::function<wire::cci::BackgroundStatus()> background;
    std::function<void()> interrupt;  ///< Empty: it has none, and software polls.
  };

  /// It must not move once it has been written to.
  Mailbox(Type type, Handler handler);

  /// Offsets are from the start of the structure, and below kBytes.
  [[nodiscard]] std::uint32_t read(unsigned offset) const;
  void write(unsigned offset, std::uint32_t value, std::uint32_t mask);
  void handle_background_end();
  /// The answer to a command that is under way is then dropped.
  void reset();

 private:
  [[nodiscard]] std::uint64_t read_pair(unsigned offset) const;
  void ring();
  void complete(const wire::cci::Message& response);

  Type type_;
  Handler handler_;
  bool doorbell_ = false;
  std::uint64_t enables_ = 0;   // Of the two interrupts.
  bool in_background_ = false;  // A command that came by this mailbox is.
  std::uint64_t command_ = 0;
  std::uint64_t status_ = 0;
  Bytes payload_;  // Empty until it is used.
  std::uint64_t resets_ = 0;
};

}  // namespace flitlab::regs
