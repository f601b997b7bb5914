#include "wire/io_framing.h"

#include <zlib.h>

#include <algorithm>
#include <bit>

#include "base/bytes.h"

namespace flitlab::wire {
namespace {

constexpr std::size_t kLanes = 16;

// PCIe 6.2 Figure 4-13.
constexpr std::uint8_t kIdl = 0x00;
constexpr std::array<std::uint8_t, 2> kSdp{0xF0, 0xAC};
constexpr std::array<std::uint8_t, 4> kEdb{0xC0, 0xC0, 0xC0, 0xC0};
constexpr std::uint64_t kStpMark = 0xF;
constexpr Field kMark{.name = "STP", .lsb = 0, .width = 4};
constexpr Field kLength{.name = "TLP Length", .lsb = 4, .width = 11};
constexpr Field kParity{.name = "FP", .lsb = 15, .width = 1};
constexpr Field kSequenceHigh{.name = "TLP Sequence Number[11:8]", .lsb = 16, .width = 4};
constexpr Field kFrameCrc{.name = "FCRC", .lsb = 20, .width = 4};
constexpr Field kSequenceLow{.name = "TLP Sequence Number[7:0]", .lsb = 24, .width = 8};

/// The bits of the length that go into each bit of the Frame CRC, from C[0] up (§4.2.2.3.1).
constexpr std::array<std::size_t, 4> kFrameCrcTaps{0b100'1101'0111, 0b110'1011'1100, 0b011'0101'1110,
                                                   0b001'1010'1111};

constexpr std::size_t kShortestFrame = 5;  // In DWORDs: the token, a header and the LCRC.
constexpr std::size_t kLongestFrame = 1151;

unsigned parity(std::size_t bits) { return static_cast<unsigned>(std::popcount(bits)) & 1U; }

}  // namespace

std::uint32_t lcrc(unsigned sequence, std::span<const std::uint8_t> packet) {
  const std::array number{static_cast<std::uint8_t>(sequence >> 8U), static_cast<std::uint8_t>(sequence)};
  return static_cast<std::uint32_t>(
      crc32_z(crc32_z(0, number.data(), number.size()), packet.data(), packet.size()));
}

std::array<std::uint8_t, 4> stp_token(std::size_t dwords, unsigned sequence) {
  unsigned crc = 0;
  for (unsigned bit = 0; bit < kFrameCrcTaps.size(); ++bit) crc |= parity(dwords & kFrameCrcTaps[bit]) << bit;
  std::array<std::uint8_t, 4> token{};
  store(token, kMark.of(kStpMark) | kLength.of(dwords) | kParity.of(parity(dwords) ^ parity(crc)) |
                   kFrameCrc.of(crc) | kSequenceHigh.of(sequence >> 8U) | kSequenceLow.of(sequence & 0xFFU));
  return token;
}

void IoFramer::begin() {
  payload_.fill(kIdl);
  position_ = 0;
  earliest_sdp_ = 0;
  continue_frame();
}

std::size_t IoFramer::dllp_position() const { return std::max(position_, earliest_sdp_); }

void IoFramer::add(const Dllp& packet) {
  ensure(fits_dllp(), "a DLLP fits its payload");
  const std::size_t start = dllp_position();
  const auto place = std::span{payload_}.subspan(start);
  std::ranges::copy(encode(packet), std::ranges::copy(kSdp, place.begin()).out);
  position_ = start + kFramedDllpBytes;
  earliest_sdp_ = (start / kLanes + 1) * kLanes;
}

void IoFramer::add(unsigned sequence, std::span<const std::uint8_t> packet, bool nullified,
                   std::uint32_t damage) {
  ensure(fits_tlp() && packet.size() % 4 == 0, "a TLP is whole DWORDs and starts inside a payload");
  const auto token = stp_token(packet.size() / 4 + 2, sequence);
  frame_.resize(token.size() + packet.size() + 4);
  std::ranges::copy(packet, std::ranges::copy(token, frame_.begin()).out);
  sequence_ = sequence;
  damage_ = damage;
  seal(nullified);
  sent_ = 0;
  continue_frame();
}

void IoFramer::amend(std::size_t offset, std::span<const std::uint8_t> bytes) {
  ensure(kTokenBytes + offset + bytes.size() < frame_.size(), "a TLP keeps its length");
  std::ranges::copy(bytes, std::span{frame_}.subspan(kTokenBytes + offset).begin());
}

void IoFramer::seal(bool nullified) {
  const std::uint32_t crc =
      lcrc(sequence_, std::span{frame_}.first(frame_.size() - 4).subspan(kTokenBytes)) ^ damage_;
  store(std::span{frame_}.last(4), nullified ? ~crc : crc);
  if (nullified) frame_.insert(frame_.end(), kEdb.begin(), kEdb.end());
}

void IoFramer::continue_frame() {
  const std::size_t count = std::min(frame_.size() - sent_, kPayloadBytes - position_);
  std::ranges::copy(std::span{frame_}.subspan(sent_, count), std::span{payload_}.subspan(position_).begin());
  sent_ += count;
  position_ += count;
  if (position_ < kPayloadBytes) {
    frame_.clear();
    sent_ = 0;
  }
}

std::vector<IoFrame> IoDeframer::parse(const Payload& payload) {
  std::vector<IoFrame> frames;
  for (std::size_t at = 0; at < payload.size(); at += 4) {
    take(std::span{payload}.subspan(at).first<4>(), frames);
    if (!frames.empty() && std::holds_alternative<FramingError>(frames.back())) break;
  }
  return frames;
}

void IoDeframer::take(Dword dword, std::vector<IoFrame>& frames) {
  switch (state_) {
    case State::kToken: take_token(dword, frames); break;
    case State::kDllp:
      std::ranges::copy(dword, std::span{dllp_}.last<4>().begin());
      frames.emplace_back(dllp_);
      state_ = State::kToken;
      break;
    case State::kTlp:
      body_.insert(body_.end(), dword.begin(), dword.end());
      if (body_.size() == expected_bytes_) state_ = State::kAfterTlp;
      break;
    case State::kAfterTlp: {
      const bool ended_bad = dword[0] == kEdb[0];
      frames.emplace_back(finish_tlp(ended_bad));
      state_ = State::kToken;
      if (!std::ranges::equal(dword, kEdb)) take_token(dword, frames);
      break;
    }
  }
}

/// Of the optional checks (§4.2.2.3.3), this makes those on the length, and not those on the symbols after
/// IDL.
void IoDeframer::take_token(Dword dword, std::vector<IoFrame>& frames) {
  if (dword[0] == kIdl) return;
  if (std::ranges::equal(dword.first<2>(), kSdp)) {
    std::ranges::copy(dword.last<2>(), dllp_.begin());
    state_ = State::kDllp;
    return;
  }

  const auto word = load<std::uint32_t>(dword);
  const std::size_t dwords = kLength.get(word);
  sequence_ = static_cast<unsigned>(kSequenceHigh.get(word) << 8U | kSequenceLow.get(word));
  if (kMark.get(word) != kStpMark) {
    frames.emplace_back(FramingError{"CXL.io framing error: symbols that start no packet"});
  } else if (!std::ranges::equal(dword, stp_token(dwords, sequence_))) {
    frames.emplace_back(FramingError{"CXL.io framing error: an STP token with a bad Frame CRC or parity"});
  } else if (dwords < kShortestFrame || dwords > kLongestFrame) {
    frames.emplace_back(FramingError{"CXL.io framing error: an STP token with a length that no TLP has"});
  } else {
    expected_bytes_ = 4 * (dwords - 1);
    body_.clear();
    state_ = State::kTlp;
  }
}

FramedTlp IoDeframer::finish_tlp(bool ended_bad) const {
  const auto packet = std::span{body_}.first(body_.size() - 4);
  const auto received = load<std::uint32_t>(std::span{body_}.last(4));
  const std::uint32_t crc = lcrc(sequence_, packet);
  using enum FramedTlp::Check;
  const auto check =
      ended_bad ? (received == ~crc ? kNullified : kBadLcrc) : (received == crc ? kGood : kBadLcrc);
  return {.check = check, .sequence = sequence_, .bytes = {packet.begin(), packet.end()}};
}

}  // namespace flitlab::wire
