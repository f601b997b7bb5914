#include "regs/mailbox.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/ids.h"

namespace flitlab::regs {
namespace mailbox {
namespace {

// The registers, taken 64 bits at a time.
constexpr unsigned kCapabilities = 0x00;
constexpr Field kPayloadSize{"Payload Size", 0, 5};
constexpr Field kInterruptsCapable{"MB Doorbell and Background Command Complete Interrupt Capable", 5, 2};
constexpr Field kType{"Type", 19, 4};
constexpr unsigned kControl = 0x04;
constexpr Field kDoorbell{"Doorbell", 32, 1};
constexpr Field kDoorbellInterrupt{"MB Doorbell Interrupt", 33, 1};
constexpr Field kBackgroundInterrupt{"Background Command Complete Interrupt", 34, 1};
constexpr unsigned kCommand = 0x08;
constexpr Field kOpcode{"Command Opcode", 0, 16};
constexpr Field kLength{"Payload Length", 16, 21};
constexpr unsigned kStatus = 0x10;
constexpr Field kBackground{"Background Operation", 0, 1};
constexpr Field kReturnCode{"Return Code", 32, 16};
constexpr Field kVendorStatus{"Vendor Specific Extended Status", 48, 16};
// Background Command Status has kOpcode, this, and the two above.
constexpr Field kPercent{"Percentage Complete", 16, 7};

std::uint64_t put(const Field& field, std::uint64_t value) { return field.of<std::uint64_t>(value); }
std::uint64_t outcome(wire::cci::Code code, std::uint16_t vendor_status) {
  return put(kReturnCode, raw(code)) | put(kVendorStatus, vendor_status);
}

}  // namespace
}  // namespace mailbox

Mailbox::Mailbox(Type type, Handler handler) : type_{type}, handler_{std::move(handler)} {}

std::uint32_t Mailbox::read(unsigned offset) const {
  if (offset < kPayloadOffset) return static_cast<std::uint32_t>(read_pair(offset & ~7U) >> (offset % 8 * 8));
  return payload_.empty() ? 0 : load<std::uint32_t>(std::span{payload_}.subspan(offset - kPayloadOffset));
}

std::uint64_t Mailbox::read_pair(unsigned offset) const {
  using namespace mailbox;
  if (offset == kCapabilities) {
    return put(kPayloadSize, kPayloadLog2) | put(kInterruptsCapable, handler_.interrupt ? 0b11 : 0) |
           put(kType, raw(type_)) | put(kDoorbell, doorbell_ ? 1 : 0) | enables_;
  }
  if (offset == kCommand) return command_;
  const wire::cci::BackgroundStatus background = handler_.background();
  if (offset == kStatus) return status_ | put(kBackground, background.running() ? 1 : 0);
  return put(kOpcode, background.opcode) | put(kPercent, background.percent()) |
         outcome(background.code, background.vendor_status);
}

/// While the doorbell is set, the registers are the device's.
void Mailbox::write(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  using namespace mailbox;
  if (doorbell_) return;
  const std::uint32_t merged = (read(offset) & ~mask) | (value & mask);
  const Field half{"DWORD", offset % 8 * 8, 32};
  if (offset >= kPayloadOffset) {
    payload_.resize(kPayloadBytes);
    store(std::span{payload_}.subspan(offset - kPayloadOffset), merged);
  } else if ((offset & ~7U) == kCommand) {
    half.set(command_, merged);
    command_ &= kOpcode.mask<std::uint64_t>() | kLength.mask<std::uint64_t>();
  } else if (offset == mailbox::kControl) {
    const std::uint64_t control = put(half, merged);
    if (handler_.interrupt) enables_ = control & (put(kDoorbellInterrupt, 1) | put(kBackgroundInterrupt, 1));
    if (kDoorbell.get(control) != 0) ring();
  }
}

/// A length beyond the registers is the handler's to refuse, since it logs the reason.
void Mailbox::ring() {
  doorbell_ = true;
  payload_.resize(kPayloadBytes);
  const auto length = static_cast<std::uint32_t>(mailbox::kLength.get(command_));
  wire::cci::Message request{
      .opcode = static_cast<std::uint16_t>(mailbox::kOpcode.get(command_)),
      .payload = {payload_.begin(), payload_.begin() + std::min(length, kPayloadBytes)}};
  if (length > kPayloadBytes) request.claimed_length = length;
  handler_.execute(std::move(request), [this, resets = resets_](const wire::cci::Message& response) {
    if (resets == resets_) complete(response);
  });
}

void Mailbox::complete(const wire::cci::Message& response) {
  ensure(response.payload.size() <= kPayloadBytes, "a handler knows the size of its mailbox");
  std::ranges::copy(response.payload, payload_.begin());
  mailbox::kLength.set(command_, response.payload.size());
  status_ = mailbox::outcome(response.code, response.vendor_status);
  doorbell_ = false;
  if (mailbox::kDoorbellInterrupt.get(enables_) != 0) handler_.interrupt();
  if (response.code != wire::cci::Code::kBackgroundStarted) return;
  in_background_ = true;
  if (!handler_.background().running()) handle_background_end();
}

void Mailbox::handle_background_end() {
  if (std::exchange(in_background_, false) && mailbox::kBackgroundInterrupt.get(enables_) != 0)
    handler_.interrupt();
}

void Mailbox::reset() {
  ++resets_;
  doorbell_ = in_background_ = false;
  enables_ = command_ = status_ = 0;
  payload_.clear();
}

}  // namespace flitlab::regs
