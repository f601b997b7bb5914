// `flitlab fm` against `flitlab serve`.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "cli/program.h"

namespace flitlab::testing {
namespace {

using Json = nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

std::string scratch(std::string_view name) {
  return fmt::format("{}flitlab-fm-{}-{}", ::testing::TempDir(), getpid(), name);
}

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream stream{line};
  return {std::istream_iterator<std::string>{stream}, {}};
}

Finished fm(const std::string& line) {
  return run_program(words_of(fmt::format("fm --mctp unix:{} {}", scratch("socket"), line)));
}

/// The answer of one switch to an operation that must succeed.
Json ask(const std::string& line, std::size_t sw = 0) {
  const Finished done = fm(line + " --json");
  EXPECT_EQ(done.status, 0) << line << ": " << done.err;
  return done.json().at("switches").at(sw);
}

class Served {
 public:
  explicit Served(const std::string& options = "")
      : server_{words_of(fmt::format("serve examples/management/served.toml --mctp unix:{} {}",
                                     scratch("socket"), options))} {
    EXPECT_TRUE(server_.await_error(scratch("socket")));
  }
  Served(const Served&) = delete;
  Served(Served&&) = delete;
  Served& operator=(const Served&) = delete;
  Served& operator=(Served&&) = delete;
  ~Served() {
    server_.interrupt();
    server_.finish();
    std::error_code ignored;
    std::filesystem::remove(scratch("batch"), ignored);
  }

 private:
  Program server_;
};

/// A switch with EID 9, whose one vPPB has Port Number 1.
const char* const kSecondSwitch =
    R"(--set switch.low.eid=9 --set device.far.type=3 --set link.across.between=["a","low:0"] )"
    R"(--set link.to_far.between=["low:1","far"])";

TEST(Fm, ShowsTheSwitchAsTablesAndAsJson) {
  const Served served;
  const Json identity = ask("identify");
  EXPECT_EQ(identity["eid"], 8);
  EXPECT_EQ(identity["ports"], 4);
  EXPECT_EQ(identity["vppbs"], 7);
  EXPECT_EQ(identity["bound_vppbs"], 3);
  EXPECT_THAT(fm("ports").out, ContainsRegex("\n3 +dsp +type3 +68b +l0 +32 +32 +8 "));
  EXPECT_EQ(ask("health")["links"][3], Json::parse(R"({"port": 3, "state": "up"})"));
}

TEST(Fm, WaitsForABindAndAnUnbindAndFindsTheirEvents) {
  const Served served{"--background-time 20ms"};
  EXPECT_EQ(fm("bind --vcs 1 --vppb 1 --port 2 --ld 2").out, "EID 8: done\n");
  EXPECT_EQ(ask("vcs")["vppbs"][5]["ld"], 2);
  EXPECT_EQ(fm("unbind --vcs 1 --vppb 1").status, 0);
  EXPECT_EQ(ask("vcs")["vppbs"][5]["state"], "unbound");
  EXPECT_THAT(fm("events --clear").out,
              ContainsRegex("binding_change +VCS 1, vPPB 1: bound to port 2, LD 2"));
  EXPECT_EQ(ask("events")["events"], Json::array());
}

TEST(Fm, ListsMoreVppbsAndPortsThanOneAnswerHolds) {
  const Served served{
      R"(--set switch.sw.spare_vppbs=70 --set device.more.count=14 --set link.to_more.between=["sw:4","more"])"};
  const Json vppbs = ask("vcs")["vppbs"];
  ASSERT_EQ(vppbs.size(), 72 + 71);
  EXPECT_EQ(vppbs.back()["vppb"], 70);
  EXPECT_EQ(ask("ports")["ports"].at(17)["port"], 17);
}

TEST(Fm, SetsAllocationsAndQos) {
  const Served served;
  EXPECT_EQ(fm("ld set --port 2 --first 2 --sizes 256MiB,1792MiB").status, 0);
  EXPECT_EQ(ask("ld show --port 2")["lds"][3]["range1"], 1792U << 20U);
  EXPECT_EQ(fm("qos set --port 2 --allocated 128,64 --egress-congestion true").status, 0);
  const Json qos = ask("qos show --port 2");
  EXPECT_EQ(qos["lds"][1]["allocated"], 64);
  EXPECT_EQ(qos["egress_congestion"], true);
  EXPECT_EQ(qos["severe_percent"], 25);
}

TEST(Fm, StagesALongBatchOfMrdsAndPagesTheList) {
  const Served served;
  std::ofstream batch{scratch("batch")};
  for (unsigned i = 0; i < 100; ++i)
    batch << fmt::format("vcs=1 base={:#x} size=4KiB target=2  # a page\n", i * 4096);
  batch.close();
  EXPECT_EQ(ask("mrd set --file " + scratch("batch"))["staged"], true);
  EXPECT_EQ(ask("mrd remove --mrd vcs=1,base=0 --mrd vcs=1,base=8KiB")["staged"], false);
  const Json mrds = ask("mrd list --vcs 1")["mrds"];
  ASSERT_EQ(mrds.size(), 98);
  EXPECT_EQ(mrds[1]["base"], 0x3000);
  EXPECT_EQ(mrds[97]["size"], 4096);
  EXPECT_EQ(ask("mrd list")["mrds"].size(), 100);
}

TEST(Fm, AChangeOfTwoSwitchesTakesEffectOnBothOrNeither) {
  const Served served{kSecondSwitch};
  const std::string set =
      "--eid 8 --eid 9 mrd set --mrd eid=8,base=0,size=4KiB,target=3 --mrd eid=9,base=0,size=4KiB,target=";
  const Finished refused = fm(set + "7");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("EID 9 refused Stage MRD (C102h): Invalid Input"));
  EXPECT_EQ(ask("mrd list")["mrds"].size(), 2);
  EXPECT_EQ(fm(set + "1").status, 0);
  EXPECT_EQ(ask("mrd list")["mrds"].size(), 3);
  EXPECT_EQ(ask("--eid 8 --eid 9 mrd list", 1)["mrds"].size(), 1);
}

