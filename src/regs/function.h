#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "regs/config_space.h"
#include "regs/hdm_decoders.h"
#include "regs/port_registers.h"
#include "regs/register_file.h"
#include "wire/mem.h"
#include "wire/tlp.h"

namespace flitlab::regs {

/// A PCIe function: its configuration space, the registers behind its BAR, and the completer that serves
/// both.
class Function {
 public:
  /// `port` must outlive it.
  Function(const Identity& identity, PortRegisters& port);

  void reset() { *this = Function{identity_, *port_}; }

  /// Serves a Type 0 configuration request, or a memory request to the BAR, and refuses any other request.
  std::optional<wire::Tlp> handle(const wire::Tlp& request);
  /// Logs an Unsupported Request, and gives its completion unless it was posted.
  std::optional<wire::Tlp> refuse(const wire::Tlp& request);
  /// The answer to a configuration request for a function that is not there. Probing is no error to log.
  [[nodiscard]] wire::Tlp absent(const wire::Tlp& request) const;

  [[nodiscard]] bool in_bar(std::uint64_t address) const;
  [[nodiscard]] bool memory_space_enabled() const;
  [[nodiscard]] bool bus_master_enabled() const;
  [[nodiscard]] unsigned port_number() const;

  // Of bridges only.
  [[nodiscard]] unsigned secondary_bus() const;
  [[nodiscard]] bool leads_to_bus(unsigned bus) const;
  [[nodiscard]] bool in_window(std::uint64_t address) const;
  /// Data Link Layer Link Active, which only ports that face down report.
  [[nodiscard]] bool link_active() const;
  /// What a root port or a downstream port sends down its link for `tlp`: none if it must refuse it.
  [[nodiscard]] std::optional<wire::Tlp> pass_down(const wire::Tlp& tlp) const;

  /// What decodes CXL.mem addresses now, in an upstream port or a device.
  [[nodiscard]] std::vector<Decoder> decoders() const;
  [[nodiscard]] wire::DecodeError decode_error() const;
  void enter_viral();

  /// As the function's own hardware reaches them.
  [[nodiscard]] RegisterFile& config() { return config_; }
  [[nodiscard]] const RegisterFile& config() const { return config_; }
  [[nodiscard]] const RegisterFile& bar() const { return bar_; }
  /// As it learnt it from configuration writes.
  [[nodiscard]] wire::Bdf id() const { return id_; }

 private:
  wire::Tlp serve_config(const wire::Tlp& request);
  std::optional<wire::Tlp> serve_memory(const wire::Tlp& request);
  [[nodiscard]] std::uint64_t bar_base() const;
  [[nodiscard]] std::uint32_t read_bar(unsigned offset) const;
  void write_bar(unsigned offset, std::uint32_t value, std::uint32_t mask);

  Identity identity_;
  PortRegisters* port_;
  wire::Bdf id_{};
  RegisterFile config_;
  RegisterFile bar_;
  std::optional<HdmDecoders> hdm_;
};

}  // namespace flitlab::regs
