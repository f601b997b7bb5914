#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "base/field.h"
#include "base/ids.h"

namespace flitlab::wire {

/// The channels of CXL.cache and CXL.mem: five down, then five up, each five in the order of `CreditClass`.
enum class Channel : std::uint8_t {
  kH2dReq,
  kH2dRsp,
  kH2dData,
  kM2sReq,
  kM2sRwd,
  kD2hReq,
  kD2hRsp,
  kD2hData,
  kS2mNdr,
  kS2mDrs,
};

/// A channel without its direction, as the credit registers name it (CXL 2.0 §8.2.5.11.3).
enum CreditClass : std::uint8_t { kCacheReq, kCacheRsp, kCacheData, kMemReqRsp, kMemData };
inline constexpr std::size_t kCreditClasses = 5;

constexpr std::array<CreditClass, 2 * kCreditClasses> kClassOfChannel{
    kCacheReq, kCacheRsp, kCacheData, kMemReqRsp, kMemData,
    kCacheReq, kCacheRsp, kCacheData, kMemReqRsp, kMemData};

constexpr Direction direction(Channel channel) {
  return raw(channel) < kCreditClasses ? Direction::kDown : Direction::kUp;
}
constexpr CreditClass credit_class(Channel channel) { return kClassOfChannel[raw(channel)]; }
constexpr Channel channel_of(Direction way, std::size_t credit_class) {
  return static_cast<Channel>((raw(way) * kCreditClasses) + credit_class);
}
constexpr bool is_mem(Channel channel) { return credit_class(channel) >= kMemReqRsp; }
constexpr bool carries_data(std::size_t credit_class) {
  return credit_class == kCacheData || credit_class == kMemData;
}
constexpr bool carries_data(Channel channel) { return carries_data(credit_class(channel)); }

/// A count below 256 for each class, all in one word.
class ClassCounts {
 public:
  [[nodiscard]] constexpr unsigned operator[](std::size_t type) const {
    return (counts_ >> 8 * type) & 0xFFU;
  }
  [[nodiscard]] constexpr bool only_mem() const {
    return (counts_ & ~(std::uint64_t{0xFFFF} << 8 * kMemReqRsp)) == 0;
  }
  constexpr void count(std::size_t type) { counts_ += std::uint64_t{1} << 8 * type; }

 private:
  std::uint64_t counts_ = 0;
};

/// Data crosses a 68B link in chunks of one slot.
inline constexpr std::size_t kChunkBytes = 16;

/// A CXL.cache or CXL.mem message. Its header is kept as a 68B slot holds it; `message_fields.h` names the
/// bits.
struct Message {
  Uint128 header = 0;
  Channel channel{};
  bool half = false;  ///< A 32-byte transfer, held at the start of `data`.
  bool has_byte_enable = false;
  std::uint64_t byte_enable = 0;  ///< Bit n is byte n of the line.
  Line data{};

  /// Becomes a message without data. In a queue this is much faster than assigning a temporary.
  [[gnu::always_inline]] void reset(Channel new_channel, Uint128 new_header) {
    begin(new_channel, new_header);
    data = {};
  }
  /// The same, but `data` is left for the caller to write.
  [[gnu::always_inline]] void begin(Channel new_channel, Uint128 new_header) {
    static_assert(offsetof(Message, channel) == sizeof(WordPair) &&
                  offsetof(Message, data) == 2 * sizeof(WordPair));
    const WordPair first = pair_of(new_header);
    const WordPair second{raw(new_channel)};
    const std::span bytes = std::as_writable_bytes(std::span{this, 1});
    std::memcpy(bytes.data(), &first, sizeof first);
    std::memcpy(&bytes[sizeof first], &second, sizeof second);
  }

  [[nodiscard]] constexpr std::uint64_t get(const Field& field) const { return field.get(header); }
  constexpr void set(const Field& field, std::uint64_t value) { field.set(header, value); }

  [[nodiscard]] constexpr unsigned data_chunks() const { return half ? 2 : 4; }
  /// The slots that follow a data header. Byte enables take the last.
  [[nodiscard]] constexpr unsigned chunks() const { return data_chunks() + (has_byte_enable ? 1 : 0); }

  bool operator==(const Message&) const = default;
};

/// "M2S Req".
std::string_view name(Channel channel);
/// The fields of a channel's header, without Valid and the reserved bits.
std::span<const Field> layout(Channel channel);
/// "MemRd". Empty for a reserved opcode, and on a channel that has none.
std::string_view opcode_name(const Message& message);

}  // namespace flitlab::wire
