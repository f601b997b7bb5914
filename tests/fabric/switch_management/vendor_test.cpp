#include "fabric/switch_management/managed.h"
#include "wire/compact.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using Mrds = std::vector<cci::MrdEntry>;

cci::MrdEntry mrd_at(std::uint64_t base, std::uint16_t exponent = 12) {
  return {.base = base, .exponent = exponent, .target = 3, .attributes = 1};
}

TEST(SetMrd, ABatchIsTakenWholeOrNotAtAll) {
  Managed fabric;
  const Mrds before = fabric.mrds();
  ASSERT_EQ(before.size(), 4);
  const auto refusal = [&](const cci::MrdEntry& second) {
    return fabric.refusal(cci::kSetMrd, cci::MrdBatch{.entries = {mrd_at(0x2000, 13), second}});
  };
  EXPECT_THAT(refusal(mrd_at(0x3000)), HasSubstr("overlaps the MRD at 0x2000"));
  EXPECT_THAT(refusal(mrd_at(0x8000, 0x1000)), HasSubstr("must be an exponent from 12 to 52"));
  EXPECT_THAT(refusal(mrd_at(0x8100)), HasSubstr("multiples of 4 KiB"));
  EXPECT_THAT(refusal({.base = 0x8000, .exponent = 12, .target = 9}), HasSubstr("Port Number 9"));
  EXPECT_THAT(refusal({.base = 0x8000, .action = cci::MrdEntry::Action::kRemove}),
              HasSubstr("none with that base"));
  EXPECT_THAT(refusal({.base = 0x8100, .exponent = 12, .target = 2, .vcs = 1}),
              HasSubstr("multiples of 4 KiB"));
  EXPECT_EQ(fabric.mrds(), before);

  cci::MrdEntry gone = before[1];
  gone.action = cci::MrdEntry::Action::kRemove;
  ASSERT_EQ(fabric.order(cci::kSetMrd, cci::MrdBatch{.entries = {mrd_at(before[0].base, 13), gone}}),
            Code::kSuccess)
      << fabric.reason;
  EXPECT_THAT(fabric.mrds(), ElementsAre(mrd_at(before[0].base, 13), before[2], before[3]));
  const auto one = fabric.ask<cci::MrdList>(cci::kGetMrd, cci::GetMrd{.from = before[1].base});
  EXPECT_EQ(one.total, 3);
  EXPECT_THAT(one.entries, ElementsAre(mrd_at(before[0].base, 13)));
}

TEST(MrdGroup, NothingShowsUntilTheCommitAndOneGroupIsOpenAtATime) {
  Managed fabric;
  const auto stage = [&](std::uint16_t group, std::uint64_t base) {
    return fabric.order(cci::kStageMrd, cci::MrdBatch{group, {mrd_at(base)}});
  };
  EXPECT_EQ(stage(1, 0x1000), Code::kSuccess);
  EXPECT_EQ(stage(2, 0x2000), Code::kBusy);
  EXPECT_EQ(fabric.order(cci::kSetMrd, cci::MrdBatch{.entries = {mrd_at(0x2000)}}), Code::kBusy);
  EXPECT_EQ(fabric.order(cci::kAbortGroup, cci::Group{1}), Code::kSuccess);
  EXPECT_EQ(fabric.order(cci::kCommitGroup, cci::Group{1}), Code::kInvalidInput);

  EXPECT_EQ(stage(2, 0x2000), Code::kSuccess);
  EXPECT_EQ(stage(2, 0x2100), Code::kInvalidInput);
  EXPECT_EQ(fabric.order(cci::kCommitGroup, cci::Group{2}), Code::kInvalidInput);

  EXPECT_EQ(stage(3, 0x3000), Code::kSuccess);
  EXPECT_EQ(stage(3, 0x4000), Code::kSuccess);
  EXPECT_EQ(fabric.mrds().size(), 4);
  EXPECT_EQ(fabric.order(cci::kCommitGroup, cci::Group{3}), Code::kSuccess);
  EXPECT_EQ(fabric.mrds().size(), 6);
}

