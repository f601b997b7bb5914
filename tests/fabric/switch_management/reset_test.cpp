#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "fabric/switch_management/managed.h"
#include "formats/state_files.h"
#include "switch/mgmt/saved_state.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using Scope = cci::Reset::Scope;
namespace fs = std::filesystem;

const cci::MrdBatch& extra_mrd() {
  static const cci::MrdBatch batch{.entries = {{.base = 0x1000, .exponent = 12, .target = 3}}};
  return batch;
}

std::uint64_t answered(Managed& fabric) {
  std::uint64_t all = 0;
  for (const traffic::Stats& stats : fabric.system().stats) all += stats.answered();
  return all;
}

Settings with_dma() {
  return traffic(
      20'000,
      {R"(traffic.dma={ protocol = "io", from = "sld", to = "a", requests = 20000, reads = 1, writes = 1 })"});
}

TEST(PrepareForReset, NothingIsAdmittedUntilResume) {
  Managed fabric{with_dma()};
  const auto ready = fabric.ask<cci::Ready>(cci::kPrepareForReset);
  EXPECT_EQ(ready.bindings, 3);
  EXPECT_EQ(ready.mrds, 4);
  fabric.pass(5us);
  const std::uint64_t before = answered(fabric);
  fabric.pass(100us);
  EXPECT_EQ(answered(fabric), before);
  EXPECT_LT(before, 30'000);
  EXPECT_THAT(fabric.refusal(cci::kSetMrd, extra_mrd(), Code::kBusy), HasSubstr("prepared for a reset"));
  EXPECT_EQ(fabric.order(cci::kBind, cci::Bind{0, 2, 5}), Code::kBusy);
  ASSERT_EQ(fabric.order(cci::kResume), Code::kSuccess);
  const fabric::Results results = fabric.finish();
  EXPECT_TRUE(results.ok) << ::testing::PrintToString(results.problems);
}

TEST(GracefulReset, TheFabricComesBackAsSavedAndNoRequestFails) {
  Managed fabric{traffic(20'000)};
  ASSERT_EQ(fabric.order(cci::kSetMrd, extra_mrd()), Code::kSuccess);
  ASSERT_EQ(fabric.order(cci::kBind, cci::Bind{1, 1, 2, 2}), Code::kSuccess);
  ASSERT_EQ(fabric.order(cci::kPrepareForReset), Code::kSuccess) << fabric.reason;
  ASSERT_LT(answered(fabric), 40'000);
  ASSERT_EQ(fabric.order(cci::kReset, cci::Reset{}), Code::kSuccess);
  const fabric::Results results = fabric.finish();
  EXPECT_TRUE(results.ok) << ::testing::PrintToString(results.problems);
  EXPECT_TRUE(std::ranges::all_of(fabric.system().links,
                                  [](const auto& link) { return link.dsp->went_down().has_value(); }));
  EXPECT_EQ(fabric.bindings(1), "0302010003020200");
  EXPECT_EQ(fabric.mrds().size(), 5);
}

TEST(Reset, WithoutPreparingItLosesChangesAndGivesNoHostAnothersData) {
  Managed fabric;
  EXPECT_THAT(fabric.refusal(cci::kReset, cci::Reset{Scope::kKeepLinks}),
              HasSubstr("needs Prepare for Reset"));
  ASSERT_EQ(fabric.order(cci::kSetMrd, extra_mrd()), Code::kSuccess);
  ASSERT_EQ(fabric.order(cci::kUnbind, cci::Unbind{1, 0}), Code::kSuccess) << fabric.reason;
  ASSERT_EQ(fabric.order(cci::kBind, cci::Bind{0, 2, 2, 1}), Code::kSuccess) << fabric.reason;
  ASSERT_EQ(fabric.order(cci::kReset, cci::Reset{}), Code::kSuccess);
  fabric.settle();
  EXPECT_EQ(fabric.mrds().size(), 4);
  EXPECT_EQ(fabric.bindings(0), "030200000203ff000000ff00");
  EXPECT_EQ(fabric.bindings(1), "0000ff000000ff00");
}

TEST(Reset, WhatItCutsShortInItsSanitizeIsClearedByTheNextBind) {
  Managed fabric{Settings{"device.mld.sanitize_time=1ms"}};
  ASSERT_EQ(fabric.order(cci::kUnbind, cci::Unbind{1, 0}), Code::kSuccess);
  ASSERT_EQ(fabric.call(cci::kBind, cci::Bind{0, 2, 2, 1}).code, Code::kBackgroundStarted);
  fabric.pass(100us);
  ASSERT_EQ(fabric.order(cci::kReset, cci::Reset{}), Code::kSuccess);
  fabric.pass(11us);
  ASSERT_EQ(fabric.order(cci::kUnbind, cci::Unbind{0, 1, cci::Unbind::Option::kSurprise}), Code::kSuccess)
      << fabric.reason;
  fabric.settle();
  EXPECT_EQ(fabric.bindings(1), "0000ff000000ff00");
  ASSERT_EQ(fabric.order(cci::kBind, cci::Bind{1, 0, 2, 1}), Code::kSuccess) << fabric.reason;
  EXPECT_FALSE(fabric.system().devices[0]->memory().store(1).disabled());
}

TEST(PrepareForReset, ItSavesAChangeThatWasTakenBeforeIt) {
  Managed fabric{Settings{"switch.sw.tlb_invalidation=1us"}};
  fabric.sw().endpoint().component().cci().submit(
      {.opcode = cci::kSetMrd.opcode, .payload = wire::pack(extra_mrd())}, {},
      [](const cci::Message& response) { EXPECT_EQ(response.code, Code::kSuccess); });
  EXPECT_EQ(fabric.ask<cci::Ready>(cci::kPrepareForReset).mrds, 5);
}

TEST(PrepareForReset, AHostThatEnumeratesMeanwhileReachesItsRegisters) {
  Managed fabric;
  ASSERT_EQ(fabric.order(cci::kPrepareForReset), Code::kSuccess);
  fabric.system().hosts[1]->ports()[0].reset_link();
  fabric.settle();
  EXPECT_THAT(fabric.system().hosts[1]->report().problems, IsEmpty());
}

fabric::Description sharing(const std::string& coherency) {
  Settings settings{"switch.sw.coherency=" + coherency, "traffic.cpu.requests=400"};
  for (int cache = 0; cache < 4; ++cache)
    settings.push_back(fmt::format("traffic.acc{}.requests=3000", cache));
  return formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/switch/sharing.toml", settings).value();
}

TEST(GracefulReset, TheSnoopFilterSurvivesOneThatKeepsTheLinks) {
  for (const char* coherency : {"host", "switch"}) {
    Managed fabric{sharing(coherency)};
    for (int time = 0; time < 5; ++time) {
      const auto ready = fabric.ask<cci::Ready>(cci::kPrepareForReset);
      EXPECT_GT(ready.filter_entries, 50);
      ASSERT_EQ(fabric.order(cci::kReset, cci::Reset{Scope::kKeepLinks}), Code::kSuccess);
      EXPECT_EQ(fabric.sw().vcs(0).cache().save().size(), ready.filter_entries);
      fabric.pass(3us);
    }
    EXPECT_LT(answered(fabric), 12'400);
    const fabric::Results results = fabric.finish();
    EXPECT_TRUE(results.ok) << coherency << ::testing::PrintToString(results.problems);
  }
}

TEST(GracefulReset, ACascadeDrainsUnderCacheTrafficAndDma) {
  constexpr const char* kCascade = R"(
    host.cpu = {}
    switch = { top = {}, leaf = {} }
    device.acc = { type = 1, cache_size = "1KiB" }
    link = { up = { between = ["cpu", "top"] }, mid = { between = ["top", "leaf"] }, down = { between = ["leaf", "acc"] } }
    traffic.acc = { protocol = "cache", from = "acc", requests = 5000, writes = 1, outstanding = 16 }
    traffic.dma = { protocol = "io", from = "acc", requests = 10000, reads = 1, writes = 1 }
    manager.fm = { host = "cpu", repeat = 5, steps = [{ operation = "reset", after = "2us", keep_links = true }] })";
  const fabric::Results results =
      fabric::Simulation{formats::parse_scenario(kCascade, "s.toml", {}).value()}.run();
  EXPECT_TRUE(results.ok) << ::testing::PrintToString(results.problems);
}

TEST(GracefulReset, TheEntriesOfACacheThatWasResetAreDropped) {
  for (const char* coherency : {"host", "switch"}) {
    Managed fabric{sharing(coherency)};
    fabric.settle();
    const auto holders = [&] {
      std::uint64_t agents = 0;
      for (const coherence::TrackedLine& line : fabric.sw().vcs(0).cache().save())
        agents |= line.holders.agents;
      return std::popcount(agents);
    };
    ASSERT_EQ(holders(), 4);
    ASSERT_EQ(fabric.order(cci::kPrepareForReset), Code::kSuccess);
    fabric.sw().ports()[2].phy().request(phy::Directive::kHotReset);
    fabric.settle();
    ASSERT_EQ(fabric.order(cci::kReset, cci::Reset{Scope::kKeepLinks}), Code::kSuccess);
    EXPECT_EQ(holders(), 3);
  }
}

// Non-volatile storage.

class StateFile : public ::testing::Test {
 protected:
  void TearDown() override { fs::remove_all(directory); }

  [[nodiscard]] Expected<fabric::Description> attach(const Settings& settings = {}) const {
    fabric::Description description = Managed::described(settings);
    return formats::attach_state_files(directory, description).map([&] { return description; });
  }
  [[nodiscard]] Bytes contents() const {
    std::ifstream in{file, std::ios::binary};
    return {std::istreambuf_iterator<char>{in}, {}};
  }
  void write(const Bytes& bytes) const {
    fs::create_directories(directory);
    std::ofstream{file, std::ios::binary} << std::string(bytes.begin(), bytes.end());
  }

  fs::path directory = fs::path{::testing::TempDir()} / fmt::format("flitlab-state-{}", getpid());
  fs::path file = directory / "sw.state";
};

/// Version 1, as released: VCS 1 also has LD 2, and VCS 0 has one MRD.
constexpr const char* kVersion1 =
    "464c49544c414253"
    "01000000"
    "0200"
    "01000000"
    "00"
    "03"
    "00000000"
    "0202000000"
    "030300ffff"
    "01ffffffff"
    "01"
    "02"
    "00000000"
    "0202000100"
    "0002000200"
    "0010000000000000"
    "0000000000000000"
    "0c00"
    "0300"
    "00000000"
    "e9c2d48e";

TEST_F(StateFile, AnotherRunStartsFromIt) {
  {
    Managed first{attach().value()};
    ASSERT_EQ(first.order(cci::kSetMrd, extra_mrd()), Code::kSuccess);
    ASSERT_EQ(first.order(cci::kUnbind, cci::Unbind{0, 1}), Code::kSuccess);
    EXPECT_FALSE(fs::exists(file));
    ASSERT_EQ(first.order(cci::kPrepareForReset), Code::kSuccess);
  }
  Managed second{attach().value()};
  EXPECT_EQ(second.bindings(0), "030200000000ff000000ff00");
  EXPECT_EQ(second.mrds().size(), 5);
}

TEST_F(StateFile, Version1Opens) {
  write(from_hex(kVersion1));
  Managed fabric{attach().value()};
  EXPECT_EQ(fabric.bindings(1), "0302010003020200");
  EXPECT_EQ(fabric.mrds(), extra_mrd().entries);
}

TEST_F(StateFile, ADamagedOneIsRefusedAndLeftUntouched) {
  const Bytes good = from_hex(kVersion1);
  for (std::size_t at = 0; at < good.size(); ++at) {
    Bytes flipped = good;
    flipped[at] ^= 0x10U;
    EXPECT_FALSE(sw::decode_saved_state(flipped));
    EXPECT_FALSE(sw::decode_saved_state(std::span{good}.first(at)));
  }
  const Bytes cut{good.begin(), good.end() - 9};
  write(cut);
  EXPECT_THAT(attach().error().cause, HasSubstr("checksum is wrong"));
  EXPECT_EQ(contents(), cut);
  write(good);
  EXPECT_THAT(attach({"switch.sw.spare_vppbs=2"}).error().cause, HasSubstr("other vPPBs"));
  EXPECT_THAT(attach({"device.mld.logical_devices=2"}).error().cause, HasSubstr("on port 2"));
  EXPECT_EQ(contents(), good);
}

TEST_F(StateFile, ASaveThatFailsLeavesTheSwitchRunning) {
  Managed fabric{attach(traffic(20'000)).value()};
  fs::remove_all(directory);
  EXPECT_THAT(fabric.refusal(cci::kPrepareForReset, wire::NoPayload{}, Code::kInternalError),
              HasSubstr("sw.state cannot be written"));
  EXPECT_TRUE(fabric.finish().ok);
}

TEST_F(StateFile, AKillDuringASaveLeavesTheOldStateOrTheNew) {
  const auto save = attach().value().switches[0].config.mgmt.storage.save;
  const std::array states{Bytes(1U << 20U, 1), Bytes(1U << 19U, 2)};
  ASSERT_TRUE(save(states[0]));
  for (unsigned round = 0; round < 20; ++round) {
    const pid_t saver = fork();
    if (saver == 0) {
      for (std::size_t turn = 1; save(states[turn % 2]);) ++turn;
      _exit(1);
    }
    usleep(700 * round);
    kill(saver, SIGKILL);
    int status = 0;
    waitpid(saver, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status));
    const Bytes left = contents();
    ASSERT_TRUE(left == states[0] || left == states[1]) << left.size() << " bytes";
  }
  EXPECT_FALSE(attach());
  EXPECT_EQ(std::distance(fs::directory_iterator{directory}, {}), 1);
}

}  // namespace
}  // namespace flitlab::testing
