#include <gmock/gmock.h>
#include <poll.h>

#include <csignal>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "base/random.h"
#include "cli/serve/served.h"
#include "serve/clients.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/memory_device.h"
#include "wire/cci/vendor.h"

namespace flitlab::testing {
namespace {

namespace cci = wire::cci;
namespace mctp = wire::mctp;
using cci::Code;
using ::testing::HasSubstr;

constexpr std::uint16_t kIdentifyOpcode = cci::kIdentify.opcode;

/// A line of /proc/PID/status, without its name.
std::string process_status(pid_t pid, const std::string& name) {
  std::ifstream file{fmt::format("/proc/{}/status", pid)};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + ':')) return line.substr(name.size() + 2);
  }
  return "";
}

void await_sleep(pid_t pid) {
  while (!process_status(pid, "State").starts_with('S'))
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

mctp::Packet control_request(mctp::Eid to, Bytes command) {
  command.insert(command.begin(), {0x00, 0x80});
  return {.destination = to, .source = 20, .body = std::move(command)};
}

/// Any command of the table, perhaps in tunnels, with mostly the small numbers that name real things.
cci::Message random_request(Random& random) {
  constexpr auto kLikely = std::to_array<std::uint8_t>({0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 0xFF});
  cci::Message request{.opcode = cci::commands()[random.below(cci::commands().size())].opcode,
                       .payload = Bytes(random.below(200))};
  for (std::uint8_t& byte : request.payload) byte = kLikely[random.below(kLikely.size())];
  if (request.opcode == cci::kEventNotification.opcode)
    request.opcode = kIdentifyOpcode;  // It has no response.
  for (int depth = 0; depth < 2 && random.below(3) == 0; ++depth)
    request = {.opcode = cci::kTunnel.opcode, .payload = wire::pack(cci::Tunnel{.request = encode(request)})};
  return request;
}

TEST(Serve, ItRunsTheTrafficExplainsRefusalsAndStopsCleanly) {
  for (const int signal : {SIGINT, SIGTERM}) {
    Served served{{"--json"}};
    EXPECT_EQ(RawClient{served.connect()}.call(0x4500).code, Code::kUnsupported);
    const Finished finished = served.stop(signal);
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.err, HasSubstr("100 of the scenario's 100 requests"));
    EXPECT_THAT(finished.err, HasSubstr("far has EID 9"));
    EXPECT_THAT(finished.err,
                HasSubstr("sw refused opcode 4500h with Unsupported: this component has no such"));
    EXPECT_EQ(finished.json()["traffic"]["a"]["failed"], 0);
    EXPECT_FALSE(std::filesystem::exists(served.address().name));
  }
}

TEST(Serve, BadUsageExits2) {
  const auto error_of = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "serve");
    const Finished finished = run_program(arguments);
    EXPECT_EQ(finished.status, 2);
    return finished.err;
  };
  const Scratch scratch;
  EXPECT_THAT(error_of({Served::kScenario}), HasSubstr("--mctp"));
  EXPECT_THAT(error_of({Served::kScenario, "--mctp", "udp:1"}), HasSubstr("an address is"));
  EXPECT_THAT(error_of({Served::kScenario, "--mctp", "pty", "--background-time", "5"}), HasSubstr("such as"));
  EXPECT_THAT(error_of({Served::kScenario, "--mctp", "unix:" + scratch.path("no/such")}),
              HasSubstr("cannot listen"));
  EXPECT_THAT(error_of({"examples/direct.toml", "--mctp", "pty"}), HasSubstr("nothing to manage"));
}

TEST(Serve, APtyAndTcpServeLikeASocket) {
  const Scratch scratch;
  const std::string link = scratch.path("pty");
  // A port that has just been free.
  const serve::Address tcp = serve::Listener::open(serve::parse_address("tcp:0").value()).value().address();
  const Served served{{"--mctp", "pty:" + link, "--mctp", fmt::format("tcp:{}", tcp.port)}};
  // The pty outlasts a client.
  for (const std::string& address : {link, link, to_text(tcp), to_text(served.address())}) {
    auto connection = serve::parse_address(address).and_then(serve::Connection::open).value();
    ASSERT_TRUE(connection.send(control_request(9, {0x02})));
    EXPECT_EQ(connection.receive(std::chrono::minutes{1}).value().value().body.at(4), 9) << address;
  }
}

TEST(Serve, TheEidPicksTheEndpoint) {
  const Served served;
  RawClient client{served.connect()};
  const auto ask = [&](mctp::Eid to, Bytes command) {
    client.write(frame(control_request(to, std::move(command))));
    return client.receive().value();
  };
  const mctp::Message first = ask(mctp::kBroadcastEid, {0x03});
  const mctp::Message second = client.receive().value();
  EXPECT_EQ((std::set{first.source, second.source}), (std::set<mctp::Eid>{8, 9}));
  EXPECT_NE(first.body, second.body);
  EXPECT_EQ(ask(mctp::kNullEid, {0x02}).source, first.source);

  EXPECT_EQ(ask(9, {0x01, 0x00, 30}).source, 30);
  client.write(frame(control_request(9, {0x02})));
  EXPECT_EQ(ask(30, {0x05}).body.at(2), 0x05);
}

