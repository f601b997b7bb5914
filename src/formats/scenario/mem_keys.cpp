#include "formats/scenario/mem_keys.h"

#include <bit>
#include <limits>

#include "formats/quantity.h"
#include "formats/scenario/limits.h"

namespace flitlab::formats::scenario {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kPage = std::uint64_t{1} << sw::Mrd::kMinExponent;

/// It is never rounded.
Type<std::uint64_t> mrd_size() {
  Type<std::uint64_t> type = size(kPage, kPiB);
  type.values = R"(a power of two from "4KiB" to "1PiB")";
  type.read = [read = type.read](const Node& node, std::uint64_t& bytes) {
    return read(node, bytes).and_then([&]() -> Expected<> {
      if (std::has_single_bit(bytes)) return {};
      return node.refuse("an MRD's size is a power of two, and {} is none; the nearest are {} and {}",
                         node.describe(), format_bytes(std::bit_floor(bytes)),
                         format_bytes(std::bit_ceil(bytes)));
    });
  };
  return type;
}

Keys<Draft::Mrd> mrd_keys() {
  using C = Draft::Mrd;
  return Keys<C>{}
      .add("offset", &C::offset, size(0, kPiB),
           "Of its base, from the start of the region. A multiple of 4 KiB.")
      .add("size", &C::size, optional(mrd_size(), "the region's `mrd_size`"), "What it maps.")
      .add("size_field", &C::size_field,
           optional(integer<std::uint64_t>(0, std::numeric_limits<std::int64_t>::max()),
                    "the exponent of `size`"),
           "Written to the 12-bit Size field unchecked, as faulty software would.")
      .add("target", &C::target, optional(name_of("a device"), "the first"), "One of the region's targets.")
      .add("target_base", &C::target_base, optional(size(0, kPiB), "its `offset`"),
           "Where it lies in the target. A multiple of 4 KiB.")
      .add("writable", &C::writable, boolean(), "False: a write is dropped, as an access violation.")
      .add("secure", &C::secure, boolean(), "Only a `trusted` host gets through.")
      .add("cacheable", &C::cacheable, boolean(),
           "False: the forwarded request says that the host keeps no copy.")
      .add("at", &C::at, optional(duration({}, 100s), "there from the start"),
           "When it is set, after the traffic has started. It replaces one with the same base.");
}

}  // namespace

Keys<sw::MemConfig> switch_mem_keys() {
  using C = sw::MemConfig;
  return Keys<C>{}
      .add("mem_latency", &C::latency, duration({}, 1ms), "Through the CXL.mem pipeline, ports excluded.")
      .add("tlb_sets", &C::tlb_sets, integer(1, 4096), "Of each virtual switch's TLB.")
      .add("tlb_ways", &C::tlb_ways, integer(1, 16), "Entries in a set, each of one whole MRD.")
      .add("tlb_levels", &C::levels, integer_among({1, 2, 4, 5, 8}),
           "Of the MRD table, which share 40 address bits evenly.")
      .add("tlb_walk", &C::walk, duration({}, 1ms),
           "What a miss costs that goes through all the levels of the MRD table.")
      .add("tlb_invalidation", &C::invalidation, duration({}, 1ms),
           "From the start of an MRD's update until it takes effect.")
      .add("deadlines", &C::deadlines, boolean(), "Holds reads and MRD updates to the next two.")
      .add("read_deadline", &C::read_deadline, duration(1ns, 1s),
           "A read that takes longer is aborted with poison.")
      .add("update_deadline", &C::update_deadline, duration(1ns, 1s),
           "An update that takes longer raises an uncorrectable error.");
}

Keys<Draft::Region> region_keys() {
  using C = Draft::Region;
  return Keys<C>{}
      .add("host", &C::host, name_of("a host"), "Whose address space the region is in.")
      .add("targets", &C::targets,
           list(name_of("a device"), 1, kMaxParts, R"(devices or logical devices, as in ["mem0", "mem1.2"])"),
           "Each starts out bound to its host, and is in no other of its regions. An MLD stands for all its "
           "logical devices.")
      .add("hot_add", &C::hot_add, boolean(),
           "The targets start out unbound, or as another host's. The region and its traffic wait until a "
           "manager has bound them all.")
      .add("map", &C::by_mrds, choice<bool>({{"hdm", false}, {"mrd", true}}),
           "By HDM decoders, or by the MRDs of the targets' switch.")
      .add("ways", &C::ways,
           optional(integer_among({1, 2, 3, 4, 6, 8, 12, 16}),
                    "the largest of 8, 4, 2 and 1 that divides their number"),
           "HDM: targets in an interleave set. With more targets than ways, sets follow one another.")
      .add("granularity", &C::granularity, granularity(),
           "HDM: bytes on one target before the next takes over.")
      .add("xor_maps", &C::xor_maps,
           list(integer<std::uint64_t>(1, (std::int64_t{1} << 52U) - 1), 0, 4,
                "up to four bit masks, as in [0x10100]"),
           "HDM: bit i of a root port's index is the parity of the address under map i. Without any, the "
           "host counts modulo its ways.")
      .add("size", &C::size, optional(size(kPage, kPiB), "as much of each target as the smallest has"),
           "MRD: of the region.")
      .add("mrd_size", &C::mrd_size, optional(mrd_size(), "the largest that tiles the region"),
           "MRD: of each descriptor. Unless `mrds` lists them, they cover the region and go to the targets "
           "in turn.")
      .add("mrds", &C::mrds,
           list(table(mrd_keys()), 0, sw::MrdTable::kMaxSize,
                R"(tables, as in [{ offset = 0, size = "4KiB" }])"),
           "MRD: the descriptors, one by one. They may leave holes, and may not overlap.");
}

}  // namespace flitlab::formats::scenario
