#include <array>
#include <vector>

#include "bindings/c/fixture.h"

namespace flitlab::testing {
namespace {

using ::testing::Contains;

class CManagement : public CFabric {
 protected:
  flitlab_status manage(const char* step) {
    const char* json = nullptr;
    const flitlab_status status = flitlab_manage(c(), step, &json);
    answer_ = nlohmann::json::parse(json == nullptr ? "null" : json);
    return status;
  }
  [[nodiscard]] const nlohmann::json& answer() const { return answer_; }

  /// "kind where name".
  [[nodiscard]] std::vector<std::string> events() const {
    std::vector<std::string> all;
    for (flitlab_event event{}; flitlab_poll_event(c(), &event) == FLITLAB_OK;)
      all.push_back(std::string{event.kind} + ' ' + event.where + ' ' + event.name);
    return all;
  }

 private:
  nlohmann::json answer_;
};

TEST_F(CManagement, ADeviceMovesToAnotherHost) {
  boot();
  char byte = 0;
  write("a", base_of("at_a"), "a");
  refused(flitlab_read(c(), "b", base_of("at_b"), &byte, 1), FLITLAB_FAILED, "spare is not there");
  ok(manage(R"({ operation = "unbind", device = "spare", host = "a" })"));
  ok(manage(R"({ operation = "bind", device = "spare", host = "b" })"));
  write("b", base_of("at_b"), "b");
  EXPECT_EQ(read("b", base_of("at_b"), 1), "b");
  refused(flitlab_read(c(), "a", base_of("at_a"), &byte, 1), FLITLAB_FAILED, "offline");

  const char* device = "";
  flitlab_access access{.address = base_of("at_b")};
  ok(flitlab_debug_access(c(), "b", &access, &device));
  EXPECT_EQ(access.data[0], 'b');
  EXPECT_THAT(results()["violations"], ::testing::IsEmpty());
}

TEST_F(CManagement, ARefusalComesWithItsDocumentAndAnEvent) {
  boot();
  ok(flitlab_watch(c(), "refusal"));
  refused(manage(R"({ operation = "bind", device = "spare", host = "b" })"), FLITLAB_FAILED, "logged");
  EXPECT_EQ(answer()["error"]["kind"], "refused");
  EXPECT_THAT(events(), Contains("refusal sw Invalid Input"));
}

TEST_F(CManagement, AStepIsCheckedAsInAScenario) {
  boot();
  refused(manage(R"({ operation = "bind", device = "spore", host = "b" })"), FLITLAB_BAD_INPUT, "'spare'");
  refused(manage(R"({ operation = "health", repeat = 2 })"), FLITLAB_BAD_INPUT, "step.repeat");
  refused(manage("health"), FLITLAB_BAD_INPUT, "not valid TOML");
  refused(manage("{}\nseed = 3"), FLITLAB_BAD_INPUT, "one table in braces");
  EXPECT_TRUE(answer().is_null());
  ok(manage(R"({ operation = "identify" })"));
  EXPECT_EQ(answer()["switches"][0]["eid"], 8);
}

TEST_F(CManagement, AShortBufferLosesNothing) {
  constexpr std::uint16_t kIdentify = 0x0001;
  boot();
  std::uint16_t code = 1;
  std::array<std::uint8_t, 18> output{};
  std::size_t size = 0;
  ok(flitlab_command(c(), 9, kIdentify, nullptr, 0, &code));
  EXPECT_EQ(code, 0);
  refused(flitlab_command_output(c(), output.data(), 17, &size), FLITLAB_SHORT_BUFFER, "18 bytes");
  EXPECT_EQ(size, 18);
  EXPECT_THAT(output, ::testing::Each(0));
  ok(flitlab_command_output(c(), output.data(), output.size(), &size));
  EXPECT_EQ(output[17], 3);  // Component Type: a Type 3 device.

  ok(flitlab_command(c(), 8, 0xFFFE, nullptr, 0, &code));
  EXPECT_EQ(code, 3);  // Unsupported.
  refused(flitlab_command(c(), 10, kIdentify, nullptr, 0, &code), FLITLAB_BAD_INPUT, "EID 10");
}

TEST_F(CManagement, AFaultCountsFromWhenItIsInjected) {
  boot();
  for (const char* kind : {"fault", "ltssm", "vlsm"}) ok(flitlab_watch(c(), kind));
  ok(flitlab_inject(c(), R"({ kind = "retrain", link = "side", at = "1us" })"));
  pass(999);
  EXPECT_THAT(events(), ::testing::IsEmpty());
  pass(1);
  EXPECT_THAT(events(), Contains("fault side "));
  pass(100'000);
  EXPECT_THAT(events(), ::testing::IsSupersetOf({"ltssm side.usp L0", "vlsm side.dsp.cachemem Active"}));
}

TEST_F(CManagement, AnInjectedFaultStrikesFlitsAndTheCheckerKnowsWhy) {
  boot();
  ok(flitlab_inject(c(),
                    R"({ kind = "corrupt_protocol_id", link = "side", mask = 1, on = "flit", nth = 3 })"));
  ok(flitlab_watch(c(), "fault"));
  pass(10'000);
  (void)events();
  write("a", base_of("at_a"), std::string(4096, 'x'));
  EXPECT_EQ(read("a", base_of("at_a"), 4096), std::string(4096, 'x'));
  EXPECT_THAT(events(), Contains("fault side "));
}

TEST_F(CManagement, OnlyAnEmptySlotTakesAHotAdd) {
  boot();
  const char* const hot_add = R"({ kind = "hot_add", link = "side", at = "0ns" })";
  refused(flitlab_inject(c(), hot_add), FLITLAB_OUT_OF_ORDER, "not empty");
  refused(flitlab_inject(c(), R"({ kind = "kill_lane", link = "side", lane = 99 })"), FLITLAB_BAD_INPUT,
          "fault.lane");
  ok(flitlab_inject(c(), R"({ kind = "remove", link = "side" })"));
  pass(200'000'000);
  EXPECT_EQ(results()["links"]["side"]["state"], "down");
  ok(flitlab_inject(c(), hot_add));
  write("a", base_of("at_a"), "back");
  EXPECT_EQ(read("a", base_of("at_a"), 4), "back");
}

}  // namespace
}  // namespace flitlab::testing
