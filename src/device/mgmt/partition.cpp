#include "device/mgmt/partition.h"

#include <utility>

namespace flitlab::device {

Partition::Partition(const Subject& subject, std::function<void()> erase)
    : subject_{subject}, erase_{std::move(erase)} {
  restore();
  subject.component.cci().serve(cci::kGetPartitionInfo,
                                [this](auto, const Origin&) { return wire::pack(info()); });
  if (subject.config.persistence != Persistence::kPartitionable) return;
  subject.serve_media<cci::SetPartitionInfo>(cci::kSetPartitionInfo,
                                             [this](const auto& input, const Origin&) { return set(input); });
}

void Partition::describe(cci::MemoryIdentity& identity) const {
  identity.total = subject_.units();
  switch (subject_.config.persistence) {
    case Persistence::kPartitionable: identity.partition_alignment = 1; break;
    case Persistence::kVolatile: identity.volatile_only = identity.total; break;
    case Persistence::kPersistent: identity.persistent_only = identity.total; break;
  }
}

cci::PartitionInfo Partition::info() const {
  return {.active_volatile = volatile_units_,
          .active_persistent = subject_.units() - volatile_units_,
          .next_volatile = next_.value_or(0),
          .next_persistent = next_ ? subject_.units() - *next_ : 0};
}

Outcome Partition::set(const cci::SetPartitionInfo& input) {
  if (input.volatile_capacity > subject_.units()) {
    return refuse(Code::kInvalidInput, "it asks for {} units of 256 MiB, and the device has {}",
                  input.volatile_capacity, subject_.units());
  }
  next_ = input.volatile_capacity;
  if ((input.flags & cci::SetPartitionInfo::kImmediate) != 0) reset();
  return {};
}

void Partition::reset() {
  const std::uint64_t units = std::exchange(next_, std::nullopt).value_or(volatile_units_);
  if (std::exchange(volatile_units_, units) != units) erase_();
}

void Partition::restore() {
  volatile_units_ = subject_.config.persistence == Persistence::kPersistent ? 0 : subject_.units();
  next_.reset();
}

}  // namespace flitlab::device
