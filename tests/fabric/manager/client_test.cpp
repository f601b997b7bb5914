// The operations, against switches that answer from a script.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <deque>
#include <functional>

#include "mgmt/client/operations.h"
#include "support/hex.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/generic.h"
#include "wire/cci/mld.h"

namespace flitlab::mgmt::client {
namespace {

using namespace std::chrono_literals;
using cci::Code;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ScriptedSwitches final : private Transport {
 public:
  /// None: silence.
  using Script = std::function<std::optional<cci::Message>(Eid, const cci::Message&)>;

  explicit ScriptedSwitches(Script script) : script_{std::move(script)} {}

  Result<Answers> perform(const std::vector<Eid>& switches, const Operation& operation) {
    return finish(client::perform(&session_, {switches, operation}));
  }
  std::optional<std::string> reason(const Failure& refusal) {
    return finish(find_reason(&session_, refusal));
  }

  template <typename T>
  T finish(Task<T> task) {
    task.start();
    while (!task.done()) {
      if (coming_.empty()) {
        now_ = alarm_;
        session_.handle_alarm();
      } else {
        const wire::mctp::Packet packet = coming_.front();
        coming_.pop_front();
        session_.handle_packet(packet);
      }
    }
    return task.await_resume();
  }

  [[nodiscard]] Instant now() const override { return now_; }
  /// "8:C102", for each request.
  [[nodiscard]] const std::vector<std::string>& log() const { return log_; }
  /// From their MCTP type on.
  [[nodiscard]] const std::vector<Bytes>& requests() const { return requests_; }

 private:
  void set_alarm(Instant when) override { alarm_ = when; }
  void send(const wire::mctp::Packet& packet) override {
    const auto message = reassembler_.add(packet);
    if (!message) return;
    const cci::Message request = cci::decode_message(std::span{message->body}.subspan(1)).value();
    log_.push_back(fmt::format("{}:{:04X}", packet.destination, request.opcode));
    requests_.push_back(message->body);
    std::optional<cci::Message> response = script_(packet.destination, request);
    if (!response) return;
    response->category = cci::Category::kResponse;
    response->tag += request.tag;
    response->opcode = request.opcode;
    Bytes body = encode(*response);
    body.insert(body.begin(), message->body.front());
    const Eid from = packet.destination == wire::mctp::kNullEid ? Eid{8} : packet.destination;
    for (const auto& part : wire::mctp::packetise({packet.source, from, false, packet.tag, body}))
      coming_.push_back(part);
  }

  Script script_;
  Session session_{*this, {.eid = 200, .group = 6, .timeout = 2s, .background_timeout = 5s, .poll = 1ms}};
  wire::mctp::Reassembler reassembler_{2048};
  std::deque<wire::mctp::Packet> coming_;
  std::vector<std::string> log_;
  std::vector<Bytes> requests_;
  Instant now_;
  Instant alarm_ = kNever;
};

cci::Message with_code(Code code) { return {.code = code}; }
cci::Message with_output(const auto& payload) { return {.payload = wire::pack(payload)}; }
cci::Message out_of_tunnel(cci::Message inner) {
  inner.category = cci::Category::kResponse;
  return with_output(cci::Tunnelled{encode(inner)});
}
op::Plain a_bind() { return {cci::kBind.opcode, wire::pack(cci::Bind{1, 2, 3, 4})}; }

/// Each command succeeds, but for one on one switch.
ScriptedSwitches::Script all_but(Eid eid, const cci::Command& command,
                                 const std::optional<cci::Message>& answer) {
  return [=](Eid to, const cci::Message& request) {
    return to == eid && request.opcode == command.opcode ? answer : with_output(cci::Ready{});
  };
}

TEST(ManagerClient, TunnelsNestAsTheStandardLaysThemOut) {
  ScriptedSwitches fabric{
      [](Eid, const cci::Message&) { return out_of_tunnel(out_of_tunnel({.payload = {0xAB}})); }};
  const auto answers = fabric.perform({8}, op::Raw{.opcode = 0x4000, .port = 3, .ld = 2});
  EXPECT_EQ(fabric.requests().at(0), testing::from_hex("07"
                                                       "000700005320000000000000"
                                                       "03001c00"
                                                       "000700005310000000000000"
                                                       "02000c00"
                                                       "000700004000000000000000"));
  EXPECT_EQ(answers.value().at(0).fields.at(0).value, Value{"ab"});
}

TEST(ManagerClient, ARefusalNamesTheLayerThatMadeIt) {
  ScriptedSwitches fabric{
      [](Eid, const cci::Message&) { return out_of_tunnel(with_code(Code::kInvalidInput)); }};
  EXPECT_EQ(fabric.perform({8}, op::Raw{.opcode = 0x4000, .port = 3, .ld = 9}).error().message,
            "EID 8, port 3 refused Tunnel Management Command (5300h): Invalid Input (0002h)");
}

TEST(ManagerClient, RetryRequiredIsRepeatedUntilTheTimeout) {
  unsigned left = 3;
  ScriptedSwitches fabric{[&](Eid, const cci::Message&) {
    return with_code(left-- == 0 ? Code::kSuccess : Code::kRetryRequired);
  }};
  EXPECT_TRUE(fabric.perform({8}, a_bind()));
  EXPECT_EQ(fabric.log().size(), 4);
  EXPECT_EQ(fabric.perform({8}, a_bind()).error().code, Code::kRetryRequired);
  EXPECT_NEAR(nanoseconds(fabric.now().time_since_epoch()), 2.1e9, 0.1e9);
}

TEST(ManagerClient, ABackgroundCommandEndsWithTheCodeInItsStatus) {
  int running = 2;
  ScriptedSwitches fabric{[&](Eid, const cci::Message& request) {
    if (request.opcode == cci::kBind.opcode) return with_code(Code::kBackgroundStarted);
    return with_output(
        cci::BackgroundStatus{static_cast<std::uint8_t>(running-- != 0), 0x5201, Code::kAborted});
  }};
  EXPECT_EQ(fabric.perform({8}, a_bind()).error().message,
            "EID 8 refused Bind vPPB (5201h): Aborted (0012h)");
  EXPECT_THAT(fabric.log(), ElementsAre("8:5201", "8:0002", "8:0002", "8:0002"));
  EXPECT_EQ(fabric.perform({8}, a_bind()).error().message,
            "EID 8 did not finish Bind vPPB (5201h) within 5 s");
}

TEST(ManagerClient, ASwitchAtTheNullEidIsNamedOnceItHasAnswered) {
  ScriptedSwitches fabric{[](Eid, const cci::Message& request) {
    if (request.opcode == cci::kBind.opcode) return with_code(Code::kBackgroundStarted);
    return with_output(cci::BackgroundStatus{0, 0x5201, Code::kAborted});
  }};
  EXPECT_THAT(fabric.perform({0}, a_bind()).error().message, HasSubstr("EID 8 refused"));
  EXPECT_THAT(fabric.perform({0}, op::GetHealth{}).error().message, HasSubstr("EID 8 gave an answer"));
}

TEST(ManagerClient, OnlyALineThatNamesTheRefusalGivesItsReason) {
  const std::string log = std::string(5000, '.') +
                          "\nBind vPPB (5201h): Busy: old\nBind vPPB (5201h): Busy: new\n"
                          "Bind vPPB (5201h): Aborted: cut sho";
  ScriptedSwitches fabric{[&](Eid to, const cci::Message& request) {
    if (to == 9) return with_code(Code::kUnsupported);
    if (request.opcode == cci::kGetSupportedLogs.opcode)
      return with_output(
          cci::SupportedLogs{{{cci::kVendorDebugLog, static_cast<std::uint32_t>(log.size())}}});
    const auto asked = wire::unpack<cci::GetLog>(request.payload).value();
    return with_output(log.substr(asked.offset, asked.length));
  }};
  EXPECT_EQ(fabric.reason({.opcode = 0x5201, .code = Code::kBusy, .by = {8}}), "new");
  EXPECT_EQ(fabric.log().size(), 7);
  EXPECT_FALSE(fabric.reason({.opcode = 0x5202, .code = Code::kBusy, .by = {8}}));
  EXPECT_FALSE(fabric.reason({.opcode = 0x5201, .code = Code::kAborted, .by = {8}}));
  EXPECT_FALSE(fabric.reason({.opcode = 0x5201, .code = Code::kBusy, .by = {9}}));
}

TEST(ManagerClient, AnAnswerWithAnotherTagIsNoAnswer) {
  ScriptedSwitches fabric{[](Eid, const cci::Message&) { return cci::Message{.tag = 8}; }};
  EXPECT_EQ(fabric.perform({8}, a_bind()).error().message,
            "EID 8 did not answer Bind vPPB (5201h) within 2 s");
}

TEST(ManagerClient, AnAnswerThatIsTooShortFails) {
  ScriptedSwitches fabric{[](Eid, const cci::Message&) { return cci::Message{.payload = {1, 2}}; }};
  for (const Operation& operation : std::vector<Operation>{op::Identify{}, op::ListPorts{}, op::ListVcss{},
                                                           op::GetHealth{}, op::GetEvents{}, op::Allocate{}})
    EXPECT_THAT(fabric.perform({8}, operation).error().message, HasSubstr("cannot be read"));
}

TEST(ManagerClient, AnAllocationThatIsGrantedInPartFails) {
  ScriptedSwitches fabric{[](Eid, const cci::Message& request) {
    const auto inner =
        cci::decode_message(wire::unpack<cci::Tunnel>(request.payload).value().request).value();
    if (inner.opcode == cci::kSetLdAllocations.opcode)
      return out_of_tunnel(with_output(cci::SetLdAllocations{0, {{1, 0}}}));
    return out_of_tunnel(with_output(cci::LdAllocations{.lds = 1, .granularity = 1, .list = {{1, 0}}}));
  }};
  EXPECT_EQ(fabric.perform({8}, op::Allocate{.port = 2, .sizes = {1U << 30U}}).error().message,
            "EID 8, port 2 granted LD 0 512 MiB of the 1024 MiB asked for");
  EXPECT_THAT(fabric.perform({8}, op::Allocate{.port = 2, .sizes = {1U << 28U}}).error().message,
              HasSubstr("units of 512 MiB"));
}

op::ChangeMrds changes(const std::vector<Eid>& switches, std::size_t each) {
  op::ChangeMrds change;
  for (const Eid eid : switches) change.entries[eid].resize(each);
  return change;
}

TEST(ManagerClient, ABatchIsStagedOnlyIfOneMessageCannotHoldIt) {
  ScriptedSwitches fabric{all_but(0, {}, {})};
  EXPECT_TRUE(fabric.perform({8}, changes({8}, 42)));
  EXPECT_TRUE(fabric.perform({8}, changes({8}, 43)));
  EXPECT_THAT(fabric.log(), ElementsAre("8:C100", "8:C102", "8:C102", "8:C103"));
}

TEST(ManagerClient, AGroupIsAbortedWhereverItMayBeOpen) {
  ScriptedSwitches refusing{all_but(9, cci::kStageMrd, with_code(Code::kBusy))};
  EXPECT_THAT(refusing.perform({}, changes({8, 9, 10}, 1)).error().message, HasSubstr("no MRD has changed"));
  EXPECT_THAT(refusing.log(), ElementsAre("8:C102", "9:C102", "8:C104"));
  ScriptedSwitches silent{all_but(9, cci::kStageMrd, std::nullopt)};
  EXPECT_FALSE(silent.perform({}, changes({8, 9, 10}, 1)));
  EXPECT_THAT(silent.log(), ElementsAre("8:C102", "9:C102", "8:C104", "9:C104"));
}

TEST(ManagerClient, ACascadeIsPreparedDownwardAndResetUpward) {
  ScriptedSwitches fabric{all_but(0, {}, {})};
  EXPECT_TRUE(fabric.perform({8, 9}, op::Reset{}));
  EXPECT_THAT(fabric.log(), ElementsAre("8:C107", "9:C107", "9:C108", "8:C108"));
}

TEST(ManagerClient, OneSwitchThatIsNotReadyResumesTheOthers) {
  ScriptedSwitches fabric{all_but(9, cci::kPrepareForReset, with_code(Code::kBusy))};
  EXPECT_THAT(fabric.perform({8, 9, 10}, op::Reset{}).error().message, HasSubstr("EID 8 has resumed"));
  EXPECT_THAT(fabric.log(), ElementsAre("8:C107", "9:C107", "8:C109"));
}

TEST(ManagerClient, ASwitchThatWasSilentIsNotSaidToHaveResumed) {
  for (const cci::Command& command : {cci::kPrepareForReset, cci::kReset}) {
    ScriptedSwitches fabric{all_but(9, command, std::nullopt)};
    EXPECT_EQ(
        fabric.perform({8, 9}, op::Reset{}).error().message,
        fmt::format("EID 9 did not answer {} within 2 s; it did answer the Resume that followed, so it is "
                    "not left waiting for a reset; EID 8 has resumed",
                    cci::describe(command.opcode)));
  }
}

}  // namespace
}  // namespace flitlab::mgmt::client
