// The operations that ask a switch what it has, and how it is.

#include <fmt/core.h>

#include "base/ids.h"
#include "mgmt/client/operations.h"
#include "mgmt/client/values.h"
#include "wire/cci/generic.h"

namespace flitlab::mgmt::client {
namespace {

// These fit the smallest Response Message Limit, 256 bytes (CXL 3.1 §8.2.9.1.4).
constexpr std::size_t kPortsAtOnce = 15;
constexpr std::uint8_t kVppbsAtOnce = 59;

Answer answer_of(const wire::compact::DeviceId& id) {
  return {
      .fields = {{"vendor", Hex{id.vendor}}, {"device", Hex{id.device}}, {"revision", number(id.revision)}}};
}

Answer answer_of(const cci::Identity& id, const cci::SwitchIdentity& sw) {
  return {.fields = {{"vendor", Hex{id.vendor}},
                     {"device", Hex{id.device}},
                     {"subsystem_vendor", Hex{id.subsystem_vendor}},
                     {"subsystem", Hex{id.subsystem}},
                     {"serial", fmt::format("{:016x}", id.serial)},
                     {"max_message", Size{std::uint64_t{1} << (id.max_message_log2 % 64U)}},
                     {"ports", number(ids_in(sw.active_ports).size())},
                     {"vcss", number(ids_in(sw.active_vcss).size())},
                     {"vppbs", number(sw.vppbs)},
                     {"bound_vppbs", number(sw.bound_vppbs)},
                     {"hdm_decoders", number(sw.hdm_decoders)}}};
}

Answer answer_of(const cci::Health& health) {
  const auto share = [](std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? Value{} : Value{static_cast<double>(part) / static_cast<double>(whole)};
  };
  Answer answer{.fields = {{"tlb_lookups", health.tlb_lookups},
                           {"tlb_misses", health.tlb_misses},
                           {"tlb_miss_rate", share(health.tlb_misses, health.tlb_lookups)},
                           {"filter_lookups", health.filter_lookups},
                           {"filter_hits", health.filter_hits},
                           {"filter_hit_rate", share(health.filter_hits, health.filter_lookups)},
                           {"mctp_bad_checksum", number(health.bad_checksum)},
                           {"mctp_invalid_type", number(health.invalid_type)},
                           {"mctp_malformed", number(health.malformed)},
                           {"mctp_incomplete", number(health.incomplete)}},
                .list = "links"};
  for (const auto& [port, state] : health.links)
    answer.rows.push_back({{"port", number(port)}, {"state", word(raw(state), {"up", "down", "no_signal"})}});
  return answer;
}

/// Adds the vPPBs in an answer about one VCS, from `start` on. Gives how many the VCS has.
Result<std::size_t> add_vppbs(const Bytes& payload, std::size_t start, std::vector<Row>& rows) {
  wire::PayloadReader reader{payload};
  cci::VcsInfo vcs;
  reader(wire::Reserved{4}, vcs);
  for (std::size_t id = start; id < std::min<std::size_t>(vcs.vppbs, start + kVppbsAtOnce); ++id) {
    cci::VppbInfo vppb;
    reader(vppb);
    Row& row =
        rows.emplace_back(Row{{"vcs", number(vcs.vcs)}, {"usp", number(vcs.usp)}, {"vppb", number(id)}});
    for (Cell& cell : row_of(vppb)) row.push_back(std::move(cell));
  }
  if (!reader.ok()) return broken_list(cci::kGetVcsInfo);
  return vcs.vppbs;
}

}  // namespace

Task<Result<Answer>> run(Session* session, Address to, op::Identify /*operation*/) {
  if (session->options().compact) {
    const auto id = co_await session->probe(to.eid);
    if (!id) co_return tl::unexpected{id.error()};
    co_return answer_of(*id);
  }
  const auto id = co_await session->ask<cci::Identity>(to, cci::kIdentify);
  if (!id) co_return tl::unexpected{id.error()};
  const auto sw = co_await session->ask<cci::SwitchIdentity>(to, cci::kIdentifySwitch);
  if (!sw) co_return tl::unexpected{sw.error()};
  co_return answer_of(*id, *sw);
}

Task<Result<Answer>> run(Session* session, Address to, op::ListPorts /*operation*/) {
  const auto sw = co_await session->ask<cci::SwitchIdentity>(to, cci::kIdentifySwitch);
  if (!sw) co_return tl::unexpected{sw.error()};
  const std::vector<std::uint8_t> ids = ids_in(sw->active_ports);
  Answer answer{.list = "ports"};
  while (answer.rows.size() < ids.size()) {
    const cci::GetPortState asked{page(ids, answer.rows.size(), kPortsAtOnce)};
    const auto states = co_await session->ask<cci::PortStates>(to, cci::kGetPortState, asked);
    if (!states) co_return tl::unexpected{states.error()};
    if (states->ports.empty()) co_return broken_list(cci::kGetPortState);
    for (const cci::PortState& port : states->ports) answer.rows.push_back(row_of(port));
  }
  co_return answer;
}

Task<Result<Answer>> run(Session* session, Address to, op::ListVcss /*operation*/) {
  const auto sw = co_await session->ask<cci::SwitchIdentity>(to, cci::kIdentifySwitch);
  if (!sw) co_return tl::unexpected{sw.error()};
  const std::vector<std::uint8_t> ids = ids_in(sw->active_vcss);
  Answer answer{.list = "vppbs"};
  for (const std::uint8_t vcs : ids) {
    Result<std::size_t> total = std::size_t{1};
    for (std::size_t start = 0; start < *total; start += kVppbsAtOnce) {
      cci::GetVcsInfo asked{.start = static_cast<std::uint8_t>(start), .limit = kVppbsAtOnce};
      asked.vcss.push_back(vcs);
      const Bytes input = wire::pack(asked);
      const Result<Bytes> output = co_await session->call(to, cci::kGetVcsInfo.opcode, input);
      total = output.and_then([&](const Bytes& payload) { return add_vppbs(payload, start, answer.rows); });
      if (!total) co_return tl::unexpected{total.error()};
    }
  }
  co_return answer;
}

Task<Result<Answer>> run(Session* session, Address to, op::GetHealth /*operation*/) {
  const auto health = co_await session->ask<cci::Health>(to, cci::kGetHealth);
  if (!health) co_return tl::unexpected{health.error()};
  co_return answer_of(*health);
}

}  // namespace flitlab::mgmt::client