TEST(Serve, ClientsWithOneEidAndTagMayInterleave) {
  const Served served;
  RawClient one{served.connect()};
  RawClient other{served.connect()};
  const Bytes slow = RawClient::framed({.tag = 1, .opcode = kIdentifyOpcode, .payload = Bytes(200)});
  one.write(std::span{slow}.first(100));
  EXPECT_EQ(other.call(cci::kGetTimestamp.opcode, Bytes(200)).code, Code::kSuccess);
  one.write(std::span{slow}.subspan(100));
  shutdown(one.stream().get(), SHUT_WR);
  EXPECT_EQ(one.receive_cci().payload.size(), 18U);
  EXPECT_FALSE(one.receive());
}

TEST(Serve, ABurstBeyondTheQueueIsAllAnswered) {
  const Served served;
  RawClient client{served.connect()};
  Bytes burst;
  for (std::uint8_t tag = 0; tag < 100; ++tag)
    std::ranges::copy(RawClient::framed({.tag = tag, .opcode = kIdentifyOpcode}), std::back_inserter(burst));
  client.write(burst);
  std::map<Code, std::set<unsigned>> tags;
  for (int i = 0; i < 100; ++i) {
    const cci::Message response = client.receive_cci();
    tags[response.code].insert(response.tag);
  }
  EXPECT_EQ(tags[Code::kSuccess].size(), 64U);
  EXPECT_EQ(tags[Code::kRetryRequired].size(), 36U);
}

