#include "serve/listener.h"

#include <gtest/gtest.h>

#include <fstream>

#include "serve/connection.h"
#include "support/scratch.h"

namespace flitlab::serve {
namespace {

using enum Address::Kind;

TEST(Address, EachFormIsReadAndWrittenBack) {
  EXPECT_EQ(parse_address("tcp:90").value(), (Address{kTcp, "127.0.0.1", 90}));
  EXPECT_EQ(parse_address("tcp:[::1]:90").value(), (Address{kTcp, "::1", 90}));
  for (const char* text : {"unix:a:b", "tcp:localhost:1", "tcp:[::1]:65535", "pty", "pty:link", "./terminal"})
    EXPECT_EQ(to_text(parse_address(text).value()), text);
}

TEST(Address, AnythingElseIsRefused) {
  for (const char* text : {"", "unix:", "tcp:", "tcp::1", "tcp:65536", "tcp:-1", "tcp:1x", "pty:", "udp:1"})
    EXPECT_FALSE(parse_address(text)) << text;
  EXPECT_FALSE(parse_address("unix:" + std::string(108, 'a')));
}

TEST(Listener, ItReplacesAStaleSocketButNotALiveOne) {
  const testing::Scratch scratch;
  const Address address{kUnix, scratch.path("socket")};
  const auto leave_behind = [](int socket, const sockaddr* at, socklen_t size) {
    return bind(socket, at, size) == 0;
  };
  ASSERT_TRUE(open_socket(address, 0, "", leave_behind));
  EXPECT_FALSE(Connection::open(address));
  {
    const Expected<Listener> live = Listener::open(address);
    ASSERT_TRUE(live);
    EXPECT_EQ(Listener::open(address).error().cause, "that socket is in use");
    EXPECT_TRUE(Connection::open(address));
  }
  EXPECT_FALSE(std::filesystem::exists(address.name));
}

TEST(Listener, ItLeavesAnyOtherFileAlone) {
  const testing::Scratch scratch;
  const std::string path = scratch.path("notes");
  std::ofstream{path} << "kept";
  for (const Address::Kind kind : {kUnix, kPty, kSerial}) EXPECT_FALSE(Listener::open({kind, path}));
  EXPECT_EQ(std::filesystem::file_size(path), 4U);
}

TEST(Listener, ItReplacesALinkThatLeadsNowhere) {
  const testing::Scratch scratch;
  const Address address{kPty, scratch.path("link")};
  std::filesystem::create_symlink(scratch.path("gone"), address.name);
  const Expected<Listener> listener = Listener::open(address);
  ASSERT_TRUE(listener);
  EXPECT_TRUE(std::filesystem::is_character_file(address.name));
}

TEST(Connection, SilenceIsNoErrorButAClosedServerIs) {
  std::optional listener{Listener::open({kTcp, "127.0.0.1"}).value()};
  Connection connection = Connection::open(listener->address()).value();
  EXPECT_EQ(connection.receive(std::chrono::milliseconds{1}).value(), std::nullopt);
  listener.reset();
  EXPECT_FALSE(connection.receive(std::chrono::minutes{1}));
}

}  // namespace
}  // namespace flitlab::serve