TEST(Fm, AbortsAGroupThatWasLeftOpen) {
  const Served served;
  EXPECT_EQ(fm("raw 0xc102 --payload 00000700").status, 0);
  EXPECT_THAT(fm("mrd set --mrd base=0,size=4KiB,target=3").err, HasSubstr("Busy"));
  EXPECT_EQ(fm("mrd abort").status, 0);
  EXPECT_EQ(fm("mrd set --mrd base=0,size=4KiB,target=3").status, 0);
}

TEST(Fm, WritesAndReadsRegistersInOneBatch) {
  const Served served;
  const Json registers =
      ask("registers --access offset=8 --access vppb=2,offset=0x20,value=0x1230 --access vppb=2,offset=0x20")
          ["registers"];
  EXPECT_EQ(registers[0]["value"].get<unsigned>() >> 16U, 0x0604);
  EXPECT_EQ(registers[2]["value"], 0x1230);
}

TEST(Fm, InjectsAnErrorWhoseHeaderTheBridgeLogs) {
  const Served served;
  ask("aer --vcs 0 --vppb 1 --error completer_abort --header 000000010100020f90000040");
  ask("registers --access offset=0x114,value=0x4000");  // Masks the next, so that the host does not clear it.
  ask("aer --vcs 0 --error corrected_internal");
  const Json registers =
      ask("registers --access vppb=1,offset=0x118 --access vppb=1,offset=0x120 --access offset=0x110")
          ["registers"];
  EXPECT_EQ(registers[0]["value"].get<unsigned>() & 0x1FU, 15);
  EXPECT_EQ(registers[1]["value"], 0x0100'020F);
  EXPECT_EQ(registers[2]["value"], 1U << 14U);
}

TEST(Fm, PerstTakesAPortsLinkDownAndBack) {
  const Served served;
  EXPECT_EQ(fm("unbind --vcs 0 --vppb 1").status, 0);
  EXPECT_EQ(fm("port assert-perst --port 3").status, 0);
  const Json held = ask("ports")["ports"][3];
  EXPECT_EQ(held["perst"], true);
  EXPECT_NE(held["ltssm"], "l0");
  EXPECT_EQ(fm("port deassert-perst --port 3").status, 0);
  EXPECT_EQ(fm("port reset --port 3").status, 0);
  EXPECT_EQ(ask("ports")["ports"][3]["ltssm"], "l0");
}

TEST(Fm, AResetKeepsWhatWasBound) {
  const Served served{kSecondSwitch};
  EXPECT_EQ(fm("bind --vcs 1 --vppb 1 --port 2 --ld 2").status, 0);
  EXPECT_EQ(ask("--eid 8 --eid 9 reset")["saved_bindings"], 4);
  EXPECT_EQ(ask("reset --keep-links")["saved_mrds"], 2);
  EXPECT_EQ(ask("vcs")["vppbs"][5]["ld"], 2);
}

TEST(Fm, ResumesASwitchThatWasLeftReady) {
  const Served served;
  EXPECT_EQ(fm("raw C107h").status, 0);
  EXPECT_THAT(fm("unbind --vcs 1 --vppb 0").err, HasSubstr("Busy"));
  EXPECT_EQ(fm("resume").status, 0);
  EXPECT_EQ(fm("unbind --vcs 1 --vppb 0").status, 0);
}

TEST(Fm, SendsARawCommandThroughTunnels) {
  const Served served;
  // Get LD Info: 4 GiB, in four logical devices.
  EXPECT_THAT(ask("raw 5400h --port 2")["payload"].get<std::string>(),
              ::testing::StartsWith("00000000010000000400"));
  EXPECT_EQ(ask("raw 0x4000 --port 2 --ld 1")["payload"].get<std::string>().size(), 2 * 0x45);
}

TEST(Fm, ARefusalOrATimeoutExitsWith1) {
  const Served served{"--background-time 60s"};
  const Finished refused = fm("raw 0x7777 --json");
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(refused.json()["error"]["return_code"], 3);
  EXPECT_EQ(refused.json()["error"]["reason"], "this component has no such command");
  EXPECT_EQ(refused.err,
            "flitlab fm: EID 8 refused opcode 7777h: Unsupported (0003h). EID 8 logged: this component has "
            "no such command\n");
  const Finished unanswered = fm("--eid 77 --timeout 20ms health");
  EXPECT_EQ(unanswered.status, 1);
  EXPECT_THAT(unanswered.err, HasSubstr("EID 77 did not answer Get Health Report (C106h) within 20 ms"));
  EXPECT_THAT(fm("--background-timeout 20ms unbind --vcs 1 --vppb 0").err,
              HasSubstr("EID 8 did not finish Unbind"));
}

TEST(Fm, TheReasonIsTheLatestInTheLogOfWhoeverRefused) {
  const Served served;
  const auto reason = [](const std::string& line) {
    return fm(line + " --json").json()["error"]["reason"].dump();
  };
  // Enough to fill the log, which then takes several reads at the lowest response limit.
  EXPECT_EQ(fm("raw 0004h --payload 08").status, 0);
  for (unsigned target = 20; target < 32; ++target) {
    EXPECT_THAT(reason(fmt::format("mrd set --mrd base=0,size=4K,target={}", target)),
                HasSubstr(fmt::format("has Port Number {}", target)));
  }
  EXPECT_THAT(fm("raw 7777h --port 2 --ld 1").err,
              HasSubstr("EID 8, port 2, LD 1 logged: this component has no"));
  EXPECT_THAT(fm("raw 4000h --port 2 --ld 9").err, HasSubstr("EID 8, port 2 logged: "));
}

TEST(Fm, OneFileWithAnyLineEndsSetsAndRemoves) {
  const Served served;
  std::ofstream{scratch("batch")}
      << "vcs=1 base=0 size=4K target=2 # CR\rvcs=1 base=4K size=4K target=2 # both\r\n"
         "vcs=1 base=8K size=4K target=2 secure=true # LF\nbase=0 size=4K target=3";
  EXPECT_EQ(ask("mrd set --file " + scratch("batch"))["changed"], 4);
  EXPECT_EQ(ask("mrd list")["mrds"].size(), 6);
  EXPECT_EQ(ask("mrd remove --file " + scratch("batch"))["changed"], 4);
  EXPECT_EQ(ask("mrd list")["mrds"].size(), 2);

  std::ofstream{scratch("batch")} << "#\r\nbase=0 size=4K target=3\r\rbase=0 size=8K target=3\n";
  const Finished twice = fm("mrd set --file " + scratch("batch"));
  EXPECT_EQ(twice.status, 2);
  EXPECT_THAT(twice.err,
              HasSubstr(fmt::format("{0}:4: base: 0x0 is given already, by {0}:2", scratch("batch"))));
}

TEST(Fm, ReachesATerminalByItsLink) {
  const Served served{"--mctp pty:" + scratch("tty")};
  EXPECT_EQ(fm("health").status, 0);  // By now the link is there.
  for (const std::string& address : {scratch("tty"), "pty:" + scratch("tty")})
    EXPECT_EQ(run_program({"fm", "--mctp", address, "health"}).status, 0) << address;
  // The program runs in the project's root, so this shows that a bare name is opened as a path.
  EXPECT_THAT(run_program({"fm", "--mctp", "no-such-tty", "health"}).err,
              HasSubstr("no-such-tty: cannot be opened"));
}

TEST(Fm, BadUsageExitsWith2BeforeItConnects) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mrd set --mrd base=0,size=6000,target=1", "a power of two"},
      {"mrd set --mrd base=0,size=2KiB,target=1", "a power of two"},
      {"mrd set --mrd base=0,size=4.0001KiB,target=1", "a power of two"},
      {"mrd set --mrd base=100,size=4KiB,target=1", "a multiple of 4KiB"},
      {"mrd set --mrd base=0,size=4KiB", "target: this is missing"},
      {"mrd set --mrd base=0,sise=4KiB", "did you mean 'size'?"},
      {"mrd remove --mrd base=0,eid=9", "no --eid names"},
      {"mrd set", "at least once"},
      {"mrd set --file README.md", "README.md:"},
      {"bind --vcs 256 --vppb 0 --port 1", "from 0 to 255"},
      {"ld set --port 2 --sizes 100MiB", "a multiple of 256MiB"},
      {"qos set --port 2", "nothing to set"},
      {"aer --vcs 0 --error bad_tl", "bad_tlp, bad_dllp"},
      {"aer --vcs 0 --error ecrc --header 00", "12 or 16 bytes"},
      {"raw 1h --ld 1", "needs --port"},
      {"raw 1h --payload 1", "two hex digits"},
      {"raw 5100", "write 5100h or 0x5100"},
      {"raw 10000h", "up to FFFFh"},
      {"raw 0x5100h", "expected an opcode"},
      {"raw h", "expected an opcode"},
      {"mrd remove --mrd base=0,size=6000", "a power of two"},
      {"mrd remove --mrd base=4K --mrd base=0x1000", "given already, by --mrd base=4K"},
      {"--eid 8 --eid 9 mrd remove --mrd base=0 --mrd base=0,eid=9", "given already"},
      {"--eid 8 --eid 8 health", "twice"},
      {"--timeout 5 health", "expected a time"},
      {"health", scratch("socket")},
  };
  for (const auto& [line, cause] : cases) {
    const Finished done = fm(line);
    EXPECT_EQ(done.status, 2) << line;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace flitlab::testing
