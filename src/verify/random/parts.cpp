// Hosts, switches and devices, and what joins them.

#include "verify/random/draft.h"

namespace flitlab::stimulus {
namespace {

class PartPicker {
 public:
  explicit PartPicker(Draft& draft)
      : draft_{draft}, dice_{draft.dice}, format_{pick_format(draft)}, mixed_{dice_.chance(25)} {}

  void pick() {
    Table& cpu = add_host("cpu");
    if (draft_.shape == Shape::kDirect) {
      add_device("cpu");
      if (draft_.focus == Focus::kLoad && dice_.chance(50)) add_device("cpu");
      return;
    }
    add_switch("sw", "cpu");
    add_device("sw");
    if (draft_.shape == Shape::kPool) {
      add_pool(cpu);
      return;
    }
    if (draft_.shape == Shape::kCascade) add_switch("leaf", "sw");
    for (unsigned more = 1 + dice_.below(2); more > 0; --more)
      add_device(draft_.shape == Shape::kCascade ? "leaf" : "sw");
  }

 private:
  /// The two 256B formats share one half, since they share their bins.
  static std::string_view pick_format(Draft& draft) {
    const std::vector<std::string_view>& formats = draft.constraints->formats;
    return formats.front() == kFormatNames.front() && draft.dice.chance(33) ? formats.front()
                                                                            : draft.dice.among(formats);
  }

  std::string_view join(const std::string& upper, const std::string& lower) {
    draft_.links.push_back({upper, lower, mixed_ ? dice_.among(draft_.constraints->formats) : format_});
    return draft_.links.back().format;
  }

  void add_cache(Table& table) {
    table.set("cache_size", dice_.pick({256, 512, 4096, 65536}));
    table.set("cache_ways", dice_.pick({1, 2, 4}));
    table.quote("clean_eviction", dice_.pick({"no-data", "data", "silent"}));
  }

  Table& add_host(const std::string& name) {
    Table& host = draft_.script.add("host", name);
    // Longer than the faults last, so that a request is lost only with its link.
    host.quote("completion_timeout", "1s");
    host.set("ecrc", dice_.chance(30));
    host.quote("home_latency", dice_.pick({"0ns", "20ns"}));
    add_cache(host);
    return host;
  }

  void add_switch(const std::string& name, const std::string& upper) {
    Table& sw = draft_.script.add("switch", name);
    sw.set("eid", name == "sw" ? 8 : 9);
    sw.set("egress_queue", dice_.pick({1, 4, 128}));
    sw.set("cut_through", dice_.chance(70));
    sw.set("tlb_sets", dice_.pick({1, 4, 64}));
    sw.set("filter_entries", dice_.pick({8, 64, 1024}));
    sw.set("spare_vppbs", 1);
    if (dice_.chance(30))
      sw.quote("coherency", "switch").quote("filter_protocol", dice_.pick({"mesi", "moesi"}));
    // A 68B flit has no CacheID.
    if (join(upper, name) == kFormatNames.front()) one_cache_ = true;
  }

  unsigned pick_type() {
    if (!draft_.allows("cache") || (one_cache_ && caches_ > 0)) return 3;
    if (draft_.constraints->protocols.size() == 1) return dice_.pick({1U, 2U});
    return draft_.focus < Focus::kNoise && dice_.chance(50) ? 3 : dice_.pick({1U, 2U, 2U, 3U});
  }

  void add_device(const std::string& upper) {
    const std::string name = fmt::format("dev{}", draft_.targets.size());
    const unsigned type = pick_type();
    Table& device = draft_.script.add("device", name);
    device.set("type", type).quote("completion_timeout", "1s");
    if (type != 1) device.quote("latency", dice_.pick({"0ns", "60ns", "300ns"}));
    if (type != 1) device.quote("bandwidth", dice_.pick({"4GB/s", "unlimited", "unlimited"}));
    if (type == 2) device.quote("bias", dice_.pick({"host", "device"}));
    if (type != 3) {
      add_cache(device);
      ++caches_;
    }
    join(upper, name);
    draft_.targets.push_back({.name = name, .host = "cpu", .type = type});
  }

  void add_pool(Table& cpu) {
    cpu.set("binds", fmt::format(R"(["dev0", "mld.0", "{}"])", kSpareTarget));
    add_host("peer").set("binds", R"(["mld.1"])");
    join("peer", "sw");
    draft_.script.add("device", "mld").set("logical_devices", 3).quote("completion_timeout", "1s");
    join("sw", "mld");
    draft_.targets.push_back({.name = "mld.0", .host = "cpu"});
    draft_.targets.push_back({.name = "mld.1", .host = "peer"});
  }

  Draft& draft_;
  Dice& dice_;
  std::string_view format_;
  bool mixed_;
  bool one_cache_ = false;
  unsigned caches_ = 0;
};

}  // namespace

void add_parts(Draft& draft) { PartPicker{draft}.pick(); }

}  // namespace flitlab::stimulus
