#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "cli/program.h"

namespace flitlab::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using Settings = std::vector<std::string>;

Finished start(const std::string& scenario, const Settings& settings) {
  const std::string path = fmt::format("{}switch_io_{}.toml", ::testing::TempDir(), getpid());
  std::ofstream{path} << scenario;
  std::vector<std::string> arguments{"run", path, "--json"};
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
  Finished finished = run_program(arguments);
  std::filesystem::remove(path);
  return finished;
}

json run(const std::string& scenario, const Settings& settings = {}, int status = 0) {
  const Finished finished = start(scenario, settings);
  EXPECT_EQ(finished.status, status) << finished.err << finished.json().value("problems", json{});
  json results = finished.json();
  for (const json& source : results.at("traffic")) EXPECT_EQ(source.at("data_errors"), 0);
  return results;
}

double at(const json& results, const std::string& pointer) { return results.at(json::json_pointer{pointer}); }

std::string source(const std::string& name, const std::string& keys) {
  return fmt::format("traffic.{} = {{ protocol = 'io', {} }}\n", name, keys);
}

std::string fault(const std::string& kind, const std::string& keys) {
  return fmt::format("fault.f = {{ kind = '{}', from = 'traffic', at = '1us', {} }}\n", kind, keys);
}

/// A device writes to its host.
std::string direct() {
  return "host.cpu = {}\ndevice.dev = {}\nlink.up.between = ['cpu', 'dev']\n" +
         source("t", "from = 'dev', reads = 0, writes = 1, requests = 200, outstanding = 1");
}

/// The devices are 03:00.0 and 04:00.0.
std::string switched() {
  return "host.cpu = {}\nswitch.sw = {}\ndevice.dev.count = 2\n"
         "link.up.between = ['cpu', 'sw:0']\nlink.down.between = ['sw:1', 'dev']\n";
}
std::string writes_up() {
  return switched() + source("t", "from = 'dev0', reads = 0, writes = 1, requests = 200, outstanding = 1");
}

/// Two hosts, with a logical device of the MLD each, and a whole device each.
std::string shared() {
  return R"(host.a.binds = ['mld.0', 'dev0']
            host.b.binds = ['mld.1', 'dev1']
            switch.sw = {}
            device.mld.logical_devices = 2
            device.dev.count = 2
            link.a.between = ['a', 'sw']
            link.b.between = ['b', 'sw']
            link.mld.between = ['sw', 'mld']
            link.down.between = ['sw', 'dev']
         )";
}

struct Mode {
  std::string name;
  Settings keys;  ///< Of a link.

  [[nodiscard]] Settings on(const Settings& links, Settings more = {}) const {
    for (const std::string& link : links) {
      for (const std::string& key : keys) more.push_back(fmt::format("link.{}.{}", link, key));
    }
    return more;
  }
};

std::vector<Mode> modes() {
  return {{"PCIe", {"usp.cxl=false"}},
          {"68B", {}},
          {"68B without bypass", {"sync_header_bypass=false"}},
          {"256B", {"flit=256b", "rate=64"}}};
}

/// 24 bytes beside each payload, or in 256B flits 16. The DLLPs all go the other way.
TEST(SwitchIo, WritesReachThePublishedFigures) {
  const std::map<unsigned, std::array<double, 4>> figures{
      {4, {9.0, 8.6, 8.5, 23.5}}, {64, {45.7, 43.7, 43.0, 94.1}}, {256, {57.5, 54.9, 54.1, 110.7}}};
  for (const auto& [payload, row] : figures) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const json results = run(
          direct(),
          modes()[i].on({"up"}, {fmt::format("traffic.t.payload={}", payload), "traffic.t.outstanding=512",
                                 fmt::format("traffic.t.requests={}", 1'000'000 / (payload + 20))}));
      EXPECT_NEAR(at(results, "/traffic/t/write_gb_per_s"), row.at(i), row.at(i) / 100)
          << modes()[i].name << ", " << payload;
    }
  }
}

TEST(SwitchIo, CutThroughAdds89nsWhateverTheSize) {
  const Settings large{"traffic.t.payload=4096", "traffic.t.requests=20"};
  const std::string latency = "/traffic/t/write_latency_ns/mean";
  for (const Mode& mode : modes()) {
    Settings settings = mode.on({"up", "down"}, large);
    const json cut = run(writes_up(), settings);
    const double added = at(cut, latency) - at(run(direct(), mode.on({"up"}, large)), latency);
    // The second link adds its flight, and the flits that the egress keeps in hand.
    EXPECT_GT(added, 89) << mode.name;
    EXPECT_LT(added, 101) << mode.name;
    EXPECT_EQ(at(cut, "/switches/sw/hosts/cpu/io/cut_through"), 20) << mode.name;
    settings.emplace_back("switch.sw.cut_through=false");
    EXPECT_GT(at(run(writes_up(), settings), latency), at(cut, latency) + 28) << mode.name;
  }
}

