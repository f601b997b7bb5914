#include "serve/guest/acpi.h"

#include <gmock/gmock.h>

#include <array>
#include <numeric>

#include "serve/guest/aml.h"
#include "serve/process.h"
#include "support/hex.h"
#include "support/scratch.h"

namespace flitlab::serve {
namespace {

/// Two root ports, with a device each, that interleave by an XOR map at 1 KiB.
host::AddressMap two_bridges() {
  const std::array regions{host::RegionRequest{
      .name = "pool",
      .targets = {{.path = {0}, .capacity = regs::kHdmUnit}, {.path = {1}, .capacity = regs::kHdmUnit}},
      .ways = 2,
      .granularity = 1024,
      .xor_maps = {0x10400}}};
  return host::AddressMap::plan(std::array{0U, 1U}, regions, {0x4000'0000, 2 * regs::kHdmUnit}).value();
}

constexpr std::array kTestApertures{Aperture{0, {0x40'0000'0000, 1U << 30U}, true},
                                    Aperture{2, host::AddressMap::kRegisters}};

TEST(Acpi, TablesHaveTheirLengthAndSumToZero) {
  for (const Bytes& table : {make_cedt(two_bridges()), make_ssdt(two_bridges(), kTestApertures)}) {
    EXPECT_EQ(load<std::uint32_t>(std::span{table}.subspan(4)), table.size());
    EXPECT_EQ(std::accumulate(table.begin(), table.end(), 0U) % 256, 0U);
  }
}

TEST(Acpi, CedtHasTheBridgesTheWindowAndItsXorMap) {
  const Bytes table = make_cedt(two_bridges());
  EXPECT_EQ(Bytes(table.begin() + 36, table.end()), testing::from_hex("00002000"
                                                                      "01000000"
                                                                      "01000000"
                                                                      "00000000"
                                                                      "0000009000000000"
                                                                      "0000010000000000"
                                                                      "00002000"
                                                                      "02000000"
                                                                      "01000000"
                                                                      "00000000"
                                                                      "0000019000000000"
                                                                      "0000010000000000"
                                                                      "01002c00"
                                                                      "00000000"
                                                                      "0000004000000000"
                                                                      "0000002000000000"
                                                                      "01010000"
                                                                      "02000000"
                                                                      "06000000"
                                                                      "01000000"
                                                                      "02000000"
                                                                      "02001000"
                                                                      "00000201"
                                                                      "0004010000000000"));
}

TEST(Acpi, PackageLengthsGrowAtTheirLimits) {
  const auto head = [](std::size_t body, std::ptrdiff_t bytes) {
    const Bytes method = aml::method("NAME", 0, Bytes(body - 5));
    return Bytes(method.begin() + 1, method.begin() + 1 + bytes);
  };
  EXPECT_EQ(head(62, 1), (Bytes{0x3F}));
  EXPECT_EQ(head(63, 2), (Bytes{0x41, 0x04}));
  EXPECT_EQ(head(4093, 2), (Bytes{0x4F, 0xFF}));
  EXPECT_EQ(head(4094, 3), (Bytes{0x81, 0x00, 0x01}));
}

TEST(Acpi, IntelsDisassemblerReadsTheSsdt) {
  const testing::Scratch scratch;
  const Bytes table = make_ssdt(two_bridges(), kTestApertures);
  if (!Process::output_of({"iasl", "-d", scratch.write("ssdt.aml", std::string{table.begin(), table.end()})}))
    GTEST_SKIP() << "needs iasl, of acpica-tools";
  const std::string source = scratch.read("ssdt.dsl");
  for (const char* line :
       {"Name (_HID, \"ACPI0017\")", "OperationRegion (FWDC, SystemMemory, 0xB0080000, 0x00000028)",
        "CF14 = 0x00000040", "CF18 = 0x80000000", "CF04 = 0x00000006", "Device (CX02)",
        "Name (_SEG, 0x00000002)", "Name (_CBA, 0x88000000)",
        "WordBusNumber (ResourceProducer, MinFixed, MaxFixed, PosDecode,", "0x007F,",
        "0x000000009FFFFFFF, // Range Maximum", "Prefetchable, ReadWrite", "Return (Arg3)"})
    EXPECT_THAT(source, ::testing::HasSubstr(line));
}

}  // namespace
}  // namespace flitlab::serve
