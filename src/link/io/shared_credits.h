#pragma once

#include <array>
#include <cstddef>

#include "link/io/config.h"
#include "link/io/flow_control.h"
#include "wire/flit_dllp.h"

// Flit Mode's flow control for a port with one virtual channel, all of whose credits are shared ones
// (PCIe 6.2 §2.6.1, Table 3-3).

namespace flitlab::io {

/// The receiver's side: buffers, which it gives out in whole blocks of four credits.
class SharedBuffers {
 public:
  explicit SharedBuffers(const Config& config);

  /// False, and no change, if the sender had no credit for `tlp`.
  [[nodiscard]] bool use(wire::FcType type, const wire::Tlp& tlp);
  void release(Charge charge);

  /// `type` is InitFC1 or InitFC2.
  [[nodiscard]] wire::FlowControlDllp init_fc(wire::Dllp::Type type, wire::FcType fc_type,
                                              bool dedicated) const;

  void schedule_update(wire::FcType type) { due_ |= 1U << static_cast<unsigned>(type); }
  /// For each type that is not infinite.
  void schedule_updates();
  [[nodiscard]] bool update_due() const { return due_ != 0; }
  /// The next update that is due. With none due, each finite type in turn, since the bytes are there anyway.
  wire::FlitDllp next_update();

 private:
  std::array<Credits, 3> initial_;
  std::array<CreditPool, 3> granted_;    // With the limit that whole blocks give.
  std::array<CreditPool, 3> allocated_;  // With the limit that single credits would give.
  unsigned due_ = 0;                     // A bit for each FcType.
  std::size_t turn_ = 0;
  unsigned non_posted_data_sent_ = 0;
};

/// The transmitter's side: reads the partner's DLLPs, in whatever scale it chose, into a TransmitQueue's
/// pools.
class SharedLimits {
 public:
  void record(const wire::FlowControlDllp& init);
  /// Flag FI1: all six InitFCs have come.
  [[nodiscard]] bool complete() const { return recorded_ == 0b111'111; }
  void start(TransmitQueue& queue);

  /// `limit` is as the DLLP has it. False, and no change, if it breaks the rules.
  [[nodiscard]] bool update(TransmitQueue& queue, wire::FcType type, Credits limit);
  [[nodiscard]] bool update(TransmitQueue& queue, const wire::OptimizedUpdateFc& limits);

 private:
  /// Headers or data, of one FcType.
  struct Account {
    wire::FlowControlDllp::Amount initial;
    unsigned shift = 0;
    unsigned offset = 0;  // Modular. What was moved to or from the other part of a merged pool.

    [[nodiscard]] unsigned credits(unsigned value) const { return (value << shift) + offset; }
    [[nodiscard]] CreditCounter counter(unsigned field_bits) const;
  };

  static void split_if_merged(Account& posted, Account& completion);

  std::array<Account, 3> headers_;
  std::array<Account, 3> data_;
  unsigned recorded_ = 0;
  unsigned non_posted_data_ = 0;  // The last limit, which an Optimized_Update_FC leaves alone.
};

}  // namespace flitlab::io
