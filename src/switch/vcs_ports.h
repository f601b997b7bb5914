#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "link/ports.h"
#include "regs/port_view.h"
#include "switch/config.h"
#include "switch/mld_port.h"

namespace flitlab::sw {

/// Among the ports of a virtual switch. The vPPBs follow.
inline constexpr std::size_t kUpstream = 0;

/// The ports of one virtual switch, and what each is bound to (CXL 2.0 §7.2.3).
class VcsPorts {
 public:
  struct Binding {
    link::Port* port = nullptr;  ///< Null: unbound.
    std::size_t index = 0;       ///< Of that port, in the switch.
    MldPort* mld = nullptr;      ///< Null: bound to the whole port.
    unsigned ld = 0;
  };

  /// `mlds` has an entry for each of `ports`.
  VcsPorts(const VcsSpec& spec, const link::Ports& ports, std::deque<MldPort>& mlds);

  [[nodiscard]] std::size_t size() const { return bindings_.size(); }
  const Binding& operator[](std::size_t port) const { return bindings_[port]; }
  [[nodiscard]] link::Port& upstream() const { return *bindings_[kUpstream].port; }
  /// None if no vPPB has that Port Number.
  [[nodiscard]] std::optional<std::size_t> numbered(unsigned number) const;
  /// It is bound, and what it is bound to is there.
  [[nodiscard]] bool is_present(std::size_t port) const;
  [[nodiscard]] std::vector<regs::PortRegisters*> registers();

  /// With the LD-ID, where the link of that port, which is present, needs one.
  [[nodiscard]] wire::Tlp addressed(std::size_t port, wire::Tlp tlp) const;
  /// Past the CXL.io pipeline and its queues. A port that is not present drops it.
  void send(std::size_t port, wire::Tlp tlp);
  void send_viral(std::size_t port);
  /// A Hot Reset of what the vPPB is bound to, which no other host may notice (§7.5).
  void reset(std::size_t vppb);
  /// Call it before the registers are read.
  void refresh();

 private:
  std::vector<Binding> bindings_;
  std::vector<unsigned> numbers_;
  std::deque<regs::PortView> views_;
};

}  // namespace flitlab::sw
