#pragma once

#include <cstdint>

namespace flitlab::regs {

/// The DWORDs whose state lives in a port's link, not in its configuration space.
enum class PortRegister : std::uint8_t {
  // PCI Express capability (PCIe 6.2 §7.5.3).
  kLinkCapabilities,    ///< 0Ch. Holds the Port Number.
  kLinkControlStatus,   ///< 10h.
  kLinkCapabilities2,   ///< 2Ch.
  kLinkControlStatus2,  ///< 30h.
  // Physical Layer 32.0 GT/s extended capability (PCIe 6.2 §7.7.6), from 04h to 1Ch.
  kPl32Capabilities,
  kPl32Control,
  kPl32Status,
  kReceivedModifiedTs1,
  kReceivedModifiedTs2,
  kTransmittedModifiedTs1,
  kTransmittedModifiedTs2,
  // Flex Bus Port DVSEC (CXL 3.1 §8.2.1.3), from 08h to 1Ch.
  kFlexBusCapability,  ///< In bits 31:16. The DVSEC ID below it is the configuration space's to add.
  kFlexBusControlStatus,
  kFlexBusReceivedPhase1,
  kFlexBusCapability2,
  kFlexBusControl2,
  kFlexBusStatus2,
  // CXL Link capability structure (CXL 2.0 §8.2.5.11): both halves of each register from 00h to 28h.
  kCxlLinkCapabilityLow,
  kCxlLinkCapabilityHigh,
  kCxlLinkControlStatusLow,
  kCxlLinkControlStatusHigh,
  kRxCreditControlLow,
  kRxCreditControlHigh,
  kRxCreditReturnStatusLow,
  kRxCreditReturnStatusHigh,
  kTxCreditStatusLow,
  kTxCreditStatusHigh,
  kAckTimerControlLow,
  kAckTimerControlHigh,
  kDefeatureLow,  ///< 30h.
  // ARB/MUX registers (CXL 3.1 §8.2.5).
  kPmTimeoutControl,
  kArbMuxErrorStatus,
  kArbMuxErrorMask,
  kIoWeight,        ///< 180h.
  kCacheMemWeight,  ///< 1C0h.
};

/// A port, as its function's registers see it.
class PortRegisters {
 public:
  PortRegisters() = default;
  PortRegisters(const PortRegisters&) = delete;
  PortRegisters(PortRegisters&&) = delete;
  PortRegisters& operator=(const PortRegisters&) = delete;
  PortRegisters& operator=(PortRegisters&&) = delete;
  virtual ~PortRegisters() = default;

  [[nodiscard]] virtual std::uint32_t read(PortRegister which) const = 0;
  /// `mask` has ones in the bytes that are enabled.
  virtual void write(PortRegister which, std::uint32_t value, std::uint32_t mask) = 0;
};

}  // namespace flitlab::regs