TEST(SwitchIo, SlowIngressIsStoredAndForwarded) {
  EXPECT_EQ(at(run(writes_up(), {"link.down.width=8"}), "/switches/sw/hosts/cpu/io/cut_through"), 0);
}

TEST(SwitchIo, LateBadLcrcIsNullifiedOnwardAndReplayed) {
  const std::string scenario = writes_up() + fault("bad_lcrc", "link = 'down0'");
  for (const Settings& settings :
       {Settings{}, modes()[0].on({"up", "down"}), Settings{"link.up.flit=256b"}}) {
    Settings all = settings;
    all.emplace_back("traffic.t.payload=1024");
    const json results = run(scenario, all);
    EXPECT_EQ(at(results, "/switches/sw/hosts/cpu/io/nullified"), 1);
    EXPECT_EQ(at(results, "/links/down0/replays"), 1);
    EXPECT_EQ(at(results, "/links/up/crc_errors") + at(results, "/links/up/replays"), 0);
    EXPECT_EQ(at(results, "/hosts/cpu/io/writes"), 200);
    EXPECT_EQ(at(results, "/hosts/cpu/io/errors/correctable"), 1);
    EXPECT_EQ(at(results, "/hosts/cpu/io/error_causes/bad_tlp"), 1);
  }
}

TEST(SwitchIo, BadEcrcAndPoisonPassTheSwitchAndAreLoggedAtTheEnd) {
  for (const auto& [kind, cause] :
       {std::pair{"bad_ecrc", "ECRC Error"}, {"poison_tlp", "Poisoned TLP Received"}}) {
    for (const Settings& settings : {Settings{}, Settings{"link.up.flit=256b"}}) {
      Settings all = settings;
      all.insert(all.end(), {"host.cpu.ecrc=true", "traffic.t.outstanding=2"});
      const json results = run(writes_up() + fault(kind, "link = 'down0'"), all, 1);
      EXPECT_EQ(at(results, "/traffic/t/failed"), 1);
      EXPECT_EQ(at(results, "/hosts/cpu/io/errors/nonfatal"), 1);
      EXPECT_EQ(at(results, "/hosts/cpu/io/errors/correctable"), 1) << "advisory, from the switch";
      EXPECT_THAT(results.at("problems").dump(),
                  HasSubstr(fmt::format("00:00.0: {}; its header log holds MWr of 256 bytes", cause)));
    }
  }
}

TEST(SwitchIo, UnexpectedCompletionIsAdvisory) {
  for (const char* way : {"up", "down"}) {
    const json results =
        run(writes_up() + fault("unexpected_completion", fmt::format("link = 'down0', way = '{}'", way)));
    EXPECT_EQ(at(results, "/hosts/cpu/io/errors/correctable"), 1);
    EXPECT_EQ(at(results, "/hosts/cpu/io/error_causes/unexpected_completion"), 1);
  }
}

TEST(SwitchIo, ReadWhoseCompletionIsLostTimesOutAtTheDevice) {
  const json results = run(switched() + source("t", "from = 'dev0', requests = 100, outstanding = 1") +
                               fault("bad_ecrc", "link = 'up', way = 'down'"),
                           {"host.cpu.ecrc=true", "device.dev.completion_timeout=50us"}, 1);
  EXPECT_EQ(at(results, "/traffic/t/failed"), 1);
  EXPECT_THAT(results.at("problems").dump(), HasSubstr("03:00.0: Completion Timeout, ECRC Error"));
}

TEST(SwitchIo, LateCompletionsAreTakenForNoOtherRead) {
  const json results = run(
      switched() + source("t", "from = 'cpu', to = 'dev0', writes = 1, requests = 2000, outstanding = 600"),
      {"host.cpu.completion_timeout=2us", "device.dev.io_bandwidth=1GB/s"}, 1);
  EXPECT_GT(at(results, "/hosts/cpu/io/error_causes/completion_timeout"), 0);
  EXPECT_GT(at(results, "/hosts/cpu/io/error_causes/unexpected_completion"), 0);
}

/// The writes run out of credit and the reads do not, so a read that could pass would find old data.
TEST(SwitchIo, NoReadPassesAWriteThatWaits) {
  const json results =
      run(switched() + source("t",
                              "from = 'cpu', to = 'dev0', reads = 1, writes = 4, requests = 3000, "
                              "outstanding = 600, footprint = '4KiB'"),
          {"device.dev.io_bandwidth=5GB/s"});
  EXPECT_EQ(at(results, "/devices/dev0/io/reads"), 600);
}

