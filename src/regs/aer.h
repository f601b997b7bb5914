#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/field.h"
#include "base/ids.h"
#include "regs/register_file.h"
#include "wire/tlp.h"
#include "wire/tlp_message.h"

/// Advanced Error Reporting (PCIe 6.2 §6.2, §7.8.4), for both hardware and software.
namespace flitlab::regs::aer {

inline constexpr unsigned kUncorrectableStatus = 0x04;
inline constexpr unsigned kUncorrectableMask = 0x08;
inline constexpr unsigned kSeverity = 0x0C;
inline constexpr unsigned kCorrectableStatus = 0x10;
inline constexpr unsigned kCorrectableMask = 0x14;
inline constexpr unsigned kControl = 0x18;
inline constexpr Field kFirstErrorPointer{"First Error Pointer", 0, 5};
inline constexpr Field kEcrcGeneration{"ECRC Generation Enable", 6, 1};
inline constexpr Field kEcrcCheck{"ECRC Check Enable", 8, 1};
inline constexpr unsigned kHeaderLog = 0x1C;

// Root ports only.
inline constexpr unsigned kRootCommand = 0x2C;
inline constexpr unsigned kRootStatus = 0x30;
inline constexpr Field kCorrectableReceived{"ERR_COR Received", 0, 1};
inline constexpr Field kUncorrectableReceived{"ERR_FATAL/NONFATAL Received", 2, 1};
inline constexpr Field kFirstFatal{"First Uncorrectable Fatal", 4, 1};
inline constexpr Field kNonfatalReceived{"Non-Fatal Error Messages Received", 5, 1};
inline constexpr Field kFatalReceived{"Fatal Error Messages Received", 6, 1};
inline constexpr unsigned kSourceId = 0x34;
inline constexpr Field kCorrectableSource{"ERR_COR Source Identification", 0, 16};
inline constexpr Field kUncorrectableSource{"ERR_FATAL/NONFATAL Source Identification", 16, 16};

/// By its bit in Uncorrectable Error Status, or 32 more than that in Correctable Error Status.
enum class Cause : std::uint8_t {
  kDataLinkProtocol = 4,
  kPoisonedTlp = 12,
  kFlowControlProtocol = 13,
  kCompletionTimeout = 14,
  kCompleterAbort = 15,
  kUnexpectedCompletion = 16,
  kReceiverOverflow = 17,
  kMalformedTlp = 18,
  kEcrc = 19,
  kUnsupportedRequest = 20,
  kAcsViolation = 21,
  kInternal = 22,
  kBadTlp = 32 + 6,
  kBadDllp = 32 + 7,
  kReplayRollover = 32 + 8,
  kReplayTimeout = 32 + 12,
  kAdvisory = 32 + 13,
  kCorrectedInternal = 32 + 14,
};

/// A set of causes: both status registers, as one word.
using Causes = std::uint64_t;
constexpr Causes bit(Cause cause) { return Causes{1} << raw(cause); }

struct CauseName {
  Cause cause{};
  std::string_view key;  ///< In results.
  std::string_view name;
};
inline constexpr auto kCauseNames = std::to_array<CauseName>({
    {Cause::kDataLinkProtocol, "data_link_protocol", "Data Link Protocol Error"},
    {Cause::kPoisonedTlp, "poisoned_tlp", "Poisoned TLP Received"},
    {Cause::kFlowControlProtocol, "flow_control_protocol", "Flow Control Protocol Error"},
    {Cause::kCompletionTimeout, "completion_timeout", "Completion Timeout"},
    {Cause::kCompleterAbort, "completer_abort", "Completer Abort"},
    {Cause::kUnexpectedCompletion, "unexpected_completion", "Unexpected Completion"},
    {Cause::kReceiverOverflow, "receiver_overflow", "Receiver Overflow"},
    {Cause::kMalformedTlp, "malformed_tlp", "Malformed TLP"},
    {Cause::kEcrc, "ecrc", "ECRC Error"},
    {Cause::kUnsupportedRequest, "unsupported_request", "Unsupported Request"},
    {Cause::kAcsViolation, "acs_violation", "ACS Violation"},
    {Cause::kInternal, "internal", "Uncorrectable Internal Error"},
    {Cause::kBadTlp, "bad_tlp", "Bad TLP"},
    {Cause::kBadDllp, "bad_dllp", "Bad DLLP"},
    {Cause::kReplayRollover, "replay_rollover", "REPLAY_NUM Rollover"},
    {Cause::kReplayTimeout, "replay_timeout", "Replay Timer Timeout"},
    {Cause::kAdvisory, "advisory", "Advisory Non-Fatal Error"},
    {Cause::kCorrectedInternal, "corrected_internal", "Corrected Internal Error"},
});

struct Detected {
  Cause cause{};
  const wire::Tlp* tlp = nullptr;  ///< For the header log.
  bool advisory = false;           ///< If its severity is non-fatal, it counts as correctable (§6.2.3.2.4).
};

/// Logs an error in a function's configuration space, and gives the message that it calls for (§6.2.5).
/// An error whose status bit is still set is merged with the one that set it, and sends none.
std::optional<wire::MessageCode> log(RegisterFile& config, const Detected& error);
/// At a root port (§6.2.4.1.2).
void log_message(RegisterFile& config, const wire::Tlp& message);
/// Whether a root port has received a message for which Root Error Command wants an interrupt.
bool wants_interrupt(const RegisterFile& config);
/// Whether a bridge passes an error message from its secondary side on (§6.2.8.1).
bool forwards(const RegisterFile& config, const wire::Tlp& message);

}  // namespace flitlab::regs::aer
