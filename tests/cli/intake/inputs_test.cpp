#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cli/program.h"
#include "support/scratch.h"

namespace flitlab {
namespace {

using testing::Finished;
using ::testing::HasSubstr;
using testing::run_program;
using testing::Scratch;
using Words = std::vector<std::string>;

nlohmann::json train(const Words& more) {
  Words arguments{"train", "examples/direct.toml",       "--json", "--set", "link.slot.width=4",
                  "--set", "link.slot.equalization=none"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return run_program(arguments).json();
}

/// What the host's port sends in the last 8 us of training, a lane's block a line.
std::string symbols_sent() {
  const double end = train({}).at("elapsed_ns");
  const nlohmann::json document =
      train({"--symbols", "slot.dsp", "--from", fmt::format("{}ns", end - 8000), "--blocks", "2000"});
  std::string text;
  for (const nlohmann::json& block : document.at("symbols")) {
    for (const auto& [lane, symbols] : block.at("lanes").items()) {
      text += fmt::format("lane {}: {}\n", lane, symbols.get<std::string>());
    }
  }
  return text;
}

TEST(Inputs, AnOptionThatIsWrongIsNamedWithWhatWouldDo) {
  for (const auto& [options, cause] :
       std::vector<std::pair<Words, std::string>>{{{"--byte-order", "big"}, "wire, little or reversed"},
                                                  {{"--format", "vcd"}, "--format vcd"},
                                                  {{"--word-bits", "12"}, "multiple of 8"},
                                                  {{"--data", "left=d"}, "down=, up="},
                                                  {{"--data", "lane16=d"}, "lane15="},
                                                  {{"--data", "up=d", "--valid", "down=v"}, "no --data"}}) {
    Words arguments{"decode", "almp", "README.md"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    const Finished finished = run_program(arguments);
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
}

TEST(Inputs, AnOptionThatWouldHaveNoEffectIsRefused) {
  const Scratch scratch;
  const std::string hex = "examples/decode/write-and-read.hex";
  const std::string dump = scratch.write("dump", "00000000: 0008 8101                                ....\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<Words, std::string>>{
           {{"decode", "flit68", hex, "--layout", "lopt"}, "--layout: this is for flit256"},
           {{"decode", "flit68", hex, "--flit-mode"}, "--flit-mode: this is for tlp and dllp"},
           {{"decode", "tlp", hex, "--io-only"}, "--io-only: this is for flit68"},
           {{"decode", "flit256", hex, "--flit-bytes", "66"}, "--flit-bytes: this is for 68B"},
           {{"decode", "almp", hex, "--radix", "binary"}, "--radix: this is for the columns"},
           {{"decode", "almp", dump, "--word-bits", "32"}, "a dump has them all"},
           {{"check", hex, "--data", "d", "--last", "l"}, "--last: this is for packets"},
           {{"decode", "config", "examples/decode/lspci.txt", "--direction", "up"},
            "not for a configuration"},
           {{"decode", "config", "examples/decode/lspci.txt", "--raw-lanes"}, "--raw-lanes: this is for"},
           {{"decode", "tlp", "examples/decode/dmesg.txt", "--byte-order", "little"},
            "not for a kernel log"}}) {
    const Finished finished = run_program(arguments);
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
}

TEST(Inputs, EachDirectionHasItsOwnColumns) {
  const Scratch scratch;
  const std::string file =
      scratch.write("ila.csv",
                    "Sample in Buffer,Sample in Window,TRIGGER,idle,tv,tx[31:0],rv,rx[31:0]\n"
                    "Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX,HEX,HEX,HEX\n"
                    "0,0,0,0,1,1810800,0,0\n1,1,0,0,0,0,1,1010800\n2,2,0,1,1,0,1,0\n");
  for (const auto& [way, kind] : {std::pair{"down", "request"}, std::pair{"up", "status"}}) {
    const Finished finished = run_program({"decode", "almp", file, "--json", "--byte-order", "little",
                                           "--direction", way, "--data", "down=tx", "--valid", "down=tv",
                                           "--data", "up=rx", "--valid", "up=rv", "--valid", "!idle"});
    ASSERT_EQ(finished.status, 0) << finished.err;
    ASSERT_EQ(finished.json()["records"].size(), 1U);
    EXPECT_EQ(finished.json()["records"][0]["kind"], kind);
  }
}

TEST(Inputs, TheModelsOwnLaneSymbolsAreReadBack) {
  const Scratch scratch;
  const std::string file = scratch.write("lanes.txt", symbols_sent());
  const Finished sets = run_program({"decode", "ts", "--raw-lanes", "--summary", file});
  EXPECT_EQ(sets.status, 0) << sets.out << sets.err;
  EXPECT_THAT(sets.out, HasSubstr("8b/10b and 128b/130b, and were descrambled"));
  const Finished flits =
      run_program({"decode", "flit68", "--direction", "down", "--raw-lanes", "--json", file});
  EXPECT_EQ(flits.status, 0) << flits.err;
  EXPECT_THAT(flits.out, HasSubstr("INIT.Param"));
}

}  // namespace
}  // namespace flitlab
