#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/ids.h"
#include "base/ring.h"
#include "link/io/config.h"
#include "link/io/flow.h"
#include "wire/tlp.h"

namespace flitlab::io {

/// The buffer that one TLP takes: a header credit, and these data credits.
struct Charge {
  wire::FcType type = wire::FcType::kPosted;
  unsigned data = 0;
};
Charge charge_of(const wire::Tlp& tlp);

/// One kind of credit as either end counts it: two counters that wrap (PCIe 6.2 §2.6.1.1).
class CreditCounter {
 public:
  CreditCounter() = default;
  /// An `initial` of zero is infinite credit.
  CreditCounter(unsigned bits, unsigned initial) : CreditCounter{bits, initial, initial == 0} {}
  /// Flit Mode tells no credit from infinite credit.
  CreditCounter(unsigned bits, unsigned initial, bool infinite)
      : mask_{(1U << bits) - 1}, limit_{initial}, infinite_{infinite} {}

  [[nodiscard]] bool covers(unsigned credits) const {
    return infinite_ || ((limit_ - used_ - credits) & mask_) <= (mask_ + 1) / 2;
  }
  /// A partner may grant less than half the counter's range, and nothing once it has said infinite.
  [[nodiscard]] bool may_become(unsigned limit) const {
    return infinite_ ? limit == 0 : ((limit - used_) & mask_) <= mask_ / 2;
  }
  [[nodiscard]] bool infinite() const { return infinite_; }
  [[nodiscard]] unsigned limit() const { return infinite_ ? 0 : limit_; }
  /// None: infinite.
  [[nodiscard]] std::optional<unsigned> left() const {
    return infinite_ ? std::nullopt : std::optional{(limit_ - used_) & mask_};
  }

  void use(unsigned credits) { used_ = (used_ + credits) & mask_; }
  void set_limit(unsigned limit) { limit_ = limit & mask_; }

 private:
  unsigned mask_ = 0;
  unsigned limit_ = 0;
  unsigned used_ = 0;
  bool infinite_ = true;
};

/// The header and data credits of one FcType.
class CreditPool {
 public:
  CreditPool() = default;
  explicit CreditPool(Credits initial) : headers_{8, initial.headers}, data_{12, initial.data} {}
  CreditPool(CreditCounter headers, CreditCounter data) : headers_{headers}, data_{data} {}

  [[nodiscard]] bool covers(const wire::Tlp& tlp) const;
  [[nodiscard]] bool infinite() const { return headers_.infinite() && data_.infinite(); }
  [[nodiscard]] Credits limit() const { return {.headers = headers_.limit(), .data = data_.limit()}; }
  [[nodiscard]] const CreditCounter& headers() const { return headers_; }
  [[nodiscard]] const CreditCounter& data() const { return data_; }

  void use(const wire::Tlp& tlp);
  /// At the transmitter: `tlp` was nullified, which outside Flit Mode takes no credit (§2.6.1).
  void refund(const wire::Tlp& tlp);
  /// At the receiver: a TLP has left its buffer.
  void release(Charge charge);
  /// At the transmitter: an UpdateFC came. False, and no change, if it breaks the rules.
  [[nodiscard]] bool update(Credits limit);

 private:
  CreditCounter headers_;
  CreditCounter data_;
};

/// TLPs that wait for credit. They leave in order, except that one without credit is passed where the
/// ordering rules allow it: by anything, unless it is a posted request (PCIe 6.2 §2.4.1).
class TransmitQueue {
 public:
  struct Entry {
    std::uint64_t order = 0;
    wire::Tlp tlp;
    std::shared_ptr<Flow> flow;  ///< If it is cut through. `tlp` is then as far as it had come.
  };

  void push(wire::Tlp tlp, std::shared_ptr<Flow> flow = {});
  [[nodiscard]] std::size_t size(wire::FcType type) const { return lanes_[raw(type)].waiting.size(); }
  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool ready() const { return next().has_value(); }
  /// Takes the next TLP and its credits. Only when ready().
  Entry pop();

  CreditPool& credits(wire::FcType type);
  [[nodiscard]] const CreditPool& credits(wire::FcType type) const { return lanes_[raw(type)].credits; }
  /// The oldest TLP that lacks credit, if any does.
  [[nodiscard]] const wire::Tlp* starved() const;

 private:
  struct Lane {
    Ring<Entry> waiting;
    CreditPool credits;
  };

  [[nodiscard]] std::optional<std::size_t> next() const;

  std::array<Lane, 3> lanes_;  // By FcType.
  std::uint64_t pushed_ = 0;
};

}  // namespace flitlab::io
