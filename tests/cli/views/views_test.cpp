// What `run --out` writes to look at, opened with the programs that it is for.

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>

#include "cli/program.h"
#include "support/scratch.h"
#include "support/shell.h"

namespace flitlab::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using Json = nlohmann::json;
using Arguments = std::vector<std::string>;

constexpr const char* kHostileLink = R"(</script><img><script>f() $end "x\)";
constexpr const char* kHostile = R"(
[host.'<b>cpu</b>']
[switch.'{{run}}']
[device.__proto__]
[link.'</script><img><script>f() $end "x\']
between = ['<b>cpu</b>', '{{run}}']
width = 4
[link.'<!--<script> é€']
between = ['{{run}}', '__proto__']
[region.r]
host = '<b>cpu</b>'
targets = ['__proto__']
[traffic."&lt;',\"}]"]
region = "r"
requests = 3000
)";

bool shell(const std::string& command) { return run_in_shell(command).status == 0; }

/// Each variable's values by time, under its dotted path.
using Waves = std::map<std::string, std::map<std::int64_t, std::string>>;

Waves parse_vcd(const std::string& text) {
  std::istringstream words{text};
  std::map<std::string, std::string> paths;
  std::vector<std::string> scopes{""};
  std::string word;
  while (words >> word && word != "$enddefinitions") {
    std::string code;
    std::string name;
    if (word == "$scope" && words >> word >> name) scopes.push_back(scopes.back() + name + '.');
    if (word == "$upscope") scopes.pop_back();
    if (word == "$var" && words >> word >> word >> code >> name) paths[code] = scopes.back() + name;
  }
  Waves waves;
  for (std::int64_t time = 0; words >> word;) {
    if (word[0] == '#') {
      time = std::stoll(word.substr(1));
    } else if (std::string code; word[0] != '$' && words >> code) {
      waves[paths.at(code)][time] = word.substr(1);
    }
  }
  return waves;
}

std::set<std::string> values_of(const Waves& waves, const std::string& path) {
  std::set<std::string> values;
  for (const auto& [time, value] : waves.at(path)) values.insert(value);
  return values;
}

/// GTKWave's converters write every bit, so the greatest text is the greatest number.
std::uint64_t peak_of(const Waves& waves, const std::string& path) {
  return std::stoull(*values_of(waves, path).rbegin(), nullptr, 2);
}

std::int64_t ns_of(const Json& microseconds) { return std::llround(1000 * microseconds.get<double>()); }

class Views : public ::testing::Test {
 protected:
  /// Gives the results.
  Json run(const std::string& scenario, const std::string& kind, const Arguments& more = {}) {
    Arguments arguments{"run", scenario, "--json", "--out", scratch.path("out"), "--only", kind};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const Finished finished = run_program(arguments);
    EXPECT_LE(finished.status, 1) << finished.err;
    return finished.json();
  }
  Json run_pool(const std::string& kind, Arguments more = {}) {
    more.insert(more.end(), {"--set", "traffic.load.requests=3000"});
    return run("examples/pooling.toml", kind, more);
  }
  std::string hostile() { return scratch.write("<i>.toml", kHostile); }

  /// As GTKWave has understood it.
  Waves waves() {
    EXPECT_TRUE(shell("cd '" + scratch.path() +
                      "' && vcd2fst out/waveform.vcd w.fst >log 2>&1 && fst2vcd w.fst >back.vcd"));
    EXPECT_EQ(scratch.read("log"), "");
    return parse_vcd(scratch.read("back.vcd"));
  }

  Json timeline() { return Json::parse(scratch.read("out/timeline.json")).at("traceEvents"); }

  /// What the scripts have drawn, after `actions`. The console must stay silent.
  std::string page(const std::string& actions = "") {
    const std::string path =
        scratch.write("page.html", scratch.read("out/report.html") + "<script>" + actions + "</script>");
    EXPECT_TRUE(shell("cd '" + scratch.path() +
                      "' && chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile"
                      " --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND'"
                      " --enable-logging=stderr --dump-dom 'file://" +
                      path + "' >dom 2>log"));
    EXPECT_THAT(scratch.read("log"), Not(HasSubstr(":CONSOLE")));
    const std::string dom = scratch.read("dom");
    return dom.substr(0, dom.find("</main>"));
  }

