#include "regs/hdm_decoders.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "support/vectors.h"

namespace flitlab::regs {
namespace {

using testing::number;
using Owner = HdmDecoders::Owner;

constexpr std::uint64_t kGiB = std::uint64_t{1} << 30U;
constexpr std::uint32_t kAll = 0xFFFF'FFFF;
constexpr std::uint32_t kLock = 1U << 8U;
constexpr std::uint32_t kCommit = 1U << 9U;
constexpr std::uint32_t kCommitted = 1U << 10U;
constexpr std::uint32_t kError = 1U << 11U;

struct Setting {
  std::uint64_t base = 4 * kGiB;
  std::uint64_t size = kGiB;
  std::uint64_t iw = 0;
  std::uint64_t ig = 0;
  std::uint64_t targets_or_skip = 0;
  std::uint32_t flags = kLock | kCommit;
};

/// Gives Committed and Error Not Committed.
std::uint32_t program(HdmDecoders& hdm, unsigned index, const Setting& setting) {
  const auto write64 = [&](unsigned offset, std::uint64_t value) {
    hdm.write(0x20 * index + offset, static_cast<std::uint32_t>(value), kAll);
    hdm.write(0x20 * index + offset + 4, static_cast<std::uint32_t>(value >> 32U), kAll);
  };
  write64(0x10, setting.base);
  write64(0x18, setting.size);
  write64(0x24, setting.targets_or_skip);
  hdm.write(0x20 * index + 0x20, static_cast<std::uint32_t>(setting.iw << 4U | setting.ig) | setting.flags,
            kAll);
  return hdm.read(0x20 * index + 0x20) & (kCommitted | kError);
}

std::uint32_t try_first(Owner owner, const Setting& setting) {
  HdmDecoders hdm{owner};
  return program(hdm, 0, setting);
}

Setting setting_of(const nlohmann::json& decoder) {
  return {.base = number(decoder.at("base")),
          .size = number(decoder.at("size")),
          .iw = number(decoder.at("iw")),
          .ig = number(decoder.at("ig")),
          .targets_or_skip = decoder.contains("dpa_skip") ? number(decoder.at("dpa_skip")) : 0};
}

TEST(Interleave, AgreesWithPlainDivisionForEveryEncoding) {
  Random random{1};
  for (const unsigned ways : {1U, 2U, 3U, 4U, 6U, 8U, 12U, 16U}) {
    for (std::uint64_t granularity = 256; granularity <= 16384; granularity *= 2) {
      const Interleave interleave = Interleave::of(ways, granularity).value();
      ASSERT_EQ(Interleave::from_fields(interleave.iw(), interleave.ig()), interleave);
      for (int i = 0; i < 100; ++i) {
        const std::uint64_t at = random.next() >> 12U;
        ASSERT_EQ(interleave.way(Hpa{at}), at / granularity % ways);
        ASSERT_EQ(interleave.offset_in_target(at),
                  at / (granularity * ways) * granularity + at % granularity);
      }
    }
  }
}

TEST(Interleave, HasNoOtherWaysOrGranularities) {
  for (const unsigned ways : {0U, 5U, 9U, 24U, 32U, 256U}) EXPECT_FALSE(Interleave::of(ways, 256)) << ways;
  for (const unsigned bytes : {0U, 128U, 768U, 32768U}) EXPECT_FALSE(Interleave::of(2, bytes)) << bytes;
}

TEST(HdmDecoders, DeviceLaysEachDecoderAfterTheShareOfTheLast) {
  HdmDecoders hdm{Owner::kDevice};
  ASSERT_EQ(program(hdm, 0, {.base = 32 * kGiB, .size = 32 * kGiB, .iw = 3, .ig = 1}), kCommitted);
  ASSERT_EQ(program(hdm, 1, {.base = 128 * kGiB, .size = 4 * kGiB, .iw = 3, .ig = 1}), kCommitted);
  EXPECT_EQ(hdm.committed().at(1).translate(Hpa{0x20'4000'0404}), Dpa{0x1'0800'0004});
}

TEST(HdmDecoders, LockOnCommitChecksOrderAndOverlap) {
  HdmDecoders hdm{Owner::kDevice};
  EXPECT_EQ(program(hdm, 1, {.base = 5 * kGiB}), kError);
  EXPECT_EQ(program(hdm, 0, {}), kCommitted);
  EXPECT_EQ(program(hdm, 1, {.base = 5 * kGiB}), kError) << "Commit has to rise";
  EXPECT_EQ(program(hdm, 1, {.flags = 0}), 0U);
  EXPECT_EQ(program(hdm, 1, {.base = 5 * kGiB - kHdmUnit}), kError);
  EXPECT_EQ(program(hdm, 1, {.flags = 0}), 0U);
  EXPECT_EQ(program(hdm, 1, {.base = 5 * kGiB}), kCommitted);
}

TEST(HdmDecoders, LockOnCommitChecksWrapTargetsAndThirds) {
  EXPECT_EQ(try_first(Owner::kDevice, {.base = 0 - kGiB, .size = 2 * kGiB}), kError);
  EXPECT_EQ(try_first(Owner::kSwitch, {.iw = 1, .targets_or_skip = 0x0505}), kError);
  EXPECT_EQ(try_first(Owner::kSwitch, {.iw = 1, .targets_or_skip = 0x0505, .flags = kCommit}), kCommitted);
  EXPECT_EQ(try_first(Owner::kDevice, {.size = kGiB, .iw = 8}), kError);
  EXPECT_EQ(try_first(Owner::kDevice, {.size = 3 * kGiB, .iw = 8}), kCommitted);
}

TEST(HdmDecoders, SwitchCommitsNeitherThreeNorSixteenWays) {
  EXPECT_EQ(try_first(Owner::kSwitch, {.size = 3 * kGiB, .iw = 8, .targets_or_skip = 0x03'0201}), kError);
  EXPECT_EQ(try_first(Owner::kSwitch, {.iw = 4, .flags = kCommit}), kError);
}

TEST(HdmDecoders, OnlyAnUnlockedDecoderCanBeTakenBack) {
  HdmDecoders hdm{Owner::kDevice};
  program(hdm, 0, {});
  program(hdm, 1, {.base = 8 * kGiB, .flags = kCommit});
  EXPECT_EQ(program(hdm, 0, {.base = 0, .flags = 0}), kCommitted);
  EXPECT_EQ(program(hdm, 1, {.flags = 0}), 0U);
  ASSERT_EQ(hdm.committed().size(), 1U);
  EXPECT_EQ(hdm.committed()[0].range.base, Hpa{4 * kGiB});
}

TEST(HdmDecoders, SizeZeroCommitsAndMatchesNothing) {
  HdmDecoders hdm{Owner::kDevice};
  EXPECT_EQ(program(hdm, 0, {.size = 0}), kCommitted);
  EXPECT_FALSE(hdm.committed().at(0).range.contains(Hpa{4 * kGiB}));
}

TEST(HdmVectors, Device) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  for (const auto& vector : vectors.at("hdm_device")) {
    SCOPED_TRACE(vector.at("id").get<std::string>());
    HdmDecoders hdm{Owner::kDevice};
    unsigned index = 0;
    for (const auto& decoder : vector.at("decoders"))
      ASSERT_EQ(program(hdm, index++, setting_of(decoder)), kCommitted);
    const Hpa address{number(vector.at("hpa"))};
    const std::vector<Decoder> decoders = hdm.committed();
    const auto hit =
        std::ranges::find_if(decoders, [&](const Decoder& d) { return d.range.contains(address); });
    const auto& expected = vector.at("expect");
    ASSERT_EQ(hit == decoders.end(), expected.at("decoder").is_null());
    if (hit == decoders.end()) continue;
    EXPECT_EQ(hit - decoders.begin(), expected.at("decoder").get<int>());
    EXPECT_EQ(hit->translate(address), Dpa{number(expected.at("dpa"))});
  }
}

TEST(HdmVectors, Port) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  for (const auto& vector : vectors.at("hdm_port")) {
    SCOPED_TRACE(vector.at("id").get<std::string>());
    Setting setting = setting_of(vector.at("decoder"));
    unsigned way = 0;
    for (const auto& port : vector.at("decoder").at("targets"))
      setting.targets_or_skip |= number(port) << (8 * way++);
    HdmDecoders hdm{Owner::kSwitch};
    ASSERT_EQ(program(hdm, 0, setting), kCommitted);
    const Decoder decoder = hdm.committed().at(0);
    const Hpa address{number(vector.at("hpa"))};
    EXPECT_TRUE(decoder.range.contains(address));
    EXPECT_EQ(decoder.range.interleave.way(address), number(vector.at("expect").at("way")));
    EXPECT_EQ(decoder.targets.at(decoder.range.interleave.way(address)),
              number(vector.at("expect").at("port")));
  }
}

TEST(HdmVectors, Region) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  for (const auto& vector : vectors.at("region")) {
    SCOPED_TRACE(vector.at("id").get<std::string>());
    const Interleave whole =
        Interleave::from_fields(number(vector.at("iw")), number(vector.at("ig"))).value();
    const Hpa address{number(vector.at("hpa_offset"))};
    unsigned position = whole.way(address);
    if (vector.at("arithmetic") == "xor") {
      // The host's choice of bridge replaces the low part of the position.
      const auto bridges = vector.at("host_bridge_ways").get<unsigned>();
      std::vector<std::uint64_t> maps;
      for (const auto& map : vector.at("xormaps")) maps.push_back(number(map));
      position =
          position / bridges * bridges + Interleave::of(bridges, whole.granularity())->xor_way(address, maps);
    }
    EXPECT_EQ(position, number(vector.at("expect").at("position")));
    EXPECT_EQ(whole.offset_in_target(raw(address)), number(vector.at("expect").at("dpa_offset")));
  }
}

}  // namespace
}  // namespace flitlab::regs
