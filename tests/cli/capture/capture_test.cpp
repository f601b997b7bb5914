// `run --out` and `check`, as a user runs them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <set>
#include <sstream>

#include "cli/program.h"
#include "support/scratch.h"
#include "support/shell.h"

namespace flitlab::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kTwoLinks = R"(
host.cpu = {}
switch.sw = {}
device.mem = {}
link.up = { between = ["cpu", "sw"] }
link.down = { between = ["sw", "mem"], dsp = { flit = "68b" } }
region.far = { host = "cpu", targets = ["mem"] }
traffic.load = { region = "far", requests = 200, reads = 1, writes = 1 }
)";

class Out : public ::testing::Test {
 protected:
  Finished run(std::vector<std::string> arguments, const std::string& path = "") {
    arguments.insert(arguments.begin(), {"run", path.empty() ? scratch.write("s.toml", kTwoLinks) : path,
                                         "--out", scratch.path("out")});
    return run_program(arguments);
  }

  std::set<std::string> files() {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator{scratch.path("out")})
      names.insert(entry.path().filename().string());
    return names;
  }

  /// None if tshark is not installed.
  std::optional<std::string> tshark(const std::string& arguments) {
    const std::string command = "cd '" + scratch.path("out") +
                                "' && tshark -X lua_script:cci.lua -r mctp.pcap " + arguments + " 2>errors";
    const auto [status, text] = run_in_shell(command);
    if (status == 127) return std::nullopt;
    EXPECT_EQ(status, 0) << scratch.read("out/errors");
    return text;
  }

  Scratch scratch;
};

TEST_F(Out, WritesOnlyTheChosenLinksAndKindsAndChangesNoResult) {
  const Finished written = run({"--json", "--link", "down", "--only", "capture", "--only", "readmemh"});
  EXPECT_EQ(written.status, 0) << written.err;
  EXPECT_THAT(files(), ElementsAre("down.capture", "down.down.flit68.mem", "down.up.flit68.mem"));
  EXPECT_EQ(written.out, run_program({"run", scratch.path("s.toml"), "--json"}).out);
}

TEST_F(Out, ItsCaptureIsCheckedAsTheRunWas) {
  const nlohmann::json live = run({"--json", "--check", "--only", "capture"}).json();
  const Finished checked = run_program({"check", scratch.path("out/up.capture"), "--json"});
  EXPECT_EQ(checked.status, 0) << checked.err;
  const nlohmann::json link = checked.json()["links"]["up"];
  for (const char* const field : {"check", "state", "mode", "flit", "rate", "width", "why"})
    EXPECT_EQ(link[field], live["links"]["up"][field]) << field;
  EXPECT_TRUE(checked.json()["not_judged"].empty());
  EXPECT_EQ(run_program({"decode", "flit68", scratch.path("out/up.capture"), "--direction", "up"}).status, 0);
}

TEST_F(Out, AWindowHoldsOnlyItsOwnTimes) {
  EXPECT_EQ(run({"--only", "capture", "--from", "12.06ms", "--until", "12070us"}).status, 0);
  std::istringstream lines{scratch.read("out/up.capture")};
  unsigned records = 0;
  for (std::string line; std::getline(lines, line);) {
    if (std::isdigit(line[0]) == 0) continue;
    ++records;
    EXPECT_THAT(std::stod(line), ::testing::AllOf(::testing::Ge(12'060'000), ::testing::Lt(12'070'000)));
  }
  EXPECT_GT(records, 10);
  EXPECT_THAT(run({"--from", "1s"}).err, HasSubstr("before --from"));
}

TEST_F(Out, GoldenFlitsHaveByteZeroOnTheRightAndPassCheck) {
  run({"--only", "readmemh"});
  // The first is an ALMP: CCCCh, and then 00 08 ...
  EXPECT_THAT(scratch.read("out/up.down.flit68.mem"),
              ::testing::ContainsRegex("ns.\n0{100}(01..0800){4}cccc // "));
  const Finished checked = run_program(
      {"check", scratch.path("out/up.down.flit68.mem"), scratch.path("out/up.up.flit68.mem"), "--json"});
  EXPECT_EQ(checked.status, 0) << checked.err;
  EXPECT_GE(checked.json()["links"]["link"]["check"]["pairs"], 200);
  EXPECT_EQ(run_program({"check", scratch.path("out/up.up.flit68.mem")}).status, 0);
  const Finished swapped =
      run_program({"check", scratch.path("out/up.up.flit68.mem"), scratch.path("out/up.down.flit68.mem")});
  EXPECT_EQ(swapped.status, 2);
  EXPECT_THAT(swapped.err, HasSubstr("its heading says that it goes up"));
}

TEST_F(Out, AViolationFailsCheckAndABadLineIsBadInput) {
  run({"--only", "capture"});
  std::string text = scratch.read("out/up.capture");
  const std::size_t at = text.rfind(" flit68 5555");
  const std::string line = std::to_string(1 + std::ranges::count(text.substr(0, at), '\n'));
  text[at + 8] = '4';
  const Finished broken = run_program({"check", scratch.write("broken", text)});
  EXPECT_EQ(broken.status, 1);
  EXPECT_THAT(broken.out, HasSubstr("broken:" + line + ": violation of phy.protocol-id"));
  text[at + 8] = '?';
  const Finished bad = run_program({"check", scratch.write("bad", text)});
  EXPECT_EQ(bad.status, 2);
  EXPECT_THAT(bad.err, HasSubstr("bad:" + line + ": expected 136 hex digits"));
}

