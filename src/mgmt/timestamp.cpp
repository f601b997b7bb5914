#include "mgmt/timestamp.h"

namespace flitlab::mgmt {

Timestamp::Timestamp(Cci& cci) : scheduler_{cci.context().scheduler} {
  cci.serve(cci::kGetTimestamp, [this](auto, const Origin&) { return wire::pack(now()); });
  cci.serve<std::uint64_t>(cci::kSetTimestamp, [this](std::uint64_t time, const Origin&) {
    set_at_ = scheduler_.now();
    set_to_ = time;
    return Bytes{};
  });
}

std::uint64_t Timestamp::now() const {
  if (!set_at_) return 0;
  return set_to_ + static_cast<std::uint64_t>((scheduler_.now() - *set_at_) / std::chrono::nanoseconds{1});
}

}  // namespace flitlab::mgmt
