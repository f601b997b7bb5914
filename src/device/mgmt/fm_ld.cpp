#include "device/mgmt/fm_ld.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace flitlab::device {

FmLd::FmLd(const Nameplate& nameplate, const Config& config, IoAgent& io, Memory& memory,
           Lookup logical_device)
    : component_{nameplate.context, config.mgmt.cci, cci::by::kMld, nameplate.identity},
      endpoint_{component_, nameplate.eid},
      capacity_{config.capacity},
      lds_{config.logical_devices.value_or(1)},
      io_{io},
      memory_{memory},
      logical_device_{std::move(logical_device)} {
  mgmt::Cci& commands = component_.cci();
  commands.serve_later<cci::Tunnel>(
      cci::kTunnel,
      [this](const auto& input, const Origin& origin, const auto& answer) { tunnel(input, origin, answer); });
  commands.serve(cci::kGetHealthInfo,
                 [this](auto, const Origin&) { return wire::pack(logical_device_(0).health().info()); });
  commands.serve(cci::kGetLdInfo, [this](auto, const Origin&) {
    return wire::pack(cci::LdInfo{capacity_, static_cast<std::uint16_t>(lds_), cci::kEgressPortCongestion});
  });
  commands.serve<cci::GetLdAllocations>(
      cci::kGetLdAllocations, [this](const auto& input, const Origin&) { return get_allocations(input); });
  commands.serve<cci::SetLdAllocations>(
      cci::kSetLdAllocations, [this](const auto& input, const Origin&) { return set_allocations(input); });
  commands.serve(cci::kGetQosControl, [this](auto, const Origin&) { return wire::pack(qos_.control); });
  commands.serve<cci::QosControl>(cci::kSetQosControl,
                                  [this](const auto& input, const Origin&) { return set_control(input); });
  commands.serve(cci::kGetQosStatus, [this](auto, const Origin&) {
    return wire::pack(static_cast<std::uint8_t>(memory_.backpressure()));
  });
  serve_fractions(cci::kGetQosAllocatedBw, cci::kSetQosAllocatedBw, qos_.allocations);
  serve_fractions(cci::kGetQosBwLimit, cci::kSetQosBwLimit, qos_.limits);
}

void FmLd::tunnel(const cci::Tunnel& input, const Origin& origin, const mgmt::Cci::Answer& answer) {
  constexpr Field kTargetType{"Target Type", 0, 4};
  if (kTargetType.get(raw(input.target)) != raw(cci::Tunnel::Target::kPortOrLd))
    return answer(refuse(Code::kInvalidInput, "an MLD tunnels to its logical devices alone"));
  if (const Verdict there = check_lds(input.id, 1); !there) return answer(tl::unexpected{there.error()});
  std::optional<cci::Message> request = cci::decode_message(input.request);
  if (!request || request->category != cci::Category::kRequest)
    return answer(refuse(Code::kInvalidInput, "what it holds is no request"));
  logical_device_(input.id).component().cci().submit(
      std::move(*request), {.room = origin.room - std::min(origin.room, kTunnelWrapping)},
      [answer](const cci::Message& response) { answer(wire::pack(cci::Tunnelled{encode(response)})); });
}

Verdict FmLd::check_lds(unsigned start, std::size_t count) const {
  if (count == 0) return refuse(Code::kInvalidInput, "it names no logical device");
  if (start + count <= lds_) return {};
  return refuse(Code::kInvalidInput, "there is no LD {}: the last is {}", std::max(start, lds_), lds_ - 1);
}

tl::expected<unsigned, mgmt::Refusal> FmLd::clip_lds(unsigned start, unsigned count) const {
  return check_lds(start, std::min(count, 1U)).map([&] { return std::min(count, lds_ - start); });
}

// Capacity, in units of 256 MiB.

std::uint64_t FmLd::units_of(unsigned ld) const { return io_.endpoint(ld)->capacity() / regs::kHdmUnit; }

Outcome FmLd::get_allocations(const cci::GetLdAllocations& input) const {
  return clip_lds(input.start, input.limit).map([&](unsigned count) {
    cci::LdAllocations output{.lds = static_cast<std::uint8_t>(lds_), .start = input.start};
    for (unsigned i = 0; i < count; ++i) output.list.push_back({units_of(input.start + i)});
    return wire::pack(std::move(output));
  });
}

Verdict FmLd::check_allocations(const cci::SetLdAllocations& input) const {
  if (Verdict there = check_lds(input.start, input.list.size()); !there) return there;
  Uint128 total = 0;
  for (unsigned ld = 0; ld < lds_; ++ld) {
    const unsigned index = ld - input.start;
    const cci::LdAllocation allocation =
        index < input.list.size() ? input.list[index] : cci::LdAllocation{units_of(ld)};
    if (allocation.range2 != 0) return refuse(Code::kInvalidInput, "LD {} has no second range", ld);
    total += allocation.range1;
  }
  if (total <= capacity_ / regs::kHdmUnit) return {};
  return refuse(Code::kInvalidInput, "the logical devices would have {} units of 256 MiB, and the MLD has {}",
                total, capacity_ / regs::kHdmUnit);
}

/// All or nothing. The change is immediate, whether or not a host is using the logical device.
Outcome FmLd::set_allocations(const cci::SetLdAllocations& input) {
  return check_allocations(input).map([&] {
    for (unsigned i = 0; i < input.list.size(); ++i) {
      const unsigned ld = input.start + i;
      if (input.list[i].range1 == units_of(ld)) continue;
      io_.resize(ld, input.list[i].range1 * regs::kHdmUnit);
      logical_device_(ld).handle_resize();
    }
    return wire::pack(input);
  });
}

// QoS.

Outcome FmLd::set_control(cci::QosControl control) {
  constexpr unsigned kLongestSampleInterval = 15;
  if ((control.telemetry & cci::kThroughputReduction) != 0)
    return refuse(Code::kInvalidInput, "the MLD has no Temporary Throughput Reduction");
  for (const unsigned percent : {control.moderate_percent, control.severe_percent}) {
    if (percent < 1 || percent > 100)
      return refuse(Code::kInvalidInput, "an egress threshold is from 1% to 100%, not {}%", percent);
  }
  if (control.sample_interval > kLongestSampleInterval) {
    return refuse(Code::kInvalidInput, "the sample interval is at most {} ns, not {}", kLongestSampleInterval,
                  control.sample_interval);
  }
  control.telemetry &= cci::kEgressPortCongestion;
  qos_.control = control;
  memory_.set_qos(qos_);
  return wire::pack(control);
}

void FmLd::serve_fractions(const cci::Command& get, const cci::Command& set,
                           QosSettings::Fractions& fractions) {
  component_.cci().serve<cci::GetQosFractions>(
      get, [this, &fractions](const cci::GetQosFractions& input, const Origin&) {
        return clip_lds(input.start, input.lds).map([&](unsigned count) {
          const auto asked = std::span{fractions}.subspan(input.start, count);
          return wire::pack(cci::QosFractions{input.start, {asked.begin(), asked.end()}});
        });
      });
  component_.cci().serve<cci::QosFractions>(
      set, [this, &fractions](const cci::QosFractions& input, const Origin&) {
        return check_lds(input.start, input.list.size()).map([&] {
          std::ranges::copy(input.list, std::span{fractions}.subspan(input.start).begin());
          memory_.set_qos(qos_);
          return wire::pack(input);
        });
      });
}

}  // namespace flitlab::device
