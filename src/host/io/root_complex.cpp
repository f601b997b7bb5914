#include "host/io/root_complex.h"

#include <algorithm>
#include <utility>

#include "base/task.h"
#include "host/io/enumerator.h"
#include "host/io/error_handler.h"
#include "host/io/hot_plug.h"
#include "host/io/register_bus.h"
#include "regs/pci.h"
#include "wire/tlp_message.h"

namespace flitlab::host {
namespace {

/// An x86 processor's MSIs name their destination in the address.
constexpr std::uint64_t kMsiBytes = 1U << 20U;

}  // namespace

/// On the heap, since its tasks point into it.
struct RootComplex::Firmware {
  explicit Firmware(std::vector<RegionRequest> requests)
      : regions{bus, enumerator.hierarchy(), std::move(requests)} {}

  RegisterBus bus;
  ErrorHandler errors;
  Enumerator enumerator{bus, errors};
  Regions regions;
  HotPlug hot_plug{bus, enumerator, regions};
  Caches caches;
  bool dumps = false;
  std::vector<ConfigDump> dump;
  std::optional<Task<>> boot;
  std::optional<Task<>> handler;  // Of hot-plug events or of errors, once it has booted.

  Task<> run(std::size_t segments) {
    co_await enumerator.run(segments);
    caches = co_await enable_caches(&bus, &enumerator.hierarchy());
    const Path everything;
    co_await hot_plug.enable_viral(everything);
    co_await regions.boot();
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
    : firmware_{std::make_unique<Firmware>(std::move(regions))} {
  for (regs::PortRegisters* port : root_ports) {
    root_ports_.emplace_back(regs::Identity{.role = regs::Role::kRootPort}, *port);
  }
}

RootComplex::RootComplex(RootComplex&&) noexcept = default;
RootComplex& RootComplex::operator=(RootComplex&&) noexcept = default;
RootComplex::~RootComplex() = default;

void RootComplex::enable_viral() { firmware_->hot_plug.request_viral(); }
RegisterBus& RootComplex::bus() { return firmware_->bus; }
void RootComplex::request_dump() { firmware_->dumps = true; }
void RootComplex::request_ecrc() { firmware_->enumerator.request_ecrc(); }
const Hierarchy& RootComplex::hierarchy() const { return firmware_->enumerator.hierarchy(); }
const Regions& RootComplex::regions() const { return firmware_->regions; }
Leases& RootComplex::leases() { return firmware_->hot_plug.leases(); }
const Leases& RootComplex::leases() const { return firmware_->hot_plug.leases(); }
void RootComplex::set_user(RegionUser& user) { firmware_->regions.set_user(user); }
const Caches& RootComplex::caches() const { return firmware_->caches; }
const std::vector<ConfigDump>& RootComplex::dump() const { return firmware_->dump; }

void RootComplex::start() {
  if (handed_over()) return;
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
  if (root_ports_.at(port).admit(tlp)) take(port, tlp);
  handle_own_errors(port);
}

void RootComplex::take(std::size_t port, const wire::Tlp& tlp) {
  regs::Function& root_port = root_ports_[port];
  if (tlp.is_completion()) {
    take_completion(port, tlp);
  } else if (tlp.is_message()) {
    if (is_error_message(tlp) && regs::aer::forwards(root_port.config(), tlp)) log_message(port, tlp);
  } else if (tlp.kind() == wire::TlpKind::kMWr && tlp.address() - kMsiAddress < kMsiBytes) {
    take_interrupt(tlp);
  } else {
    const std::uint64_t offset = tlp.address() - kMemoryBase;
    auto answer = offset < kMemoryBytes && root_port.bus_master_enabled()
                      ? memory_.serve(root_port, tlp, offset)
                      : root_port.refuse(tlp);
    if (answer) outgoing_.push() = {.port = port, .tlp = root_port.sealed(std::move(*answer))};
  }
}

void RootComplex::take_interrupt(const wire::Tlp& write) {
  if (handed_over()) {
    guest_interrupt_(write);
  } else if (const Path* slot = firmware_->enumerator.slot_of(write.dword(0))) {
    firmware_->hot_plug.handle_interrupt(*slot);
  }
}

void RootComplex::take_completion(std::size_t port, const wire::Tlp& completion) {
  using regs::aer::Cause;
  if (firmware_->bus.handle_completion(port, completion)) {
    misaddressed_.reset();
    if (completion.get(wire::tlp::kPoisoned) != 0) root_ports_[port].log({Cause::kPoisonedTlp, &completion});
    return;
  }
  root_ports_[port].log({Cause::kUnexpectedCompletion, &completion, /*advisory=*/true});
  const auto& awaited = firmware_->bus.unanswered();
  if (awaited && awaited->segment == port && awaited->tlp.tag() == completion.tag())
    misaddressed_ = completion.requester();
}

void RootComplex::handle_timeout() {
  const RegisterBus::Request request = firmware_->bus.unanswered().value();
  if (timeouts_++ == 0) {
    first_timeout_ = fmt::format("{} timed out waiting for {}",
                                 handed_over()                   ? "the guest"
                                 : !done()                       ? "enumeration"
                                 : firmware_->hot_plug.settled() ? "the AER handler"
                                                                 : "the hot-plug handler",
                                 waiting_for());
    if (misaddressed_) {
      first_timeout_ += fmt::format(
          "; one came with that tag, but for {} and not for {}, so a switch on the way rewrites Requester "
          "IDs",
          to_string(*misaddressed_), to_string(request.tlp.requester()));
    }
  }
  misaddressed_.reset();
  root_ports_[request.segment].log({regs::aer::Cause::kCompletionTimeout});
  firmware_->bus.give_up();
  handle_own_errors(request.segment);
}

/// A root port ends the requests that its link has lost (PCIe 6.2 §2.9.1).
void RootComplex::handle_link(std::size_t port, bool up) {
  if (!handed_over()) firmware_->hot_plug.handle_link({root_ports_[port].port_number()}, up);
  const auto& request = firmware_->bus.unanswered();
  if (!up && request && request->segment == port) firmware_->bus.give_up();
  run_firmware();
}

void RootComplex::rescan(std::size_t port) {
  firmware_->hot_plug.handle_link({root_ports_[port].port_number()}, /*up=*/false);
}

void RootComplex::handle_own_errors(std::size_t port) {
  while (const auto message = root_ports_[port].poll_message()) log_message(port, *message);
  run_firmware();
}

void RootComplex::log_message(std::size_t port, const wire::Tlp& message) {
  if (!message.is_message()) {  // The root port's own MSI.
    take_interrupt(message);
    return;
  }
  regs::aer::log_message(root_ports_[port].config(), message);
  if (!handed_over()) firmware_->errors.handle_interrupt(port, root_ports_[port]);
}

void RootComplex::report(sim::Report& report) const {
  report.count("io.reads", memory_.served().reads);
  report.count("io.writes", memory_.served().writes);
  report.count("io.firmware_timeouts", timeouts_);
  if (!handed_over()) {
    firmware_->errors.report(report);
    firmware_->hot_plug.report(report);
    firmware_->regions.report(report);
  }
  if (timeouts_ > 0) report.problems.push_back(first_timeout_);
}

bool RootComplex::awaits_completion() const { return firmware_->bus.unanswered().has_value(); }
bool RootComplex::done() const { return firmware_->boot && firmware_->boot->done(); }
bool RootComplex::settled() const { return firmware_->hot_plug.settled(); }
std::uint64_t RootComplex::enumerations() const {
  return (done() ? 1 : 0) + firmware_->hot_plug.reenumerations();
}

std::string RootComplex::waiting_for() const {
  const auto& request = firmware_->bus.unanswered();
  if (!request) return {};
  return fmt::format("the completion of {}, sent through root port {}", describe(request->tlp),
                     root_ports_[request->segment].port_number());
}

const Expected<RegionPlan>& RootComplex::region(std::size_t index) const {
  return firmware_->regions.plan(index);
}

/// Goes on until the firmware waits for an answer from a link, or has finished.
void RootComplex::run_firmware() {
  Firmware& firmware = *firmware_;
  while (true) {
    while (const auto request = firmware.bus.poll_request()) issue(request->segment, request->tlp);
    if (!done() || awaits_completion()) return;
    if (windows_.empty()) open_windows();
    if (firmware.hot_plug.has_work()) {
      firmware.handler.emplace(firmware.hot_plug.serve()).start();
    } else if (firmware.errors.has_work()) {
      firmware.handler.emplace(firmware.errors.examine(&firmware.bus)).start();
    } else {
      return;
    }
  }
}

/// The root port answers a request, or passes it to its link.
void RootComplex::issue(std::size_t port, const wire::Tlp& request) {
  regs::Function& root_port = root_ports_[port];
  const bool config = request.is_config();
  const bool own = config ? request.target() == wire::make_bdf(0, 0, 0) : root_port.in_bar(request.address());
  const bool below = config ? root_port.leads_to_bus(bus_of(request.target()))
                            : root_port.memory_space_enabled() && root_port.in_window(request.address());

  if (auto passed = below ? root_port.pass_down(request) : std::nullopt) {
    outgoing_.push() = {.port = port, .tlp = root_port.sealed(std::move(*passed))};
    return;
  }
  // The firmware is about to learn of a link that is down, and a guest probes what no root port claims.
  // Neither is an error.
  if (!own && (!root_port.link_active() || (handed_over() && !below))) {
    if (request.fc_type() == wire::FcType::kNonPosted)
      firmware_->bus.handle_completion(port, root_port.absent(request));
    return;
  }
  const auto answer =
      own ? root_port.handle(config ? to_type0(request) : request) : root_port.refuse(request);
  while (const auto message = root_port.poll_message()) log_message(port, *message);
  if (answer) firmware_->bus.handle_completion(port, *answer);
}

/// What ACPI would describe as CXL Fixed Memory Windows: one for each interleave set.
void RootComplex::open_windows() {
  for (std::size_t index = 0; index < firmware_->regions.size(); ++index) {
    const Expected<RegionPlan>& plan = region(index);
    if (!plan) continue;
    for (const RegionPlan::Set& set : plan->sets) {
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
