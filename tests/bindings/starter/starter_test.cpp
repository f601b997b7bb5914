#include <gmock/gmock.h>

#include <regex>

#include "cli/program.h"
#include "support/scratch.h"
#include "support/shell.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;

TEST(Init, WritesAScenarioThatRunsWithItsCommentsTakenUpOrNot) {
  const Scratch folder;
  const std::string path = folder.path("mine.toml");
  EXPECT_EQ(run_program({"init", path, "--json"}).json()["file"], path);
  const std::string bolder =
      std::regex_replace(folder.read("mine.toml"), std::regex{R"(\n# (\[|\w+ = ))"}, "\n$1");
  EXPECT_THAT(bolder, HasSubstr("\n[fault.hiccup]\nlink"));
  for (const std::string& scenario : {path, folder.write("bolder.toml", bolder)}) {
    const Finished run = run_program({"run", scenario, "--set", "traffic.load.requests=10000", "--json"});
    EXPECT_EQ(run.status, 0) << run.err << run.out;
  }
}

TEST(Init, NeverOverwrites) {
  const Scratch folder;
  const Finished again = run_program({"init", folder.write("mine.toml", "precious")});
  EXPECT_EQ(again.status, 2);
  EXPECT_THAT(again.err, HasSubstr("exists already"));
  EXPECT_EQ(folder.read("mine.toml"), "precious");
  EXPECT_THAT(run_program({"init", folder.path("no/such.toml")}).err, HasSubstr("cannot be written"));
}

TEST(Man, HasEachCommandWithItsOptions) {
  const std::string page = run_program({"man"}).out;
  EXPECT_THAT(page, HasSubstr("flitlab run FILE\n"));
  EXPECT_THAT(page, HasSubstr("\\-\\-set PATH=VALUE"));
  EXPECT_THAT(page, HasSubstr("flitlab fm unbind"));
}

/// What bash offers for the last of the words.
std::string completions(const std::string& words) {
  const Scratch folder;
  const std::string script = folder.write(
      "try.sh",
      run_program({"completion"}).out + "COMP_WORDS=(flitlab " + words + ")\n" +
          R"(COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _flitlab; echo -n "${COMPREPLY[*]}" >"$0.out")");
  EXPECT_EQ(run_in_shell("bash " + script).status, 0);
  return folder.read("try.sh.out");
}

TEST(Completion, FollowsTheCommandsDown) {
  EXPECT_EQ(completions("tra"), "train");
  EXPECT_EQ(completions("run x.toml --js"), "--json");
  EXPECT_EQ(completions("run ''"), "");
  EXPECT_EQ(completions("fm --mctp ''"), "");
  EXPECT_EQ(completions("fm --mctp bind unb"), "unbind");
  EXPECT_EQ(completions("fm unbind --m"), "--mctp --mode");
}

}  // namespace
}  // namespace flitlab::testing
