// The vfio-user front end against a mock client. Messages are spelled out in hex.

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>
#include <nlohmann/json.hpp>

#include "serve/guest/front_end.h"
#include "support/hex.h"
#include "support/scratch.h"

namespace flitlab::serve {
namespace {

struct VfioUserTest : ::testing::Test, host::Bridge {
  VfioUserTest() {
    const std::filesystem::path folder = scratch.path("a \"b\\");
    create_directory(folder);
    device = nlohmann::json::parse(front_end->open(folder).value().arguments.at(1));
    client = open_socket({.name = device["socket"]["path"]}, SOCK_NONBLOCK, "cannot connect",
                         [](int socket, const sockaddr* to, socklen_t size) {
                           return connect(socket, to, size) == 0;
                         })
                 .value();
  }

  std::uint64_t read(std::uint64_t address, unsigned size) override {
    accesses.push_back(fmt::format("read {:x} {}", address, size));
    return 0x8877'6655'4433'2211;
  }
  void write(std::uint64_t address, unsigned size, std::uint64_t value) override {
    accesses.push_back(fmt::format("write {:x} {} {:x}", address, size, value));
  }
  std::optional<host::Interrupt> poll_interrupt() override { return std::nullopt; }

  /// Sends those bytes, and gives what has come back once the front end is idle.
  std::string talk(std::string_view hex = "") {
    const auto bytes = testing::from_hex(hex);
    if (!bytes.empty()) {
      EXPECT_EQ(client.write_some(bytes), std::ssize(bytes));
    }
    for (std::vector<pollfd> watched; outcome; watched.clear()) {
      front_end->watch(watched);
      if (poll(watched.data(), watched.size(), 0) <= 0) break;
      outcome = front_end->serve(watched, *this);
    }
    std::array<std::uint8_t, 4096> answer{};
    const ssize_t got = std::max<ssize_t>(recv(client.get(), answer.data(), answer.size(), 0), 0);
    return testing::to_hex(std::span{answer}.first(static_cast<std::size_t>(got)));
  }
  /// With message ID 7.
  static std::string message(unsigned command, std::string_view body, unsigned flags = 0, int error = 0) {
    const auto bytes = testing::from_hex(body);
    return fmt::format("0700{:02x}00{:02x}000000{:02x}000000{:02x}000000{}", command, 16 + bytes.size(),
                       flags, error, testing::to_hex(bytes));
  }
  void expect_reply(unsigned command, std::string_view body, std::string_view reply) {
    EXPECT_EQ(talk(message(command, body)), message(command, reply, 0x1));
  }
  void expect_error(unsigned command, std::string_view body, int error) {
    EXPECT_EQ(talk(message(command, body)), message(command, "", 0x21, error)) << body;
  }
  /// Two interrupts, with the client's reply to the question that comes first.
  std::string interrupt_twice(unsigned flags) {
    talk();
    front_end->interrupt({0xFEE0'1004, 0x21});
    EXPECT_EQ(talk(),
              "00000c00200000000000000000000000"
              "00000000000000000000000001000000");
    const std::string first = talk(message(12, "", flags));
    front_end->interrupt({0xFEE0'1004, 0x21});
    EXPECT_EQ(talk(), first);
    return first;
  }

  testing::Scratch scratch;
  std::unique_ptr<FrontEnd> front_end = make_vfio_user();
  nlohmann::json device;
  Descriptor client;
  Expected<> outcome;
  std::vector<std::string> accesses;
};

TEST_F(VfioUserTest, ShowsAHiddenPciDeviceWithItsApertures) {
  EXPECT_EQ(device["addr"], "10.0");
  expect_reply(1, "0000 0100 7b7d00", "0000 0000 7b226361706162696c6974696573223a7b7d7d00");
  expect_reply(4, "10000000 00000000 00000000 00000000", "10000000 02000000 09000000 03000000");
  expect_reply(5, "20000000 00000000 00000000",
               "20000000 03000000 00000000 00000000 0000000040000000 0000000000000000");
  expect_reply(5, "20000000 00000000 06000000",
               "20000000 00000000 06000000 00000000 0000000000000000 0000000000000000");
  expect_reply(7, "10000000 00000000 01000000 00000000", "10000000 00000000 01000000 00000000");
  expect_reply(2, "20000000 03000000 0000000000000000 0000000000000000 0010000000000000", "");
  expect_reply(10, "0000000000000000 07000000 08000000 1111111106001111",
               "0000000000000000 07000000 08000000");
  expect_reply(9, "0000000000000000 07000000 24000000",
               "0000000000000000 07000000 24000000 ffffffff 06000000 0000000000000000"
               "04000000 00000000 00000000 00000000 04000000");
  EXPECT_THAT(accesses, ::testing::IsEmpty());
}

TEST_F(VfioUserTest, PassesAccessesOnAtTheirAddresses) {
  expect_reply(9, "f8ffffff3f000000 00000000 08000000",
               "f8ffffff3f000000 00000000 08000000 1122334455667788");
  expect_reply(9, "0201000000000000 02000000 02000000", "0201000000000000 02000000 02000000 1122");
  expect_reply(10, "0100000000000000 04000000 01000000 ab", "0100000000000000 04000000 01000000");
  EXPECT_EQ(talk(message(10, "1000000000000000 00000000 04000000 01020304", 0x10)), "");
  EXPECT_THAT(accesses, ::testing::ElementsAre("read 7ffffffff8 8", "read 80000102 2",
                                               "write 8000000001 1 ab", "write 4000000010 4 4030201"));
}

TEST_F(VfioUserTest, TakesMessagesHoweverTheyAreCut) {
  const std::string one = message(9, "0000000000000000 02000000 01000000");
  const std::string reply = message(9, "0000000000000000 02000000 01000000 11", 0x1);
  EXPECT_EQ(talk(one + one), reply + reply);
  std::string answered;
  for (std::size_t at = 0; at < one.size(); at += 2) answered += talk(one.substr(at, 2));
  EXPECT_EQ(answered, reply);
}

TEST_F(VfioUserTest, RefusesWhatTheDeviceDoesNotHaveAndGoesOn) {
  for (const char* body : {"0000000000000000 01000000 04000000", "0000000000000000 00000000 09000000",
                           "0000000000000000 00000000 00000000", "feffff1f00000000 02000000 04000000",
                           "ffffffffffffffff 02000000 04000000", "ff00000000000000 07000000 02000000", "00"})
    expect_error(9, body, EINVAL);
  expect_error(10, "0000000000000000 00000000 04000000 01", EINVAL);
  expect_error(5, "20000000 00000000 09000000", EINVAL);
  expect_error(7, "", EINVAL);
  expect_error(99, "", ENOTSUP);
  EXPECT_THAT(accesses, ::testing::IsEmpty());
  EXPECT_TRUE(outcome);
}

TEST_F(VfioUserTest, ASizeThatNoMessageHasEndsIt) {
  talk("0000 0900 0f000000 00000000 00000000");
  ASSERT_FALSE(outcome);
  EXPECT_EQ(outcome.error().cause, "a message has 16 to 65536 bytes, not 15");
}

TEST_F(VfioUserTest, AnInterruptIsADmaWrite) {
  EXPECT_EQ(interrupt_twice(0x21),
            "00000c00240000001000000000000000"
            "0410e0fe00000000040000000000000021000000");
}

TEST_F(VfioUserTest, AClientThatCountsIn32BitsGetsItsOwnLayout) {
  EXPECT_EQ(interrupt_twice(0x01),
            "00000c00240000001000000000000000"
            "0410e0fe00000000040000002100000000000000");
}

TEST_F(VfioUserTest, WatchesNothingOnceTheClientHasGone) {
  client = Descriptor{};
  talk();
  front_end->interrupt({0xFEE0'1004, 0x21});
  std::vector<pollfd> watched;
  front_end->watch(watched);
  EXPECT_TRUE(watched.empty());
  EXPECT_TRUE(outcome);
}

}  // namespace
}  // namespace flitlab::serve
