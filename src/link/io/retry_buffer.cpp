#include "link/io/retry_buffer.h"

#include <algorithm>
#include <utility>

#include "wire/io_framing.h"

namespace flitlab::io {

using wire::kSequenceNumbers;

unsigned RetryBuffer::next_sequence() const {
  return static_cast<unsigned>((oldest_ + tlps_.size()) % kSequenceNumbers);
}

void RetryBuffer::push(std::vector<std::uint8_t> tlp) {
  ensure(!full(), "the retry buffer has room for a new TLP");
  tlps_.push() = std::move(tlp);
}

RetryBuffer::Numbered RetryBuffer::pop_unsent() {
  ensure(has_unsent(), "the retry buffer holds the TLP to send");
  const std::size_t index = sent_++;
  return {.sequence = static_cast<unsigned>((oldest_ + index) % kSequenceNumbers), .bytes = tlps_[index]};
}

std::optional<std::size_t> RetryBuffer::acknowledge(unsigned sequence) {
  const std::size_t count = (sequence + 1 - oldest_) % kSequenceNumbers;
  if (count > tlps_.size()) return std::nullopt;
  for (std::size_t i = 0; i < count; ++i) tlps_.pop();
  oldest_ = (sequence + 1) % kSequenceNumbers;
  sent_ -= std::min(sent_, count);
  if (count > 0) replay_num_ = 0;
  return count;
}

bool RetryBuffer::begin_replay() {
  sent_ = 0;
  replay_num_ = (replay_num_ + 1) % 4;
  return replay_num_ == 0;
}

}  // namespace flitlab::io
