#include "device/io/endpoint.h"

#include <gtest/gtest.h>

#include <array>

#include "regs/fake_port.h"

namespace flitlab::device {
namespace {

using wire::CompletionStatus;
using wire::Tlp;

constexpr std::uint64_t kGiB = std::uint64_t{1} << 30U;
constexpr wire::Bdf kId = wire::make_bdf(3, 0, 0);
constexpr std::uint32_t kBar = 0x8000'0000;
constexpr std::uint32_t kHdm = kBar + 0x1200;
constexpr unsigned kDvsec = 0x200;

struct EndpointTest : ::testing::Test {
  testing::FakePort port;
  Endpoint endpoint{{.serial = 7, .capacity = 2 * kGiB}, port};

  std::uint32_t get(unsigned offset) {
    return endpoint.handle(to_type0(config_read({}, kId, offset))).value().dword(0);
  }
  void set(unsigned offset, std::uint32_t value, unsigned enables = 0xF) {
    EXPECT_EQ(status(to_type0(config_write({}, kId, offset, value, enables))), CompletionStatus::kSuccess);
  }
  void store(std::uint64_t address, std::uint32_t value) {
    EXPECT_FALSE(endpoint.handle(wire::memory_write({}, address, std::array{value})));
  }
  CompletionStatus status(const Tlp& request) { return endpoint.handle(request).value().status(); }
  void map_registers() {
    set(0x10, kBar);
    set(0x04, 0x2);
  }
};

TEST_F(EndpointTest, IsACxlMemoryDeviceWhoseBarTellsItsSize) {
  EXPECT_EQ(get(0x08) >> 8U, 0x050210U);
  set(0x10, 0xFFFF'FFFF);
  EXPECT_EQ(get(0x10), 0xFFFE'0004U);
}

TEST_F(EndpointTest, WritesHonourByteEnablesAndReadOnlyBits) {
  set(0x14, 0x1122'3344, 0b0110);
  EXPECT_EQ(get(0x14), 0x0022'3300U);
  set(0x08, 0);
  EXPECT_EQ(get(0x08) >> 8U, 0x050210U);
}

TEST_F(EndpointTest, BarAnswersOnlyWhileMemorySpaceIsEnabled) {
  set(0x10, kBar);
  EXPECT_EQ(status(wire::memory_read({}, kBar + 0x1000)), CompletionStatus::kUnsupportedRequest);
  set(0x04, 0x2);
  const Tlp answer = endpoint.handle(wire::memory_read({}, kBar + 0x1000, 2)).value();
  EXPECT_EQ(answer.dword(0), 0x0311'0001U);
  EXPECT_EQ(answer.dword(1) & 0xFFFFU, 2U);
  EXPECT_EQ(answer.get(wire::tlp::kCompleter), raw(kId));
  EXPECT_EQ(status(wire::memory_read({}, kBar + 0x20000)), CompletionStatus::kUnsupportedRequest);
  EXPECT_EQ(status(wire::memory_read({}, kBar, 3)), CompletionStatus::kCompleterAbort);
}

TEST_F(EndpointTest, UnsupportedRequestIsLoggedUntilSoftwareClearsIt) {
  constexpr std::uint32_t kDetected = 1U << 19U;
  EXPECT_EQ(status(to_type0(config_read({}, wire::make_bdf(3, 0, 1), 0))),
            CompletionStatus::kUnsupportedRequest);
  EXPECT_EQ(get(0x48) & kDetected, 0U);
  EXPECT_EQ(status(config_read({}, kId, 0)), CompletionStatus::kUnsupportedRequest) << "Type 1";
  EXPECT_EQ(get(0x48) & kDetected, kDetected);
  EXPECT_EQ(get(0x110), 1U << 13U) << "advisory, since the requester is told";
  set(0x48, 0xF'0000, 0b1100);
  EXPECT_EQ(get(0x48), 0x2810U);
}

TEST_F(EndpointTest, AerLogsTheFirstHeaderAndReportsByMaskAndSeverity) {
  constexpr std::uint32_t kUnsupported = 1U << 20U;
  const auto next_message = [&] {
    const auto message = endpoint.function().poll_message();
    return message ? message->get(wire::tlp::kMessageCode) : 0;
  };
  set(0x48, 0xF);
  store(0x1000, 1);
  store(0x2000, 1);
  EXPECT_EQ(get(0x104), kUnsupported);
  EXPECT_EQ(get(0x118) & 0x1FU, 20U) << "First Error Pointer";
  EXPECT_EQ(get(0x11C), 0x4000'0001U);
  EXPECT_EQ(get(0x124), 0x1000U);
  EXPECT_EQ(next_message(), 0x31U);
  EXPECT_EQ(next_message(), 0U);

  set(0x104, kUnsupported);
  set(0x10C, kUnsupported);
  store(0x3000, 1);
  EXPECT_EQ(get(0x124), 0x3000U);
  EXPECT_EQ(next_message(), 0x33U);

  set(0x104, kUnsupported);
  set(0x108, kUnsupported);
  store(0x4000, 1);
  EXPECT_EQ(get(0x104), kUnsupported);
  EXPECT_EQ(get(0x124), 0x3000U);
  EXPECT_EQ(next_message(), 0U);
}

TEST_F(EndpointTest, WindowKeepsTheEnabledBytesUntilAReset) {
  constexpr std::uint64_t kWindow = 4 * kGiB;
  const auto map_window = [&] {
    set(0x1C, 1);
    map_registers();
  };
  map_window();
  Tlp write = wire::memory_write({}, kWindow + 60, std::array{0x1122'3344U, 0x5566'7788U});
  write.set(wire::tlp::kFirstBe, 0b1100);
  EXPECT_FALSE(endpoint.handle(write));
  const Tlp read = wire::memory_read({}, kWindow + 60, 2);
  EXPECT_EQ(endpoint.handle(read).value().dword(0), 0x1122'0000U);
  EXPECT_EQ(endpoint.handle(read).value().dword(1), 0x5566'7788U);
  endpoint.reset();
  map_window();
  EXPECT_EQ(endpoint.handle(read).value().dword(1), 0U);
}

TEST_F(EndpointTest, PoisonedWriteChangesNoRegister) {
  Tlp write = to_type0(config_write({}, kId, 0x14, 1));
  write.set(wire::tlp::kPoisoned, 1);
  EXPECT_EQ(status(write), CompletionStatus::kUnsupportedRequest);
  EXPECT_EQ(get(0x14), 0U);
}

TEST_F(EndpointTest, LinkRegistersAreThePortsOwn) {
  map_registers();
  store(kBar + 0xE180, 0x50);
  store(kBar + 0x1180 + 0x28, 0x11);
  EXPECT_EQ(port.read(regs::PortRegister::kIoWeight), 0x50U);
  EXPECT_EQ(port.read(regs::PortRegister::kAckTimerControlLow), 0x11U);
  EXPECT_EQ(get(0x50), port.read(regs::PortRegister::kLinkControlStatus));
}

TEST_F(EndpointTest, DecodesByItsRangeUntilHdmDecodersAreEnabledAndNeverWithoutMemEnable) {
  map_registers();
  set(kDvsec + 0x20, 1);  // The range starts at 4 GiB, and decoder 0 maps 4 GiB from 8 GiB on.
  store(kHdm + 0x14, 2);
  store(kHdm + 0x1C, 1);
  store(kHdm + 0x20, 1U << 9U);
  EXPECT_FALSE(endpoint.decode(Hpa{4 * kGiB}));

  set(kDvsec + 0x0C, 0x4);
  EXPECT_EQ(endpoint.decode(Hpa{4 * kGiB + 64}), Dpa{64});
  EXPECT_FALSE(endpoint.decode(Hpa{8 * kGiB}));

  EXPECT_FALSE(endpoint.function().decode_error().poison);
  store(kHdm + 0x04, 0x3);
  EXPECT_TRUE(endpoint.function().decode_error().poison);
  EXPECT_FALSE(endpoint.decode(Hpa{4 * kGiB}));
  EXPECT_EQ(endpoint.decode(Hpa{10 * kGiB - 64}), Dpa{2 * kGiB - 64});
  EXPECT_FALSE(endpoint.decode(Hpa{10 * kGiB})) << "beyond the media";
}

TEST_F(EndpointTest, ConfigLockFreezesMemEnableAndItself) {
  set(kDvsec + 0x14, 1);
  set(kDvsec + 0x14, 0);
  set(kDvsec + 0x0C, 0x4);
  EXPECT_EQ(get(kDvsec + 0x0C), 0x2U);
}

}  // namespace
}  // namespace flitlab::device
