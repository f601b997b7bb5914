#pragma once

#include <algorithm>

#include "base/random.h"
#include "wire/message.h"
#include "wire/message_fields.h"

namespace flitlab::testing {

/// Any message that a link layer could be given, with every field drawn.
inline wire::Message random_message(wire::Channel channel, Random& random, bool whole_lines = false) {
  wire::Message message{.header = wire::kValid.of(1), .channel = channel};
  for (const Field& field : layout(channel)) message.set(field, random.next() & field.max());
  if (!carries_data(channel)) return message;
  if (!whole_lines) {
    message.half = channel != wire::Channel::kM2sRwd && random.below(4) == 0;
    message.has_byte_enable =
        (channel == wire::Channel::kM2sRwd || channel == wire::Channel::kD2hData) && random.below(4) == 0;
  }
  if (message.has_byte_enable) message.byte_enable = random.next();
  std::generate_n(message.data.begin(), message.data_chunks() * wire::kChunkBytes,
                  [&] { return static_cast<std::uint8_t>(random.next()); });
  return message;
}

}  // namespace flitlab::testing
