#include <array>

#include "bindings/c/fixture.h"
#include "cli/program.h"

namespace flitlab::testing {
namespace {

static_assert(sizeof(flitlab_access) == 104 && offsetof(flitlab_access, data) == 40);
static_assert(sizeof(flitlab_event) == sizeof(std::int64_t) + 4 * sizeof(char*));
static_assert(FLITLAB_SHORT_BUFFER == 4 && FLITLAB_INTERRUPTED == 9);

class CRun : public CFabric {
 protected:
  static constexpr const char* kFewer = "traffic.load.requests=20000";

  void load_pooling() const {
    ok(flitlab_set(c(), kFewer));
    ok(flitlab_load_file(c(), FLITLAB_SOURCE_DIR "/examples/pooling.toml"));
  }
  static nlohmann::json command_line(std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"run", "examples/pooling.toml", "--set", kFewer, "--json"});
    return run_program(more).json();
  }
};

TEST_F(CRun, TheLibraryHasTheVersionsOfItsHeaderAndOfTheProgram) {
  EXPECT_EQ(flitlab_abi_version(), FLITLAB_ABI_VERSION);
  EXPECT_EQ(run_program({"--version"}).out, std::string{"flitlab "} + flitlab_version() + '\n');
}

TEST_F(CRun, GivesTheDocumentOfTheCommandLine) {
  load_pooling();
  ok(flitlab_check(c()));
  ok(flitlab_run(c()));
  EXPECT_EQ(results(), command_line({"--check"}));
}

TEST_F(CRun, StepsOfAnySizeChangeNothing) {
  load_pooling();
  for (int step = 0; step < 1000; ++step) pass(12'007);
  ok(flitlab_boot(c()));
  for (int step = 0; step < 1000; ++step) pass(7);
  ok(flitlab_run(c()));
  EXPECT_EQ(results(), command_line());
}

TEST_F(CRun, AnInterruptedRunGoesOn) {
  load_pooling();
  ok(flitlab_on_interrupt(c(), [](void*) { return 1; }, nullptr));
  int interrupts = 0;
  while (flitlab_run(c()) == FLITLAB_INTERRUPTED) ++interrupts;
  EXPECT_GT(interrupts, 1);
  EXPECT_EQ(results(), command_line());
}

TEST_F(CRun, AFabricWithoutWorkFallsQuiet) {
  boot();
  pass(1'000'000);
  std::int64_t next = 0;
  ok(flitlab_next_time(c(), &next));
  EXPECT_EQ(next, FLITLAB_NEVER);
}

TEST_F(CRun, DecodesAsTheCommandLineDoes) {
  constexpr std::array<std::uint8_t, 4> kAlmp{0x00, 0x08, 0x81, 0x01};
  const char* json = "";
  ok(flitlab_decode(c(), "almp", kAlmp.data(), kAlmp.size(), nullptr, &json));
  const nlohmann::json record = nlohmann::json::parse(json)["records"][0];
  EXPECT_EQ(record["ok"], true);
  ok(flitlab_decode_text(c(), "almp", "00 08 81 01\n", "down", &json));
  EXPECT_EQ(nlohmann::json::parse(json)["records"][0]["state"], record["state"]);
  EXPECT_THAT(record["state"].get<std::string>(), ::testing::ContainsRegex("[Aa]ctive"));
  refused(flitlab_decode_text(c(), "almp", "00", "sideways", &json), FLITLAB_BAD_INPUT, "'sideways'");
  refused(flitlab_decode_text(c(), "alp", "00", nullptr, &json), FLITLAB_BAD_INPUT, "almp");
}

}  // namespace
}  // namespace flitlab::testing