/// Each remap moves all four MRDs to a place of its own, so a translation tells which remap it is of. It
/// gives the translations that are of an earlier one than some translation before them.
std::uint64_t torn_translations(unsigned remaps, bool atomic) {
  constexpr std::uint64_t kStride = 0x4000;
  Managed fabric{traffic(1'000'000'000,
                         {"traffic.a.outstanding=16", "traffic.b.requests=1", "switch.sw.tlb_walk=100ns"})};
  Mrds mrds = fabric.mrds();
  std::uint64_t latest = 0;
  std::uint64_t torn = 0;
  std::uint64_t seen = 0;
  fabric.sw().vcs(0).mem().mrtu().watch([&](const sw::Mrd& mrd) {
    const std::uint64_t remap = mrd.target_base / kStride;
    torn += remap < latest ? 1 : 0;
    seen += remap > latest ? 1 : 0;
    latest = std::max(latest, remap);
  });
  for (unsigned remap = 1; remap <= remaps; ++remap) {
    for (cci::MrdEntry& mrd : mrds) {
      mrd.target_base += kStride;
      EXPECT_EQ(fabric.order(atomic ? cci::kStageMrd : cci::kSetMrd, cci::MrdBatch{1, {mrd}}),
                Code::kSuccess);
    }
    const Instant asked = fabric.now();
    EXPECT_EQ(fabric.order(cci::kCommitGroup, cci::Group{1}), atomic ? Code::kSuccess : Code::kInvalidInput);
    EXPECT_LE(fabric.now() - asked, 500ns);
  }
  EXPECT_GE(seen, remaps - 1);
  EXPECT_EQ(fabric.system().stats[0].data_errors + fabric.system().stats[0].failed, 0);
  return torn;
}

TEST(MrdGroup, AThousandRemapsUnderTrafficTearNoTranslation) { EXPECT_EQ(torn_translations(1000, true), 0); }
TEST(MrdGroup, TheSameRemapsOneByOneDo) { EXPECT_GT(torn_translations(20, false), 0); }

TEST(ManagementPriority, WithoutItARemapWaitsAndTranslationsGoStale) {
  const auto run = [](const Settings& settings) {
    return fabric::Simulation{
        formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/management/stale-translation.toml", settings)
            .value()}
        .run();
  };
  EXPECT_THAT(run({}).problems, ElementsAre(HasSubstr("stale translation")));
  EXPECT_TRUE(run({"switch.sw.management_priority=true", "manager.fm.deadline=500ns"}).ok);
  EXPECT_TRUE(run({"traffic.load.outstanding=4"}).ok);
}

