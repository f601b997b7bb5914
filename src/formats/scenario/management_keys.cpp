#include "formats/scenario/management_keys.h"

#include <algorithm>
#include <map>
#include <string>

#include "formats/scenario/device_management_keys.h"
#include "wire/mctp.h"

namespace flitlab::formats::scenario {
namespace {

using namespace std::chrono_literals;

/// Who has each.
using Eids = std::map<unsigned, std::string>;

Expected<> take_eid(Eids& eids, const Node& node, unsigned eid, const std::string& part) {
  if (eid >= wire::mctp::kBroadcastEid)
    return node.refuse("'{}' would get EID {}, and the last is 254", part, eid);
  const auto [owner, free] = eids.try_emplace(eid, part);
  return free ? Expected<>{} : node.refuse("'{}' and '{}' would both have EID {}", owner->second, part, eid);
}

Expected<> check_compact(const Node& table, const sw::MgmtConfig& config) {
  const Node* idle =
      config.compact ? nullptr : table.find(config.drop_probes ? "drop_probes" : "compact_vendor_id");
  return idle ? idle->refuse("it has no effect without compact_management = true") : Expected<>{};
}

Expected<> check_manager_port(const Node& table, const fabric::Description& description, std::size_t index) {
  const sw::Config& config = description.switches[index].config;
  if (!config.mgmt.manager_port) return {};
  if (!config.io.mailbox) return table.at("manager_port").refuse("it has no effect without mailbox = true");
  const bool is_upstream = std::ranges::any_of(description.links, [&](const fabric::Description::Link& link) {
    return link.usp.kind == fabric::Description::Kind::kSwitch && link.usp.part == index &&
           link.usp.port == config.mgmt.manager_port;
  });
  return is_upstream ? Expected<>{}
                     : table.at("manager_port")
                           .refuse("the switch has no upstream port {}", *config.mgmt.manager_port);
}

}  // namespace

Keys<mgmt::Config> cci_keys() {
  using C = mgmt::Config;
  return Keys<C>{}
      .add("management_latency", &C::latency, duration({}, 1s), "What each command takes, one at a time.")
      .add("management_jitter", &C::jitter, duration({}, 1s), "By which that varies, either way.")
      .add("management_queue", &C::queue, integer(1, 4096),
           "Commands that wait or are under way. One more gets Retry Required.");
}

Keys<sw::MgmtConfig> switch_management_keys() {
  using C = sw::MgmtConfig;
  return Keys<C>{}
      .include(cci_keys(), &C::cci)
      .add("management_priority", &C::priority, boolean(),
           "False: a message in band waits behind its host's CXL.mem requests.")
      .add("manager_port", &C::manager_port, optional(integer(0, 255), "none"),
           "The upstream port whose `mailbox` takes all of the FM API. The others take only a host's "
           "commands.")
      .add("compact_management", &C::compact, boolean(),
           "A vendor option: it also takes the compact management message.")
      .add("compact_vendor_id", &C::compact_vendor, integer<std::uint16_t>(0, 0xFFFE), "Of that message.")
      .add("drop_probes", &C::drop_probes, boolean(),
           "A fault: the pre-decoder drops a compact message that has no payload.");
}

Expected<> check_management(const Draft& draft, fabric::Description& description) {
  Eids eids;
  for (const auto& [table, config] : draft.switches) {
    if (auto sound = check_compact(*table, config.mgmt); !sound) return sound;
    if (table->find("eid") == nullptr) continue;
    if (auto taken = take_eid(eids, table->at("eid"), config.eid, table->name); !taken) return taken;
  }
  auto described = description.devices.begin();
  for (const auto& [table, device] : draft.devices) {
    if (auto sound = check_device_management(*table, device.config); !sound) return sound;
    for (unsigned i = 0; i < device.count.value_or(1); ++i, ++described) {
      std::optional<std::uint8_t>& eid = described->config.mgmt.eid;
      if (!eid) continue;
      if (auto taken = take_eid(eids, table->at("eid"), *eid + i, described->name); !taken) return taken;
      eid = *eid + i;
    }
  }
  // Past the last EID, a switch has none until a manager gives it one.
  unsigned next = wire::mctp::kFirstEid;
  for (std::size_t i = 0; i < draft.switches.size(); ++i) {
    if (auto sound = check_manager_port(*draft.switches[i].node, description, i); !sound) return sound;
    if (draft.switches[i].node->find("eid") != nullptr) continue;
    while (eids.contains(next)) ++next;
    description.switches[i].config.eid =
        next < wire::mctp::kBroadcastEid ? static_cast<std::uint8_t>(next++) : wire::mctp::kNullEid;
  }
  return {};
}

}  // namespace flitlab::formats::scenario
