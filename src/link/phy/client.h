#pragma once

#include <cstdint>

#include "events/phy.h"
#include "link/phy/config.h"
#include "wire/flit256.h"
#include "wire/flit68.h"

namespace flitlab::phy {

constexpr wire::Layout256 layout_of(const Outcome& outcome) {
  if (outcome.mode == Mode::kPcie) return wire::Layout256::kPcie;
  return outcome.flit == FlitFormat::k256LatencyOptimized ? wire::Layout256::kLatencyOptimized
                                                          : wire::Layout256::kStandard;
}

/// What stands on the physical layer: the ARB/MUX, or in PCIe mode the data link layer itself.
class Client {
 public:
  struct Polled {
    wire::Protocol protocol;  ///< kNull: there is nothing to send after all.
    bool more;                ///< Ask again at the next flit boundary.
  };

  /// What a 256B flit may be at this boundary.
  struct Allowed {
    bool io;       ///< False: the CXL.io throttle forbids a CXL.io flit, NOP ones included.
    bool payload;  ///< False: the retry buffer is full, and only a CXL.io NOP flit can go.
  };

  /// Which CRC to invert, for viral, late poison or nullify (CXL 3.1 §6.2.3.2). A flit with one CRC loses it
  /// to either. The replay has a good one.
  enum class Spoil : std::uint8_t { kNo, kEvenHalf, kOddHalf };

  struct Polled256 {
    wire::Protocol protocol = wire::Protocol::kNull;  ///< The Flit Type. kNull: nothing to send after all.
    bool more = false;       ///< Ask again at the next boundary. Say so too if Allowed held a flit back.
    bool nop = false;        ///< kIo: a DLLP and no TLP bytes. It gets type 00b and is never replayed.
    bool empty = false;      ///< kCacheMem: an Empty flit. It is numbered and replayed like any other.
    bool dllp_type = false;  ///< kIo: the DLLP payload is an Optimized_Update_FC or a Flit_Marker.
    Spoil spoil = Spoil::kNo;
    /// The spoilt flit leaves the retry buffer, and the next payload flit takes its number (§4.3.6.2). If
    /// only the odd half was spoilt, that flit must have the same protocol and the same even half.
    bool withdrawn = false;
  };

  Client() = default;
  Client(const Client&) = delete;
  Client(Client&&) = delete;
  Client& operator=(const Client&) = delete;
  Client& operator=(Client&&) = delete;
  virtual ~Client() = default;

  /// Each transition, ahead of the call below that it leads to.
  virtual void on_state(events::LtssmState /*state*/) {}
  /// The LTSSM is in L0 and flits may flow. The first call comes once the top rate has been reached.
  virtual void on_l0(const Outcome& outcome) = 0;
  /// The LTSSM left L0 for Recovery.
  virtual void on_recovery() = 0;
  /// The LTSSM left L0 for L1 or L2, as Phy::request() asked. on_recovery() or on_link_down() ends that.
  virtual void on_sleep() {}
  /// LinkUp fell to 0 after on_l0().
  virtual void on_link_down() = 0;

  /// A fault of the link has fired whose kind concerns this port's upper layers. It may come from inside any
  /// call.
  virtual void on_fault(const fault::Fault& /*fault*/) {}

  virtual void on_flit(wire::Protocol protocol, const wire::Flit68& flit) = 0;
  /// A flit boundary has come. `flit` holds old bytes: write all 66.
  virtual Polled poll_flit(wire::Flit68& flit) = 0;

  /// Payload comes once and in order. A latency-optimized CXL.io or cachemem flit may come as kEvenHalf and
  /// later, even after a Recovery, as kOddHalf, by when all its bytes are good. kNull: only the DLLP payload
  /// counts, since this is a CXL.io NOP flit or one whose TLP bytes were discarded. DLLPs are not replayed.
  virtual void on_flit256(wire::Protocol /*protocol*/, const wire::Flit256& /*flit*/,
                          wire::Part256 /*part*/) {}
  /// A flit boundary has come. `flit` holds old bytes: write all the data bytes of the link's layout.
  virtual Polled256 poll_flit256(wire::Flit256& /*flit*/, Allowed /*allowed*/) { return {}; }
  /// L0p: both directions now run at this width, whichever end asked. Recovery restores the full width
  /// without this call.
  virtual void on_width(unsigned /*width*/) {}
};

}  // namespace flitlab::phy
