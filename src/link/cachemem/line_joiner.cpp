#include "link/cachemem/line_joiner.h"

#include <algorithm>
#include <cstdint>

#include "wire/message_fields.h"

namespace flitlab::cachemem {
namespace {

using wire::Channel;
using wire::Message;

static_assert(wire::h2d_data::kCqid.mask() == wire::d2h_data::kUqid.mask() &&
              wire::h2d_data::kChunkValid.mask() == wire::d2h_data::kChunkValid.mask());

bool same_transfer(const Message& a, const Message& b) {
  const std::uint32_t id = a.channel == Channel::kS2mDrs
                               ? wire::s2m::kTag.mask() | wire::s2m_drs::kLdId.mask()
                               : wire::h2d_data::kCqid.mask();
  return a.channel == b.channel && ((a.header ^ b.header) & id) == 0;
}

std::uint64_t enables(const Message& half) {
  return half.has_byte_enable ? half.byte_enable : ~std::uint64_t{0};
}

Message whole(const Message& lower, const Message& upper) {
  Message line = lower;
  line.half = false;
  // What marks either half marks the line: Poison, and on CXL.cache Bogus and GO-Err.
  line.header |=
      line.channel == Channel::kS2mDrs ? upper.header & wire::s2m_drs::kPoison.mask() : upper.header;
  std::copy_n(upper.data.begin(), kLineBytes / 2, &line.data[kLineBytes / 2]);
  line.has_byte_enable = lower.has_byte_enable || upper.has_byte_enable;
  constexpr std::uint64_t kLowerHalf = 0xFFFF'FFFF;
  if (line.has_byte_enable) line.byte_enable = (enables(lower) & kLowerHalf) | (enables(upper) & ~kLowerHalf);
  return line;
}

}  // namespace

std::optional<Message> LineJoiner::join(const Message& half) {
  const auto other = std::ranges::find_if(waiting_, [&](const Message& m) { return same_transfer(m, half); });
  if (other == waiting_.end()) {
    waiting_.push_back(half);
    return std::nullopt;
  }
  // CXL.mem sends the lower half first, and CXL.cache says which is which.
  const bool upper_came_first =
      half.channel != Channel::kS2mDrs && other->get(wire::h2d_data::kChunkValid) != 0;
  const Message line = upper_came_first ? whole(half, *other) : whole(*other, half);
  waiting_.erase(other);
  return line;
}

}  // namespace flitlab::cachemem
