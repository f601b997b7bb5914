#include "device/mgmt/agent.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "device/mgmt/fm_ld.h"
#include "device/mgmt/logical_device.h"
#include "regs/device_registers.h"
#include "regs/pci.h"
#include "wire/ld_id.h"
#include "wire/mctp_vdm.h"

namespace flitlab::device {

MgmtAgent::MgmtAgent(mgmt::Context context, const Config& config, std::uint64_t serial, link::Port& port,
                     IoAgent& io, Memory& memory)
    : context_{std::move(context)},
      config_{config},
      serial_{serial},
      port_{port},
      io_{io},
      memory_{memory},
      lds_(config.logical_devices.value_or(1)) {
  io.set_management({.on_mctp = [this](unsigned ld, const wire::Tlp& tlp) { on_mctp(ld, tlp); },
                     .on_reset = [this](unsigned ld) { on_reset(ld); }});
  for (unsigned ld = 0; ld < lds_.size(); ++ld) {
    memory.store(ld).on_poison(
        [this, ld](Dpa line, bool poisoned) { logical_device(ld).poison().handle_write(line, poisoned); });
  }
}

MgmtAgent::~MgmtAgent() = default;

// The interfaces.

unsigned MgmtAgent::top_ld() const { return config_.logical_devices ? wire::kFmLd : 0; }

/// Identify repeats what the function's configuration space says.
Nameplate MgmtAgent::nameplate(unsigned ld) {
  namespace pci = regs::pci;
  const std::uint32_t ids = io_.function(ld).config().read(pci::kIds);
  Nameplate plate{.context = context_,
                  .identity = {.vendor = static_cast<std::uint16_t>(pci::kVendorId.get(ids)),
                               .device = static_cast<std::uint16_t>(pci::kDeviceId.get(ids)),
                               .serial = serial_,
                               .type = cci::ComponentType::kType3}};
  if (ld == top_ld()) {
    plate.eid = config_.mgmt.eid.value_or(wire::mctp::kNullEid);
  } else {
    plate.context.name = fmt::format("{}.{}", context_.name, ld);
    plate.context.random = context_.random.fork(plate.context.name);
    plate.identity.serial = serial_of(serial_, ld);
  }
  return plate;
}

LogicalDevice& MgmtAgent::logical_device(unsigned ld) {
  std::unique_ptr<LogicalDevice>& device = lds_[ld].device;
  if (device) return *device;
  device = std::make_unique<LogicalDevice>(nameplate(ld), config_.mgmt, ld, io_, memory_);
  device->component().on_event_interrupt([this, ld] { interrupt(ld); });
  device->component().cci().on_background_end([&slot = lds_[ld]] {
    if (slot.registers) slot.registers->handle_background_end();
  });
  return *device;
}

FmLd& MgmtAgent::fm_ld() {
  if (!fm_ld_) {
    fm_ld_ = std::make_unique<FmLd>(nameplate(wire::kFmLd), config_, io_, memory_,
                                    [this](unsigned ld) -> LogicalDevice& { return logical_device(ld); });
  }
  return *fm_ld_;
}

mgmt::Endpoint& MgmtAgent::endpoint(unsigned ld) {
  return ld == wire::kFmLd ? fm_ld().endpoint() : logical_device(ld).endpoint();
}

mgmt::Endpoint* MgmtAgent::outside_endpoint() { return config_.mgmt.eid ? &endpoint(top_ld()) : nullptr; }

std::vector<mgmt::Cci*> MgmtAgent::interfaces() {
  std::vector<mgmt::Cci*> all;
  if (config_.logical_devices) all.push_back(&fm_ld().component().cci());
  for (unsigned ld = 0; ld < lds_.size(); ++ld) all.push_back(&logical_device(ld).component().cci());
  return all;
}

// The ways to them.

/// A link has one device, so the packet is its own whatever ID it names, also before enumeration. The
/// answer leaves room for the tunnel of a switch.
void MgmtAgent::on_mctp(unsigned ld, const wire::Tlp& tlp) {
  const std::optional<wire::mctp::Vdm> vdm = wire::mctp::decode_vdm(tlp);
  if (!vdm) {
    ++endpoint(ld).binding_errors().malformed;
    return;
  }
  const auto send_back = [this, ld, target = vdm->requester](const wire::mctp::Packet& packet) {
    if (port_.is_down()) return;
    const regs::Function& function = io_.function(ld);
    io_.send(ld, function.sealed(
                     wire::mctp::to_tlp({.requester = function.id(), .target = target, .packet = packet})));
  };
  endpoint(ld).handle_packet({.id = raw(vdm->requester),
                              .port = port_.number(),
                              .send = send_back,
                              .room = cci::kMaxPayload - kTunnelWrapping},
                             vdm->packet);
}

void MgmtAgent::attach_mailboxes() {
  using regs::Mailbox;
  for (unsigned ld = 0; ld < lds_.size(); ++ld) {
    Slot& slot = lds_[ld];
    const auto execute = [this, ld](cci::Message request, Mailbox::Reply reply) {
      logical_device(ld).component().cci().submit(
          std::move(request), {.interface = cci::over::kMailbox, .room = Mailbox::kPayloadBytes},
          std::move(reply));
    };
    const auto background = [&slot] {
      return slot.device ? slot.device->component().cci().background() : cci::BackgroundStatus{};
    };
    slot.registers = std::make_unique<regs::DeviceRegisters>(
        regs::place::kDeviceRegisters, Mailbox::Type::kMemoryDevice,
        regs::DeviceRegisters::Owner{
            .commands = {execute, background, [this, ld] { interrupt(ld); }},
            .event_status = [&slot] { return slot.device ? slot.device->component().event_status() : 0; },
            .media_disabled = [this, ld] { return memory_.store(ld).disabled(); }});
    io_.function(ld).attach(*slot.registers);
    io_.function(ld).attach([this, ld] { return cdat(ld); });
  }
}

/// Unlimited media go as fast as the link could.
regs::cdat::Structures MgmtAgent::cdat(unsigned ld) {
  const std::uint64_t volatile_bytes = logical_device(ld).partition().volatile_bytes();
  const double link = regs::cdat::link_bandwidth(port_.read(regs::PortRegister::kLinkCapabilities));
  return regs::cdat::of_memory(volatile_bytes, io_.endpoint(ld)->capacity() - volatile_bytes,
                               {config_.latency, config_.bandwidth.value_or(link)});
}

/// On a link that has not negotiated MLD, an MLD is an SLD with all its capacity (CXL 3.1 §14.7.5.3). Each
/// change between the two clears it.
void MgmtAgent::handle_link_up() {
  if (lds_.size() < 2 || port_.is_mld() == set_aside_.empty()) return;
  std::vector<std::uint64_t> capacities = std::exchange(set_aside_, {});
  if (capacities.empty()) {
    for (unsigned ld = 0; ld < lds_.size(); ++ld) set_aside_.push_back(io_.endpoint(ld)->capacity());
    capacities.resize(lds_.size());
    capacities.front() = config_.capacity - config_.capacity % regs::kHdmUnit;
  }
  for (unsigned ld = 0; ld < lds_.size(); ++ld) {
    io_.resize(ld, capacities[ld]);
    logical_device(ld).handle_resize();
  }
}

/// Allocations and QoS outlast every reset.
void MgmtAgent::on_reset(unsigned ld) {
  if (ld == wire::kFmLd) {
    if (fm_ld_) fm_ld_->component().reset();
    return;
  }
  memory_.handle_reset(ld);
  if (lds_[ld].registers) lds_[ld].registers->reset();
  if (lds_[ld].device) lds_[ld].device->reset();
}

void MgmtAgent::report(sim::Report& report) const {
  std::uint64_t commands = 0;
  std::uint64_t refusals = 0;
  const auto add = [&](const auto& interface) {
    if (!interface) return;
    commands += interface->component().cci().commands();
    refusals += interface->component().cci().refusals();
  };
  add(fm_ld_);
  for (const Slot& slot : lds_) add(slot.device);
  report.count("management.commands", commands);
  report.count("management.refusals", refusals);
}

}  // namespace flitlab::device
