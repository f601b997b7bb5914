#include "wire/cci/message.h"

#include <algorithm>
#include <array>

#include "base/field.h"
#include "base/ids.h"
#include "wire/cci/header.h"

namespace flitlab::wire::cci {

using namespace header_fields;

std::string_view name(Code code) {
  constexpr auto kNames = std::to_array<std::string_view>({"Success",
                                                           "Background Command Started",
                                                           "Invalid Input",
                                                           "Unsupported",
                                                           "Internal Error",
                                                           "Retry Required",
                                                           "Busy",
                                                           "Media Disabled",
                                                           "FW Transfer in Progress",
                                                           "FW Transfer Out of Order",
                                                           "FW Verification Failed",
                                                           "Invalid Slot",
                                                           "Activation Failed, FW Rolled Back",
                                                           "Activation Failed, Cold Reset Required",
                                                           "Invalid Handle",
                                                           "Invalid Physical Address",
                                                           "Inject Poison Limit Reached",
                                                           "Permanent Media Failure",
                                                           "Aborted",
                                                           "Invalid Security State",
                                                           "Incorrect Passphrase",
                                                           "Unsupported Mailbox or CCI",
                                                           "Invalid Payload Length",
                                                           "Invalid Log",
                                                           "Interrupted",
                                                           "Unsupported Feature Version",
                                                           "Unsupported Feature Selection Value",
                                                           "Feature Transfer in Progress",
                                                           "Feature Transfer Out of Order",
                                                           "Resources Exhausted",
                                                           "Invalid Extent List",
                                                           "Transfer Out of Order",
                                                           "Request Abort Not Supported"});
  static_assert(kNames.size() == raw(Code::kAbortNotSupported) + 1U);
  return raw(code) < kNames.size() ? kNames[raw(code)] : "a reserved return code";
}

Bytes encode(const Message& message) {
  Bytes bytes(kHeaderBytes + message.payload.size());
  const std::span header{bytes};
  kCategory.set(header, raw(message.category));
  kTag.set(header, message.tag);
  kOpcode.set(header, message.opcode);
  kLength.set(header, message.claimed_length.value_or(message.payload.size()));
  kBackground.set(header, message.background ? 1 : 0);
  kReturnCode.set(header, raw(message.code));
  kVendorStatus.set(header, message.vendor_status);
  std::ranges::copy(message.payload, header.subspan(kHeaderBytes).begin());
  return bytes;
}

std::optional<Message> decode_message(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < kHeaderBytes || kCategory.get(bytes) > raw(Category::kResponse)) return std::nullopt;
  const auto payload = bytes.subspan(kHeaderBytes);
  Message message{.category = static_cast<Category>(kCategory.get(bytes)),
                  .tag = static_cast<std::uint8_t>(kTag.get(bytes)),
                  .opcode = static_cast<std::uint16_t>(kOpcode.get(bytes)),
                  .background = kBackground.get(bytes) != 0,
                  .code = static_cast<Code>(kReturnCode.get(bytes)),
                  .vendor_status = static_cast<std::uint16_t>(kVendorStatus.get(bytes)),
                  .payload = {payload.begin(), payload.end()}};
  if (kLength.get(bytes) != payload.size()) message.claimed_length = kLength.get(bytes);
  return message;
}

}  // namespace flitlab::wire::cci
