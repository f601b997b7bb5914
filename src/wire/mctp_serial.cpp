#include "wire/mctp_serial.h"

#include <algorithm>

#include "wire/mctp_fields.h"

namespace flitlab::wire::mctp {
namespace {

using namespace fields;

constexpr std::size_t kAheadOfPacket = 2;

}  // namespace

/// That of RFC 1662, without its final inversion.
std::uint16_t fcs(std::span<const std::uint8_t> bytes) {
  unsigned sum = 0xFFFF;
  for (const std::uint8_t byte : bytes) {
    sum ^= byte;
    for (int bit = 0; bit < 8; ++bit) sum = sum >> 1U ^ ((sum & 1U) != 0 ? 0x8408U : 0U);
  }
  return static_cast<std::uint16_t>(sum);
}

/// Only the packet is escaped.
Bytes frame(const Packet& packet) {
  const Bytes bytes = encode(packet);
  ensure(bytes.size() <= 0xFF, "a packet's length fits the byte count");
  Bytes covered{kFrameRevision, static_cast<std::uint8_t>(bytes.size())};
  Bytes framed{kFlag, covered[0], covered[1]};
  for (const std::uint8_t byte : bytes) {
    covered.push_back(byte);
    const bool escaped = byte == kFlag || byte == kEscapeByte;
    if (escaped) framed.push_back(kEscapeByte);
    framed.push_back(escaped ? byte ^ kEscapedBit : byte);
  }
  const std::uint16_t sum = fcs(covered);
  framed.insert(framed.end(), {static_cast<std::uint8_t>(sum >> 8U), static_cast<std::uint8_t>(sum), kFlag});
  return framed;
}

Deframer::Attempt::State Deframer::Attempt::after(std::uint8_t byte) {
  using enum State;
  switch (state) {
    case kRevision: return byte == kFrameRevision ? kCount : kNoFrame;
    case kCount: covered = {kFrameRevision, byte}; return byte == 0 ? kFcsHigh : kBody;
    case kBody:
    case kEscape:
      if (byte == kFlag) return kCutShort;
      if (byte == kEscapeByte && state == kBody) return kEscape;
      covered.push_back(state == kEscape ? byte ^ kEscapedBit : byte);
      return covered.size() == kAheadOfPacket + covered[1] ? kFcsHigh : kBody;
    case kFcsHigh:
    case kFcsLow:
      sum = static_cast<std::uint16_t>(sum << 8U | byte);
      return state == kFcsHigh ? kFcsLow : kEnd;
    case kEnd: return byte != kFlag ? kCutShort : sum == fcs(covered) ? kWhole : kBadChecksum;
    default: return state;
  }
}

std::optional<Packet> Deframer::add(std::uint8_t byte) {
  using enum Attempt::State;
  std::optional<Packet> packet;
  for (Attempt& attempt : attempts_) attempt.state = attempt.after(byte);

  if (const auto whole = std::ranges::find(attempts_, kWhole, &Attempt::state); whole != attempts_.end()) {
    packet = decode_packet(std::span{whole->covered}.subspan(kAheadOfPacket));
    // Those that began earlier were truncated, and those that began later were its own bytes.
    errors_.bad_frame += static_cast<std::uint64_t>(whole - attempts_.begin()) + (packet ? 0U : 1U);
    attempts_.clear();
  }
  std::erase_if(attempts_, [](const Attempt& attempt) { return attempt.state == kNoFrame; });
  // A failure is counted once no earlier attempt can turn out to own its bytes.
  for (; !attempts_.empty() && attempts_.front().state > kEnd; attempts_.erase(attempts_.begin()))
    ++(attempts_.front().state == kBadChecksum ? errors_.bad_checksum : errors_.bad_frame);
  if (byte == kFlag) attempts_.emplace_back();
  return packet;
}

}  // namespace flitlab::wire::mctp
