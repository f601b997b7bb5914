#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <utility>

#include "base/ring.h"
#include "coherence/stage.h"

namespace flitlab::coherence {

/// What a part that has the option declares in its report.
inline constexpr const char* kTaggedWriteback =
    "tagged_writeback: lines are pushed to devices as memory writes, under Coherency Tags in vendor TLP "
    "prefixes "
    "and on a Tag Bus beside the link";

/// The second channel of `tagged_writeback`, from a switch to a device. It is clocked by the link beside it:
/// a tag leaves when its payload does, however long that waits or is replayed, and takes `skew` longer.
class TagBus {
 public:
  using TagBytes = std::array<std::uint8_t, sizeof(std::uint64_t)>;

  TagBus(sim::Scheduler& scheduler, Duration skew, std::function<void(const TagBytes&)> receive)
      : skew_{skew}, wire_{scheduler, std::move(receive)} {}

  /// As its payload is queued for the link.
  void send(const TagBytes& tag) { queued_.push(tag); }
  /// The next payload has crossed the link.
  void handle_payload() {
    if (queued_.empty()) return;
    wire_.push(skew_, queued_.front());
    queued_.pop();
  }

 private:
  Duration skew_;
  Ring<TagBytes> queued_;
  Stage<TagBytes> wire_;
};

}  // namespace flitlab::coherence
