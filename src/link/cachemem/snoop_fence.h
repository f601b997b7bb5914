#pragma once

#include <cstddef>
#include <cstdint>

#include "base/ring.h"
#include "wire/message.h"

namespace flitlab::cachemem {

/// Keeps a snoop from passing a GO (CXL 2.0 §3.2.2.1), the one order between channels. A GO names no address,
/// so a snoop waits until every H2D response ahead of it has left, and goes in a later flit.
class SnoopFence {
 public:
  static constexpr bool concerns(wire::Channel channel) { return channel <= wire::Channel::kH2dRsp; }

  /// True if it keeps the message. `queued` H2D responses have not left yet.
  bool hold(const wire::Message& message, std::size_t queued) {
    if (message.channel == wire::Channel::kH2dRsp) ++responses_;
    if (message.channel == wire::Channel::kH2dRsp || queued == 0) return false;
    held_.push({message.header, responses_});
    return true;
  }

  [[nodiscard]] bool empty() const { return held_.empty(); }

  /// After each flit.
  template <typename Enqueue>
  void release(std::size_t queued, const Enqueue& enqueue) {
    for (; !held_.empty() && held_.front().responses + queued <= responses_; held_.pop())
      enqueue(wire::Message{.header = held_.front().header, .channel = wire::Channel::kH2dReq});
  }

 private:
  struct Snoop {
    Uint128 header = 0;
    std::uint64_t responses = 0;  // That came before it.
  };

  std::uint64_t responses_ = 0;
  Ring<Snoop> held_;
};

}  // namespace flitlab::cachemem
