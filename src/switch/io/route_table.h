#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "regs/function.h"

namespace flitlab::sw {

/// What the downstream bridges of a virtual switch claim, as their registers stand. A bridge takes an entry
/// for its buses, one for its BAR, and one for each open window.
class RouteTable {
 public:
  enum class Kind : std::uint8_t { kBuses, kRegisters, kWindow };

  explicit RouteTable(std::size_t capacity) : capacity_{capacity} {}

  /// Replaces the entries of `port`. What does not fit is not routed.
  void load(std::size_t port, const regs::Function& bridge);
  void clear() { entries_.clear(); }

  /// The port whose bridge claims a bus number or an address.
  [[nodiscard]] std::optional<std::size_t> find(Kind kind, std::uint64_t value) const;
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  struct Entry {
    Kind kind = Kind::kBuses;
    regs::Span span;
    std::size_t port = 0;
  };

  std::size_t capacity_;
  std::vector<Entry> entries_;
  bool overflowed_ = false;
};

}  // namespace flitlab::sw
