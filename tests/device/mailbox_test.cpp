#include <gmock/gmock.h>

#include <map>

#include "device/bench.h"
#include "regs/device_registers.h"

namespace flitlab::device {
namespace {

/// A driver, which finds the registers as Linux does.
struct MailboxTest : ::testing::Test {
  MailboxTest() {
    constexpr std::uint64_t kBlock = Bench::kBar + 0x10000;
    bench.enable();
    const std::uint64_t array = get(kBlock);
    EXPECT_EQ(array & 0xFF'FFFFU, 0x01'0000U);
    for (std::uint64_t i = 1; i <= array >> 32U; ++i) {
      const std::uint64_t header = get(kBlock + 16 * i);
      capabilities[header & 0xFFFFU] = kBlock + (header >> 32U);
    }
    mailbox = capabilities.at(0x0002);
  }

  std::uint64_t get(std::uint64_t address) {
    bench.send(wire::memory_read({}, address, 2));
    return load<std::uint64_t>(bench.receive().data);
  }
  void put(std::uint64_t address, std::uint64_t value) {
    bench.send(wire::memory_write(
        {}, address,
        std::array{static_cast<std::uint32_t>(value), static_cast<std::uint32_t>(value >> 32U)}));
  }
  bool doorbell() { return (get(mailbox) >> 32U & 1U) != 0; }
  void ring(std::uint64_t opcode, std::uint64_t length) {
    put(mailbox + 0x08, length << 16U | opcode);
    bench.send(wire::memory_write({}, mailbox + 4, std::array{1U}));
  }
  /// The return code.
  std::uint64_t run(std::uint64_t opcode, std::uint64_t length = 0) {
    ring(opcode, length);
    for (int polls = 0; polls < 100 && doorbell(); ++polls) {
    }
    EXPECT_FALSE(doorbell());
    return get(mailbox + 0x10) >> 32U;
  }

  Bench bench{{.mgmt = {.cci = {.latency = 1us}}}};
  std::map<std::uint64_t, std::uint64_t> capabilities;
  std::uint64_t mailbox = 0;
};

TEST_F(MailboxTest, IsReadyAndIdentifiesTheDevice) {
  EXPECT_EQ(get(capabilities.at(0x4000)), 0x14U);
  EXPECT_EQ(get(mailbox), 1U << 19U | 0b11U << 5U | 11U);
  EXPECT_EQ(run(0x4000), 0);
  EXPECT_EQ(get(mailbox + 0x08), 0x45'4000U);
  EXPECT_EQ(get(mailbox + 0x30), 64);
}

TEST_F(MailboxTest, TakesNoWriteWhileTheDoorbellIsSet) {
  ring(0x4000, 0);
  ring(0x4400, 0);
  EXPECT_TRUE(doorbell());
  bench.settle();
  EXPECT_EQ(get(mailbox + 0x08), 0x45'4000U);
  EXPECT_EQ(get(mailbox + 0x18), 0);
}

TEST_F(MailboxTest, PayloadHonoursByteEnablesAndCanBeFilled) {
  put(mailbox + 0x20, 2047 - 3);
  put(mailbox + 0x28, 0x1111'1111);
  wire::Tlp byte = wire::memory_write({}, mailbox + 0x28, std::array{0x2222'2222U});
  byte.set(wire::tlp::kFirstBe, 0b0010);
  bench.send(byte);
  EXPECT_EQ(run(0x4103, 12), 0);
  put(mailbox + 0x20, std::uint64_t{2048} << 32U);
  EXPECT_EQ(run(0x4102, 8), 0);
  EXPECT_EQ(get(mailbox + 0x20 + 2040), 0x1111'2211'0000'0000U);
}

TEST_F(MailboxTest, RefusesWithTheCodesOfTheStandard) {
  EXPECT_EQ(run(0x4103, 2049), 0x16);
  EXPECT_EQ(run(0x4102, 7), 0x16);
  EXPECT_EQ(run(0x4800), 0x03);
  EXPECT_EQ(run(0x0001), 0x15) << "Identify is for messages alone";
}

TEST_F(MailboxTest, ShowsABackgroundCommandAndTheMediaThatItDisables) {
  EXPECT_EQ(run(0x4400), 1);
  EXPECT_EQ(get(mailbox + 0x10) & 1U, 1);
  EXPECT_EQ(get(capabilities.at(0x4000)) & 0xCU, 0xCU);
  bench.settle();
  EXPECT_EQ(get(mailbox + 0x10) & 1U, 0);
  EXPECT_EQ(get(mailbox + 0x18), 100U << 16U | 0x4400U);
  EXPECT_EQ(get(capabilities.at(0x4000)), 0x14U);
}

TEST_F(MailboxTest, EventStatusShowsTheLogsThatHoldRecords) {
  EXPECT_EQ(get(capabilities.at(0x0001)), 0);
  bench.write(0, {}, /*poison=*/true);
  EXPECT_EQ(get(capabilities.at(0x0001)), 0b10U);
}

TEST(DeviceRegisters, OfASwitchHaveNoMemoryStatusAndDropAnAnswerAfterAReset) {
  regs::Mailbox::Reply reply;
  regs::DeviceRegisters registers{
      0x8000,
      regs::Mailbox::Type::kFmApi,
      {.commands = {[&](const cci::Message&, auto given) { reply = std::move(given); },
                    [] { return cci::BackgroundStatus{}; }}}};
  EXPECT_EQ(registers.read(0x7FFC), std::nullopt);
  EXPECT_EQ(registers.read(0x8004), 2);
  EXPECT_EQ(registers.read(0x8200), 2U << 19U | 11U);
  EXPECT_TRUE(registers.write(0x8204, 1, 0xFF));
  registers.reset();
  reply({.code = Code::kBusy});
  EXPECT_EQ(registers.read(0x8214), 0);
}

}  // namespace
}  // namespace flitlab::device
