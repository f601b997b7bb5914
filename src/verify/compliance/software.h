#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "host/io/enumerator.h"
#include "verify/compliance/bench.h"

namespace flitlab::compliance {

/// Bits `high` to `low`, as the standard's tables name them.
constexpr std::uint32_t bits(std::uint32_t value, unsigned high, unsigned low) {
  return (value >> low) & (~0U >> (31 - high + low));
}
constexpr bool has_bit(std::uint32_t value, unsigned bit) { return bits(value, bit, bit) != 0; }

/// Walks the extended capabilities of the configuration space that `read` reaches. Gives 0 if there is no
/// such capability, or no such CXL DVSEC.
using ConfigReader = std::function<std::uint32_t(unsigned offset)>;
unsigned find_extended(const ConfigReader& read, unsigned id);
unsigned find_dvsec(const ConfigReader& read, unsigned id);

/// A function's registers, as test software on its host reaches them: by TLPs, and by walking the lists.
class Registers {
 public:
  /// With no `function` the test has failed: reads give zero, and writes are dropped.
  Registers(Bench& bench, host::Host& host, std::optional<host::Function> function)
      : bench_{&bench}, host_{&host}, function_{std::move(function)} {}

  [[nodiscard]] std::uint32_t read(unsigned offset) const;
  void write(unsigned offset, std::uint32_t value, unsigned byte_enables = 0xF) const;
  /// Changes one bit, and writes only its half of the DWORD.
  void write_bit(unsigned offset, unsigned bit, bool value) const;
  /// Behind BAR 0.
  [[nodiscard]] std::uint32_t load(unsigned offset) const;
  void store(unsigned offset, std::uint32_t value) const;

  // Each gives an offset, or 0 if there is no such structure.
  [[nodiscard]] unsigned express() const;
  [[nodiscard]] unsigned extended(unsigned id) const;
  [[nodiscard]] unsigned dvsec(unsigned id) const;
  /// Behind BAR 0, by the Register Locator. None if it names no such block there.
  [[nodiscard]] std::optional<unsigned> block(unsigned id) const;
  /// An element of the CXL.cache and CXL.mem capability array, or 0.
  [[nodiscard]] std::uint32_t capability_header(unsigned id) const;
  /// Behind BAR 0. The test fails if there is none.
  [[nodiscard]] unsigned capability(unsigned id) const;

  [[nodiscard]] std::uint32_t link_status() const { return read(express() + 0x10) >> 16U; }
  [[nodiscard]] bool link_active() const { return has_bit(link_status(), 13); }
  [[nodiscard]] std::uint32_t flex_bus_status() const { return read(dvsec(7) + 0x0C) >> 16U; }
  [[nodiscard]] std::uint32_t uncorrectable_errors() const { return read(extended(1) + 0x04); }
  [[nodiscard]] std::uint32_t correctable_errors() const { return read(extended(1) + 0x10); }
  void retrain_link() const { write_bit(express() + 0x10, 5, true); }

 private:
  /// Runs one access, when the firmware has none under way.
  template <typename Access>
  void perform(const Access& access) const;

  Bench* bench_;
  host::Host* host_;
  std::optional<host::Function> function_;
};

/// What a host's software knows and reaches. Where a function is not found, the test fails.
class Software {
 public:
  explicit Software(Bench& bench, std::string_view host = "host") : bench_{bench}, host_{bench.host(host)} {}

  /// A root port, or a switch's downstream port.
  [[nodiscard]] Registers port(const host::Path& path = {0}) const;
  /// What lies below that port.
  [[nodiscard]] Registers below(const host::Path& path = {0}) const;
  [[nodiscard]] Registers device(std::string_view name = "dut") const;
  [[nodiscard]] Registers port_above(std::string_view device) const;

  /// Null unless it has enumerated the device, and has not lost it since.
  [[nodiscard]] const host::Component* find(std::string_view device) const;
  /// It becomes true when the host takes the device from its users. Null if there is no device to find().
  [[nodiscard]] std::shared_ptr<const bool> watch_driver(std::string_view device) const;

  /// So that the firmware does not clear the errors that the test is to read.
  void disable_error_interrupts() const;
  /// Drops all that it knows below the root port, and enumerates it anew.
  void rescan() const;

 private:
  [[nodiscard]] const host::Component* at(const host::Path& path) const;
  [[nodiscard]] Registers registers(std::optional<host::Function> function, std::string_view what) const;

  Bench& bench_;
  host::Host& host_;
};

}  // namespace flitlab::compliance
