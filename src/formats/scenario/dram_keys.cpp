#include "formats/scenario/dram_keys.h"

#include <chrono>

#include "formats/scenario/types.h"

namespace flitlab::formats::scenario {

Keys<device::DramConfig> dram_keys() {
  using C = device::DramConfig;
  const Type<Duration> brief = duration({}, std::chrono::microseconds{100});
  return Keys<C>{}
      .add("channels", &C::channels, optional(integer(1, 64), "media without structure"),
           "Type 3: [the media](accuracy.md#media) have so many, which share `bandwidth` evenly. The next "
           "seven "
           "keys need it.")
      .add("banks", &C::banks, integer(1, 1024), "Of each channel, all its ranks together.")
      .add("bank_busy", &C::bank_busy, brief, "From one access of a bank to its next (tRC).")
      .add("turnaround", &C::turnaround, brief,
           "For which a channel's bus rests between a read and a write, in either order.")
      .add("reorder", &C::reorder, integer(0, 256),
           "Later accesses that may overtake one, to spare a turnaround or a wait for a bank.")
      .add("refresh", &C::refresh, brief, "For which a channel starts no access (tRFC).")
      .add("refresh_interval", &C::refresh_interval,
           duration(std::chrono::nanoseconds{100}, std::chrono::milliseconds{1}),
           "From one refresh to the next (tREFI). At least twice `refresh`.")
      .add("write_latency", &C::write_latency,
           optional(duration({}, std::chrono::milliseconds{1}), "its `latency`"),
           "From the start of a write to its completion.");
}

Expected<> check_dram(const Node& table, const device::Config& config) {
  const device::DramConfig& dram = config.dram;
  if (!dram.channels) {
    const Keys<device::DramConfig> keys = dram_keys();
    for (const KeyDoc& key : keys.docs()) {
      if (const Node* node = table.find(key.name)) return node->refuse("this needs `channels`");
    }
    return {};
  }
  if (config.type != 3) {
    return table.at(table.find("channels") ? "channels" : "profile")
        .refuse("only the media of a Type 3 device can have channels");
  }
  if (2 * dram.refresh <= dram.refresh_interval) return {};
  return table.at(table.find("refresh") ? "refresh" : "refresh_interval")
      .refuse("a refresh of {} takes more than half of its interval of {}", to_string(dram.refresh),
              to_string(dram.refresh_interval));
}

}  // namespace flitlab::formats::scenario