TEST_F(Out, AMemoryFileKeepsItsDirectionWhenAnnotatedOrPasted) {
  run({"--only", "readmemh"});
  const std::string clean = scratch.read("out/up.up.flit68.mem");
  const auto verdict = [&](const std::string& text) {
    return run_program({"check", scratch.write("a.mem", text), "--json"}).json()["links"];
  };
  const nlohmann::json expected = verdict(clean);
  EXPECT_GT(expected["link"]["check"]["messages"], 100);
  EXPECT_EQ(verdict("\n// From the bench\n" + clean), expected);
  for (const char* const before : {"//", "going"}) {
    const std::size_t space = clean.find(' ', clean.find(before));
    EXPECT_EQ(verdict(std::string{clean}.replace(space, 1, "\xC2\xA0")), expected) << before;
  }
}

TEST_F(Out, WhatCannotBeJudgedIsRefusedAndBlamesNoPort) {
  const std::string heading = "flitlab-capture 1\nreaction 600\n";
  const std::string flit = "9999" + std::string(132, '0') + "\n";
  run({"--only", "readmemh", "--set", "link.up.usp.cxl=false"});
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {heading + "5 down idle\n7 up idle\n4.9 down idle\n", "a:5: its time is before that of line 3"},
           {heading + "5 down idle\n606 down idle\n5 up idle\n", "a:5: its time is before that of line 4"},
           {heading + "end 5\n", "it holds no signal and no flit"},
           {heading + "5 down\xC2\xA0idle\n", "a:3: this line has a non-breaking space"},
           {fmt::format("{0}{0}{0}", flit), "a:1: nothing says which way"},
           {scratch.read("out/up.down.payload.mem"), "check the link's .capture file"}}) {
    const Finished finished = run_program({"check", scratch.write("a", text)});
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
  EXPECT_EQ(run_program({"check", scratch.write("a", heading + "605 down idle\n5 up idle\n")}).status, 0);
}

TEST_F(Out, BadUsageNamesItsCause) {
  const std::string flits = scratch.write("flits.hex", "9999" + std::string(132, '0') + "\n");
  for (const auto& [finished, cause] : std::vector<std::pair<Finished, std::string>>{
           {run({"--link", "dwn"}), "did you mean 'down'?"},
           {run({"--only", "pcapng"}), "pcap"},
           {run({"--from", "5"}), "with its unit"},
           {run({"--from", "2ms", "--until", "1ms"}), "later than --from"},
           {run_program({"run", scratch.path("s.toml"), "--from", "1ms"}), "--out, which is missing"},
           {run_program({"run", scratch.path("s.toml"), "--out", flits}), "the folder cannot be made"},
           {run_program({"check", flits}), "give --direction"},
           {run_program({"check", scratch.write("cut", "5 down idle\n")}),
            "cut:1: these lines lack their capture's heading"},
           {run_program({"check", flits, "--mode", "cxl,64b"}), "expected 68b, 256b or 256b-lopt"},
           {run_program({"check", scratch.write("new", "flitlab-capture 2\n")}), "of version 2"}}) {
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
}

TEST_F(Out, ANameStaysTextAndInsideTheFolder) {
  const std::string path = scratch.write(
      "odd.toml", "host.cpu = {}\ndevice.mem = {}\nlink.\"/tmp/a b#\" = { between = [\"cpu\", \"mem\"] }\n");
  const Finished written = run({"--only", "capture"}, path);
  ASSERT_EQ(written.status, 0) << written.err;
  EXPECT_THAT(files(), ElementsAre("%2Ftmp%2Fa%20b%23.capture"));
  EXPECT_TRUE(run_program({"check", scratch.path("out/" + *files().begin()), "--json"})
                  .json()["links"]
                  .contains("/tmp/a b#"));
}

TEST_F(Out, TsharkReadsTheManagersCommands) {
  ASSERT_EQ(run({"--only", "pcap", "--set", "manager.fm.repeat=2", "--set", "traffic.a.requests=10", "--set",
                 "traffic.b.requests=10", "--set", "traffic.c.requests=10"},
                "examples/management/move.toml")
                .status,
            0);
  const auto summary = tshark("-T fields -e _ws.col.Info");
  if (!summary) GTEST_SKIP() << "tshark is not installed";
  EXPECT_THAT(*summary, HasSubstr("Unbind vPPB\nUnbind vPPB: Background Command Started\n"));
  EXPECT_THAT(
      *tshark(
          "-2 -Y 'cci.opcode == 0x5201 && cci.category == 0' -T fields -e cxl_mctp.destination -e cci.vcs "
          "-e cci.response_in"),
      ::testing::MatchesRegex("(8\t[0-9]\t[0-9]+\n)+"));
  EXPECT_EQ(tshark("-Y '_ws.malformed || _ws.lua.error || cci.malformed || !cxl_mctp'"), "");
}

}  // namespace
}  // namespace flitlab::testing
