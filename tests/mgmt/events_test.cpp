#include "mgmt/bench.h"

namespace flitlab::mgmt {
namespace {

class Events : public ComponentBench {
 public:
  static constexpr cci::Severity kLog = cci::Severity::kWarning;

  void log(unsigned count, cci::Severity severity = kLog) {
    for (unsigned i = 0; i < count; ++i) component.log_event(severity, cci::kStateDumpLog, {0xAB});
  }
  cci::EventRecords records() { return ask<cci::EventRecords>(cci::kGetEventRecords, kLog); }
  Code clear(std::vector<std::uint16_t> handles, std::uint8_t flags = 0) {
    return code_of(cci::kClearEventRecords, cci::ClearEventRecords{kLog, flags, std::move(handles)});
  }
  std::uint16_t subscribe(std::uint16_t policy) {
    return ask<std::uint16_t>(cci::kSetMctpPolicy, policy,
                              {.notify = [this](const cci::Message& sent) { notified.push_back(sent); }});
  }
  void acknowledge(Code code = Code::kSuccess) {
    component.cci().submit(
        {cci::Category::kResponse, notified.back().tag, notified.back().opcode, false, code}, {}, nullptr);
  }

  std::vector<cci::Message> notified;
};

TEST_F(Events, ARecordHasItsSeverityHandleTimeAndData) {
  code_of(cci::kSetTimestamp, std::uint64_t{0x55});
  log(1);
  EXPECT_EQ(component.event_status(), 0b10U);
  const Bytes output = call(cci::kGetEventRecords, {1}).payload;
  ASSERT_EQ(output.size(), 0xA0U);
  EXPECT_EQ(output[0x14], 1);
  EXPECT_EQ(to_hex(std::span{output}.subspan(0x30, 16)), "80010000010000005500000000000000");
  EXPECT_EQ(output[0x50], 0xAB);
  EXPECT_EQ(call(cci::kGetEventRecords, {4}).code, Code::kInvalidInput);
}

TEST_F(Events, AResponseHasAsManyAsItsLimitAllows) {
  log(8);
  EXPECT_EQ(records().records.size(), 7U);
  EXPECT_EQ(records().flags, cci::EventRecords::kMore);
  EXPECT_EQ(call(cci::kSetResponseLimit, {7}).code, Code::kInvalidInput);
  EXPECT_EQ(call(cci::kSetResponseLimit, {8}).payload, Bytes{8});
  EXPECT_EQ(call(cci::kGetResponseLimit).payload, Bytes{8});
  EXPECT_EQ(records().records.size(), 1U);
  EXPECT_EQ(ask<cci::EventRecords>(cci::kGetEventRecords, kLog, mailbox()).records.size(), 7U);
}

TEST_F(Events, RecordsAreClearedOldestFirstOrNotAtAll) {
  log(3);
  EXPECT_EQ(clear({1, 3}), Code::kInvalidHandle);
  EXPECT_EQ(clear({1, 2, 3, 4}), Code::kInvalidHandle);
  EXPECT_EQ(clear({}, 1), Code::kInvalidInput);
  EXPECT_EQ(clear({1, 2}), Code::kSuccess);
  EXPECT_EQ(records().records.at(0).handle, 3);
}

TEST_F(Events, AFullLogKeepsItsOldestAndCountsTheRest) {
  code_of(cci::kSetTimestamp, std::uint64_t{1000});
  log(EventLogs::kDefaultDepth + 1);
  call(cci::kIdentify);
  log(2);
  const cci::EventRecords full = records();
  EXPECT_EQ(full.flags, cci::EventRecords::kOverflow | cci::EventRecords::kMore);
  EXPECT_EQ(full.overflows, 3);
  EXPECT_EQ(full.first_overflow, 1000U);
  EXPECT_EQ(full.last_overflow, 1100U);
  EXPECT_EQ(clear({1}), Code::kSuccess);
  EXPECT_EQ(records().flags, cci::EventRecords::kMore);
  log(2);
  EXPECT_EQ(clear({}, 1), Code::kSuccess);
  EXPECT_EQ(component.event_status(), 0U);
}

TEST_F(Events, NoHandleIsZero) {
  for (unsigned i = 0; i < 0xFFFF; ++i) {
    log(1);
    component.erase_events();
  }
  log(1);
  EXPECT_EQ(records().records.at(0).handle, 1);
}

TEST_F(Events, TheDepthIsAFeature) {
  const auto set = [&](std::uint8_t depth) {
    return code_of(cci::kSetFeature, cci::SetFeature{EventLogs::kDepthFeature, 0, 0, 1, {depth, 0}});
  };
  EXPECT_EQ(set(0), Code::kInvalidInput);
  EXPECT_EQ(set(2), Code::kSuccess);
  log(3);
  EXPECT_EQ(records().overflows, 1);
  component.reset();
  log(1);
  EXPECT_EQ(records().records.size(), 3U);
}

TEST_F(Events, OnlyAnEnabledLogThatWasEmptyNotifies) {
  EXPECT_EQ(subscribe(0x7FF2), 0x0002);
  log(1, cci::Severity::kFatal);
  log(2);
  acknowledge();
  log(1);
  settle();
  ASSERT_EQ(notified.size(), 1U);
  EXPECT_EQ(notified[0].opcode, 0x0106);
  EXPECT_EQ(notified[0].payload, from_hex("0200"));
}

TEST_F(Events, ANotificationIsRepeatedTenTimesAndHoldsBackTheNext) {
  subscribe(0xF);
  const Instant start = scheduler.now();
  log(1);
  log(1, cci::Severity::kFatal);
  acknowledge(Code::kRetryRequired);
  settle();
  EXPECT_EQ(notified, std::vector(11, notified.at(0)));
  EXPECT_EQ(scheduler.now() - start, std::chrono::milliseconds{10});
  acknowledge();
  EXPECT_EQ(notified.back().payload, from_hex("0800"));
  EXPECT_NE(notified.back().tag, notified.front().tag);
}

TEST_F(Events, TheEndOfABackgroundCommandNotifies) {
  component.cci().serve_in_background(cci::kPopulateLog, [](auto, const Origin&, const Cci::Finish& finish) {
    finish({});
    return Verdict{};
  });
  subscribe(cci::kBackgroundCompleted);
  call(cci::kPopulateLog);
  EXPECT_EQ(notified.at(0).payload, from_hex("0080"));
}

TEST_F(Events, WithoutAWayBackNoneIsEnabled) {
  EXPECT_EQ(ask<std::uint16_t>(cci::kSetMctpPolicy, std::uint16_t{0xF}), 0);
  EXPECT_EQ(ask<std::uint16_t>(cci::kGetMctpPolicy), 0);
}

}  // namespace
}  // namespace flitlab::mgmt
