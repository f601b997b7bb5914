#include "host/io/root_complex.h"

#include <algorithm>
#include <utility>

#include "host/io/enumerator.h"
#include "host/io/register_bus.h"
#include "host/region_builder.h"
#include "host/task.h"
#include "regs/pci.h"

namespace flitlab::host {

/// On the heap, since its tasks point into it.
struct RootComplex::Firmware {
  std::vector<RegionRequest> requests;
  std::vector<Expected<RegionPlan>> regions;
  Hierarchy hierarchy;
  Caches caches;
  bool dumps = false;
  std::vector<ConfigDump> dump;
  RegisterBus bus;
  std::optional<Task<>> boot;

  Task<> run(std::size_t segments) {
    Enumerator enumerator{bus};
    hierarchy = co_await enumerator.run(segments);
    caches = co_await enable_caches(&bus, &hierarchy);
    RegionBuilder builder{bus, hierarchy};
    for (std::size_t i = 0; i < requests.size(); ++i) regions[i] = co_await builder.build(requests[i]);
    for (const ConfigAddress& header : enumerator.functions()) {
      if (dumps) co_await read_all(header);
    }
  }

  Task<> read_all(ConfigAddress header) {
    ConfigDump function{header.segment, header.id};
    for (unsigned offset = 0; offset < regs::pci::kConfigSpaceBytes; offset += 4) {
      const std::uint32_t dword = co_await bus.read(header + offset);
      function.dwords.push_back(dword);
    }
    dump.push_back(std::move(function));
  }
};

RootComplex::RootComplex(std::span<regs::PortRegisters* const> root_ports, std::vector<RegionRequest> regions)
    : firmware_{std::make_unique<Firmware>()} {
  for (regs::PortRegisters* port : root_ports) {
    root_ports_.emplace_back(regs::Identity{.role = regs::Role::kRootPort}, *port);
  }
  for (const RegionRequest& request : regions) {
    firmware_->regions.emplace_back(fail(request.name, "enumeration did not finish"));
  }
  firmware_->requests = std::move(regions);
}

RootComplex::RootComplex(RootComplex&&) noexcept = default;
RootComplex& RootComplex::operator=(RootComplex&&) noexcept = default;
RootComplex::~RootComplex() = default;

void RootComplex::request_dump() { firmware_->dumps = true; }
const Hierarchy& RootComplex::hierarchy() const { return firmware_->hierarchy; }
const Caches& RootComplex::caches() const { return firmware_->caches; }
const std::vector<ConfigDump>& RootComplex::dump() const { return firmware_->dump; }

void RootComplex::start() {
  ensure(!firmware_->boot, "a host boots once");
  firmware_->boot.emplace(firmware_->run(root_ports_.size())).start();
  run_firmware();
}

std::optional<RootComplex::Outgoing> RootComplex::poll_request() {
  if (outgoing_.empty()) return std::nullopt;
  Outgoing next = std::move(outgoing_.front());
  outgoing_.pop();
  return next;
}

void RootComplex::handle_tlp(std::size_t port, const wire::Tlp& tlp) {
  if (tlp.is_completion()) {
    firmware_->bus.handle_completion(port, tlp);
    run_firmware();
  } else if (!tlp.is_message()) {
    // The host has no memory of its own for a device to reach.
    if (auto answer = root_ports_.at(port).refuse(tlp))
      outgoing_.push() = {.port = port, .tlp = std::move(*answer)};
  }
}

bool RootComplex::done() const { return firmware_->boot && firmware_->boot->done(); }

std::string RootComplex::waiting_for() const {
  const auto& request = firmware_->bus.unanswered();
  if (!request) return {};
  return fmt::format("the completion of {}, sent through root port {}", describe(request->tlp),
                     root_ports_[request->segment].port_number());
}

const Expected<RegionPlan>& RootComplex::region(std::size_t index) const {
  return firmware_->regions.at(index);
}

/// Goes on until the firmware waits for an answer from a link, or has finished.
void RootComplex::run_firmware() {
  while (const auto request = firmware_->bus.poll_request()) issue(request->segment, request->tlp);
  if (done() && windows_.empty()) open_windows();
}

/// The root port answers a request, or passes it to its link.
void RootComplex::issue(std::size_t port, const wire::Tlp& request) {
  regs::Function& root_port = root_ports_[port];
  const bool config = request.is_config();
  const bool own = config ? request.target() == wire::make_bdf(0, 0, 0) : root_port.in_bar(request.address());
  const bool below = config ? root_port.leads_to_bus(bus_of(request.target()))
                            : root_port.memory_space_enabled() && root_port.in_window(request.address());

  if (auto passed = below ? root_port.pass_down(request) : std::nullopt) {
    outgoing_.push() = {.port = port, .tlp = std::move(*passed)};
    return;
  }
  const auto answer =
      own ? root_port.handle(config ? to_type0(request) : request) : root_port.refuse(request);
  if (answer) firmware_->bus.handle_completion(port, *answer);
}

/// What ACPI would describe as CXL Fixed Memory Windows: one for each interleave set.
void RootComplex::open_windows() {
  for (const Expected<RegionPlan>& region : firmware_->regions) {
    if (!region) continue;
    for (const RegionPlan::Set& set : region->sets) {
      Window window{.range = {.base = set.base, .size = set.size, .interleave = set.window},
                    .xor_maps = set.xor_maps};
      for (const unsigned number : set.root_ports) {
        const auto port = std::ranges::find(root_ports_, number, &regs::Function::port_number);
        window.ports.push_back(static_cast<std::size_t>(port - root_ports_.begin()));
      }
      windows_.push_back(std::move(window));
    }
  }
}

}  // namespace flitlab::host
