#include "formats/scenario/device_management_keys.h"

#include <chrono>

#include "formats/scenario/management_keys.h"

namespace flitlab::formats::scenario {

Keys<device::MgmtConfig> device_management_keys() {
  using C = device::MgmtConfig;
  using device::Persistence;
  return Keys<C>{}
      .add("eid", &C::eid, optional(integer<std::uint8_t>(8, 254), "none"),
           "Puts it on the out-of-band bus with this MCTP endpoint ID. Counted devices take the next ones.")
      .include(cci_keys(), &C::cci)
      .add("persistence", &C::persistence,
           choice<Persistence>({{"partitionable", Persistence::kPartitionable},
                                {"volatile", Persistence::kVolatile},
                                {"persistent", Persistence::kPersistent}}),
           "What Identify Memory Device says of its capacity. What is partitionable starts as volatile.")
      .add("label_storage", &C::label_storage, size(2U << 10U, 16U << 20U),
           "The size of each logical device's Label Storage Area.")
      .add("sanitize_time", &C::sanitize_time, duration({}, std::chrono::minutes{1}),
           "What Sanitize takes, or Scan Media over the whole capacity.")
      .add("temperature", &C::temperature, integer<std::int16_t>(-55, 150),
           "In degrees Celsius, for Get Health Info and its alerts.");
}

Expected<> check_device_management(const Node& table, const device::Config& config) {
  if (config.has_memory()) return {};
  const Keys<device::MgmtConfig> keys = device_management_keys();
  for (const KeyDoc& key : keys.docs()) {
    if (const Node* node = table.find(key.name))
      return node->refuse("a Type 1 device has no command interface");
  }
  return {};
}

}  // namespace flitlab::formats::scenario
