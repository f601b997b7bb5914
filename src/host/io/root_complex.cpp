#include "host/io/root_complex.h"

#include <algorithm>
#include <utility>

#include "base/task.h"
#include "host/io/enumerator.h"
#include "host/io/error_handler.h"
#include "host/io/register_bus.h"
#include "host/region_builder.h"
#include "regs/pci.h"
#include "wire/tlp_message.h"

namespace flitlab::host {

/// On the heap, since its tasks point into it.
struct RootComplex::Firmware {
  std::vector<RegionRequest> requests;
  std::vector<Expected<RegionPlan>> regions;
  Hierarchy hierarchy;
  Caches caches;
  bool viral = false;
  bool dumps = false;
  bool ecrc = false;
  std::vector<ConfigDump> dump;
  RegisterBus bus;
  ErrorHandler errors;
  std::optional<Task<>> boot;
  std::optional<Task<>> examination;  // Of errors, once it has booted.

  Task<> run(std::size_t segments) {
    Enumerator enumerator{bus, errors, ecrc};
    hierarchy = co_await enumerator.run(segments);
    caches = co_await enable_caches(&bus, &hierarchy);
    for (const auto& [path, component] : hierarchy) {
      if (viral && path.size() > 1) co_await enable_viral(component.port);
      if (viral && component.function) co_await enable_viral(*component.function);
    }
    RegionBuilder builder{bus, hierarchy};
    for (std::size_t i = 0; i < requests.size(); ++i) regions[i] = co_await builder.build(requests[i]);
    for (const ConfigAddress& header : enumerator.functions()) {
      if (dumps) co_await read_all(header);
    }
  }

  Task<> enable_viral(Function function) {
    namespace cxl = regs::cxl;
    const auto dvsec =
        function.dvsecs.find(function.is_bridge ? cxl::Dvsec::kPortExtensions : cxl::Dvsec::kDevice);
    if (dvsec == function.dvsecs.end()) co_return;
    const ConfigAddress control = dvsec->second + cxl::kPortControl;
    const std::uint32_t before = co_await bus.read(control);
    co_await bus.write(control, before | cxl::kViralEnable.mask(), /*byte_enables=*/0b0010);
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

void RootComplex::enable_viral() { firmware_->viral = true; }
void RootComplex::request_dump() { firmware_->dumps = true; }
void RootComplex::request_ecrc() { firmware_->ecrc = true; }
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
  if (root_ports_.at(port).admit(tlp)) take(port, tlp);
  handle_own_errors(port);
}

void RootComplex::take(std::size_t port, const wire::Tlp& tlp) {
  regs::Function& root_port = root_ports_[port];
  if (tlp.is_completion()) {
    take_completion(port, tlp);
  } else if (tlp.is_message()) {
    if (is_error_message(tlp) && regs::aer::forwards(root_port.config(), tlp)) log_message(port, tlp);
  } else {
    const std::uint64_t offset = tlp.address() - kMemoryBase;
    auto answer = offset < kMemoryBytes && root_port.bus_master_enabled()
                      ? memory_.serve(root_port, tlp, offset)
                      : root_port.refuse(tlp);
    if (answer) outgoing_.push() = {.port = port, .tlp = root_port.sealed(std::move(*answer))};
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
    first_timeout_ =
        fmt::format("{} timed out waiting for {}", done() ? "the AER handler" : "enumeration", waiting_for());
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

void RootComplex::handle_own_errors(std::size_t port) {
  while (const auto message = root_ports_[port].poll_message()) log_message(port, *message);
  run_firmware();
}

void RootComplex::log_message(std::size_t port, const wire::Tlp& message) {
  regs::aer::log_message(root_ports_[port].config(), message);
  firmware_->errors.handle_interrupt(port, root_ports_[port]);
}

void RootComplex::report(sim::Report& report) const {
  report.count("io.reads", memory_.served().reads);
  report.count("io.writes", memory_.served().writes);
  report.count("io.firmware_timeouts", timeouts_);
  firmware_->errors.report(report);
  if (timeouts_ > 0) report.problems.push_back(first_timeout_);
}

bool RootComplex::awaits_completion() const { return firmware_->bus.unanswered().has_value(); }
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
  Firmware& firmware = *firmware_;
  while (true) {
    while (const auto request = firmware.bus.poll_request()) issue(request->segment, request->tlp);
    if (!done() || awaits_completion() || !firmware.errors.has_work()) break;
    firmware.examination.emplace(firmware.errors.examine(&firmware.bus)).start();
  }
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
    outgoing_.push() = {.port = port, .tlp = root_port.sealed(std::move(*passed))};
    return;
  }
  const auto answer =
      own ? root_port.handle(config ? to_type0(request) : request) : root_port.refuse(request);
  while (const auto message = root_port.poll_message()) log_message(port, *message);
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