TEST(AccessRegisters, ABatchActsInOrderOrNotAtAll) {
  using Space = cci::RegisterAccess::Space;
  Managed fabric;
  constexpr std::uint32_t kHdmGlobalControl = 0x1204;
  const cci::RegisterAccess read{.vcs = 1, .space = Space::kComponent, .offset = kHdmGlobalControl};
  const auto before =
      fabric.ask<cci::RegisterBatch>(cci::kAccessRegisters, cci::RegisterBatch{{read}}).accesses.at(0).value;
  cci::RegisterAccess write = read;
  write.write = 1;
  write.value = before ^ 1U;
  EXPECT_THAT(fabric.refusal(cci::kAccessRegisters, cci::RegisterBatch{{write, {.offset = 0x1000}}}),
              HasSubstr("offset 0x1000"));
  const auto done = fabric
                        .ask<cci::RegisterBatch>(cci::kAccessRegisters,
                                                 cci::RegisterBatch{{read, write, read, {.vppb = 1}}})
                        .accesses;
  ASSERT_EQ(done.size(), 4);
  EXPECT_EQ(done[0].value, before);
  EXPECT_EQ(done[2].value, before ^ 1U);
  EXPECT_EQ(done[3].value, 0x0003'F1AB);
}

TEST(Health, TheTlbIsOfTheLastSecondAndARemovedDeviceHasNoSignal) {
  Managed fabric{traffic(1000, {R"(fault.out={ link = "nic", kind = "remove", at = "900ms" })"})};
  fabric.pass(100ms);
  auto health = fabric.ask<cci::Health>(cci::kGetHealth);
  EXPECT_EQ(health.tlb_lookups, 1000);
  EXPECT_EQ(health.tlb_misses, fabric.sw().vcs(0).mem().mrtu().counters().misses);
  EXPECT_EQ(to_hex(wire::pack(health.links)), "00000100020003000500");
  fabric.pass(1s);
  health = fabric.ask<cci::Health>(cci::kGetHealth);
  EXPECT_EQ(health.tlb_lookups, 0);
  EXPECT_EQ(to_hex(wire::pack(health.links)), "00000100020003000502");
}

/// What host a gets back for a compact message: type, source, destination and payload, in hex.
std::string compact_answer(Managed& fabric, std::uint8_t destination, std::uint8_t type,
                           const Bytes& payload = {}) {
  host::Host& host = *fabric.system().hosts[0];
  const auto answer = std::make_shared<std::string>("none");
  host.on_vendor_message([answer](std::size_t /*port*/, const wire::Tlp& tlp) {
    const wire::compact::Message message = wire::compact::decode(tlp).value();
    *answer =
        to_hex(Bytes{message.type, message.source, message.destination}) + " " + to_hex(message.payload);
  });
  const wire::compact::Message request{.target = wire::make_bdf(1, 0, 0),
                                       .source = 0x20,
                                       .destination = destination,
                                       .type = type,
                                       .payload = payload};
  host.ports()[0].send(to_tlp(request, 0x1D93));
  fabric.settle();
  return *answer;
}

TEST(CompactManagement, ItsThreeTypesAreServedIfTheDestinationMatches) {
  const wire::Tlp probe = to_tlp(
      wire::compact::Message{.target = wire::make_bdf(1, 0, 0), .source = 0x20, .destination = 8, .type = 1},
      0x1D93);
  EXPECT_EQ(to_hex(encode(probe)), "3200000000000a7f01001d9320080100");

  Managed fabric{Settings{"switch.sw.compact_management=true"}};
  EXPECT_EQ(compact_answer(fabric, 8, 1), "810820 00abf1020000");
  EXPECT_EQ(compact_answer(fabric, 8, 2), "820820 00");
  EXPECT_EQ(compact_answer(fabric, 9, 1), "none");
  EXPECT_EQ(compact_answer(fabric, 8, 4), "840820 03");
  EXPECT_EQ(compact_answer(fabric, 8, 2, wire::pack(cci::MrdBatch{.entries = {mrd_at(0x1000, 11)}})),
            "820820 02");
  EXPECT_EQ(compact_answer(fabric, 8, 2, wire::pack(cci::MrdBatch{.entries = {mrd_at(0x1000)}})),
            "820820 00");
  EXPECT_EQ(compact_answer(fabric, 8, 3, wire::pack(cci::GetMrd{})),
            "830820 000500000001000000" + to_hex(wire::pack(mrd_at(0x1000))));
  EXPECT_THAT(fabric.finish().deviations, ElementsAre(HasSubstr("compact_management")));

  Managed plain;
  EXPECT_EQ(compact_answer(plain, 8, 1), "none");
}

TEST(Eids, TwoPartsCannotShareOne) {
  const auto refusal = [](const Settings& settings) {
    return formats::parse_scenario(kTwoHosts, "s.toml", settings).error().cause;
  };
  EXPECT_THAT(refusal({"switch.sw.eid=9", "device.sld.eid=9"}),
              HasSubstr("'sw' and 'sld' would both have EID 9"));
  EXPECT_THAT(refusal({"switch.sw.drop_probes=true"}), HasSubstr("no effect"));
  EXPECT_EQ(Managed::described({"device.sld.eid=8"}).switches[0].config.eid, 9);
}

}  // namespace
}  // namespace flitlab::testing
