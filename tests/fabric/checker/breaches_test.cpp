// Each rule of the checker's is broken by an edit to a clean recording.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "check/judged.h"
#include "fabric/checker/breach.h"
#include "wire/header68.h"
#include "wire/mem.h"
#include "wire/slots68.h"

namespace flitlab::testing {
namespace {

using ::testing::IsEmpty;

const Recording& clean(Clean which) {
  static const std::array recordings{Recording{R"(
host.cpu = {}
device.mem = {}
link.slot = { between = ["cpu", "mem"] }
region.far = { host = "cpu", targets = ["mem"] }
traffic.load = { region = "far", requests = 20, reads = 1, writes = 1 }
fault.later = { kind = "retrain", from = "traffic", at = "2us" })"},
                                     Recording{R"(
host.cpu = {}
device.acc = { type = 2 }
link.slot = { between = ["cpu", "acc"], flit = "256b", rate = 64, io_throttle = true, credits = 16 })"},
                                     Recording{R"(
host.cpu = {}
switch.sw = {}
device.mem = { logical_devices = 2 }
link.a = { between = ["cpu", "sw"] }
link.b = { between = ["sw", "mem"] }
region.far = { host = "cpu", targets = ["mem.1"] })"}};
  return recordings.at(raw(which));
}

std::vector<Breach> all_breaches() {
  std::vector<Breach> all;
  for (const auto& some :
       {phy_breaches(), arbmux_breaches(), io_breaches(), cachemem_breaches(), transaction_breaches()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

void expect_caught(const std::vector<Breach>& breaches) {
  for (const auto& [rule, which, edit, behind] : breaches) {
    SCOPED_TRACE(rule->id);
    Recording recording = clean(which);
    edit(recording);
    std::vector<std::string> broken = recording.broken();
    if (behind != nullptr) std::erase(broken, behind->id);
    EXPECT_EQ(broken.empty() ? "nothing" : broken.front(), rule->id);
  }
}

TEST(Breaches, TheRecordingsAreClean) {
  for (const Clean which : {Clean::k68, Clean::k256, Clean::kMld})
    EXPECT_THAT(clean(which).broken(), IsEmpty());
}

TEST(Breaches, OfThePhysicalLayerAreCaught) { expect_caught(phy_breaches()); }
TEST(Breaches, OfTheArbMuxAreCaught) { expect_caught(arbmux_breaches()); }
TEST(Breaches, OfTheIoLinkLayerAreCaught) { expect_caught(io_breaches()); }
TEST(Breaches, OfTheCacheMemLinkLayerAreCaught) { expect_caught(cachemem_breaches()); }
TEST(Breaches, OfTheTransactionLayersAreCaught) { expect_caught(transaction_breaches()); }

TEST(Breaches, ExistForExactlyTheRulesThatTheCheckerClaims) {
  const std::vector<Breach> all = all_breaches();
  for (const rules::Chapter& chapter : rules::kCatalogue) {
    for (const Rule* rule : chapter.rules)
      EXPECT_EQ(std::ranges::count(all, rule, &Breach::rule) > 0, check::judges(*rule)) << rule->id;
  }
}

TEST(Legal, ATagIsFreeAfterAConfigurationWriteOrATimeout) {
  Recording r = clean(Clean::k256);
  const wire::Message read = wire::mem_rd(Hpa{0}, 9);
  r.append(read);
  r.append(kDown, wire::to_type0(wire::config_write({}, {}, 4, 0)));
  r.append(read);
  r.append(read);
  r.records.back().at += std::chrono::microseconds{50};
  // The answers to the lost requests may still come, but no more than those.
  for (int answer = 0; answer < 3; ++answer) r.append(mem_data(read, {}, false));
  EXPECT_THAT(r.broken(), IsEmpty());
  r.append(mem_data(read, {}, false));
  EXPECT_THAT(r.broken(), ::testing::ElementsAre(rules::kMemResponse.id));
}

TEST(Legal, AReadMayBeCompletedInParts) {
  Recording r = clean(Clean::k256);
  const wire::Tlp read = wire::memory_read({}, 0x1020, 24);
  r.append(kUp, read);
  for (const auto& [dwords, count, address] : {std::array{8U, 96U, 0x20U}, std::array{16U, 64U, 0x40U}}) {
    wire::Tlp part = completion(read, {}, {}, std::vector<std::uint32_t>(dwords));
    part.set(wire::tlp::kByteCount, count);
    part.set(wire::tlp::kLowerAddress, address);
    r.append(kDown, part);
  }
  r.append(kUp, read);
  EXPECT_THAT(r.broken(), IsEmpty());
}

TEST(Legal, DataMayLookLikeARetryFlit) {
  Recording r = clean(Clean::k68);
  // The header is in the last slot, so a flit of data alone follows.
  const wire::Message write = wire::mem_wr(Hpa{0}, 1, {});
  wire::Payload header{};
  store(header, wire::header68::kSz.of<Uint128>(1) | wire::header68::kSlot[0].of(5) |
                    wire::header68::kSlot[1].of(4) | wire::header68::kSlot[2].of(4) |
                    wire::header68::kSlot[3].of(5));
  wire::store_slot(header, 3, write.header);
  r.append68(kDown, wire::Protocol::kCacheMem, header);
  r.append(kDown, wire::Control68{wire::Control68::Kind::kRetryAck});
  EXPECT_THAT(r.broken(), IsEmpty());
}

TEST(Legal, WhatTheFecMendsMayBeAcknowledged) {
  Recording r = clean(Clean::k256);
  r.flit256(r.arrive(r.find_flit(kUp, wire::Protocol::kIo, 20))).bytes[30] ^= 0xFFU;
  EXPECT_THAT(r.broken(), IsEmpty());
}

}  // namespace
}  // namespace flitlab::testing