TEST(SwitchIo, AllowListStopsTheOtherRequester) {
  const json results = run(switched() + source("listed", "from = 'dev0', requests = 500") +
                               source("other", "from = 'dev1', requests = 50"),
                           {"switch.sw.allowed_requesters=['03:00.0']"}, 1);
  EXPECT_EQ(at(results, "/traffic/listed/failed"), 0);
  EXPECT_EQ(at(results, "/traffic/other/failed"), 50);
  EXPECT_EQ(at(results, "/switches/sw/hosts/cpu/io/blocked"), 50);
  EXPECT_EQ(at(results, "/hosts/cpu/io/reads"), 500);
}

TEST(SwitchIo, VendorOptionsRewriteUnderAGoodEcrcAndAreDeclared) {
  const std::string scenario =
      switched() + source("t", "from = 'cpu', to = 'dev0', writes = 1, requests = 100");
  const std::string rewritten = "/switches/sw/hosts/cpu/io/rewritten";
  const json mapped = run(scenario, {"host.cpu.ecrc=true", "switch.sw.tc_map=[{port=1,to=3}]"});
  EXPECT_EQ(at(mapped, rewritten), 100);
  EXPECT_THAT(mapped.at("deviations").dump(), HasSubstr("tc_map"));
  const json renamed = run(scenario, {"host.cpu.ecrc=true", "switch.sw.rewrite_completer_id=true"});
  EXPECT_GT(at(renamed, rewritten), 50);
  EXPECT_THAT(renamed.at("deviations").dump(), HasSubstr("rewrite_completer_id"));
  EXPECT_EQ(at(run(scenario), rewritten), 0);
}

TEST(SwitchIo, DmaCrossesCascadesToEveryKindOfDeviceOverNoisyLinks) {
  std::string scenario = R"(host.a = { binds = ['mld.0', 'mld.1', 'pcie', 'old'], ecrc = true }
                            host.b.binds = ['mld.2']
                            switch = { top = {}, low = {} }
                            device = { mld.logical_devices = 3, pcie = {}, old = {} }
                            link.a = { between = ['a', 'top'], flit = '256b', ber = 1e-6 }
                            link.b = { between = ['b', 'low'], flit = '256b-lopt' }
                            link.mid = { between = ['top', 'low'], ber = 1e-6 }
                            link.mld = { between = ['low', 'mld'], ber = 1e-6 }
                            link.pcie = { between = ['top', 'pcie'], usp.cxl = false, ber = 1e-6 }
                            link.old = { between = ['low', 'old'], usp.vh = false, ber = 1e-6 }
                         )";
  const std::vector<std::pair<std::string, std::string>> ends{
      {"a", "mld.0"},    {"mld.1", "a"}, {"mld.0", "mld.1"}, {"b", "mld.2"}, {"mld.2", "b"},
      {"pcie", "mld.1"}, {"a", "pcie"},  {"old", "pcie"},    {"a", "old"}};
  for (std::size_t i = 0; i < ends.size(); ++i) {
    scenario += source(fmt::format("t{}", i),
                       fmt::format("from = '{}', to = '{}', writes = 1, requests = 400, payload = 1024, "
                                   "footprint = '8KiB', outstanding = 4",
                                   ends[i].first, ends[i].second));
  }
  const json results = run(scenario);
  EXPECT_GT(at(results, "/links/mid/replays"), 0);
  EXPECT_GT(at(results, "/switches/low/hosts/a/io/peer_to_peer"), 0);
  EXPECT_EQ(at(results, "/switches/low/hosts/b/io/peer_to_peer"), 0);
  EXPECT_EQ(at(results, "/hosts/b/io/writes"), 200);
}

TEST(SwitchIo, StalledEgressHoldsUpNeitherCxlMemNorAnotherHost) {
  const std::string others =
      shared() + "region.r = { host = 'a', targets = ['dev0'] }\n" +
      "traffic.mem = { region = 'r', requests = 10000 }\n" +
      source("other", "from = 'b', to = 'dev1', reads = 0, writes = 1, requests = 2000");
  const json alone = run(others, {"device.dev.io_bandwidth=100GB/s"});
  const std::string slow = "device.slow.io_bandwidth = '10MB/s'\nlink.slow.between = ['sw', 'slow']\n";
  const json beside = run(others + slow +
                              source("stalled",
                                     "from = 'a', to = 'slow', reads = 0, writes = 1, "
                                     "requests = 400, outstanding = 400, payload = 16"),
                          {"host.a.binds=['slow']", "device.dev.io_bandwidth=100GB/s"});
  EXPECT_NEAR(at(beside, "/traffic/stalled/write_gb_per_s"), 0.01, 0.001);
  for (const char* figure : {"/traffic/mem/read_gb_per_s", "/traffic/other/write_gb_per_s"})
    EXPECT_GT(at(beside, figure), 0.98 * at(alone, figure)) << figure;
}

