// `flitlab linux` with a script in place of QEMU.

#include <gmock/gmock.h>

#include <filesystem>

#include "cli/program.h"
#include "support/scratch.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;

/// It answers as QEMU 7.2 does, and `say N TEXT` writes to the guest's serial port N.
constexpr const char* kFakeQemu = R"(#!/bin/bash
case $1 in
--version) echo "QEMU emulator version 7.2.0"; exit ;;
-device) [[ $2 == x-pci-proxy-dev,help ]] && echo 'x-pci-proxy-dev options:'; exit ;;
esac
words="$*"
say() { [[ $words =~ fd=([0-9]+),id=ttyS$1 ]] && printf "$2" >&"${BASH_REMATCH[1]}"; }
)";

class GuestCommand : public ::testing::Test {
 protected:
  std::vector<std::string> with_qemu(const std::string& script, std::vector<std::string> words) {
    const std::string qemu = scratch.write("qemu", kFakeQemu + script);
    std::filesystem::permissions(qemu, std::filesystem::perms::owner_all);
    words.insert(words.begin(), {"linux", "--qemu", qemu, "--kernel", qemu, "--initrd", qemu});
    return words;
  }
  Finished run(const std::string& script, const std::vector<std::string>& words = {}) {
    std::vector<std::string> all{"examples/linux.toml", "--exec", "true"};
    all.insert(all.end(), words.begin(), words.end());
    return run_program(with_qemu(script, all));
  }

  Scratch scratch;
};

TEST_F(GuestCommand, PassesOnOutputErrorsAndStatusButNotTheConsole) {
  const Finished finished = run(R"(say 0 'boot\n'; say 1 'out\xff'; say 2 'err\n'; say 3 '42\n')");
  EXPECT_EQ(finished.out, "out\xFF");
  EXPECT_EQ(finished.err, "err\n");
  EXPECT_EQ(finished.status, 42);
}

TEST_F(GuestCommand, JsonHasTheCommandBesideTheResults) {
  const nlohmann::json document = run(R"(say 1 'out\xff'; say 3 '3\n')", {"--json"}).json();
  EXPECT_EQ(document["guests"]["cpu"],
            (nlohmann::json{{"status", 3}, {"stdout", "out\uFFFD"}, {"stderr", ""}}));
  EXPECT_EQ(document["links"]["up"]["state"], "up");
}

TEST_F(GuestCommand, JsonIsOkOnlyIfTheCommandEndedWell) {
  EXPECT_EQ(run("say 3 0", {"--json"}).json()["ok"], true);
  EXPECT_EQ(run("say 3 3", {"--json"}).json()["ok"], false);
  EXPECT_EQ(run("say 0 panic", {"--json"}).json()["ok"], false);
}

TEST_F(GuestCommand, LinesOfSeveralGuestsBearTheirHosts) {
  const Finished finished =
      run_program(with_qemu(R"(say 1 'one\ntwo'; say 3 '0\n')",
                            {"examples/linux-mld.toml", "--host", "a", "--host", "b", "--exec", "true"}));
  for (const char* line : {"a: one\n", "a: two\n", "b: one\n", "b: two\n"})
    EXPECT_THAT(finished.out, HasSubstr(line));
  EXPECT_EQ(finished.status, 0);
}

TEST_F(GuestCommand, AGuestThatStopsEarlyFailsWithItsConsole) {
  const Finished finished = run(R"(say 0 'Kernel panic\n')");
  EXPECT_THAT(finished.err,
              HasSubstr("stopped before the command had ended. Its console ends:\nKernel panic"));
  EXPECT_EQ(finished.status, 1);
}

TEST_F(GuestCommand, TheGuestReplacesItsHostsTraffic) {
  const Finished finished = run("say 3 0", {"--set", "traffic.load.region=pool", "--json"});
  EXPECT_THAT(finished.err, HasSubstr("takes the place of traffic load"));
  EXPECT_EQ(finished.json()["devices"]["mem0"]["reads"], 0);
}

TEST_F(GuestCommand, QemuEndsWhenFlitlabIsKilled) {
  const Finished finished = run(R"([[ $words =~ file=([^ ]+)/cedt ]] && rm -r "${BASH_REMATCH[1]}"
                                   kill -KILL $PPID; sleep 2 >&- 2>&-; echo outlived >&2)");
  EXPECT_EQ(finished.status, -1);
  EXPECT_EQ(finished.err, "");
}

TEST_F(GuestCommand, QemuEndsWhenFlitlabIsInterrupted) {
  Program program{with_qemu("echo started >&2; exec sleep 600", {"examples/linux.toml", "--exec", "true"})};
  ASSERT_TRUE(program.await_error("started"));
  program.interrupt();
  EXPECT_EQ(program.finish().status, 130);
}

TEST_F(GuestCommand, PrintsACommandLineWithoutNetworkAndKeepsItsFiles) {
  const Finished finished = run("echo booted >&2", {"--print-qemu", "--qemu-arg=-S", "--append", "debug"});
  EXPECT_THAT(finished.out,
              ::testing::ContainsRegex("-accel tcg .* -nic none .* debug' .*x-pci-proxy-dev.* -S\n"));
  EXPECT_EQ(finished.err, "");
  const std::size_t start = finished.out.find("file=") + 5;
  const std::filesystem::path table = finished.out.substr(start, finished.out.find(' ', start) - start);
  ASSERT_TRUE(exists(table));
  remove_all(table.parent_path());
}

TEST_F(GuestCommand, AQemuThatCannotForwardIsRefusedWithThoseThatCan) {
  const std::string qemu = scratch.write("ten", "#!/bin/sh\necho QEMU emulator version 10.0.3\n");
  std::filesystem::permissions(qemu, std::filesystem::perms::owner_all);
  const Finished finished = run_program({"linux", "examples/linux.toml", "--qemu", qemu});
  EXPECT_THAT(finished.err, ::testing::ContainsRegex("is a QEMU 10.0 that cannot .*QEMU 7 .*10.1 or later"));
  EXPECT_EQ(finished.status, 2);
}

TEST_F(GuestCommand, BadInputIsNamed) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--set", "device.mem.capacity=1GiB"}, "region pool: it needs 2048 MiB, and only 1024 MiB are left"},
      {{"--host", "cpv"}, "did you mean 'cpu'?"},
      {{"--host", "cpu", "--host", "cpu"}, "is given twice"},
      {{"--dump-memory", scratch.path("no/such")}, "no/such"},
  };
  for (const auto& [words, message] : cases) {
    const Finished finished = run("", words);
    EXPECT_THAT(finished.err, HasSubstr(message));
    EXPECT_EQ(finished.status, 2);
  }
  EXPECT_THAT(run_program({"linux", "examples/linux.toml", "--qemu", scratch.path("none")}).err,
              ::testing::ContainsRegex("cannot be run: No such file.*QEMU 10.1 or later"));
}

}  // namespace
}  // namespace flitlab::testing