  Scratch scratch;
};

class Waveform : public Views {
  void SetUp() override {
    if (!installed("vcd2fst")) GTEST_SKIP() << "gtkwave is not installed";
  }
};

TEST_F(Waveform, HasStatesByNameCreditsAndQueues) {
  run_pool("waveform", {"--set", "link.up.credits=24", "--set", "traffic.load.writes=0"});
  const Waves all = waves();
  EXPECT_THAT(values_of(all, "up.dsp.ltssm"),
              IsSupersetOf({"Detect.Quiet", "Polling.Active", "Recovery.Equalization_phase_1", "L0"}));
  EXPECT_EQ(all.at("down3.usp.vlsm_cachemem").begin()->second, "Reset");
  EXPECT_EQ(all.at("down3.usp.vlsm_cachemem").rbegin()->second, "Active");
  EXPECT_EQ(all.at("down3.usp.rate").rbegin()->second, "32");
  EXPECT_EQ(peak_of(all, "down3.usp.lanes"), 8);
  EXPECT_EQ(peak_of(all, "up.dsp.m2s_req_credits"), 24);
  EXPECT_EQ(peak_of(all, "up.dsp.m2s_req_queued"), 256);
  EXPECT_EQ(peak_of(all, "up.dsp.m2s_rwd_queued"), 0);
  EXPECT_EQ(peak_of(all, "up.dsp.posted_header_credits"), 127);
  EXPECT_GT(peak_of(all, "up.usp.flits_sent"), 3000);
}

TEST_F(Waveform, AWindowIsThatPartOfTheWhole) {
  const auto end = std::llround(run_pool("waveform").at("elapsed_ns").get<double>());
  const Waves whole = waves();
  run_pool("waveform", {"--link", "up", "--from", std::to_string(end - 2000) + "ns", "--until",
                        std::to_string(end - 1000) + "ns"});
  const Waves part = waves();
  EXPECT_EQ(5 * part.size(), whole.size());
  const std::int64_t from = 1000 * (end - 2000);
  for (const auto& [path, changes] : part) {
    const auto& all = whole.at(path);
    std::map expected(all.upper_bound(from), all.lower_bound(from + 1'000'000));
    expected[from] = std::prev(all.upper_bound(from))->second;
    EXPECT_EQ(changes, expected) << path;
  }
  EXPECT_GT(part.at("up.usp.s2m_drs_queued").size(), 100);
}

TEST_F(Waveform, NoNameIsTakenForAKeyword) {
  run(hostile(), "waveform");
  EXPECT_THAT(values_of(waves(), "%3C%21--%3Cscript%3E%20%C3%A9%E2%82%AC.usp.ltssm"), Contains("L0"));
}

using Timeline = Views;

TEST_F(Timeline, SlicesNestAndHopsFillTheirRequests) {
  run_pool("timeline");
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>>
      threads;  // The last end, and that of its request.
  std::set<std::string> names;
  std::size_t requests = 0;
  for (const Json& event : timeline()) {
    if (event.at("ph") != "X") continue;
    const std::string name = event.at("name");
    names.insert(name);
    const std::int64_t start = ns_of(event.at("ts"));
    auto& [end, request_end] = threads[event.at("tid")];
    if (name == "read" || name == "write") {
      ++requests;
      ASSERT_EQ(end, request_end) << event;
      ASSERT_GE(start, end) << event;
      end = start;
      request_end = start + ns_of(event.at("dur"));
      continue;
    }
    ASSERT_TRUE(request_end > 0 ? start == end : start >= end) << event;
    end = start + ns_of(event.at("dur"));
  }
  EXPECT_THAT(names, IsSupersetOf({"Polling.Active", "L0", "Active", "x8", "up: queue", "up: wire",
                                   "sw: pipeline", "down2: wire", "mem2: media"}));
  EXPECT_GT(requests, 500);
  EXPECT_LT(requests, 700);
}