TEST(SwitchIo, CreditsCarryAStallBackToTheSender) {
  const std::string scenario =
      switched() + "device.slow.io_bandwidth = '100MB/s'\nlink.slow.between = ['sw', 'slow']\n" +
      source("stalled", "from = 'cpu', to = 'slow', reads = 0, writes = 1, requests = 600, payload = 64") +
      source("t", "from = 'cpu', to = 'dev0', reads = 0, writes = 1, requests = 20, outstanding = 1");
  const std::string longest = "/traffic/t/write_latency_ns/max";
  EXPECT_LT(at(run(scenario, {"traffic.stalled.outstanding=200"}), longest), 1'000)
      << "the buffers hold these";
  EXPECT_GT(at(run(scenario, {"traffic.stalled.outstanding=600"}), longest), 100'000);
}

TEST(SwitchIo, HostsShareAnEgressEquallyOrByWeight) {
  const std::string scenario =
      shared() + source("a", "from = 'a', to = 'mld.0', reads = 0, writes = 1, requests = 3000") +
      source("b", "from = 'b', to = 'mld.1', reads = 0, writes = 1, requests = 3000");
  const auto share_of_a = [&](const Settings& settings) {
    const json results = run(scenario, settings);
    return at(results, "/traffic/a/write_gb_per_s") / 54.9;
  };
  EXPECT_NEAR(share_of_a({}), 0.5, 0.02);
  EXPECT_NEAR(share_of_a({"switch.sw.arbitration=weighted", "host.a.weight=3"}), 0.75, 0.02);
}

TEST(SwitchIo, FloodOfRangeViolationsIsAFewFatalErrors) {
  const json results = run(switched() + R"(
      region.r = { host = 'cpu', targets = ['dev0'], map = 'mrd', size = '1MiB', mrds = [{ size = '4KiB' }] }
      traffic.mem = { region = 'r', requests = 20000 })",
                           {"link.up.flit=256b"}, 1);  // MemData-NXM, and not all ones for data.
  EXPECT_GE(at(results, "/hosts/cpu/io/errors/fatal"), 1);
  EXPECT_LT(at(results, "/hosts/cpu/io/errors/fatal"), 2000);
  EXPECT_THAT(results.at("problems").dump(),
              HasSubstr("fatal error of 01:00.0: Uncorrectable Internal Error"));
}

TEST(SwitchIo, RouteTableThatIsTooSmallSaysSo) {
  EXPECT_EQ(at(run(writes_up()), "/switches/sw/hosts/cpu/io/routes"), 8);
  EXPECT_THAT(run(writes_up(), {"switch.sw.route_table=4"}, 1).at("problems").dump(),
              HasSubstr("4 entries of its route table"));
}

TEST(SwitchIo, BadInputIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {shared() + source("t", "from = 'a', to = 'mld.1'"), "different hosts"},
      {shared() + source("t", "from = 'a'"), "need the key 'to'"},
      {shared() + source("t", "to = 'a'"), "'from' is missing"},
      {shared() + source("t", "from = 'dev0', to = 'dev0'"), "the same"},
      {shared() + source("t", "from = 'dev0', footprint = '1GiB'"), "more than the"},
      {shared() + source("t", "from = 'dev0', footprint = 64"), "smaller than the payload"},
      {shared() + fault("bad_ecrc", "link = 'a'"), "ecrc = true"}};
  for (const auto& [scenario, cause] : cases) {
    const Finished finished = start(scenario, {});
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
    EXPECT_THAT(finished.err, HasSubstr(".toml:10"));
  }
}

TEST(SwitchIoExamples, RewrittenRequesterIdFailsEnumerationAndSaysSo) {
  const std::string example = "examples/switch/rewritten-requester-id.toml";
  const Finished finished = run_program({"run", example, "--json"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.json().at("problems").back().dump(),
              HasSubstr("for 01:00.0 and not for 00:00.0, so a switch on the way rewrites Requester IDs"));
  EXPECT_EQ(run_program({"run", example, "--set", "switch.sw.rewrite_requester_id=false"}).status, 0);
}

TEST(SwitchIoExamples, CutThroughSavesAPacketsTimeOnTheWire) {
  const Finished finished = run_program({"run", "examples/switch/cut-through.toml", "--json"});
  EXPECT_EQ(finished.status, 0);
  for (const unsigned payload : {64U, 256U, 1024U, 4096U}) {
    const auto latency = [&](const char* way) {
      return at(finished.json(), fmt::format("/traffic/{}_{}/write_latency_ns/mean", way, payload));
    };
    constexpr double kBytesPerNs = 60;
    EXPECT_NEAR(latency("store") - latency("cut"), (payload - 64) / kBytesPerNs, 1.5) << payload;
  }
}

}  // namespace
}  // namespace flitlab::testing
