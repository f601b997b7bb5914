#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "device/config.h"
#include "device/io/agent.h"
#include "device/memory.h"
#include "link/port.h"
#include "mgmt/endpoint.h"
#include "sim/report.h"

namespace flitlab::regs {
class DeviceRegisters;
}

namespace flitlab::device {

class FmLd;
class LogicalDevice;
struct Nameplate;

/// A memory device's management: it leads MCTP packets and mailbox commands to the command interface that
/// they are for. Each interface is made when it is first needed, since most runs need none.
class MgmtAgent {
 public:
  /// All but `context` must outlive it.
  MgmtAgent(mgmt::Context context, const Config& config, std::uint64_t serial, link::Port& port, IoAgent& io,
            Memory& memory);
  MgmtAgent(const MgmtAgent&) = delete;
  MgmtAgent(MgmtAgent&&) = delete;
  MgmtAgent& operator=(const MgmtAgent&) = delete;
  MgmtAgent& operator=(MgmtAgent&&) = delete;
  ~MgmtAgent();

  /// Puts the CXL device registers behind each logical device's BAR, and its CDAT behind its DOE mailbox.
  void attach_mailboxes();
  void handle_link_up();
  /// Of an MLD, the FM-owned LD's. Null unless the device has an `eid`.
  [[nodiscard]] mgmt::Endpoint* outside_endpoint();
  [[nodiscard]] std::vector<mgmt::Cci*> interfaces();
  void report(sim::Report& report) const;

 private:
  struct Slot {
    std::unique_ptr<LogicalDevice> device;
    std::unique_ptr<regs::DeviceRegisters> registers;
  };

  /// The one that stands for the whole device.
  [[nodiscard]] unsigned top_ld() const;
  [[nodiscard]] Nameplate nameplate(unsigned ld);
  LogicalDevice& logical_device(unsigned ld);
  FmLd& fm_ld();
  mgmt::Endpoint& endpoint(unsigned ld);

  void interrupt(unsigned ld) { io_.send(ld, io_.function(ld).msi()); }
  regs::cdat::Structures cdat(unsigned ld);

  void on_mctp(unsigned ld, const wire::Tlp& tlp);
  void on_reset(unsigned ld);

  mgmt::Context context_;
  const Config& config_;
  std::uint64_t serial_;
  link::Port& port_;
  IoAgent& io_;
  Memory& memory_;
  std::vector<Slot> lds_;
  std::unique_ptr<FmLd> fm_ld_;
  std::vector<std::uint64_t> set_aside_;  // The allocations of an MLD that works as an SLD.
};

}  // namespace flitlab::device
