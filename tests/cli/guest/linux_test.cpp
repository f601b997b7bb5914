// The kernel's own drivers as the judge of our registers. One boot serves many checks, since it takes
// seconds.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>
#include <cstdlib>
#include <set>
#include <thread>

#include "cli/program.h"
#include "support/scratch.h"
#include "support/shell.h"

namespace flitlab::testing {
namespace {

/// It heads each part of its output, and tells on standard error when the fabric manager is to act.
constexpr const char* kGuestScript = R"sh(
set -e
await() {
  for _ in $(seq 240); do eval "$1" && return; sleep 0.25; done
  echo "gave up waiting for: $1" >&2; dmesg | tail -n 40 >&2; exit 9
}
probed() { [ "$(ls -d /sys/bus/cxl/devices/endpoint*/decoder*.0 | wc -l)" = "$1" ]; }

echo '#boot'; cxl list -M
echo 'unbind now' >&2; await '[ ! -e /sys/bus/pci/devices/0001:03:00.0 ]'
echo '#unbound'; cxl list -M
echo 'bind again' >&2; await 'probed 2'
echo '#bound'; cxl list -M

dax=$(create-region pool)
for chunk in 0 1 2 3 2097151; do
  memtool mw -q -d "$dax" $((chunk * 256 + 8)) "$(printf 0xfeed%012x $chunk)"
done
echo '#read'
for chunk in 0 1 2 3 2097151; do memtool md -q -s "$dax" $((chunk * 256 + 8))+8; done
echo '#complaints'; dmesg -r | grep '^<[0-4]>' | grep -iE 'cxl|dax|pcie|doe|0001:|ACPI.*(error|warn)' || true
echo '#cdat'; for table in /sys/bus/cxl/devices/*/CDAT; do wc -c <"$table"; done

echo 1 >/sys/kernel/tracing/events/cxl/enable
echo 0x1000 >/sys/kernel/debug/cxl/mem0/inject_poison; await 'grep -q general_media /sys/kernel/tracing/trace'
echo 1 >/sys/bus/cxl/devices/mem0/trigger_poison_list
echo '#events'; grep cxl_ /sys/kernel/tracing/trace

echo 'inject now' >&2; await 'dmesg | grep -q BadTLP'
echo '#aer'; dmesg | grep -E 'Bus Error|BadTLP'
echo '#end'
)sh";

std::string part_of(const std::string& output, const std::string& heading) {
  const std::size_t start = output.find('#' + heading + '\n') + heading.size() + 2;
  return output.substr(start, output.find("\n#", start - 1) + 1 - start);
}

std::multiset<std::uint64_t> serials_in(const std::string& listing) {
  std::multiset<std::uint64_t> serials;
  for (const nlohmann::json& device : nlohmann::json::parse(listing))
    serials.insert(device["serial"].get<std::uint64_t>());
  return serials;
}

struct Linux : ::testing::Test {
  void SetUp() override {
    if (!installed("qemu-system-x86_64")) GTEST_SKIP() << "needs qemu-system-x86";
  }
};

TEST_F(Linux, DrivesTheFabricWithItsOwnDrivers) {
  const Scratch scratch;
  const std::string socket = "unix:" + scratch.path("socket");
  Program guest{{"linux", "examples/linux.toml", "--mctp", socket, "--check", "--dump-memory",
                 scratch.path("memory"), "--exec", kGuestScript}};
  const auto manage = [&](const std::string& cue, std::vector<std::string> words) {
    if (!guest.await_error(cue)) return;
    words.insert(words.begin(), {"fm", "--mctp", socket, "--timeout", "60s"});
    words.insert(words.end(), {"--vcs", "0", "--vppb", "0"});
    const Finished manager = run_program(words);
    EXPECT_EQ(manager.status, 0) << cue << ": " << manager.out << manager.err;
  };
  manage("unbind now", {"unbind"});
  manage("bind again", {"bind", "--port", "1"});
  manage("inject now", {"aer", "--error", "bad_tlp"});
  const Finished finished = guest.finish();
  ASSERT_EQ(finished.status, 0) << finished.out << finished.err;

  using ::testing::ContainsRegex;
  using ::testing::ElementsAre;
  using ::testing::HasSubstr;
  EXPECT_THAT(serials_in(part_of(finished.out, "boot")), ElementsAre(1, 2));
  EXPECT_THAT(serials_in(part_of(finished.out, "unbound")), ElementsAre(2));
  EXPECT_THAT(serials_in(part_of(finished.out, "bound")), ElementsAre(1, 2));
  EXPECT_EQ(part_of(finished.out, "complaints"), "");
  // Linux keeps a CDAT only if its checksum is right. Each has a header of 16 bytes and three structures or
  // two.
  EXPECT_EQ(part_of(finished.out, "cdat"), "88\n88\n64\n");
  EXPECT_THAT(part_of(finished.out, "events"), ContainsRegex("cxl_general_media: [^\n]* dpa=1000 "));
  EXPECT_THAT(part_of(finished.out, "events"), ContainsRegex("trace_type=List [^\n]* dpa=0x1000 "));
  EXPECT_THAT(part_of(finished.out, "aer"),
              ContainsRegex("0001:02:00.0: (PCIe|CXL) Bus Error: severity=Correct"));
  EXPECT_THAT(finished.err, HasSubstr("The checker found no violation."));

  // Chunks of 256 bytes go to the devices in turn. The last is the region's last.
  struct Place {
    std::uint64_t chunk;
    const char* device_and_dpa;
    const char* bytes;
  };
  std::string expected = "# flitlab memory 1\n";
  for (const auto& [chunk, place, bytes] :
       {Place{0, "mem0 0x0", "000000"}, Place{2, "mem0 0x100", "020000"}, Place{1, "mem1 0x0", "010000"},
        Place{3, "mem1 0x100", "030000"}, Place{0x1F'FFFF, "mem1 0xfffff00", "ffff1f"}}) {
    EXPECT_THAT(part_of(finished.out, "read"),
                HasSubstr(fmt::format("{:08x}: feed{:012x}", chunk * 256 + 8, chunk)));
    expected += fmt::format("{} {:016}{}000000edfe{:096}\n", place, 0, bytes, 0);
  }
  EXPECT_EQ(scratch.read("memory"), expected);
}

// The output is a little more than a pipe holds, so its end waits in the guest for longer than a tty's 30 s.
TEST_F(Linux, ASlowReaderGetsAllOutputAndABackgroundJobDoesNotHoldUpTheEnd) {
  Program guest{{"linux", "examples/linux.toml", "--exec",
                 "sleep 9999 & echo writing >&2; head -c 67500 /dev/zero; exit 5"}};
  if (guest.await_error("writing")) std::this_thread::sleep_for(std::chrono::seconds{40});
  const Finished finished = guest.finish();
  EXPECT_EQ(finished.out.size(), 67500U);
  EXPECT_EQ(finished.status, 5) << finished.err;
}

TEST_F(Linux, AKernelThatCannotFetchTheCommandSaysSo) {
  const Finished finished = run_program(
      {"linux", "examples/linux.toml", "--append", "module_blacklist=qemu_fw_cfg", "--exec", "true"});
  EXPECT_THAT(finished.err, ::testing::HasSubstr("it needs CONFIG_FW_CFG_SYSFS=y"));
  EXPECT_EQ(finished.status, 1);
}

}  // namespace
}  // namespace flitlab::testing
