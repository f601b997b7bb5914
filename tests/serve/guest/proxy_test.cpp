#include <gmock/gmock.h>

#include "serve/guest/aml.h"
#include "serve/guest/front_end.h"
#include "serve/process.h"

namespace flitlab::serve {
namespace {

/// The test plays QEMU, and is the bridge too.
class ProxyTest : public ::testing::Test, public host::Bridge {
 protected:
  static Bytes message(unsigned command, const Bytes& body) {
    return aml::join({aml::field(command, 8), aml::field(body.size(), 8), body});
  }
  static Bytes bar_access(unsigned command, std::uint64_t address, std::uint64_t value, unsigned size) {
    return message(command, aml::join({aml::field(address, 8), aml::field(value, 8), aml::field(size, 4),
                                       aml::field(1, 4)}));
  }
  static Bytes config_access(unsigned command, unsigned offset, std::uint32_t value = 0) {
    return message(command, aml::join({aml::field(offset, 4), aml::field(value, 4), aml::field(4, 4)}));
  }

  std::uint64_t read(std::uint64_t address, unsigned size) override { return address + size; }
  void write(std::uint64_t address, unsigned size, std::uint64_t value) override {
    written += fmt::format("{:x} {} {:x};", address, size, value);
  }
  std::optional<host::Interrupt> poll_interrupt() override { return std::nullopt; }

  Expected<> turn() {
    std::vector<pollfd> watched;
    proxy->watch(watched);
    poll(watched.data(), watched.size(), 0);
    return proxy->serve(watched, *this);
  }
  Expected<> feed(std::span<const std::uint8_t> bytes) {
    EXPECT_EQ(launch.inherited[0].write_some(bytes), std::ssize(bytes));
    return turn();
  }
  /// The value of the one reply that has come.
  std::uint64_t ask(std::span<const std::uint8_t> bytes) {
    EXPECT_TRUE(feed(bytes));
    const Bytes reply = aml::characters(read_some(launch.inherited[0]));
    EXPECT_EQ(reply.size(), 24U);
    EXPECT_EQ(reply.at(0), 1);
    EXPECT_EQ(reply.at(8), 8);
    return load<std::uint64_t>(std::span{reply}.subspan(16));
  }

  std::unique_ptr<FrontEnd> proxy = make_proxy();
  FrontEnd::Launch launch = proxy->open({}).value();
  std::string written;
};

TEST_F(ProxyTest, TheDeviceHasNoVendorAndTwoBars) {
  EXPECT_EQ(ask(config_access(3, 0x00)), 0xFFFF'FFFF);
  for (const auto& [offset, sized] : {std::pair{0x10U, 0xC000'0000U}, {0x14U, 0xE000'0000U}, {0x18U, 0U}}) {
    ask(config_access(2, offset, 0xFFFF'FFFF));
    EXPECT_EQ(ask(config_access(3, offset)), sized);
  }
}

TEST_F(ProxyTest, AccessesReachTheBridgeHoweverTheStreamIsCut) {
  const Bytes stream =
      aml::join({message(0, Bytes(192)), message(6, {}), bar_access(4, 0x4000'0008, 0xBEEF, 2)});
  for (std::size_t i = 0; i + 1 < stream.size(); ++i) ASSERT_TRUE(feed({&stream[i], 1}));
  EXPECT_EQ(written, "");
  ask({&stream.back(), 1});
  EXPECT_EQ(written, "40000008 2 beef;");
  EXPECT_EQ(ask(bar_access(5, 0x8000'0000, 0, 8)), 0x8000'0008);
}

TEST_F(ProxyTest, AnInterruptIsAWriteThroughTheTestInterface) {
  proxy->interrupt({0xFEE0'1004, 0x21});
  EXPECT_EQ(read_some(launch.inherited[1]), "writel 0xfee01004 0x21\n");
}

TEST_F(ProxyTest, AnAccessOfNineBytesIsRefused) { EXPECT_FALSE(feed(bar_access(5, 0x4000'0000, 0, 9))); }
TEST_F(ProxyTest, AnUnknownCommandIsRefused) { EXPECT_FALSE(feed(message(8, {}))); }
TEST_F(ProxyTest, AShortAccessIsRefused) { EXPECT_FALSE(feed(message(5, Bytes(8)))); }

TEST_F(ProxyTest, NothingIsWatchedOnceQemuHasGone) {
  launch.inherited.clear();
  EXPECT_TRUE(turn());
  std::vector<pollfd> watched;
  proxy->watch(watched);
  EXPECT_TRUE(watched.empty());
}

}  // namespace
}  // namespace flitlab::serve
