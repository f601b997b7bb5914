#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"

// MCTP packets and messages (DSP0236).

namespace flitlab::wire::mctp {

using Eid = std::uint8_t;
inline constexpr Eid kNullEid = 0;
inline constexpr Eid kFirstEid = 8;  ///< Those below are reserved.
inline constexpr Eid kBroadcastEid = 0xFF;

inline constexpr unsigned kTags = 8;
inline constexpr std::size_t kHeaderBytes = 4;
/// The baseline transmission unit: the body of every packet but a message's last.
inline constexpr std::size_t kBaselineUnit = 64;

/// The first byte of a message.
enum class Type : std::uint8_t { kControl = 0x00, kFmApi = 0x07, kCci = 0x08 };

struct Packet {
  Eid destination = kNullEid;
  Eid source = kNullEid;
  bool som = true;
  bool eom = true;
  std::uint8_t sequence = 0;
  bool tag_owner = true;
  std::uint8_t tag = 0;
  Bytes body;

  bool operator==(const Packet&) const = default;
};

struct Message {
  Eid destination = kNullEid;
  Eid source = kNullEid;
  bool tag_owner = true;
  std::uint8_t tag = 0;
  Bytes body;              ///< With its type.
  bool truncated = false;  ///< It was longer than its receiver keeps.

  bool operator==(const Message&) const = default;
};

Bytes encode(const Packet& packet);
/// None if it has no body, or another header version.
std::optional<Packet> decode_packet(std::span<const std::uint8_t> bytes);
std::vector<Packet> packetise(const Message& message);

/// Joins packets into messages, in bounded memory.
class Reassembler {
 public:
  /// Messages that may be under way at once. One more drops the one that has been silent longest, on its
  /// own path if there is any.
  static constexpr std::size_t kMaxPartial = 64;

  /// It keeps the first `limit` bytes of a message.
  explicit Reassembler(std::size_t limit) : limit_{limit} {}

  /// `path` keeps apart senders that may use the same EID.
  std::optional<Message> add(const Packet& packet, std::uint64_t path = 0);
  void forget(std::uint64_t path);
  /// Messages given up, and packets that continued none.
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  struct Partial {
    std::uint64_t path = 0;
    Message message;
    std::size_t unit = 0;
    std::uint8_t sequence = 0;  // That it expects.
  };

  std::optional<Partial> take(const Packet& packet, std::uint64_t path);

  std::size_t limit_;
  std::vector<Partial> partial_;  // The most recent last.
  std::uint64_t dropped_ = 0;
};

}  // namespace flitlab::wire::mctp
