#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "cli/program.h"
#include "support/shell.h"

namespace flitlab::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string lspci(const std::string& dump, const std::string& options) {
  return run_in_shell(fmt::format("lspci -F '{}' {} 2>/dev/null", dump, options)).out;
}

TEST(DumpConfig, LspciDecodesTheTreeAndEachKindOfPort) {
  const Finished run = run_program({"dump-config", "examples/switch/every-port.toml"});
  ASSERT_EQ(run.status, 0) << run.err;
  const std::string dump = ::testing::TempDir() + "flitlab-every-port.txt";
  std::ofstream{dump} << run.out;
  if (!installed("lspci")) GTEST_SKIP() << "lspci is not installed";
  EXPECT_EQ(lspci(dump, "-t"), R"(-+-[0000:00]---00.0-[01-1a]----00.0-[02-1a]--+-00.0-[03]----00.0
 |                                           +-01.0-[04]----00.0
 |                                           +-02.0-[05-09]----00.0-[06-09]--+-00.0-[07]----00.0
 |                                           |                               +-01.0-[08]----00.0
 |                                           |                               \-02.0-[09]----00.0
 |                                           +-03.0-[0a]----00.0
 |                                           \-04.0-[0b-1a]--
 \-[0001:00]---00.0-[01]----00.0
)");

  const auto dvsec = [](int id) { return HasSubstr(fmt::format("Vendor=1e98 ID={:04x}", id)); };
  const auto function = [&](std::string_view address) {
    return lspci(dump, fmt::format("-vvv -s {}{}", address.size() == 7 ? "0000:" : "", address));
  };
  EXPECT_THAT(function("00:00.0"),
              AllOf(HasSubstr("Root Port"), dvsec(3), dvsec(4), dvsec(7), dvsec(8), Not(dvsec(0))));
  EXPECT_THAT(function("01:00.0"),
              AllOf(HasSubstr("Upstream Port"), dvsec(3), Not(dvsec(4)), dvsec(7), dvsec(8)));
  EXPECT_THAT(function("02:00.0"), AllOf(HasSubstr("Downstream Port"), HasSubstr("DLActive+"), dvsec(3),
                                         dvsec(4), dvsec(7), dvsec(8)));
  EXPECT_THAT(function("02:04.0"), HasSubstr("DLActive-")) << "an unbound vPPB";
  EXPECT_THAT(function("03:00.0"),
              AllOf(HasSubstr("Cache- IO+ Mem+"), dvsec(0), dvsec(5), dvsec(7), dvsec(8), Not(dvsec(9))))
      << "a logical device";
  EXPECT_THAT(function("08:00.0"), AllOf(HasSubstr("Cache- IO+ Mem+"), dvsec(0))) << "a CXL 1.1 device";
  EXPECT_THAT(function("09:00.0"), AllOf(HasSubstr("Endpoint"), Not(HasSubstr("1e98")))) << "a PCIe device";
  EXPECT_THAT(function("0a:00.0"), HasSubstr("Cache+ IO+ Mem+")) << "a Type 2 device";
  EXPECT_THAT(function("0001:01:00.0"), HasSubstr("Cache+ IO+ Mem-")) << "a Type 1 device";
}

TEST(DumpConfig, EachHostSeesItsOwnVirtualSwitch) {
  const std::string scenario = "examples/switch/shared-mlds.toml";
  const Finished unsure = run_program({"dump-config", scenario});
  EXPECT_EQ(unsure.status, 2);
  EXPECT_THAT(unsure.err, HasSubstr("pick one: a, b, c or d"));
  const auto functions =
      run_program({"dump-config", scenario, "--host", "c", "--json"}).json().at("functions");
  EXPECT_EQ(functions.size(), 6);  // The root port, the upstream port, two vPPBs and two logical devices.
  EXPECT_EQ(functions.at("0000:03:00.0").get<std::string>().size(), 2 * 4096);
}

TEST(SwitchExamples, PcieAndCxl11DevicesDoNotDisturbTheirNeighbours) {
  EXPECT_EQ(run_program({"run", "examples/switch/every-port.toml"}).status, 0);
}

TEST(SwitchExamples, ThreeProtocolsRunToTheirEnd) {
  EXPECT_EQ(run_program({"run", "examples/switch/three-protocols.toml"}).status, 0);
}

TEST(SwitchExamples, ASizeInBytesOverflowsTheFieldAndEndsInARangeViolation) {
  const Finished run = run_program({"run", "examples/switch/size-overflow.toml"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("10 range violations"), HasSubstr("A size in bytes overflows it")));
  EXPECT_EQ(
      run_program({"run", "examples/switch/size-overflow.toml", "--set", "region.page.mrds.0.size_field=12"})
          .status,
      0);
}

TEST(SwitchExamples, TheTlbMissesInProportionToTheMrdsThatItCannotHold) {
  const auto switches = run_program({"run", "examples/switch/tlb-ways.toml", "--json"}).json().at("switches");
  for (const auto& [name, ways] : {std::pair{"two", 2}, {"three", 3}, {"four", 4}}) {
    const auto& tlb = switches.at(name).at("hosts").at(fmt::format("cpu_{}", name)).at("mem").at("tlb");
    EXPECT_NEAR(tlb.at("miss_rate").get<double>(), 1 - 16.0 * ways / 96, 0.02) << name;
  }
}

}  // namespace
}  // namespace flitlab::testing
