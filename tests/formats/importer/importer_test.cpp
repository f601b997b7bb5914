#include "formats/importer/importer.h"

#include <gmock/gmock.h>

#include "fabric/simulation.h"
#include "formats/scenario.h"

namespace flitlab::formats::importer {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// The scenario, or else the error.
std::string imported(const std::string& text) {
  const auto result = import_text(text, "in");
  return result ? result->scenario : result.error().where + ": " + result.error().cause;
}

fabric::Description example(const char* name) {
  const auto result = import_file(fmt::format("{}/examples/workloads/{}", FLITLAB_SOURCE_DIR, name));
  return parse_scenario(result.value().scenario, "s.toml").value();
}

fabric::Results run_briefly(fabric::Description description) {
  for (auto& traffic : description.traffic) traffic.config.requests = 300;
  return fabric::Simulation{std::move(description)}.run();
}

constexpr const char* kRoot = "-device pxb-cxl,id=hb -device cxl-rp,id=rp,bus=hb\n";

/// A device on a root port, from line 2 on.
std::string direct(const std::string& device = "", const std::string& size = "1G") {
  return fmt::format(
      "{}-object memory-backend-ram,id=m,size={}\n-device cxl-type3,id=d,bus=rp,volatile-memdev=m{}\n", kRoot,
      size, device);
}

TEST(ImportQemu, TheExampleKeepsItsTreeSizesAndInterleaveAndRuns) {
  const fabric::Description description = example("qemu.txt");
  ASSERT_EQ(description.links.size(), 3);
  EXPECT_EQ(description.links[1].dsp.port, 0);
  EXPECT_EQ(description.links[2].dsp.port, 3);
  EXPECT_EQ(description.devices.at(1).config.capacity, 512U << 20U);
  EXPECT_EQ(description.regions.at(0).ways, 2);
  EXPECT_EQ(description.regions.at(0).granularity, 4096);
  const fabric::Results results = run_briefly(description);
  EXPECT_TRUE(results.ok);
  EXPECT_EQ(results.devices.at(0).reads + results.devices.at(1).reads, 200);
}

TEST(ImportQemu, TheSameLineMayBeWrittenInManyWays) {
  EXPECT_EQ(
      imported("> $ qemu -m 4G -append \"root=/dev/sda console=ttyS0\" \\ \r\n"
               "> > --device driver=pxb-cxl,id=hb, -device 'cxl-rp,id=rp,bus=hb' # it's the root\r\n"
               "> -object memory-backend-file,mem-path=$HOME/a,,id=x,id=m,\\\r\n"
               ">     size=1024m \\\r\n"
               R"(> -device '{"driver": "cxl-type3", "id": "d", "bus": "rp", "volatile-memdev": "m"}')"),
      imported(direct()));
  EXPECT_THAT(imported(direct()), HasSubstr("[device.d]\ncapacity = \"1GiB\"\npersistence = \"volatile\"\n"));
}

TEST(ImportQemu, SizesAreBinaryAndNoBreakSpacesAreSpaces) {
  EXPECT_EQ(imported(direct("", "1GB")), imported(direct()));
  EXPECT_EQ(imported(direct("", "1G\u00A0\\\n\u00A0\u00A0-m\u00A04G")), imported(direct()));
  EXPECT_THAT(imported(direct()), HasSubstr(R"(capacity = "1GiB")"));
}

TEST(ImportQemu, ALinkTakesItsSpeedFromItsEnds) {
  EXPECT_THAT(imported(direct(",x-speed=64,x-width=8")),
              HasSubstr("rate = 64\nflit = \"256b\"\nwidth = 8\n"));
  EXPECT_THAT(imported(direct(",x-speed=2_5")), HasSubstr("rate = \"2.5GT/s\"\nwidth = 16\n"));
}

TEST(ImportQemu, WhatIsLeftOutOrChangedIsNoted) {
  EXPECT_THAT(imported(direct(",sn=0x10,lsa=m -device e1000 $MORE")),
              AllOf(HasSubstr("# The property sn"), HasSubstr("# Devices left out: e1000."),
                    HasSubstr("$MORE"), HasSubstr("# d is in no region"), HasSubstr("# Label storage")));
}

TEST(ImportQemu, DevicesThatCannotInterleaveFollowOneAnother) {
  std::string line =
      "-device pxb-cxl,id=hb -object memory-backend-ram,id=m,size=1G -M "
      "cxl-fmw.0.targets.0=hb,cxl-fmw.0.size=8G";
  for (int i = 0; i < 5; ++i)
    line += fmt::format(" -device cxl-rp,id=r{0},bus=hb -device cxl-type3,bus=r{0},memdev=m", i);
  EXPECT_THAT(imported(line),
              AllOf(HasSubstr("ways = 1\n"), HasSubstr("follow one another"), HasSubstr("numbered anew")));
}

TEST(ImportQemu, AnIdStaysText) {
  EXPECT_THAT(imported(direct(R"(,id='a"]b.c')")),
              AllOf(HasSubstr("[device.a__b_c]"), Not(HasSubstr("a\"]"))));
}

TEST(ImportQemu, AMistakeNamesItsLine) {
  EXPECT_THAT(imported(direct("", "$SIZE")), StartsWith("in:2: size=$SIZE: variables are not expanded"));
  EXPECT_THAT(imported(direct("", "128M")), StartsWith("in:3: this makes no scenario: device.d.capacity"));
  EXPECT_EQ(imported(direct(",bus=rq")), "in:3: bus=rq: no CXL bridge or port has that id");
  EXPECT_EQ(imported(direct(",bus=hb")), "in:3: bus=hb: a cxl-type3 cannot sit on a pxb-cxl");
  EXPECT_EQ(imported(direct(",lsa=l")), "in:3: lsa=l: no -object has that id");
  EXPECT_EQ(imported(direct(" -append 'x")), "in:3: a ' is not closed");
  EXPECT_EQ(imported(direct() + kRoot), "in:4: the id 'hb' is taken at in:1");
  EXPECT_THAT(imported(direct() + "-device cxl-upstream,id=u,bus=v -device cxl-downstream,id=v,bus=u"),
              StartsWith("in:4: its bus= makes a loop"));
  EXPECT_THAT(imported(direct() + "-M cxl-fmw.0.targets.0=hb,cxl-fmw.0.interleave-granularity=128"),
              AllOf(StartsWith("in:4: "), HasSubstr("granularity")));
  EXPECT_THAT(imported(direct() + "X='-device cxl-rp,id=q'"), StartsWith("in:4: expected -device"));
  EXPECT_THAT(imported("ls -l"), StartsWith("in: expected a QEMU command line"));
}

std::string opencis(const std::string& bounds, const std::string& size = "256M") {
  return fmt::format(R"(port_configs: [{{type: DSP}}, {{type: USP}}]
virtual_switch_configs:
- upstream_port_index: 1
  vppb_counts: 2
  initial_bounds: {}
devices:
  multi_logical_devices:
  - port_index: 0
    logical_devices: [{{memory_size: 256M, ld_id: 0}}, {{memory_size: {}, ld_id: 1}}]
)",
                     bounds, size);
}

TEST(ImportOpenCis, EachVirtualSwitchOfTheExampleGetsAHostWithWhatIsBoundToIt) {
  const fabric::Description description = example("opencis.yaml");
  using Target = fabric::Description::Target;
  EXPECT_EQ(description.regions.at(0).targets, (std::vector<Target>{{0, 0}, {1, 0}}));
  EXPECT_EQ(description.regions.at(1).targets, (std::vector<Target>{{1, 1}}));
  EXPECT_EQ(description.devices.at(1).config.share(), 512U << 20U);
  EXPECT_EQ(description.switches.at(0).config.spare_vppbs, 1);
  EXPECT_EQ(description.links.back().usp.port, 3);
  EXPECT_TRUE(run_briefly(description).ok);
}

TEST(ImportOpenCis, LogicalDevicesOfDifferentSizesAreNoted) {
  EXPECT_THAT(imported(opencis("[[0], [0, 1]]", "1G")),
              AllOf(HasSubstr("size of the largest"), HasSubstr("capacity = \"2GiB\""),
                    HasSubstr(R"(["mld0.0", "mld0.1"])")));
}

TEST(ImportOpenCis, AMistakeNamesItsLine) {
  EXPECT_EQ(imported(opencis("[-1]")), "in:5: initial_bounds has 1 entries, and vppb_counts is 2");
  EXPECT_EQ(imported(opencis("[1, -1]")), "in:5: port 1 is not a DSP in port_configs");
  EXPECT_EQ(imported(opencis("[[0, 2], -1]")), "in:5: the device on port 0 has no ld_id 2");
  EXPECT_THAT(imported(opencis("[0, 0]")), StartsWith("in:5: this makes no scenario"));
  EXPECT_EQ(imported(opencis("[0, -1]", "big")), "in:9: expected a size such as 256M, not 'big'");
  EXPECT_THAT(imported(opencis("[0, -1")), HasSubstr("not valid YAML"));
  EXPECT_EQ(imported("port_configs: []"), "in:1: the key 'devices' is missing");
}

}  // namespace
}  // namespace flitlab::formats::importer
