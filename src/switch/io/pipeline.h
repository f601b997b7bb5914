#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "sim/report.h"
#include "switch/io/config.h"
#include "switch/io/egress.h"
#include "switch/io/router.h"
#include "switch/vcs_ports.h"

namespace flitlab::sw {

/// The CXL.io side of one virtual switch: it routes what IoIngress hands over, and queues that in IoEgress.
/// Ports are those of VcsPorts.
class IoPipeline {
 public:
  IoPipeline(IoConfig config, VcsPorts& ports, IoEgress& egress);

  [[nodiscard]] IoRouter& router() { return router_; }

  /// Routes a whole TLP now.
  void handle_tlp(std::size_t port, const wire::Tlp& tlp, IoEgress::Hold hold = {});

  /// Begins to send a TLP of which only a part has come, and says by which port. None if it must wait.
  std::optional<std::size_t> cut_through(std::size_t port, const std::shared_ptr<io::Flow>& flow);
  void feed(std::size_t egress) { ports_[egress].port->follow_flow(); }
  /// All of it has come, with a good LCRC.
  void finish(std::size_t port, std::size_t egress, io::Flow& flow, const wire::Tlp& whole);
  void nullify(std::size_t egress, io::Flow& flow);

  /// Logs an error of the link in the port's bridge.
  void report_link_error(std::size_t port, regs::aer::Cause cause);
  /// Logs an Uncorrectable Internal Error in the upstream port, which tells the host.
  void report_internal_error() { report_link_error(kUpstream, regs::aer::Cause::kInternal); }
  void reset() { router_.reset(); }

  /// Each path begins with `prefix`.
  void report(const std::string& prefix, sim::Report& report) const;

 private:
  [[nodiscard]] wire::Tlp rewritten(std::size_t egress, wire::Tlp tlp) const;
  wire::Tlp pass(std::size_t port, std::size_t egress, const wire::Tlp& tlp);
  void send(std::size_t port, std::size_t egress, wire::Tlp tlp, IoEgress::Hold hold);
  void send_error_messages();

  IoConfig config_;
  VcsPorts& ports_;
  IoEgress& egress_;
  IoRouter router_;
  std::uint64_t forwarded_ = 0;
  std::uint64_t peer_to_peer_ = 0;
  std::uint64_t cut_through_ = 0;
  std::uint64_t nullified_ = 0;
  std::uint64_t rewritten_ = 0;
};

}  // namespace flitlab::sw
