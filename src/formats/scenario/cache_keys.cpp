#include "formats/scenario/cache_keys.h"

#include <limits>

namespace flitlab::formats::scenario {
namespace {

using namespace std::chrono_literals;

Type<coherence::PlantedBug> planted_bug() {
  using enum coherence::PlantedBug;
  return choice<coherence::PlantedBug>(
      {{"none", kNone}, {"skip-invalidation", kSkipInvalidation}, {"lose-write-back", kLoseWriteBack}});
}

Type<std::optional<std::uint64_t>> ordinal() {
  return optional(integer<std::uint64_t>(1, std::numeric_limits<std::int64_t>::max()), "never");
}

/// `C` is a cache's configuration, or is derived from one.
template <typename C>
Keys<C> own_cache_keys() {
  using enum coherence::CleanEviction;
  using Clean = coherence::CleanEviction;
  return Keys<C>{}
      .template add<std::uint64_t>("cache_size", &C::size, size(kLineBytes, std::uint64_t{64} << 20U),
                                   "Of its cache: a whole number of sets.")
      .template add<unsigned>("cache_ways", &C::ways, integer(1, 64), "Lines in a set of its cache.")
      .template add<Duration>("cache_latency", &C::latency, duration({}, 1ms), "Of a look-up in its cache.")
      .template add<Clean>("clean_eviction", &C::clean_eviction,
                           choice<Clean>({{"no-data", kNoData}, {"data", kWithData}, {"silent", kSilent}}),
                           "CleanEvictNoData, CleanEvict for an Exclusive line, or no message.");
}

}  // namespace

Keys<host::CacheConfig> host_cache_keys() {
  using C = host::CacheConfig;
  return Keys<C>{}
      .include(own_cache_keys<coherence::CacheConfig>(), &C::cpu)
      .add("home_latency", &C::home_latency, duration({}, 1ms), "Of the home agent, for each message.")
      .add("dram_latency", &C::dram_latency, duration({}, 1ms), "Of the memory behind the home agent.")
      .add("planted_bug", &C::bug, planted_bug(), "A mistake of the home agent, for the checks to catch.")
      .add("tagged_writeback", &C::tagged_writeback, boolean(),
           "Vendor option: it can push lines to devices under Coherency Tags.")
      .add("coherency_timeout", &C::coherency_timeout, duration(1ns, 10ms),
           "How long a tagged write-back waits for its completion.");
}

Keys<sw::CacheConfig> switch_cache_keys() {
  using C = sw::CacheConfig;
  return Keys<C>{}
      .add("cache_latency", &C::latency, duration({}, 1ms),
           "Through the CXL.cache pipeline, ports and look-up excluded.")
      .add("coherency", &C::coherency,
           choice<sw::Coherency>({{"host", sw::Coherency::kHost}, {"switch", sw::Coherency::kSwitch}}),
           "Who snoops the caches below. While the host does, the coherency engine follows and checks.")
      .add("filter_protocol", &C::protocol,
           choice<sw::FilterProtocol>(
               {{"mesi", sw::FilterProtocol::kMesi}, {"moesi", sw::FilterProtocol::kMoesi}}),
           "With MOESI, an engine that snoops keeps a dirty line while caches share it.")
      .add("filter_entries", &C::filter_entries, integer(1, 1 << 20),
           "Lines in each virtual switch's snoop filter.")
      .add("filter_ways", &C::filter_ways, integer(1, 64), "Entries in a set of the snoop filter.")
      .add("filter_lookup", &C::lookup, duration({}, 1ms), "What a look-up in the snoop filter takes.")
      .add("filter_busy_lookup", &C::busy_lookup, duration({}, 1ms),
           "What it takes past `filter_busy_snoops`.")
      .add("filter_busy_snoops", &C::busy_snoops, integer(0, 4096),
           "Snoops in flight that do not slow the filter.")
      .add("planted_bug", &C::bug, planted_bug(),
           "A mistake of an engine that snoops, for the checks to catch.")
      .add("tagged_writeback", &C::tagged_writeback, boolean(),
           "Vendor option: it takes Coherency Tags off write-backs, and sends them on Tag Buses.")
      .add("tag_skew", &C::tag_skew, duration({}, 1ms),
           "How much longer a Tag Bus takes than the link beside it.");
}

Keys<device::CacheConfig> device_cache_keys() {
  using C = device::CacheConfig;
  return own_cache_keys<C>()
      .add("bias", &C::bias,
           choice<device::Bias>({{"host", device::Bias::kHost}, {"device", device::Bias::kDevice}}),
           "Type 2: its memory stays in Host bias, or each line flips to whoever uses it.")
      .add("tagged_writeback", &C::tagged_writeback, boolean(),
           "Vendor option: it takes the lines that its host pushes.")
      .add("tag_window", &C::tag_window, duration(1ns, 1ms),
           "With this much skew or more, it cannot pair a tag with its payload.");
}

Keys<traffic::CacheConfig> traffic_cache_keys() {
  using C = traffic::CacheConfig;
  using traffic::ReadAs;
  using traffic::WriteAs;
  return Keys<C>{}
      .add("read_as", &C::read_as,
           choice<ReadAs>({{"RdShared", ReadAs::kRdShared},
                           {"RdAny", ReadAs::kRdAny},
                           {"RdOwn", ReadAs::kRdOwn},
                           {"RdCurr", ReadAs::kRdCurr},
                           {"mixed", ReadAs::kMixed}}),
           "CXL.cache: the request of a read that misses.")
      .add("write_as", &C::write_as,
           choice<WriteAs>({{"RdOwn", WriteAs::kRdOwn},
                            {"ItoMWr", WriteAs::kItoMWr},
                            {"MemWr", WriteAs::kMemWr},
                            {"WrInv", WriteAs::kWrInv},
                            {"WOWrInvF", WriteAs::kWoWrInvF},
                            {"mixed", WriteAs::kMixed},
                            {"push", WriteAs::kPush}}),
           "CXL.cache: the request of a write that misses. A push is a `tagged_writeback` from a host `to` a "
           "device.")
      .add("footprint_offset", &C::offset, size(0, host::kCoherentMemory - kLineBytes),
           "CXL.cache: where the footprint begins in the host's memory. A multiple of 64.")
      .add("flush_every", &C::flush_every, ordinal(),
           "CXL.cache: a CLFlush of its line follows each such request.")
      .add("poison_every", &C::poison_every, ordinal(), "CXL.cache: each such write is poisoned.")
      .add("wrong_tag_at", &C::wrong_tag_at, ordinal(), "CXL.cache: the push whose tag has a wrong address.")
      .add("sequence_gap_at", &C::sequence_gap_at, ordinal(),
           "CXL.cache: the push that skips a sequence number.");
}

}  // namespace flitlab::formats::scenario
