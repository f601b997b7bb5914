#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabric/description.h"
#include "formats/scenario/key.h"
#include "formats/scenario/manager_draft.h"
#include "formats/scenario/types.h"
#include "formats/workload/options.h"

namespace flitlab::formats::scenario {

/// A scenario as written: each value is sound by itself, but names are still names and counts still counts.
/// It points into the document that it was read from.
struct Draft {
  struct Host {
    host::Config config;
    sw::Tenant tenant;
    std::vector<Reference> binds;
  };
  struct Device {
    std::optional<unsigned> count;
    device::Config config;
  };
  struct Link {
    std::vector<Reference> between;
    fabric::Description::End dsp;
    fabric::Description::End usp;
    phy::ChannelConfig channel;
  };
  struct Mrd {
    std::uint64_t offset = 0;
    std::optional<std::uint64_t> size;
    std::optional<std::uint64_t> size_field;
    std::optional<Reference> target;
    std::optional<std::uint64_t> target_base;
    bool writable = true;
    bool secure = false;
    bool cacheable = true;
    std::optional<Duration> at;
  };
  struct Region {
    Reference host;
    std::vector<Reference> targets;
    std::optional<unsigned> ways;
    unsigned granularity = fabric::Description::Region{}.granularity;
    std::vector<std::uint64_t> xor_maps;
    bool by_mrds = false;
    std::optional<std::uint64_t> size;
    std::optional<std::uint64_t> mrd_size;
    std::vector<Mrd> mrds;
    bool hot_add = false;
  };
  struct Traffic {
    traffic::Protocol protocol = traffic::Protocol::kMem;
    std::optional<Reference> region;
    std::optional<Reference> from;
    std::optional<Reference> to;
    traffic::Config config;
    traffic::IoConfig io;
    traffic::CacheConfig cache;
    workload::Options trace;
  };
  struct Fault {
    std::optional<Reference> link;
    fault::Fault fault;
  };

  std::string file;  ///< The scenario's own.
  unsigned format = 1;
  std::uint64_t seed = fabric::Description{}.seed;
  std::vector<Named<Host>> hosts;
  std::vector<Named<sw::Config>> switches;
  std::vector<Named<Device>> devices;
  std::vector<Named<Link>> links;
  std::vector<Named<Region>> regions;
  std::vector<Named<Traffic>> traffic;
  std::vector<Named<Fault>> faults;
  std::vector<Named<ManagerDraft>> managers;
};

/// Every key of a scenario.
Keys<Draft> scenario_keys();
/// Changes only what `table` speaks of.
Expected<> read_link(const Node& table, Draft::Link& link);

}  // namespace flitlab::formats::scenario
