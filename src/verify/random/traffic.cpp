// Regions and traffic sources.

#include "verify/random/draft.h"
#include "verify/random/licence.h"

namespace flitlab::stimulus {
namespace {

using Target = Draft::Target;

class TrafficPicker {
 public:
  explicit TrafficPicker(Draft& draft) : draft_{draft}, dice_{draft.dice} {}

  void pick() {
    // Only CXL.io runs on whatever link a mismatch leaves.
    if (!draft_.io_only && draft_.focus != Focus::kOffers) {
      if (draft_.allows("mem")) add_regions();
      if (draft_.allows("cache")) add_caches();
    }
    if (!draft_.allows("io")) return;
    for (const Target& target : draft_.targets) {
      if (sources_ == 0 || dice_.chance(draft_.focus == Focus::kTraining ? 10 : 30)) add_io(target);
    }
  }

 private:
  /// A source, and its probe: single reads of the same place, far apart. `route` sets what both have in
  /// common.
  template <typename Route>
  Table& add_source(const Route& route) {
    const std::string name = fmt::format("t{}", sources_++);
    Table& probe = draft_.script.add("traffic", name + std::string{kProbeSuffix});
    route(probe);
    probe.set("requests", draft_.focus == Focus::kNoise ? 2 : kProbeRequests)
        .set("burst", 1)
        .time("burst_period", draft_.probe());
    Table& source = draft_.script.add("traffic", name);
    route(source);
    source.set("reads", dice_.pick({1, 1, 3})).set("writes", dice_.pick({1, 1, 3}));
    source.quote("pattern", dice_.pick({"random", "random", "sequential"}));
    pace(source);
    return source;
  }

  void pace(Table& source) {
    const bool heavy = draft_.focus == Focus::kLoad || draft_.focus == Focus::kNoise;
    source.set("outstanding", heavy ? dice_.pick({2, 16, 64, 256}) : dice_.pick({1, 4, 32}));
    if (heavy && dice_.chance(75)) {
      source.set("requests", draft_.focus == Focus::kLoad ? dice_.pick({100, 300}) : 60);
    } else if (draft_.focus <= Focus::kTraining) {
      source.set("requests", 4);
    } else if (draft_.focus == Focus::kManagement) {
      source.set("requests", 200).set("burst", 8).quote("burst_period", "2us");
    } else {
      const unsigned burst = dice_.pick({1U, 1U, 4U});
      source.set("requests", burst * dice_.pick({1U, 3U, 6U})).set("burst", burst);
      source.quote("burst_period", dice_.pick({"300ns", "1us", "3us", "10us"}));
      source.quote("burst_jitter", dice_.pick({"0ns", "500ns", "5us"}));
    }
  }

  void add_regions() {
    std::vector<Target> rest;
    for (const Target& target : draft_.targets) {
      // The memory of some Type 2 devices is left for the caches to share.
      const bool cached = target.type == 2 && draft_.allows("cache") && draft_.shape == Shape::kDirect;
      if (target.type != 1 && !(cached && dice_.chance(40))) {
        rest.push_back(target);
      } else if (cached) {
        cached_.push_back(target);
      }
    }
    while (!rest.empty()) {
      const Target last = rest.back();
      rest.pop_back();
      const bool paired = !rest.empty() && rest.back().host == last.host && last.type == 3 &&
                          rest.back().type == 3 && draft_.shape != Shape::kCascade && dice_.chance(60);
      add_region(last, paired ? rest.back().name : "");
      if (paired) rest.pop_back();
    }
  }

  Table& name_region(const Target& target, const std::string& partner) {
    region_ = fmt::format("r{}", regions_++);
    return draft_.script.add("region", region_)
        .quote("host", target.host)
        .set("targets", partner.empty() ? fmt::format(R"(["{}"])", target.name)
                                        : fmt::format(R"(["{}", "{}"])", partner, target.name));
  }

  void add_region(const Target& target, const std::string& partner) {
    Table& region = name_region(target, partner);
    const bool on_top_switch = draft_.shape == Shape::kSwitch || draft_.shape == Shape::kPool;
    if (on_top_switch && target.type == 3 && dice_.chance(draft_.focus == Focus::kManagement ? 80 : 40)) {
      region.quote("map", "mrd").quote("size", "64KiB").quote("mrd_size", "4KiB");
      if (target.host == "cpu") draft_.translated.push_back(region_);
    } else if (!partner.empty()) {
      region.set("granularity", dice_.pick({256, 1024, 4096}));
    }
    const char* footprint = dice_.pick({"8KiB", "8KiB", "64KiB"});
    add_source([&](Table& table) { table.quote("region", region_).quote("footprint", footprint); });
  }

  void add_caches() {
    const int footprint = dice_.pick({256, 1024, 8192});
    bool any = false;
    for (const Target& target : draft_.targets) {
      if (target.type == 3) continue;
      add_cache(target.name, "", footprint);
      any = true;
    }
    if (any && dice_.chance(80)) add_cache("cpu", "", footprint);
    for (const Target& target : cached_) {
      name_region(target, "");
      add_cache(target.name, region_, footprint);
      add_cache("cpu", region_, footprint);
    }
  }

  void add_cache(const std::string& from, const std::string& region, int footprint) {
    Table& source = add_source([&](Table& table) {
      table.quote("protocol", "cache").quote("from", from).set("footprint", footprint);
      if (!region.empty()) table.quote("region", region);
    });
    source.quote("read_as", dice_.pick({"mixed", "mixed", "RdShared", "RdAny", "RdOwn", "RdCurr"}));
    source.quote("write_as", dice_.pick({"mixed", "RdOwn"}));
    if (dice_.chance(30)) source.set("flush_every", 5);
  }

  void add_io(const Target& target) {
    const bool down = dice_.chance(50);
    Table& source = add_source([&](Table& table) {
      table.quote("protocol", "io")
          .quote("from", down ? target.host : target.name)
          .quote("footprint", "4KiB");
      if (down) table.quote("to", target.name);
    });
    source.set("payload", dice_.pick({4, 4, 64, 64, 64, 256, 512}));
  }

  Draft& draft_;
  Dice& dice_;
  unsigned sources_ = 0;
  unsigned regions_ = 0;
  std::string region_;  // The last.
  std::vector<Target> cached_;
};

}  // namespace

void add_traffic(Draft& draft) { TrafficPicker{draft}.pick(); }

}  // namespace flitlab::stimulus
