#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <memory>
#include <set>

#include "host/tlp_tree.h"
#include "support/shell.h"

namespace flitlab::host {
namespace {

using testing::FakePort;
using ::testing::HasSubstr;
using wire::Tlp;

RegionRequest region(const std::vector<Path>& paths, unsigned ways = 1, unsigned granularity = 256) {
  RegionRequest request{.name = "pool", .ways = ways, .granularity = granularity};
  for (const Path& path : paths) request.targets.push_back({.path = path, .name = "mem"});
  return request;
}

/// Every way to pick one number below each of `fanouts`.
std::vector<Path> full_tree(const std::vector<unsigned>& fanouts) {
  std::vector<Path> paths{{}};
  for (const unsigned fanout : fanouts) {
    std::vector<Path> longer;
    for (const Path& path : paths) {
      for (unsigned port = fanout; port-- > 0;) longer.emplace_back(path).push_back(port);
    }
    paths = std::move(longer);
  }
  return paths;
}

/// The first and the last round of each set must put one chunk on each of its devices, at that end of it.
void expect_interleaved(const std::vector<Path>& devices, unsigned ways, unsigned granularity = 256) {
  SCOPED_TRACE(fmt::format("{} devices, {} ways", devices.size(), ways));
  TlpTree tree{devices};
  const RootComplex& host = tree.boot({region(devices, ways, granularity)});
  ASSERT_TRUE(host.done());
  ASSERT_TRUE(host.region(0)) << host.region(0).error().cause;

  std::set<TlpTree::Landing> expected;
  std::set<TlpTree::Landing> landed;
  for (const std::uint64_t local : {std::uint64_t{0}, TlpTree::kCapacity - granularity}) {
    for (const Path& device : devices) expected.insert({device, Dpa{local}});
    for (const RegionPlan::Set& set : host.region(0)->sets) {
      for (std::uint64_t way = 0; way < ways; ++way) {
        landed.insert(tree.follow(Hpa{raw(set.base) + local * ways + way * granularity}).value());
      }
    }
  }
  EXPECT_TRUE(landed == expected);
  const RegionPlan::Set& last = host.region(0)->sets.back();
  EXPECT_FALSE(host.decode(Hpa{raw(last.base) + last.size}));
}

TEST(Enumeration, DevicesOnRootPorts) {
  for (const unsigned ways : {1U, 2U, 3U, 6U, 12U, 16U}) expect_interleaved(full_tree({ways}), ways, 512);
}

TEST(Enumeration, DevicesBehindOneSwitch) {
  for (const unsigned ways : {1U, 2U, 4U, 8U}) expect_interleaved(full_tree({1, 8}), ways, 16384);
}

TEST(Enumeration, SwitchesInCascadeAndSideBySide) {
  expect_interleaved(full_tree({2, 2, 4}), 16);
  expect_interleaved(full_tree({1, 2, 1, 2}), 4, 4096);
  expect_interleaved(full_tree({3, 4}), 12);
  expect_interleaved(full_tree({6, 2}), 12);
  expect_interleaved({{5}, {9, 200, 255}}, 2);
  expect_interleaved({{0, 1, 1}, {1, 4}, {0, 2, 1}, {1, 3}}, 4);
}

TEST(Enumeration, FullSwitchIsUsableUntilBusNumbersRunOut) {
  const std::vector<Path> devices = full_tree({1, 255});
  TlpTree tree{devices};
  const RootComplex& host =
      tree.boot({region({devices.begin(), devices.begin() + 248}, 8), region({devices.back()})});
  EXPECT_TRUE(host.region(0));
  ASSERT_FALSE(host.region(1));
  EXPECT_THAT(host.region(1).error().cause, HasSubstr("no bus number"));
}

/// Why a region on one device behind a switch fails, while its neighbour's region works.
std::string refusal(const std::function<void(TlpTree&)>& spoil, const Path& target = {0, 1}) {
  TlpTree tree{{{0, 1}, {1}}};
  spoil(tree);
  const RootComplex& host = tree.boot({region({target}), region({{1}})});
  EXPECT_TRUE(tree.follow(host.region(1).value().sets.at(0).base));
  return host.region(0) ? "none" : host.region(0).error().where + ": " + host.region(0).error().cause;
}

TEST(Enumeration, RegionFailsAloneAndNamesTheLinkAtFault) {
  EXPECT_EQ(refusal([](TlpTree& tree) { tree.port({0, 1}).set_link_active(false); }),
            "pool: mem cannot be used: the link at root port 0, switch port 1 is down");
  EXPECT_THAT(refusal([](TlpTree& tree) { tree.port({0}).set_link_active(false); }),
              HasSubstr("root port 0 is down"));
  EXPECT_THAT(refusal([](TlpTree& tree) { tree.port({0}).set_mode(0); }),
              HasSubstr("root port 0 trained as PCIe"));
  EXPECT_THAT(refusal([](TlpTree& tree) { tree.port({0, 1}).set_mode(FakePort::kIo | FakePort::kVh); }),
              HasSubstr("without CXL.mem"));
  EXPECT_THAT(refusal([](TlpTree&) {}, {0, 2}), HasSubstr("did not find root port 0, switch port 2"));
  EXPECT_THAT(refusal([](TlpTree&) {}, {0}), HasSubstr("not a device"));
}

TEST(Enumeration, Cxl11LinkServesADeviceButNoSwitch) {
  constexpr std::uint32_t kCxl11 = FakePort::kIo | FakePort::kMem;
  EXPECT_EQ(refusal([](TlpTree& tree) { tree.port({0, 1}).set_mode(kCxl11); }), "none");
  EXPECT_THAT(refusal([](TlpTree& tree) { tree.port({0}).set_mode(kCxl11); }), HasSubstr("CXL 1.1"));
}

TEST(Enumeration, ReadingBackCatchesADecoderWriteThatWasLost) {
  TlpTree tree{{{0}}};
  const RootComplex& host = tree.boot({region({{0}})}, [](Tlp& tlp) {
    return tlp.kind() != wire::TlpKind::kMWr || tlp.address() % 0x10000 != 0x1214;
  });
  ASSERT_FALSE(host.region(0));
  EXPECT_THAT(host.region(0).error().cause,
              HasSubstr("HDM decoder 0 of the device at root port 0 did not commit"));
  EXPECT_FALSE(host.decode(Hpa{std::uint64_t{1} << 32U}));
}

TEST(Enumeration, CompletionForAnotherRequesterLeavesItWaitingAndSayingSo) {
  TlpTree tree{{{4}}};
  const RootComplex& host = tree.boot({region({{4}})}, [](Tlp& tlp) {
    tlp.set(wire::tlp::kRequester, 8);
    return true;
  });
  EXPECT_FALSE(host.done());
  EXPECT_THAT(host.waiting_for(), HasSubstr("CfgRd1 of 01:00.0 at 0x0"));
  EXPECT_THAT(host.waiting_for(), HasSubstr("root port 4"));
  EXPECT_FALSE(host.region(0));
}

/// What `lspci -F` makes of the functions below the first root port. Empty without lspci.
std::string lspci(TlpTree& tree, const std::vector<wire::Bdf>& functions) {
  const std::string path = fmt::format("{}flitlab-config-{}.txt", ::testing::TempDir(), getpid());
  std::ofstream dump{path};
  for (const wire::Bdf id : functions) {
    dump << to_string(id) << " function";
    for (unsigned offset = 0; offset < 4096; offset += 4) {
      if (offset % 16 == 0) dump << fmt::format("\n{:02x}:", offset);
      const Tlp read = config_read({}, id, offset);
      const Tlp answer = tree.send(0, bus_of(id) == 1 ? to_type0(read) : read).value();
      for (const std::uint8_t byte : answer.data) dump << fmt::format(" {:02x}", byte);
    }
    dump << "\n\n";
  }
  dump.close();

  std::string text = testing::run_in_shell(fmt::format("lspci -vvv -F '{}' 2>/dev/null", path)).out;
  std::remove(path.c_str());
  return text;
}

TEST(Enumeration, LspciUnderstandsTheResult) {
  TlpTree tree{{{0, 7}}};
  tree.boot({region({{0, 7}})});
  const std::string text =
      lspci(tree, {wire::make_bdf(1, 0, 0), wire::make_bdf(2, 0, 0), wire::make_bdf(3, 0, 0)});
  if (text.empty()) GTEST_SKIP() << "lspci is not installed";
  for (const char* expected : {"Upstream Port",
                               "Downstream Port",
                               "Endpoint",
                               "Port #7",
                               "primary=01, secondary=02, subordinate=03",
                               "[size=1M]",
                               "Advanced Error Reporting",
                               "Device Serial Number 00-00-00-00-00-00-00-01",
                               "Vendor=1e98 ID=0000",
                               "Vendor=1e98 ID=0003",
                               "Vendor=1e98 ID=0004",
                               "Vendor=1e98 ID=0005",
                               "Vendor=1e98 ID=0007",
                               "Vendor=1e98 ID=0008",
                               "Cache- IO+ Mem+",
                               "Valid+ Active+",
                               "component registers",
                               "(Slot+)",
                               "AttnBtn+ PwrCtrl+",
                               "HotPlug+ Surprise-",
                               "MSI: Enable+",
                               "00000000fee00000"}) {
    EXPECT_THAT(text, HasSubstr(expected));
  }
  EXPECT_THAT(text, ::testing::Not(HasSubstr("<chain")));
}

}  // namespace
}  // namespace flitlab::host
