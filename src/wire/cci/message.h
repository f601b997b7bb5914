#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"

// The message of the component command interface (CXL 3.1 §7.6.3).

namespace flitlab::wire::cci {

enum class Category : std::uint8_t { kRequest, kResponse };

/// Table 8-34.
enum class Code : std::uint16_t {  // NOLINT(performance-enum-size): as on the wire.
  kSuccess,
  kBackgroundStarted,
  kInvalidInput,
  kUnsupported,
  kInternalError,
  kRetryRequired,
  kBusy,
  kMediaDisabled,
  kFwTransferInProgress,
  kFwTransferOutOfOrder,
  kFwVerificationFailed,
  kInvalidSlot,
  kActivationRolledBack,
  kActivationNeedsColdReset,
  kInvalidHandle,
  kInvalidPhysicalAddress,
  kInjectPoisonLimitReached,
  kPermanentMediaFailure,
  kAborted,
  kInvalidSecurityState,
  kIncorrectPassphrase,
  kUnsupportedMailboxOrCci,
  kInvalidPayloadLength,
  kInvalidLog,
  kInterrupted,
  kUnsupportedFeatureVersion,
  kUnsupportedFeatureSelection,
  kFeatureTransferInProgress,
  kFeatureTransferOutOfOrder,
  kResourcesExhausted,
  kInvalidExtentList,
  kTransferOutOfOrder,
  kAbortNotSupported,
};
std::string_view name(Code code);

inline constexpr std::size_t kHeaderBytes = 12;
/// Of a message's payload, as Identify reports it (§8.2.9.1.1).
inline constexpr unsigned kMaxMessageLog2 = 10;
inline constexpr std::size_t kMaxPayload = std::size_t{1} << kMaxMessageLog2;
inline constexpr std::size_t kMaxMessage = kHeaderBytes + kMaxPayload;

struct Message {
  Category category = Category::kRequest;
  std::uint8_t tag = 0;
  std::uint16_t opcode = 0;
  bool background = false;
  Code code = Code::kSuccess;
  std::uint16_t vendor_status = 0;
  Bytes payload;
  /// The length in the header, where it is not that of the payload which came.
  std::optional<std::uint32_t> claimed_length;

  bool operator==(const Message&) const = default;
};

Bytes encode(const Message& message);
/// None if it is shorter than a header, or of a reserved category.
std::optional<Message> decode_message(std::span<const std::uint8_t> bytes);

}  // namespace flitlab::wire::cci
