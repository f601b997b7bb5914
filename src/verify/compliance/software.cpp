#include "verify/compliance/software.h"

#include <utility>

// The offsets are the standard's, and on purpose not those that the model declares.

namespace flitlab::compliance {
namespace {

/// More than configuration space has room for, so that a list with a loop ends.
constexpr unsigned kLongestList = 1024;

template <typename Address>
Task<> read_into(host::RegisterBus* bus, Address at, std::uint32_t* value) {
  const std::uint32_t read = co_await bus->read(at);
  *value = read;
}

unsigned walk(const ConfigReader& read, unsigned id, std::optional<unsigned> dvsec_id) {
  unsigned at = 0x100;
  for (unsigned step = 0; at != 0 && step < kLongestList; ++step) {
    const std::uint32_t header = read(at);
    if (bits(header, 15, 0) == id &&
        (!dvsec_id || (bits(read(at + 4), 15, 0) == 0x1E98 && bits(read(at + 8), 15, 0) == *dvsec_id))) {
      return at;
    }
    at = bits(header, 31, 22) * 4;
  }
  return 0;
}

}  // namespace

unsigned find_extended(const ConfigReader& read, unsigned id) { return walk(read, id, std::nullopt); }
unsigned find_dvsec(const ConfigReader& read, unsigned id) { return walk(read, 0x23, id); }

template <typename Access>
void Registers::perform(const Access& access) const {
  host::RootComplex& root_complex = host_->io().root_complex();
  if (!function_ || !bench_->await("the host is free", [&] { return !root_complex.awaits_completion(); }))
    return;
  Task<> task = access(root_complex.bus());
  task.start();
  host_->io().handle_idle();
  if (!bench_->await("a register access completes", [&] { return task.done(); }))
    root_complex.bus().give_up();
}

std::uint32_t Registers::read(unsigned offset) const {
  std::uint32_t value = 0;
  perform([&](host::RegisterBus& bus) { return read_into(&bus, function_->header + offset, &value); });
  return value;
}

void Registers::write(unsigned offset, std::uint32_t value, unsigned byte_enables) const {
  perform([&](host::RegisterBus& bus) { return bus.write(function_->header + offset, value, byte_enables); });
}

void Registers::write_bit(unsigned offset, unsigned bit, bool value) const {
  const std::uint32_t others = read(offset) & ~(1U << bit);
  write(offset, others | (value ? 1U << bit : 0), bit < 16 ? 0b0011 : 0b1100);
}

std::uint32_t Registers::load(unsigned offset) const {
  std::uint32_t value = 0;
  perform([&](host::RegisterBus& bus) {
    return read_into(
        &bus, host::MemoryAddress{function_->header.segment, function_->bar.value_or(0) + offset}, &value);
  });
  return value;
}

/// The read pushes the posted write.
void Registers::store(unsigned offset, std::uint32_t value) const {
  std::uint32_t unused = 0;
  perform([&](host::RegisterBus& bus) {
    const host::MemoryAddress at{function_->header.segment, function_->bar.value_or(0) + offset};
    bus.post(at, value);
    return read_into(&bus, at, &unused);
  });
}

unsigned Registers::express() const {
  unsigned at = bits(read(0x34), 7, 2) * 4;
  for (unsigned step = 0; at != 0 && step < kLongestList; ++step) {
    const std::uint32_t header = read(at);
    if (bits(header, 7, 0) == 0x10) return at;
    at = bits(header, 15, 10) * 4;
  }
  return 0;
}

unsigned Registers::extended(unsigned id) const {
  return find_extended([this](unsigned at) { return read(at); }, id);
}
unsigned Registers::dvsec(unsigned id) const {
  return find_dvsec([this](unsigned at) { return read(at); }, id);
}

std::optional<unsigned> Registers::block(unsigned id) const {
  const unsigned locator = dvsec(8);
  const unsigned length = locator == 0 ? 0 : bits(read(locator + 4), 31, 20);
  for (unsigned entry = 0x0C; entry < length; entry += 8) {
    const std::uint32_t low = read(locator + entry);
    if (bits(low, 15, 8) == id && bits(low, 2, 0) == 0) return bits(low, 31, 16) << 16U;
  }
  return std::nullopt;
}

std::uint32_t Registers::capability_header(unsigned id) const {
  const std::optional<unsigned> component = block(1);
  if (!bench_->trial().expect(component.has_value(), "the Register Locator names the component registers"))
    return 0;
  const unsigned array = *component + 0x1000;
  const unsigned size = bits(load(array), 31, 24);
  for (unsigned element = 0; element <= size; ++element) {
    if (const std::uint32_t header = load(array + 4 * element); bits(header, 15, 0) == id) return header;
  }
  return 0;
}

unsigned Registers::capability(unsigned id) const {
  const std::uint32_t header = capability_header(id);
  bench_->trial().expect(header != 0, "the capability array has ID {}", id);
  return block(1).value_or(0) + 0x1000 + bits(header, 31, 22) * 4;
}

// Software.

const host::Component* Software::at(const host::Path& path) const {
  const host::Hierarchy& hierarchy = host_.root_complex().hierarchy();
  return hierarchy.contains(path) ? &hierarchy.at(path) : nullptr;
}

const host::Component* Software::find(std::string_view device) const {
  for (const auto& [path, component] : host_.root_complex().hierarchy()) {
    if (component.function && component.function->serial == bench_.serial(device)) return &component;
  }
  return nullptr;
}

std::shared_ptr<const bool> Software::watch_driver(std::string_view device) const {
  const host::Component* found = find(device);
  for (const auto& [path, component] : host_.root_complex().hierarchy()) {
    if (&component != found) continue;
    const auto unloaded = std::make_shared<bool>(false);
    host_.io().root_complex().leases().take(path)->on_change.emplace_back([unloaded] { *unloaded = true; });
    return unloaded;
  }
  return nullptr;
}

Registers Software::registers(std::optional<host::Function> function, std::string_view what) const {
  bench_.trial().expect(function.has_value(), "the host has enumerated {}", what);
  return {bench_, host_, std::move(function)};
}

Registers Software::port(const host::Path& path) const {
  const host::Component* component = at(path);
  return registers(component ? std::optional{component->port} : std::nullopt, host::to_string(path));
}

Registers Software::below(const host::Path& path) const {
  const host::Component* component = at(path);
  return registers(component ? component->function : std::nullopt, "what is below " + host::to_string(path));
}

Registers Software::device(std::string_view name) const {
  const host::Component* component = find(name);
  return registers(component ? component->function : std::nullopt, name);
}

Registers Software::port_above(std::string_view device) const {
  const host::Component* component = find(device);
  return registers(component ? std::optional{component->port} : std::nullopt, device);
}

void Software::disable_error_interrupts() const {
  const Registers root_port = port();
  root_port.write(root_port.extended(1) + 0x2C, 0);
}

void Software::rescan() const {
  host_.io().root_complex().rescan(0);
  host_.io().handle_idle();
}

}  // namespace flitlab::compliance
