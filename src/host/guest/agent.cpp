#include "host/guest/agent.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "regs/cxl.h"
#include "regs/pci.h"
#include "wire/mem.h"

namespace flitlab::host {
namespace {

constexpr std::uint64_t kNoAnswer = ~std::uint64_t{0};

constexpr std::uint64_t low_bytes(std::uint64_t value, unsigned bytes) {
  return bytes == 8 ? value : value & ((std::uint64_t{1} << 8 * bytes) - 1);
}

constexpr unsigned byte_enables(unsigned first, unsigned bytes) { return ((1U << bytes) - 1) << first; }

/// A bridge with one root port needs no HDM decoders (CXL 2.0 §8.2.5.12), so it lists no capability.
constexpr std::uint64_t bridge_registers(std::uint64_t offset) {
  namespace cxl = regs::cxl;
  constexpr std::uint64_t kHeader = cxl::kCapabilityId.of(raw(cxl::Capability::kHeader)) |
                                    cxl::kCapabilityVersion.of(1) | cxl::kCacheMemVersion.of(1);
  const std::uint64_t within = offset - cxl::kCacheMemRange;
  return within < 4 ? kHeader >> 8 * within : 0;
}

}  // namespace

GuestAgent::GuestAgent(sim::Scheduler& scheduler, const link::Ports& ports, IoAgent& io, AddressMap map,
                       Duration timeout)
    : scheduler_{scheduler}, ports_{ports}, io_{io}, map_{std::move(map)}, timeout_{timeout} {
  ensure(map_.bridges.size() == ports.size(), "each root port has a host bridge");
  io.root_complex().hand_over([this](const wire::Tlp& message) {
    interrupts_.push({.address = message.address(), .data = message.dword(0)});
    ++interrupt_count_;
  });
}

std::uint64_t GuestAgent::read(std::uint64_t address, unsigned size) { return split({address, size}); }

void GuestAgent::write(std::uint64_t address, unsigned size, std::uint64_t value) {
  split({address, size, value});
}

std::optional<Interrupt> GuestAgent::poll_interrupt() {
  if (interrupts_.empty()) return std::nullopt;
  const Interrupt oldest = interrupts_.front();
  interrupts_.pop();
  return oldest;
}

/// No request crosses a DWORD of configuration space, a QWORD of registers or a line of memory.
std::uint64_t GuestAgent::split(const Access& whole) {
  ensure(whole.size >= 1 && whole.size <= 8, "a guest's access has 1 to 8 bytes");
  const bool registers =
      AddressMap::kRegisters.contains(whole.address) || AddressMap::kPrefetchable.contains(whole.address);
  const std::uint64_t unit = AddressMap::kEcam.contains(whole.address) ? 4 : registers ? 8 : kLineBytes;
  std::uint64_t result = 0;
  for (unsigned done = 0; done < whole.size;) {
    Access part{.address = whole.address + done};
    part.size = std::min(whole.size - done, static_cast<unsigned>(unit - part.address % unit));
    if (whole.value) part.value = low_bytes(*whole.value >> 8 * done, part.size);
    result |= low_bytes(route(part), part.size) << 8 * done;
    done += part.size;
  }
  return result;
}

std::uint64_t GuestAgent::route(const Access& access) {
  const Hpa address{access.address};
  for (const AddressMap::Window& window : map_.windows) {
    if (!window.range.contains(address)) continue;
    const regs::Interleave& ways = window.range.interleave;
    const unsigned way = window.xor_maps.empty() ? ways.way(address) : ways.xor_way(address, window.xor_maps);
    return access_memory(window.targets[way], access);
  }
  for (std::size_t port = 0; port < map_.bridges.size(); ++port) {
    const AddressMap::HostBridge& bridge = map_.bridges[port];
    if (bridge.ecam.contains(access.address)) return access_config(port, access);
    if (bridge.bars.contains(access.address) || bridge.prefetchable_bars.contains(access.address))
      return access_bar(port, access);
    if (bridge.component_registers.contains(access.address))
      return bridge_registers(access.address - bridge.component_registers.base);
  }
  return kNoAnswer;
}

/// ECAM gives each function 4 KiB, in the order of their IDs (PCIe 6.2 §7.2.2).
std::uint64_t GuestAgent::access_config(std::size_t port, const Access& access) {
  config_.add(access);
  const std::uint64_t within = access.address - map_.bridges[port].ecam.base;
  const auto target = static_cast<wire::Bdf>(within / regs::pci::kConfigSpaceBytes);
  const auto first = static_cast<unsigned>(within % 4);
  const auto offset = static_cast<unsigned>(within % regs::pci::kConfigSpaceBytes) - first;
  wire::Tlp request =
      access.value
          ? wire::config_write({}, target, offset, static_cast<std::uint32_t>(*access.value << 8 * first))
          : wire::config_read({}, target, offset);
  request.set(wire::tlp::kFirstBe, byte_enables(first, access.size));

  const regs::Function& root_port = io_.root_complex().root_port(port);
  const bool was_resetting = root_port.resets_secondary_bus();
  const std::uint64_t data = transfer(port, std::move(request));
  if (!was_resetting && root_port.resets_secondary_bus()) ports_[port].reset_link();
  return data >> 8 * first;
}

std::uint64_t GuestAgent::access_bar(std::size_t port, const Access& access) {
  bars_.add(access);
  const auto first = static_cast<unsigned>(access.address % 4);
  const unsigned enables = byte_enables(first, access.size);
  const std::size_t length = enables > 0xF ? 2 : 1;
  const std::uint64_t value = access.value.value_or(0) << 8 * first;
  const std::array dwords{static_cast<std::uint32_t>(value), static_cast<std::uint32_t>(value >> 32U)};
  wire::Tlp request = access.value
                          ? wire::memory_write({}, access.address - first, std::span{dwords}.first(length))
                          : wire::memory_read({}, access.address - first, length);
  request.set(wire::tlp::kFirstBe, enables & 0xFU);
  request.set(wire::tlp::kLastBe, enables >> 4U);
  return transfer(port, std::move(request)) >> 8 * first;
}

/// The root complex ends a request that times out, so this wait does end.
std::uint64_t GuestAgent::transfer(std::size_t port, wire::Tlp request) {
  Task<std::uint64_t> task = io_.root_complex().bus().transfer({.segment = port, .tlp = std::move(request)});
  task.start();
  io_.handle_idle();
  while (!task.done()) ensure(scheduler_.step(), "a request that is unanswered has a timer");
  return task.await_resume();
}

/// The guest's accesses are uncached, so a load takes a whole line and a store is a partial write.
std::uint64_t GuestAgent::access_memory(std::size_t port, const Access& access) {
  memory_.add(access);
  const auto first = static_cast<unsigned>(access.address % kLineBytes);
  const Hpa line{access.address - first};
  wire::Message request = access.value ? wire::mem_wr(line, tag_, {}) : wire::mem_rd(line, tag_);
  if (access.value) {
    request.set(wire::m2s::kOpcode, wire::m2s_rwd::kMemWrPtl);
    request.has_byte_enable = true;
    request.byte_enable = std::uint64_t{byte_enables(0, access.size)} << first;
    std::memcpy(&request.data[first], &*access.value, access.size);
  }
  const std::optional<wire::Message> response = exchange(ports_[port], request);
  const bool has_data = response && response->channel == wire::Channel::kS2mDrs;
  if (!response || has_data == access.value.has_value() ||
      (has_data && (response->get(wire::s2m_drs::kPoison) != 0 || is_nxm(*response)))) {
    ++memory_failed_;
    return kNoAnswer;
  }
  std::uint64_t value = 0;
  std::memcpy(&value, &response->data[first], access.size);
  return value;
}

std::optional<wire::Message> GuestAgent::exchange(link::Port& port, const wire::Message& request) {
  const std::uint32_t status = port.read(regs::PortRegister::kFlexBusControlStatus);
  if (port.is_down() || regs::cxl::kMemEnabled.get(status) == 0) return std::nullopt;
  const Instant deadline = scheduler_.now() + timeout_;
  awaiting_ = true;
  port.send(request);
  while (awaiting_ && scheduler_.next() <= deadline) scheduler_.step();
  if (std::exchange(awaiting_, false)) ++tag_;
  return std::exchange(response_, std::nullopt);
}

bool GuestAgent::handle_response(const wire::Message& response) {
  const std::uint64_t tag = response.get(wire::s2m::kTag);
  if (!awaiting_ || tag != tag_) return tag < tag_;
  response_ = response;
  awaiting_ = false;
  return true;
}

void GuestAgent::report(sim::Report& report) const {
  report.count("guest.config_reads", config_.reads);
  report.count("guest.config_writes", config_.writes);
  report.count("guest.bar_reads", bars_.reads);
  report.count("guest.bar_writes", bars_.writes);
  report.count("guest.mem_reads", memory_.reads);
  report.count("guest.mem_writes", memory_.writes);
  report.count("guest.mem_failed", memory_failed_);
  report.count("guest.interrupts", interrupt_count_);
}

}  // namespace flitlab::host
