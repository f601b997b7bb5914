#include "switch/mgmt/engine.h"

#include "regs/pci.h"
#include "switch/mgmt/diagnostics.h"

namespace flitlab::sw {
namespace {

/// The IDs are those of its upstream ports.
cci::Identity identity_of(std::deque<VirtualSwitch>& vcss, const mgmt::Context& context) {
  const std::uint32_t ids =
      vcss.empty() ? 0 : vcss.front().io().router().bridge(kUpstream).config().read(regs::pci::kIds);
  return {.vendor = regs::kOurVendorId,
          .device = static_cast<std::uint16_t>(regs::pci::kDeviceId.get(ids)),
          .serial = Random{0}.fork(context.name).next()};
}

}  // namespace

ManagementEngine::ManagementEngine(const mgmt::Context& context, const Config& config,
                                   const link::Ports& ports, std::deque<VirtualSwitch>& vcss, Binder& binder,
                                   Gate& gate)
    : config_{config.mgmt},
      component_{context, config.mgmt.cci, cci::by::kSwitch, identity_of(vcss, context)},
      endpoint_{component_, config.eid},
      agenda_{context.scheduler},
      plant_{ports, vcss, binder, endpoint_, agenda_, [this] { return resets_.may_change(); }},
      downlinks_{plant_},
      bindings_{plant_, downlinks_},
      ports_{plant_, bindings_},
      mlds_{plant_, downlinks_},
      mrds_{plant_, config.mem.invalidation},
      resets_{plant_, gate, bindings_, mrds_, config_.storage, [this] { on_reset(); }},
      in_band_{plant_, config_} {
  serve_diagnostics(plant_);
  for (VirtualSwitch& vcs : vcss) attach_mailbox(vcs);
  mrds_.add_listener([this](std::size_t vcs, const Mrd& mrd) { in_band_.backlog().handle_change(vcs, mrd); });
}

void ManagementEngine::attach_mailbox(VirtualSwitch& vcs) {
  regs::Function* function = vcs.io().router().mailbox();
  if (function == nullptr) return;
  const Origin origin{.interface = cci::over::kMailbox,
                      .room = regs::Mailbox::kPayloadBytes,
                      .port = vcs.ports().upstream().number()};
  const auto execute = [this, origin](cci::Message request, regs::Mailbox::Reply reply) {
    component_.cci().submit(std::move(request), origin, std::move(reply));
  };
  function->attach(mailboxes_.emplace_back(
      0, regs::Mailbox::Type::kFmApi,
      regs::DeviceRegisters::Owner{.commands = {execute, [this] { return component_.cci().background(); }},
                                   .event_status = [this] { return component_.event_status(); }}));
}

/// Only a host can manage the switch: from below come answers alone.
bool ManagementEngine::handle_tlp(std::size_t port, const wire::Tlp& tlp) {
  const std::optional<std::size_t> vcs = plant_.vcs_above(port);
  if (!vcs) return downlinks_.handle_tlp(port, tlp);
  return !tlp.is_completion() && in_band_.handle_tlp(*vcs, tlp);
}

void ManagementEngine::handle_link_down(std::size_t port) {
  downlinks_.handle_link_down(port);
  ports_.handle_link_change(port);
  if (const auto vcs = plant_.vcs_above(port); vcs && !mailboxes_.empty()) mailboxes_[*vcs].reset();
}

void ManagementEngine::on_reset() {
  component_.reset();
  bindings_.reset();
  ports_.reset();
}

void ManagementEngine::report(sim::Report& report) const {
  report.count("management.commands", component_.cci().commands());
  report.count("management.refusals", component_.cci().refusals());
  report.count("management.binds", bindings_.binds());
  report.count("management.unbinds", bindings_.unbinds());
  report.count("management.resets", resets_.resets());
  in_band_.report(report);
}

}  // namespace flitlab::sw
