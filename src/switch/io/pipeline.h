#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/report.h"
#include "switch/io/config.h"
#include "switch/io/egress.h"
#include "switch/io/router.h"
#include "switch/io/slots.h"
#include "switch/vcs_ports.h"
#include "wire/cci/fm_api.h"

namespace flitlab::sw {

/// The CXL.io side of one virtual switch: it routes what IoIngress hands over, and queues that in IoEgress.
/// Ports are those of VcsPorts.
class IoPipeline {
 public:
  IoPipeline(IoConfig config, VcsPorts& ports, IoEgress& egress);

  [[nodiscard]] IoRouter& router() { return router_; }
  [[nodiscard]] const Slots& slots() const { return slots_; }

  /// Routes a whole TLP now.
  void handle_tlp(std::size_t port, const wire::Tlp& tlp, IoEgress::Hold hold = {});

  /// Begins to send a TLP of which only a part has come, and says by which port. None if it must wait.
  std::optional<std::size_t> cut_through(std::size_t port, const std::shared_ptr<io::Flow>& flow);
  void feed(std::size_t egress);
  /// All of it has come, with a good LCRC.
  void finish(std::size_t port, std::size_t egress, io::Flow& flow, const wire::Tlp& whole);
  void nullify(std::size_t egress, io::Flow& flow);

  /// The manager reads or writes a DWORD of a bridge's configuration space, or else of its BAR 0. A write has
  /// the effects of a host's.
  std::uint32_t access(std::size_t port, bool config, unsigned offset, std::optional<std::uint32_t> written);

  /// Logs an error in the port's bridge, which tells the host.
  void report_error(std::size_t port, const regs::aer::Detected& error);
  /// Logs an error of the link in the port's bridge.
  void report_link_error(std::size_t port, regs::aer::Cause cause) { report_error(port, {cause}); }
  /// Logs an Uncorrectable Internal Error in the upstream port, which tells the host.
  void report_internal_error() { report_link_error(kUpstream, regs::aer::Cause::kInternal); }
  void reset();

  /// `listener` hears of a change that the host has made to a vPPB's controls.
  void on_host_action(std::function<void(std::size_t vppb, wire::cci::VcsEvent::Type)> listener) {
    on_host_action_ = std::move(listener);
  }
  /// After anything that may have changed the vPPB's binding or its link.
  void follow_slot(std::size_t vppb);
  void press_button(std::size_t vppb);
  /// What was asked through that vPPB will not be answered, so the bridge does it (PCIe 6.2 §2.9.1).
  void abandon(std::size_t vppb);

  /// No TLP is on its way out by that vPPB, and no request that left by it is unanswered.
  [[nodiscard]] bool is_idle(std::size_t vppb) const;
  [[nodiscard]] bool is_idle() const { return asked_.empty(); }

  /// Each path begins with `prefix`.
  void report(const std::string& prefix, sim::Report& report) const;

 private:
  /// A non-posted request that has gone through.
  struct Asked {
    wire::Tlp head;
    std::size_t ingress = 0;
    std::size_t egress = 0;
  };

  void forward(std::size_t port, const wire::Tlp& tlp, const IoEgress::Hold& hold);
  template <typename Write>
  void configure(std::size_t port, const Write& write);
  [[nodiscard]] wire::Tlp rewritten(std::size_t egress, wire::Tlp tlp) const;
  wire::Tlp pass(std::size_t port, std::size_t egress, const wire::Tlp& tlp);
  void send(std::size_t port, std::size_t egress, wire::Tlp tlp, IoEgress::Hold hold);
  void send_error_messages();

  IoConfig config_;
  VcsPorts& ports_;
  IoEgress& egress_;
  IoRouter router_;
  Slots slots_;
  std::function<void(std::size_t, wire::cci::VcsEvent::Type)> on_host_action_;
  std::map<std::pair<wire::Bdf, unsigned>, Asked> asked_;  // By Transaction ID.
  std::vector<unsigned> cuts_;                             // Under way, by egress.
  std::uint64_t forwarded_ = 0;
  std::uint64_t peer_to_peer_ = 0;
  std::uint64_t cut_through_ = 0;
  std::uint64_t nullified_ = 0;
  std::uint64_t rewritten_ = 0;
};

}  // namespace flitlab::sw
