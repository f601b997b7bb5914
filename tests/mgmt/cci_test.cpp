#include <gmock/gmock.h>

#include "mgmt/bench.h"

namespace flitlab::mgmt {
namespace {

using Dispatch = ComponentBench;

TEST_F(Dispatch, IdentifyGivesTheStandardsLayout) {
  EXPECT_EQ(call(cci::kIdentify).payload, from_hex("3412 0000 0000 0000 0700000000000000 0a 03"));
}

TEST_F(Dispatch, TheQueueTakes64AndAsksTheRestToRetry) {
  std::map<unsigned, Code> codes;
  for (std::uint8_t tag = 0; tag < 100; ++tag) {
    component.cci().submit({.tag = tag, .opcode = cci::kIdentify.opcode}, {},
                           [&](const cci::Message& response) {
                             EXPECT_TRUE(codes.emplace(response.tag, response.code).second);
                           });
  }
  settle();
  ASSERT_EQ(codes.size(), 100U);
  for (const auto& [tag, code] : codes)
    EXPECT_EQ(code, tag < 64 ? Code::kSuccess : Code::kRetryRequired) << tag;
  EXPECT_EQ(scheduler.now().time_since_epoch(), 64 * Config{}.latency);
  EXPECT_EQ(call(cci::kIdentify).code, Code::kSuccess);
}

TEST_F(Dispatch, AShortInputIsRefusedAndALongOneIsServed) {
  EXPECT_EQ(call(cci::kSetTimestamp, Bytes(7)).code, Code::kInvalidPayloadLength);
  EXPECT_EQ(call(cci::kSetTimestamp, Bytes(1024)).code, Code::kSuccess);
  EXPECT_EQ(call(cci::kSetTimestamp, Bytes(1025)).code, Code::kInvalidPayloadLength);
}

TEST_F(Dispatch, OnlyOptionalInputMayBeLeftOut) {
  EXPECT_EQ(call(cci::kSetInterruptPolicy, Bytes(3), mailbox()).code, Code::kInvalidPayloadLength);
  EXPECT_EQ(call(cci::kSetInterruptPolicy, from_hex("f1 00 32 00"), mailbox()).code, Code::kSuccess);
  EXPECT_EQ(call(cci::kGetInterruptPolicy, {}, mailbox()).payload, from_hex("01 00 32 00 00"));
  EXPECT_EQ(call(cci::kSetInterruptPolicy, from_hex("03 00 00 00"), mailbox()).code, Code::kInvalidInput);
  component.reset();
  EXPECT_EQ(call(cci::kGetInterruptPolicy, {}, mailbox()).payload, Bytes(5));
}

TEST_F(Dispatch, ARefusalIsToldInWords) {
  std::vector<std::string> reasons;
  events.refusals.subscribe([&](const events::Refusal& refusal) { reasons.push_back(refusal.reason); });
  EXPECT_EQ(call({.opcode = 0x4500}).code, Code::kUnsupported);
  EXPECT_EQ(call(cci::kIdentify, {}, mailbox()).code, Code::kUnsupportedMailboxOrCci);
  EXPECT_EQ(call(cci::kGetInterruptPolicy).code, Code::kUnsupportedMailboxOrCci);
  EXPECT_THAT(reasons,
              ::testing::ElementsAre("this component has no such command",
                                     "it cannot come through this mailbox", "it cannot come in a message"));
}

TEST_F(Dispatch, TheTimestampRunsOnFromWhereItWasSet) {
  EXPECT_EQ(ask<std::uint64_t>(cci::kGetTimestamp), 0U);
  EXPECT_EQ(code_of(cci::kSetTimestamp, std::uint64_t{5000}), Code::kSuccess);
  EXPECT_EQ(ask<std::uint64_t>(cci::kGetTimestamp), 5100U);
}

/// Populate Log stands in for a command that runs until the test finishes it.
class Background : public ComponentBench {
 public:
  void SetUp() override {
    component.cci().serve_in_background(cci::kPopulateLog,
                                        [this](auto, const Origin&, const Cci::Finish& own) {
                                          finish = own;
                                          if (abortable)
                                            component.cci().allow_abort([this] { stopped = true; });
                                          return Verdict{};
                                        });
  }
  std::string status() { return to_hex(call(cci::kBackgroundStatus).payload); }

  Cci::Finish finish;
  bool abortable = false;
  bool stopped = false;
};

TEST_F(Background, OneRunsAtATime) {
  const cci::Message started = call(cci::kPopulateLog);
  EXPECT_EQ(started.code, Code::kBackgroundStarted);
  EXPECT_TRUE(started.background);
  component.cci().set_progress(50);
  EXPECT_EQ(call(cci::kPopulateLog).code, Code::kBusy);
  EXPECT_EQ(call(cci::kAbortBackground).code, Code::kAbortNotSupported);
  EXPECT_EQ(status(), "6500040400000000");
  finish(refuse(Code::kInternalError, "it broke"));
  EXPECT_EQ(status(), "c800040404000000");
}

TEST_F(Background, AnAbortStopsItShortOf100Percent) {
  abortable = true;
  call(cci::kPopulateLog);
  component.cci().set_progress(50);
  EXPECT_EQ(call(cci::kAbortBackground).code, Code::kSuccess);
  EXPECT_TRUE(stopped);
  finish({});
  EXPECT_EQ(status(), "6400040412000000");
}

TEST_F(Background, AHeldOneIsBusyUntilItIsReleased) {
  component.cci().hold_background();
  call(cci::kPopulateLog);
  finish({});
  EXPECT_EQ(call(cci::kPopulateLog).code, Code::kBusy);
  component.cci().release_background();
  EXPECT_EQ(status(), "c800040400000000");
}

TEST_F(Background, AResetEndsIt) {
  call(cci::kPopulateLog);
  component.reset();
  finish({});
  EXPECT_EQ(status(), "0000000000000000");
}

}  // namespace
}  // namespace flitlab::mgmt
