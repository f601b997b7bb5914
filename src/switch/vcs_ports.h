#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "link/ports.h"
#include "regs/port_registers.h"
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
    /// CXL.mem requests may go there. It takes a configuration write from the host, so that none that was
    /// meant for the last device reaches one that has come out of reset.
    bool open = false;
  };

  /// `mlds` has an entry for each of `ports`.
  VcsPorts(const VcsSpec& spec, const link::Ports& ports, std::deque<MldPort>& mlds);

  [[nodiscard]] std::size_t size() const { return bindings_.size(); }
  const Binding& operator[](std::size_t port) const { return bindings_[port]; }
  [[nodiscard]] link::Port& upstream() const { return *bindings_[kUpstream].port; }
  /// None if no vPPB has that Port Number.
  [[nodiscard]] std::optional<std::size_t> numbered(unsigned number) const;
  [[nodiscard]] std::vector<regs::PortRegisters*> registers();

  /// It is bound, and not about to be unbound: Presence Detect State.
  [[nodiscard]] bool is_occupied(std::size_t vppb) const;
  /// The host has neither set Link Disable nor switched the slot off.
  [[nodiscard]] bool is_enabled(std::size_t vppb) const;
  /// Both of those, and what it is bound to is there.
  [[nodiscard]] bool is_present(std::size_t port) const;
  [[nodiscard]] bool link_disabled(std::size_t vppb) const { return views_[vppb].disabled; }

  void bind(std::size_t vppb, std::size_t index, std::optional<unsigned> ld);
  /// The host loses what the vPPB is bound to, which can still answer what it was asked.
  void set_withdrawn(std::size_t vppb, bool withdrawn);
  void unbind(std::size_t vppb);
  void set_powered(std::size_t vppb, bool powered) { views_[vppb].powered = powered; }
  /// As the bridge's Link Disable and Secondary Bus Reset have them, once their masks are heeded.
  void set_disabled(std::size_t vppb, bool disabled) { views_[vppb].disabled = disabled; }
  void set_in_reset(std::size_t vppb, bool in_reset) { views_[vppb].in_reset = in_reset; }
  void clear_link_disable(std::size_t vppb) { views_[vppb].link_disable = false; }
  void set_open(std::size_t vppb, bool open) { bindings_[vppb].open = open; }

  /// With the LD-ID, where the link of that port, which is present, needs one.
  [[nodiscard]] wire::Tlp addressed(std::size_t port, wire::Tlp tlp) const;
  /// Past the CXL.io pipeline and its queues. A port that is not present drops it.
  void send(std::size_t port, wire::Tlp tlp);
  void send_viral(std::size_t port);
  /// A Hot Reset of what the vPPB is bound to, which no other host may notice (§7.5).
  void reset(std::size_t vppb);

 private:
  /// A link's registers as a vPPB shows them. One that shares the link can look, but not touch (Table 74).
  class View final : public regs::PortRegisters {
   public:
    View(const VcsPorts& ports, std::size_t vppb, unsigned shown)
        : number{shown}, ports_{ports}, vppb_{vppb} {}

    [[nodiscard]] std::uint32_t read(regs::PortRegister which) const override;
    void write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask) override;

    unsigned number;
    bool link_disable = false;  // The bit, which may be masked.
    bool disabled = false;
    bool in_reset = false;
    bool powered = true;
    bool withdrawn = false;

   private:
    const VcsPorts& ports_;
    std::size_t vppb_;
  };

  [[nodiscard]] bool is_linked(std::size_t port) const;

  const link::Ports& physical_;
  std::deque<MldPort>& mlds_;
  std::vector<Binding> bindings_;
  std::deque<View> views_;
};

}  // namespace flitlab::sw
