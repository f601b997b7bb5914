#include <numeric>

#include "fabric/interrupts/driver.h"
#include "support/hex.h"

namespace flitlab::testing {
namespace {

using Dwords = std::vector<std::uint32_t>;

struct Cdat : ::testing::Test {
  Dwords exchange(unsigned id, const Dwords& request) {
    const unsigned doe = driver.extended(id, 0x2E);
    for (const std::uint32_t dword : request) driver.write(id, doe + 0x10, dword);
    driver.write(id, doe + 0x08, 1U << 31U);
    Dwords response;
    while (status(id) >> 31U != 0 && response.size() < 100) {
      response.push_back(driver.read(id, doe + 0x14));
      driver.write(id, doe + 0x14, 0);
    }
    return response;
  }
  std::uint32_t status(unsigned id) { return driver.read(id, driver.extended(id, 0x2E) + 0x0C); }

  /// The structures, once the header's length and checksum are found right.
  std::string table(unsigned id, std::uint32_t sequence = 0) {
    Bytes all;
    for (std::uint32_t handle = 0; handle != 0xFFFF;) {
      const Dwords response = exchange(id, {0x02'1E98, 3, handle << 16U});
      EXPECT_EQ(response.at(1), response.size());
      handle = response.at(2) >> 16U;
      const Bytes entry = wire::pack(Dwords{response.begin() + 3, response.end()});
      all.insert(all.end(), entry.begin(), entry.end());
    }
    EXPECT_EQ(load<std::uint32_t>(all), all.size());
    EXPECT_EQ(std::accumulate(all.begin(), all.end(), 0) % 256, 0);
    EXPECT_EQ(load<std::uint32_t>(std::span{all}.subspan(12)), sequence);
    return to_hex(std::span{all}.subspan(16));
  }
  static std::string hex(std::string_view spaced) { return to_hex(from_hex(spaced)); }

  Driver driver;
};

TEST_F(Cdat, DiscoveryListsItselfAndTableAccess) {
  for (const unsigned id : {kUpstreamPort, device(0), device(1)}) {
    EXPECT_THAT(exchange(id, {1, 3, 0}), ElementsAre(1, 3, 0x0100'0001));
    EXPECT_THAT(exchange(id, {1, 3, 1}), ElementsAre(1, 3, 0x0002'1E98));
    EXPECT_THAT(exchange(id, {1, 3, 2}), ElementsAre(1, 3, 0xFFFF));
  }
  EXPECT_EQ(driver.extended(kRootPort, 0x2E), 0);
  EXPECT_EQ(driver.extended(vppb(0), 0x2E), 0);
}

TEST_F(Cdat, ADeviceTellsItsCapacityAndItsMedia) {
  EXPECT_EQ(table(device(0)), hex("00001800 00000000 0000000000000000 0000004000000000"     // 1 GiB.
                                  "01001800 00000000 0a00000000000000 581b000000000000"     // 7000 x 10 ps.
                                  "01001800 00000300 0100000000000000 204e000000000000"));  // 20000 MB/s.
  EXPECT_EQ(table(device(1)), hex("00001800 00040000 0000000000000000 0000002000000000"     // Non-volatile.
                                  "01001800 00000000 0100000000000000 60ea000000000000"     // 60000 ps.
                                  "01001800 00000300 0100000000000000 803e000000000000"));  // 32 GT/s x4.
}

TEST_F(Cdat, ASwitchTellsTheRoundTripAndItsUpstreamLink) {
  EXPECT_EQ(table(kUpstreamPort), hex("05001800 00000000 0100000000000000 0001ffff c05d0000"     // 24 ns.
                                      "05001800 03000000 0100000000000000 0001ffff 00fa0000"));  // 64 GB/s.
}

TEST_F(Cdat, ANewPartitionShowsWithTheNextSequenceNumber) {
  table(device(0));
  EXPECT_EQ(driver.command(0, 0x4101, from_hex("0100000000000000 01")), 0);
  const std::string parted = table(device(0), 1);
  EXPECT_EQ(parted.substr(0, 48), hex("00001800 00000000 0000000000000000 0000001000000000"));
  EXPECT_EQ(parted.substr(144, 58), hex("00001800 01040000 0000001000000000 0000003000000000 01001800 01"));
}

TEST_F(Cdat, AWrongObjectIsDiscardedAndALongOneIsCut) {
  for (const Dwords& wrong : {Dwords{}, {1, 2}, {1, 4, 0}, {1, 3, 0, 0}, {0x01'0001, 3, 0}}) {
    EXPECT_THAT(exchange(device(0), wrong), IsEmpty());
    EXPECT_EQ(status(device(0)), 0);
  }
  EXPECT_THAT(exchange(device(0), {1, 5, 1, 7, 7}), ElementsAre(1, 3, 0x0002'1E98));
}

TEST_F(Cdat, AnEntryThatIsNotThereIsAnErrorUntilAnAbort) {
  for (const std::uint32_t wrong : {0x0004'0000U, 0x0000'0100U, 0x0000'0001U}) {
    EXPECT_THAT(exchange(device(0), {0x02'1E98, 3, wrong}), IsEmpty());
    EXPECT_THAT(exchange(device(0), {1, 3, 0}), IsEmpty());
    EXPECT_EQ(status(device(0)), 0b100);
    driver.write(device(0), driver.extended(device(0), 0x2E) + 0x08, 1);
    EXPECT_THAT(exchange(device(0), {1, 3, 0}), ElementsAre(1, 3, 0x0100'0001));
  }
}

}  // namespace
}  // namespace flitlab::testing