TEST_F(Timeline, KeepsToTheChosenLinksAndTime) {
  const auto end = std::llround(run_pool("timeline").at("elapsed_ns").get<double>());
  run_pool("timeline", {"--link", "down1", "--from", std::to_string(end - 2000) + "ns"});
  std::set<std::string> names;
  for (const Json& event : timeline()) {
    names.insert(event.at("ph") == "M" ? event.at("args").at("name") : event.at("name"));
    if (event.contains("ts")) {
      ASSERT_GE(ns_of(event.at("ts")), end - 2000);
    }
  }
  EXPECT_THAT(names, IsSupersetOf({"link down1", "L0", "mem1: media"}));
  for (const char* name : {"link up", "Polling.Active", "mem0: media"})
    EXPECT_THAT(names, Not(Contains(name)));
}

TEST_F(Timeline, NamesStayText) {
  const Json results = run(hostile(), "timeline");
  EXPECT_EQ(results.at("limits").at(0).at("where"), kHostileLink);
  std::set<std::string> names;
  for (const Json& event : timeline()) {
    if (event.at("name") == "process_name") names.insert(event.at("args").at("name").get<std::string>());
  }
  EXPECT_EQ(names, (std::set<std::string>{std::string{"link "} + kHostileLink, "link <!--<script> é€",
                                          "traffic &lt;',\"}]"}));
}

class Report : public Views {
  void SetUp() override {
    if (!installed("chromium")) GTEST_SKIP() << "chromium is not installed";
  }
};

constexpr const char* kTryEveryControl = R"(
  for (const select of document.querySelectorAll("select")) {
    for (let i = select.length; i-- > 0;) {
      select.selectedIndex = i;
      select.dispatchEvent(new Event("change"));
    }
  }
  for (const control of document.querySelectorAll("button, .card")) control.dispatchEvent(new Event("click"));
)";

TEST_F(Report, OpensWithTheLimitAndDrawsEverySection) {
  const Json results = run_pool("report", {"--check", "--set", "link.up.width=8"});
  const std::string limit = results.at("limits").at(0).at("message");
  EXPECT_THAT(limit, HasSubstr("link up, device to host, is 9"));
  const std::string drawn = page(kTryEveryControl);
  EXPECT_THAT(drawn, HasSubstr("<h1>L" + limit.substr(1) + "</h1>"));
  for (const char* text :
       {"CXL x8 32 GT/s 68B", "Distribution of 2,000 reads", "mem0 and 3 more", "<polyline",
        "Link down3: CXL", "<b>Polling.Active</b>", "L0: 100.0%", "independent checker both"})
    EXPECT_THAT(drawn, HasSubstr(text));
  EXPECT_THAT(drawn, Not(HasSubstr("NaN")));
  EXPECT_THAT(drawn, Not(HasSubstr("undefined")));
}

TEST_F(Report, TellsOfARunThatFailed) {
  run_pool("report", {"--set", "link.down.usp.cxl=false", "--set", "link.up.channel_max_rate=8"});
  const std::string drawn = page(kTryEveryControl);
  for (const char* text :
       {">FAILED<", "No request was completed", "3,000 requests of load failed", "PCIe x8"})
    EXPECT_THAT(drawn, HasSubstr(text));
  EXPECT_THAT(drawn, Not(HasSubstr("NaN")));
}

TEST_F(Report, NamesStayText) {
  run(hostile(), "report");
  const std::string drawn = page(kTryEveryControl);
  for (const char* text : {R"(<h1>Link &lt;/script&gt;&lt;img&gt;&lt;script&gt;f() $end "x\, device to host)",
                           "&lt;b&gt;cpu&lt;/b&gt; – {{run}}", "{{run}} – __proto__",
                           "&lt;!--&lt;script&gt; é€", R"(&amp;lt;',"}]: reads)", "&lt;i&gt;.toml"})
    EXPECT_THAT(drawn, HasSubstr(text));
  EXPECT_THAT(drawn, Not(HasSubstr("<img")));
}

TEST_F(Report, AnErrorOnTheConsoleWouldBeSeen) {
  run("examples/training/clean.toml", "report");
  EXPECT_NONFATAL_FAILURE(page("undefined_function()"), "undefined_function");
}

}  // namespace
}  // namespace flitlab::testing
