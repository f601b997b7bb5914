#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "fabric/description.h"
#include "verify/compliance/report.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"

namespace flitlab::compliance {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Numbers = std::vector<std::string>;
using Result = Trial::Result;

Numbers numbers_of(const std::vector<Verdict>& verdicts, Result result) {
  Numbers numbers;
  for (const Verdict& verdict : verdicts) {
    if (verdict.result == result) numbers.emplace_back(verdict.test.number);
  }
  return numbers;
}

Tamper on_each_link(const std::function<void(fabric::Description::Link&)>& change) {
  return [change](fabric::Description& description) { std::ranges::for_each(description.links, change); };
}

struct Section {
  std::string number;
  std::size_t passed = 0;
  Numbers skipped;
};
void PrintTo(const Section& section, std::ostream* out) { *out << section.number; }

class ComplianceSection : public ::testing::TestWithParam<Section> {};

INSTANTIATE_TEST_SUITE_P(
    Chapter14, ComplianceSection,
    ::testing::Values(Section{"14.3", 4}, Section{"14.4", 4}, Section{"14.5", 15},
                      Section{"14.6", 20, {"14.6.2"}}, Section{"14.7", 22, {"14.7.7.2.1"}},
                      Section{"14.8", 22, {"14.8.9"}}, Section{"14.9", 2}, Section{"14.12", 12},
                      Section{"14.13", 12, {"14.13.3", "14.13.6", "14.13.7", "14.13.15"}}));

TEST_P(ComplianceSection, PassesOrSaysWhyItIsSkipped) {
  const std::vector<Verdict> verdicts = run(select(Numbers{GetParam().number}).value());
  EXPECT_EQ(count(verdicts, Result::kPassed), GetParam().passed) << to_text(verdicts);
  EXPECT_EQ(count(verdicts, Result::kFailed), 0);
  EXPECT_EQ(numbers_of(verdicts, Result::kSkipped), GetParam().skipped);
  for (const Verdict& verdict : verdicts)
    EXPECT_EQ(verdict.reason.empty(), verdict.result == Result::kPassed);
}

TEST_P(ComplianceSection, NothingPassesWhereNoLinkTrains) {
  const auto verdicts = run(select(Numbers{GetParam().number}).value(),
                            on_each_link([](auto& link) { link.channel.dead_lanes = 0xFFFF; }));
  Numbers passed = numbers_of(verdicts, Result::kPassed);
  std::erase(passed, "14.13.11");  // It reads the root port alone.
  EXPECT_THAT(passed, IsEmpty());
}

TEST(Compliance, ALesserFaultFailsTheTestThatLooksForIt) {
  const auto reason = [](const char* number, const Tamper& tamper) {
    const Verdict verdict = run(select(Numbers{number}).value(), tamper).front();
    return verdict.result == Result::kFailed ? verdict.reason : "no failure";
  };
  const Tamper no_bypass = on_each_link([](auto& link) { link.usp.offer.sync_header_bypass = false; });
  EXPECT_THAT(reason("14.6.3", no_bypass), HasSubstr("every 340 data blocks"));
  EXPECT_THAT(reason("14.6.4", no_bypass), HasSubstr("in the place of a SKP"));
  EXPECT_THAT(reason("14.6.7", on_each_link([](auto& link) { link.usp.offer.claim_32 = false; })),
              HasSubstr("ports of 8 GT/s: expected that the Upstream Port advertises 32 GT/s"));
  EXPECT_THAT(reason("14.6.5", on_each_link([](auto& link) { link.usp.offer.vh = false; })),
              HasSubstr("in CXL VH mode"));
  const Tamper no_faults = on_each_link([](auto& link) { link.channel.faults.clear(); });
  EXPECT_THAT(reason("14.5.9.3", no_faults), HasSubstr("the link retrains"));
  EXPECT_THAT(reason("14.7.4.2.1", no_faults), HasSubstr("sends sld0 a Hot Reset"));
  EXPECT_THAT(reason("14.12.1.2", no_faults), HasSubstr("Poisoned TLP"));
  EXPECT_THAT(
      reason("14.9.11", [](fabric::Description& system) { system.hosts.front().config.viral = false; }),
      HasSubstr("signals viral"));
}

TEST(Compliance, ANumberPicksATestOrASection) {
  const auto picked = [](const Numbers& numbers) {
    Numbers found;
    const Tests tests = select(numbers).value();
    for (const auto& test : tests) found.emplace_back(test.number);
    return found;
  };
  EXPECT_THAT(picked({"14.5.1"}), ElementsAre("14.5.1"));
  EXPECT_THAT(picked({"14.5.10", "14.5.2", "14.5.10.1"}), ElementsAre("14.5.2", "14.5.10.1", "14.5.10.2"));
  EXPECT_EQ(picked({}).size(), 120);
  for (const char* bad : {"", "1", "14.5.", "14.99"}) EXPECT_FALSE(select(Numbers{bad})) << bad;
}

TEST(Compliance, EachReportHasTheReasonsAndTheNotice) {
  const std::vector<Verdict> verdicts{
      {{"14.4.2", "One"}, Result::kPassed},
      {{"14.12.1.1", "Two & a half", nullptr, "a < b"}, Result::kFailed, "\"x\" > \x01"},
      {{"14.6.2", "Three"}, Result::kSkipped, "None."}};
  EXPECT_THAT(to_text(verdicts), HasSubstr("14.6.2       skipped  Three\n                        Why: "
                                           "None.\n\n1 passed, 1 failed, 1 skipped."));
  EXPECT_THAT(to_junit(verdicts), HasSubstr(R"(tests="3" failures="1" errors="0" skipped="1")"));
  EXPECT_THAT(to_junit(verdicts), HasSubstr(R"(<testcase classname="14.12" name="14.12.1.1 Two &amp; a half">
      <failure message="&quot;x&quot; &gt; \x01"/>
      <system-out>a &lt; b</system-out>)"));
  const auto json = nlohmann::json::parse(to_json(verdicts));
  EXPECT_EQ(json["ok"], false);
  EXPECT_EQ(json["skipped"], 1);
  EXPECT_TRUE(json["tests"][0]["reason"].is_null());
  EXPECT_EQ(json["tests"][2]["reason"].get<std::string>(), "None.");
  for (const std::string& report : {to_text(verdicts), to_json(verdicts), to_junit(verdicts)})
    EXPECT_THAT(report, HasSubstr("not certification"));
}

TEST(PoisonLog, FollowsItsMaskAndPoisonEnabled) {
  Trial trial;
  Bench bench{trial,
              kDirectCache,
              {"traffic.device.reads=0", "traffic.device.requests=1", "traffic.device.poison_every=1",
               R"(traffic.device.write_as="WrInv")"}};
  const Software software{bench};
  software.disable_error_interrupts();
  const Registers port = software.port();
  const unsigned ras = port.capability(2);
  bench.run("device");
  EXPECT_EQ(port.load(ras + 0x0C), 0);

  port.store(ras + 0x10, 0);
  bench.run("device");
  EXPECT_EQ(port.load(ras + 0x0C), 1U << 4U);
  EXPECT_EQ(port.correctable_errors(), 1U << 14U);
  EXPECT_EQ(port.uncorrectable_errors(), 0);

  port.store(ras + 0x04, 0);
  port.store(ras + 0x14, 0);
  bench.run("device");
  EXPECT_EQ(port.load(ras), 1U << 10U);
  EXPECT_EQ(port.uncorrectable_errors(), 1U << 22U);
  EXPECT_EQ(trial.reason(), "");
}

}  // namespace
}  // namespace flitlab::compliance
