// The operations on an MLD, which go through its switch's tunnel (CXL 3.1 §7.6.7.4).

#include <fmt/core.h>

#include "mgmt/client/operations.h"
#include "mgmt/client/values.h"
#include "wire/cci/mld.h"

namespace flitlab::mgmt::client {
namespace {

constexpr std::uint8_t kAllocationsAtOnce = 8;  // They fit the smallest message, in a tunnel.
constexpr std::uint8_t kEgressCongestion = 1;
constexpr std::uint8_t kThroughputReduction = 2;

std::uint64_t unit_of(const cci::LdAllocations& allocations) {
  return std::uint64_t{256} << (20U + allocations.granularity % 4U);
}

Task<Result<cci::LdAllocations>> get_allocations(Session* session, Address mld) {
  cci::LdAllocations all{.lds = 1};
  while (all.list.size() < all.lds) {
    const cci::GetLdAllocations asked{static_cast<std::uint8_t>(all.list.size()), kAllocationsAtOnce};
    const auto part = co_await session->ask<cci::LdAllocations>(mld, cci::kGetLdAllocations, asked);
    if (!part) co_return tl::unexpected{part.error()};
    if (part->list.empty()) co_return broken_list(cci::kGetLdAllocations);
    all.lds = part->lds;
    all.granularity = part->granularity;
    all.list.insert(all.list.end(), part->list.begin(), part->list.end());
  }
  co_return all;
}

/// An MLD may grant less than it is asked for, and still answer Success.
Task<Result<>> set_allocations(Session* session, Address mld, op::Allocate wanted) {
  const auto before = co_await get_allocations(session, mld);
  if (!before) co_return tl::unexpected{before.error()};
  const std::uint64_t unit = unit_of(*before);
  cci::SetLdAllocations asked{.start = wanted.first};
  Failure failure;
  for (const std::uint64_t size : wanted.sizes) {
    asked.list.push_back({.range1 = size / unit});
    if (size % unit == 0) continue;
    failure.message = fmt::format("{} allocates in units of {} MiB, and {} bytes are no multiple of that",
                                  to_string(session->identified(mld)), unit >> 20U, size);
    co_return tl::unexpected{failure};
  }
  const auto granted = co_await session->ask<cci::SetLdAllocations>(mld, cci::kSetLdAllocations, asked);
  if (!granted) co_return tl::unexpected{granted.error()};
  for (std::size_t i = 0; i < asked.list.size(); ++i) {
    const std::uint64_t units = i < granted->list.size() ? granted->list[i].range1 : 0;
    if (units == asked.list[i].range1) continue;
    failure.message =
        fmt::format("{} granted LD {} {} MiB of the {} MiB asked for", to_string(session->identified(mld)),
                    wanted.first + i, units * unit >> 20U, wanted.sizes[i] >> 20U);
    co_return tl::unexpected{failure};
  }
  co_return Result<>{};
}

Answer allocations_answer(const cci::LdInfo& info, const cci::LdAllocations& allocations) {
  const std::uint64_t unit = unit_of(allocations);
  Answer answer{.fields = {{"capacity", Size{info.memory_size}}, {"granularity", Size{unit}}}, .list = "lds"};
  for (const auto& [range1, range2] : allocations.list) {
    answer.rows.push_back({{"ld", number(answer.rows.size())},
                           {"range1", Size{range1 * unit}},
                           {"range2", Size{range2 * unit}}});
  }
  return answer;
}

cci::QosControl changed(cci::QosControl control, const op::Qos& wanted) {
  const auto bit = [&](std::optional<bool> on, std::uint8_t mask) {
    return on.value_or((control.telemetry & mask) != 0) ? mask : 0;
  };
  return {static_cast<std::uint8_t>(bit(wanted.egress_congestion, kEgressCongestion) |
                                    bit(wanted.throughput_reduction, kThroughputReduction)),
          wanted.moderate_percent.value_or(control.moderate_percent),
          wanted.severe_percent.value_or(control.severe_percent),
          wanted.sample_interval.value_or(control.sample_interval),
          wanted.req_cmp_basis.value_or(control.req_cmp_basis),
          wanted.collection_interval.value_or(control.collection_interval)};
}

/// Gives the control as it then is.
Task<Result<cci::QosControl>> set_qos(Session* session, Address mld, op::Qos wanted) {
  constexpr std::array kAllocatedThenLimits{false, true};
  for (const bool limits : kAllocatedThenLimits) {
    const cci::QosFractions fractions{wanted.first, limits ? wanted.limits : wanted.allocated};
    if (fractions.list.empty()) continue;
    const cci::Command command = limits ? cci::kSetQosBwLimit : cci::kSetQosAllocatedBw;
    const auto done = co_await session->ask<wire::NoPayload>(mld, command, fractions);
    if (!done) co_return tl::unexpected{done.error()};
  }
  auto control = co_await session->ask<cci::QosControl>(mld, cci::kGetQosControl);
  if (!control) co_return control;
  const cci::QosControl after = changed(*control, wanted);
  if (wire::pack(after) != wire::pack(*control))
    control = co_await session->ask<cci::QosControl>(mld, cci::kSetQosControl, after);
  co_return control;
}

Answer qos_answer(const cci::QosControl& control, const Result<std::uint8_t>& backpressure,
                  const cci::QosFractions& allocated, const cci::QosFractions& limits) {
  Answer answer{.fields = {{"egress_congestion", (control.telemetry & kEgressCongestion) != 0},
                           {"throughput_reduction", (control.telemetry & kThroughputReduction) != 0},
                           {"moderate_percent", number(control.moderate_percent)},
                           {"severe_percent", number(control.severe_percent)},
                           {"sample_interval", number(control.sample_interval)},
                           {"req_cmp_basis", number(control.req_cmp_basis)},
                           {"collection_interval", number(control.collection_interval)},
                           {"backpressure_percent", backpressure ? number(*backpressure) : Value{}}},
                .list = "lds"};
  for (std::size_t ld = 0; ld < std::min(allocated.list.size(), limits.list.size()); ++ld) {
    answer.rows.push_back(
        {{"ld", number(ld)}, {"allocated", number(allocated.list[ld])}, {"limit", number(limits.list[ld])}});
  }
  return answer;
}

}  // namespace

Task<Result<Answer>> run(Session* session, Address to, op::Allocate operation) {
  to.port = operation.port;
  const auto info = co_await session->ask<cci::LdInfo>(to, cci::kGetLdInfo);
  if (!info) co_return tl::unexpected{info.error()};
  if (!operation.sizes.empty()) {
    const Result<> done = co_await set_allocations(session, to, operation);
    if (!done) co_return tl::unexpected{done.error()};
  }
  const auto allocations = co_await get_allocations(session, to);
  if (!allocations) co_return tl::unexpected{allocations.error()};
  co_return allocations_answer(*info, *allocations);
}

Task<Result<Answer>> run(Session* session, Address to, op::Qos operation) {
  to.port = operation.port;
  const auto info = co_await session->ask<cci::LdInfo>(to, cci::kGetLdInfo);
  if (!info) co_return tl::unexpected{info.error()};
  const auto control = co_await set_qos(session, to, operation);
  if (!control) co_return tl::unexpected{control.error()};
  const cci::GetQosFractions all{.lds = static_cast<std::uint8_t>(info->lds)};
  const auto allocated = co_await session->ask<cci::QosFractions>(to, cci::kGetQosAllocatedBw, all);
  if (!allocated) co_return tl::unexpected{allocated.error()};
  const auto limits = co_await session->ask<cci::QosFractions>(to, cci::kGetQosBwLimit, all);
  if (!limits) co_return tl::unexpected{limits.error()};
  // An MLD need not have this command.
  const auto status = co_await session->ask<std::uint8_t>(to, cci::kGetQosStatus);
  if (!status && status.error().code != cci::Code::kUnsupported) co_return tl::unexpected{status.error()};
  co_return qos_answer(*control, status, *allocated, *limits);
}

}  // namespace flitlab::mgmt::client
