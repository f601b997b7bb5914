#include "wire/mctp_serial.h"

namespace flitlab::wire::mctp {
namespace {

constexpr std::uint8_t kFlag = 0x7E;
constexpr std::uint8_t kEscape = 0x7D;
constexpr std::uint8_t kEscapedBit = 0x20;
constexpr std::uint8_t kRevision = 1;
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
  Bytes covered{kRevision, static_cast<std::uint8_t>(bytes.size())};
  Bytes framed{kFlag, covered[0], covered[1]};
  for (const std::uint8_t byte : bytes) {
    covered.push_back(byte);
    const bool escaped = byte == kFlag || byte == kEscape;
    if (escaped) framed.push_back(kEscape);
    framed.push_back(escaped ? byte ^ kEscapedBit : byte);
  }
  const std::uint16_t sum = fcs(covered);
  framed.insert(framed.end(), {static_cast<std::uint8_t>(sum >> 8U), static_cast<std::uint8_t>(sum), kFlag});
  return framed;
}

std::optional<Packet> Deframer::add(std::uint8_t byte) {
  using enum State;
  switch (state_) {
    case kHunt:
    case kRevision:
      state_ = byte == kFlag ? kRevision : state_ == kRevision && byte == mctp::kRevision ? kCount : kHunt;
      break;
    case kCount:
      covered_ = {mctp::kRevision, byte};
      state_ = byte == 0 ? kFcsHigh : kBody;
      break;
    case kBody:
    case kEscape: add_body(byte); break;
    case kFcsHigh:
    case kFcsLow:
      fcs_ = static_cast<std::uint16_t>(fcs_ << 8U | byte);
      state_ = state_ == kFcsHigh ? kFcsLow : kEnd;
      break;
    case kEnd: return finish(byte);
  }
  return std::nullopt;
}

void Deframer::add_body(std::uint8_t byte) {
  if (byte == kFlag) {
    ++errors_.bad_frame;
    state_ = State::kRevision;
  } else if (byte == kEscape && state_ == State::kBody) {
    state_ = State::kEscape;
  } else {
    covered_.push_back(state_ == State::kEscape ? byte ^ kEscapedBit : byte);
    state_ = covered_.size() == kAheadOfPacket + covered_[1] ? State::kFcsHigh : State::kBody;
  }
}

std::optional<Packet> Deframer::finish(std::uint8_t byte) {
  state_ = byte == kFlag ? State::kRevision : State::kHunt;
  if (byte == kFlag && fcs_ != fcs(covered_)) {
    ++errors_.bad_checksum;
    return std::nullopt;
  }
  auto packet = byte == kFlag ? decode_packet(std::span{covered_}.subspan(kAheadOfPacket)) : std::nullopt;
  if (!packet) ++errors_.bad_frame;
  return packet;
}

}  // namespace flitlab::wire::mctp
