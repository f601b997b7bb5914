#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "base/field.h"
#include "regs/cdat.h"

namespace flitlab::regs {

/// The registers of a DOE mailbox (PCIe 6.2 §7.9.24).
namespace doe {
inline constexpr unsigned kControl = 0x08;
inline constexpr Field kAbort{"DOE Abort", 0, 1};
inline constexpr Field kGo{"DOE Go", 31, 1};
inline constexpr unsigned kStatus = 0x0C;
inline constexpr Field kError{"DOE Error", 2, 1};
inline constexpr Field kReady{"Data Object Ready", 31, 1};
inline constexpr unsigned kWriteMailbox = 0x10;
inline constexpr unsigned kReadMailbox = 0x14;
inline constexpr unsigned kBytes = 0x18;
}  // namespace doe

/// A Data Object Exchange mailbox (PCIe 6.2 §6.30) with Discovery, and Table Access to the CDAT (CXL 2.0
/// §8.1.11). It answers at once, so it is never busy and has no interrupt.
class Doe {
 public:
  using Table = std::function<cdat::Structures()>;

  /// Without one, the table is a header alone. It stays through resets.
  void set_table(Table table) { table_ = std::move(table); }
  /// `offset` counts from the capability's header.
  void write(unsigned offset, std::uint32_t value, std::uint32_t mask);
  void reset();

  [[nodiscard]] std::uint32_t status() const;
  [[nodiscard]] std::uint32_t read_mailbox() const { return ready() ? response_[taken_] : 0; }

 private:
  [[nodiscard]] bool ready() const { return taken_ < response_.size(); }
  void go();
  void discover(std::uint32_t request);
  void read_entry(std::uint32_t request);
  void respond(std::uint32_t first, std::span<const std::uint8_t> rest = {});

  Table table_;
  std::array<std::uint32_t, 3> request_{};  // Both of ours have this length, and what follows is dropped.
  std::size_t written_ = 0;
  std::vector<std::uint32_t> response_;
  std::size_t taken_ = 0;
  bool error_ = false;
  cdat::Structures shown_;
  std::uint32_t sequence_ = 0;  // Counts the changes that software could have seen.
};

}  // namespace flitlab::regs
