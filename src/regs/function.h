#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "regs/aer.h"
#include "regs/config_space.h"
#include "regs/doe.h"
#include "regs/hdm_decoders.h"
#include "regs/port_registers.h"
#include "regs/register_file.h"
#include "wire/mem.h"
#include "wire/tlp.h"

namespace flitlab::regs {

/// Addresses or bus numbers, both ends included. Empty if `first` is the greater.
struct Span {
  std::uint64_t first = 1;
  std::uint64_t last = 0;

  [[nodiscard]] bool empty() const { return first > last; }
  [[nodiscard]] bool contains(std::uint64_t value) const { return value >= first && value <= last; }
};

/// Registers behind BAR 0 that are more than masks. They come ahead of the function's own.
class RegisterBlock {
 public:
  RegisterBlock() = default;
  RegisterBlock(const RegisterBlock&) = delete;
  RegisterBlock(RegisterBlock&&) = delete;
  RegisterBlock& operator=(const RegisterBlock&) = delete;
  RegisterBlock& operator=(RegisterBlock&&) = delete;
  virtual ~RegisterBlock() = default;

  /// Offsets count from the BAR. None, or false, for one that is not the block's.
  [[nodiscard]] virtual std::optional<std::uint32_t> read(unsigned offset) const = 0;
  virtual bool write(unsigned offset, std::uint32_t value, std::uint32_t mask) = 0;
};

/// A PCIe function: its configuration space, the registers behind its BAR, and the completer that serves
/// both.
class Function {
 public:
  /// `port` must outlive it.
  Function(const Identity& identity, PortRegisters& port);

  /// It stays through resets, and must outlive the function.
  void attach(RegisterBlock& block) { block_ = &block; }
  /// The same for the source of its CDAT.
  void attach(Doe::Table table) { doe_.set_table(std::move(table)); }
  void reset();
  /// A reset after which it shows another capacity.
  void resize(std::uint64_t capacity);

  /// Serves a Type 0 configuration request, or a memory request to the BAR, and refuses any other request.
  std::optional<wire::Tlp> handle(const wire::Tlp& request);
  /// Logs the error, and gives the request's completion unless it was posted.
  std::optional<wire::Tlp> refuse(const wire::Tlp& request,
                                  aer::Cause cause = aer::Cause::kUnsupportedRequest);
  /// The answer to a configuration request for a function that is not there. Probing is no error to log.
  [[nodiscard]] wire::Tlp absent(const wire::Tlp& request) const;

  void log(const aer::Detected& error);
  /// Poisoned data has come by CXL.cache or CXL.mem.
  void log_poison(wire::Channel channel);
  /// An error message that is due, of which at most one of each severity waits. After those, a root port
  /// gives the MSI that its Root Error Status has come to call for (PCIe 6.2 §6.2.4.1.2).
  std::optional<wire::Tlp> poll_message();
  /// The write that signals its interrupt. None unless MSI Enable and Bus Master Enable are set.
  [[nodiscard]] std::optional<wire::Tlp> msi() const;
  /// With an ECRC, if generation is enabled.
  [[nodiscard]] wire::Tlp sealed(wire::Tlp tlp) const;
  /// False, and logged, if checking is enabled and the ECRC is wrong.
  bool admit(const wire::Tlp& tlp, bool advisory = false);

  /// What BAR 0 claims now.
  [[nodiscard]] Span registers() const;
  [[nodiscard]] bool in_bar(std::uint64_t address) const { return registers().contains(address); }
  /// Where `address` falls in a device's BAR 2, if it does.
  [[nodiscard]] std::optional<std::uint64_t> window_offset(std::uint64_t address) const;
  [[nodiscard]] bool memory_space_enabled() const;
  [[nodiscard]] bool bus_master_enabled() const;
  [[nodiscard]] unsigned port_number() const;

  // Of bridges only.
  [[nodiscard]] unsigned secondary_bus() const;
  [[nodiscard]] Span buses() const;
  [[nodiscard]] bool leads_to_bus(unsigned bus) const { return buses().contains(bus); }
  [[nodiscard]] std::array<Span, 2> windows() const;
  [[nodiscard]] bool in_window(std::uint64_t address) const;
  /// Data Link Layer Link Active, which only ports that face down report.
  [[nodiscard]] bool link_active() const;
  /// Secondary Bus Reset is set, and not masked.
  [[nodiscard]] bool resets_secondary_bus() const;
  /// The same for Link Disable.
  [[nodiscard]] bool disables_link() const;
  /// What a root port or a downstream port sends down its link for `tlp`: none if it must refuse it.
  [[nodiscard]] std::optional<wire::Tlp> pass_down(const wire::Tlp& tlp) const;

  /// What decodes CXL.mem addresses now, in an upstream port or a device.
  [[nodiscard]] std::vector<Decoder> decoders() const;
  [[nodiscard]] wire::DecodeError decode_error() const;
  [[nodiscard]] bool viral_enabled() const;
  void enter_viral();

  /// As the function's own hardware reaches them.
  [[nodiscard]] RegisterFile& config() { return config_; }
  [[nodiscard]] const RegisterFile& config() const { return config_; }
  [[nodiscard]] const RegisterFile& bar() const { return bar_; }
  /// As software writes configuration space.
  void write_config(unsigned offset, std::uint32_t value, std::uint32_t mask);
  /// As software reaches what is behind BAR 0.
  [[nodiscard]] std::uint32_t read_bar(unsigned offset) const;
  void write_bar(unsigned offset, std::uint32_t value, std::uint32_t mask);
  /// As it learnt it from configuration writes.
  [[nodiscard]] wire::Bdf id() const { return id_; }

 private:
  wire::Tlp serve_config(const wire::Tlp& request);
  std::optional<wire::Tlp> serve_memory(const wire::Tlp& request);
  std::optional<wire::Tlp> poll_error_interrupt();
  [[nodiscard]] std::uint64_t bar_base(unsigned bar) const;
  [[nodiscard]] bool is_unmasked(const Field& unmask) const;

  Identity identity_;
  PortRegisters* port_;
  RegisterBlock* block_ = nullptr;
  wire::Bdf id_{};
  std::vector<wire::MessageCode> messages_;
  bool interrupting_ = false;
  Doe doe_;
  RegisterFile config_;
  RegisterFile bar_;
  std::optional<HdmDecoders> hdm_;
};

}  // namespace flitlab::regs