TEST(Serve, TheNextGoodRequestIsServedAfterAnyInput) {
  const Served served;
  RawClient client{served.connect()};
  const Bytes victim = RawClient::framed({.opcode = 0x4500, .payload = Bytes(100, 0x7E)});
  for (std::size_t length = 0; length + 1 < victim.size(); ++length) {
    client.write(std::span{victim}.first(length));
    ASSERT_EQ(client.call(kIdentifyOpcode).code, Code::kSuccess) << length;
  }
  EXPECT_EQ(client.call(kIdentifyOpcode, Bytes(100'000)).code, Code::kInvalidPayloadLength);
  Random random{1};
  Bytes noise(300'000);
  for (std::uint8_t& byte : noise) byte = static_cast<std::uint8_t>(random.next());
  client.write(noise);
  EXPECT_EQ(client.call(kIdentifyOpcode).code, Code::kSuccess);
}

TEST(Serve, EveryRandomCommandIsAnswered) {
  const Served served;
  RawClient client{served.connect()};
  Random random{1};
  unsigned successes = 0;
  for (int i = 0; i < 600; ++i) {
    const cci::Message request = random_request(random);
    cci::Message response = client.call(request.opcode, request.payload);
    while (response.category == cci::Category::kRequest) response = client.receive_cci();  // A notification.
    ASSERT_EQ(response.opcode, request.opcode);
    successes += response.code == Code::kSuccess ? 1 : 0;
  }
  EXPECT_GT(successes, 60U);
}

/// Nobody reads the log of these refusals either.
TEST(Serve, AClientThatNeverReadsIsHeldUpAlone) {
  const Served served;
  const RawClient deaf{served.connect()};
  RawClient other{served.connect()};
  Bytes requests;
  for (int i = 0; i < 50; ++i)
    std::ranges::copy(RawClient::framed({.opcode = 0x4500}), std::back_inserter(requests));
  // The server has had its turn between two refused writes, and taken nothing.
  std::size_t written = 0;
  for (int refused = 0; refused < 3;) {
    ASSERT_LT(written, 16 * serve::Clients::kMostUnread);
    const ssize_t sent = send(deaf.stream().get(), requests.data(), requests.size(), MSG_DONTWAIT);
    refused = sent < 0 ? refused + 1 : 0;
    written += sent < 0 ? 0 : requests.size();
    ASSERT_TRUE(sent > 0 || other.call(kIdentifyOpcode, {}, 9).code == Code::kSuccess);
  }
  EXPECT_EQ(other.call(kIdentifyOpcode).code, Code::kSuccess);
}

TEST(Serve, OneClientTooManyIsTurnedAway) {
  const Served served;
  std::vector<RawClient> clients;
  while (clients.size() < serve::Clients::kMost) {
    ASSERT_EQ(clients.emplace_back(served.connect()).call(kIdentifyOpcode).code, Code::kSuccess);
  }
  EXPECT_FALSE(RawClient{served.connect()}.receive());
  clients.pop_back();
  EXPECT_EQ(clients.front().call(kIdentifyOpcode).code, Code::kSuccess);
  EXPECT_EQ(RawClient{served.connect()}.call(kIdentifyOpcode).code, Code::kSuccess);
}

TEST(Serve, ABackgroundCommandIsBusyForTheTimeThatIsSet) {
  const Served served{{"--background-time", "3600s"}};
  RawClient client{served.connect()};
  const Bytes unbind{/*VCS*/ 0, /*vPPB*/ 0, /*surprise removal*/ 2};
  EXPECT_EQ(client.call(cci::kUnbind.opcode, unbind).code, Code::kBackgroundStarted);
  EXPECT_TRUE(
      wire::unpack<cci::BackgroundStatus>(client.call(cci::kBackgroundStatus.opcode).payload)->running());
  EXPECT_EQ(client.call(cci::kUnbind.opcode, unbind).code, Code::kBusy);
}

TEST(Serve, TheEndOfABackgroundCommandComesUnasked) {
  const Served served{{"--background-time", "10ms"}};
  RawClient client{served.connect()};
  client.call(cci::kSetMctpPolicy.opcode, wire::pack(cci::kBackgroundCompleted));
  EXPECT_EQ(client.call(cci::kUnbind.opcode, {0, 0, 2}).code, Code::kBackgroundStarted);
  const cci::Message notification = client.receive_cci();
  EXPECT_EQ(notification.opcode, cci::kEventNotification.opcode);
  EXPECT_EQ(notification.payload, wire::pack(cci::kBackgroundCompleted));
  EXPECT_EQ(client.receive_cci(), notification) << "it is repeated, since it was not acknowledged";
}

TEST(Serve, ASourceThatWaitsForAHotAddRunsOnceItsTargetIsBound) {
  Served served{{"--set", "region.a.hot_add=true", "--json"}};
  RawClient client{served.connect()};
  const Bytes bind{/*VCS*/ 0, /*vPPB*/ 0, /*port*/ 0, 0, /*LD*/ 1, 0};
  EXPECT_EQ(client.call(cci::kBind.opcode, bind).code, Code::kBackgroundStarted);
  await_sleep(served.pid());
  const Finished finished = served.stop(SIGINT);
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr(" 0 of the scenario's 100 requests"));
  const nlohmann::json traffic = finished.json()["traffic"]["a"];
  EXPECT_EQ(traffic["reads"].get<int>() + traffic["writes"].get<int>(), 100);
}

TEST(Serve, ItStopsWhenSimulatedTimeRunsOut) {
  Served served{{"--set", "device.mld.eid=10", "--set", "device.mld.sanitize_time=60s"}};
  RawClient client{served.connect()};
  const cci::Tunnel sanitize{.request = encode(cci::Message{.opcode = cci::kSanitize.opcode})};
  for (int minute = 0; minute < 60; ++minute)
    ASSERT_EQ(client.call(cci::kTunnel.opcode, wire::pack(sanitize), 10).code, Code::kSuccess) << minute;
  EXPECT_FALSE(client.receive());
  const Finished finished = served.stop(SIGINT);
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("Simulated time has run out"));
}

TEST(Serve, DamagedFramesAreCountedByEveryEndpoint) {
  const Served served;
  RawClient client{served.connect()};
  Bytes damaged = RawClient::framed({.opcode = kIdentifyOpcode});
  damaged.at(10) ^= 1U;
  client.write(damaged);
  for (const mctp::Eid eid : Bytes{8, 9})
    EXPECT_EQ(
        wire::unpack<cci::Health>(client.call(cci::kGetHealth.opcode, {}, eid).payload).value().bad_checksum,
        1U);
}

TEST(Serve, AnIdleServerNeverWakes) {
  const Served served{{"--mctp", "pty", "--background-time", "1ms"}};
  RawClient client{served.connect()};
  client.call(kIdentifyOpcode);
  await_sleep(served.pid());
  const auto switches = [&] {
    return process_status(served.pid(), "voluntary_ctxt_switches") + ' ' +
           process_status(served.pid(), "nonvoluntary_ctxt_switches");
  };
  std::this_thread::sleep_for(std::chrono::milliseconds{20});
  const std::string before = switches();
  std::this_thread::sleep_for(std::chrono::milliseconds{300});
  EXPECT_EQ(switches(), before);
  EXPECT_THAT(process_status(served.pid(), "State"), HasSubstr("sleeping"));
}

TEST(CciCommands, TheCommittedReferenceIsUpToDate) {
  std::ostringstream committed;
  committed << std::ifstream{FLITLAB_SOURCE_DIR "/docs/cci-commands.md"}.rdbuf();
  EXPECT_EQ(committed.str(), run_program({"cci-commands"}).out) << "run ./dev docs";
}

TEST(CciCommands, JsonHasEachRow) {
  const nlohmann::json commands = run_program({"cci-commands", "--json"}).json()["commands"];
  EXPECT_EQ(commands.size(), cci::commands().size());
  EXPECT_EQ(commands[8].dump(),
            R"({"effects":["policy"],"interfaces":["mailbox"],)"
            R"("name":"Set Event Interrupt Policy","opcode":"0x0103","served_by":["memory"]})");
}

}  // namespace
}  // namespace flitlab::testing
