#include "check/flow_control.h"

#include <algorithm>
#include <utility>

#include "base/rules/io.h"

namespace flitlab::check {

using Amount = wire::FlowControlDllp::Amount;

void FlowControl::handle_dllp(Direction way, const wire::FlowControlDllp& dllp) {
  Receiver& receiver = receivers_[way];
  if (dllp.vc != 0 || dllp.dedicated) {
    if (dllp.headers.value != 0 || dllp.data.value != 0 || dllp.vc != 0) receiver.counted = false;
    return;
  }
  if (dllp.type != wire::Dllp::Type::kUpdateFc) {
    initialize(receiver, dllp);
  } else if (require_initialized("an UpdateFC") && receiver.counted) {
    Type& type = receiver.types[raw(dllp.fc_type)];
    update(type.headers, dllp.headers.value);
    update(type.data, dllp.data.value);
  }
}

void FlowControl::handle_dllp(Direction way, const wire::OptimizedUpdateFc& update_fc) {
  Receiver& receiver = receivers_[way];
  if (update_fc.vc != 0 || !require_initialized("an Optimized_Update_FC") || !receiver.counted) return;
  update(receiver.types[raw(wire::FcType::kNonPosted)].headers, update_fc.non_posted_headers);
  update(receiver.types[raw(wire::FcType::kPosted)].headers, update_fc.posted_headers);
  update(receiver.types[raw(wire::FcType::kPosted)].data, update_fc.posted_data);
}

void FlowControl::initialize(Receiver& receiver, const wire::FlowControlDllp& dllp) {
  Type& type = receiver.types[raw(dllp.fc_type)];
  if (std::exchange(type.advertised, true)) return;
  const auto open = [&](Pool& pool, Amount amount) {
    if (amount.value == 0 && amount.scale == Amount::kMerged) receiver.counted = false;
    pool.infinite = amount.value == 0 && amount.scale != Amount::kZero;
    pool.shift = amount.scale < 2 ? 0 : 2 * (amount.scale - 1);
    update(pool, amount.value);
  };
  open(type.headers, dllp.headers);
  open(type.data, dllp.data);
}

void FlowControl::update(Pool& pool, unsigned value) {
  if (pool.infinite) {
    findings_.require(value == 0, rules::kIoCreditGrant, "it added {} to infinite credits", value);
    return;
  }
  const std::uint64_t range = std::uint64_t{1} << (pool.field_bits + pool.shift);
  const std::uint64_t limit = pool.limit + ((std::uint64_t{value} << pool.shift) - pool.limit) % range;
  const std::uint64_t unused = limit - std::min(limit, pool.consumed);
  if (findings_.require(unused < range / 2, rules::kIoCreditGrant, "it left {} {} credits unused", unused,
                        pool.field_bits == 8 ? "header" : "data"))
    pool.limit = limit;
}

void FlowControl::handle_tlp(Direction way, wire::FcType fc_type, std::size_t data_bytes) {
  Receiver& receiver = receivers_[opposite(way)];
  const bool counted = require_initialized("a TLP") && receiver.counted;
  const auto consume = [&](Pool& pool, std::uint64_t credits, std::string_view what) {
    pool.consumed += credits;
    findings_.require(!counted || pool.infinite || credits == 0 || pool.consumed <= pool.limit,
                      rules::kIoReceiverOverflow, "it has used {} {} {} credits of {}", pool.consumed,
                      name(fc_type), what, pool.limit);
  };
  Type& type = receiver.types[raw(fc_type)];
  consume(type.headers, 1, "header");
  consume(type.data, (data_bytes + 15) / 16, "data");
}

bool FlowControl::require_initialized(std::string_view what) {
  const bool done = std::ranges::all_of(receivers_.values, [](const Receiver& receiver) {
    return std::ranges::all_of(receiver.types, &Type::advertised);
  });
  return findings_.require(done, rules::kIoInitFirst, "it sent {}", what);
}

}  // namespace flitlab::check
