// A run's own capture: no false alarm, whole or in part, and a true one at the right line.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "formats/capture/captured.h"

namespace flitlab::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;

/// They begin at, and just after, `count` of a capture's signals and as many of its flits.
std::vector<Window> windows_over(const std::string& capture, std::size_t count) {
  std::vector<Window> windows;
  for (const char* const word : {" sets ", " flit"}) {
    const std::vector<Instant> times = times_of(capture, word);
    for (std::size_t i = 0; i < count && !times.empty(); ++i) {
      const std::size_t first = (2 * i + 1) * times.size() / (2 * count);
      const std::size_t last = first + times.size() / 3;
      windows.emplace_back(times[first] + Duration{i % 2},
                           last < times.size() ? times[last] + Duration{2} : kNever);
    }
  }
  return windows;
}

void expect_clean_windows(const std::string& scenario, const std::vector<std::string>& settings,
                          const std::vector<Window>& windows) {
  const Captured run = capture_run(scenario, settings, windows);
  for (std::size_t i = 0; i < windows.size(); ++i) {
    for (const std::string& capture : run.captures[i]) {
      EXPECT_THAT(listed(judged(capture).violations), IsEmpty())
          << split_lines(capture)[1] << " from " << nanoseconds(windows[i].first.time_since_epoch()) << " ns";
    }
  }
}

class OwnCapture : public ::testing::TestWithParam<std::string> {};

TEST_P(OwnCapture, PassesWholeAndInAnyWindow) {
  const std::string scenario = example_text(GetParam());
  const Captured run = capture_run(scenario);
  for (std::size_t link = 0; link < run.results.links.size(); ++link) {
    const formats::verdict::Verdict verdict = judged(run.captures[0][link]);
    EXPECT_TRUE(verdict.ok()) << to_text(verdict);
    EXPECT_EQ(to_text(std::vector{formats::Traces::Check::of("", verdict.tally)}),
              to_text(std::vector{run.traces.checks[link]}));
  }
  expect_clean_windows(scenario, {},
                       windows_over(run.captures[0].front(), run.results.links.size() > 4 ? 2 : 7));
}

INSTANTIATE_TEST_SUITE_P(Examples, OwnCapture, ::testing::ValuesIn(example_names()), [](const auto& which) {
  std::string name = which.param;
  std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
});

class FlitFormat : public ::testing::TestWithParam<std::string> {
 protected:
  std::vector<std::string> settings{"link.slot.flit=" + GetParam()};
};

TEST_P(FlitFormat, AWindowOfANoisyLinkThatSleepsPasses) {
  settings.insert(settings.end(),
                  {"link.slot.ber=5e-5", "link.slot.l1_policy=idle", "link.slot.l1_idle=50ns"});
  expect_clean_windows(kBusyLink, settings, windows_over(capture_run(kBusyLink, settings).text(), 40));
}

TEST_P(FlitFormat, AWindowAmongInjectedFaultsPasses) {
  for (const char* const kind : {"bad_lcrc", "bad_ecrc", "unexpected_completion"}) {
    if (GetParam() != "68b" && kind == std::string_view{"bad_lcrc"}) continue;
    const std::string scenario =
        kBusyLink + fmt::format(R"(fault.f = {{ kind = "{}", from = "traffic", at = "1us"{} }})", kind,
                                std::string_view{kind}.starts_with("bad") ? ", count = 3" : "");
    settings.emplace_back("host.cpu.ecrc=true");
    const std::string whole = capture_run(scenario, settings).text();
    EXPECT_THAT(judged(whole).tally.excused, ::testing::SizeIs(1)) << kind;
    expect_clean_windows(scenario, settings, windows_over(whole, 12));
  }
}

TEST_P(FlitFormat, MostOfAWindowIsJudgedAndPaired) {
  const std::vector<Instant> times = times_of(capture_run(kBusyLink, settings).text(), " flit");
  const Instant from = times.back() - std::chrono::microseconds{3};
  const auto verdict = judged(capture_run(kBusyLink, settings, {{from, kNever}}).text());
  EXPECT_THAT(blind_spots(verdict), ElementsAre("no-polling", "mid-stream"));
  EXPECT_LT(10 * verdict.tally.skipped, verdict.tally.flits);
  EXPECT_GT(verdict.tally.pairs, 300);
}

TEST_P(FlitFormat, AChangedBitIsReportedAtItsLine) {
  std::vector<std::string> lines = split_lines(capture_run(kBusyLink, settings).text());
  std::size_t index = lines.size() - 300;
  while (lines[index].find(GetParam() == "68b" ? " flit68 5555" : " flit256 ") == std::string::npos) ++index;
  char& digit = lines[index][lines[index].size() - 20];
  digit = digit == '0' ? '1' : '0';
  EXPECT_THAT(listed(judged(join_lines(lines)).violations),
              Contains(StartsWith(
                  fmt::format("{} {}", index + 1, GetParam() == "68b" ? "cachemem.crc" : "phy.flit-codes"))));
}

TEST_P(FlitFormat, ARepeatedRequestIsFoundInAWindow) {
  settings.insert(settings.end(), {"traffic.load.writes=0", "traffic.dma.requests=1"});
  const Instant from =
      times_of(capture_run(kBusyLink, settings).text(), " flit").back() - std::chrono::microseconds{3};
  std::vector<std::string> lines = split_lines(capture_run(kBusyLink, settings, {{from, kNever}}).text());
  // Each flit that goes down in a stretch in the middle is sent twice.
  for (std::size_t index = lines.size() / 2, last = index + 20; index < last; ++index) {
    if (lines[index].find(" down flit") != std::string::npos) lines[index] += '\n' + lines[index];
  }
  EXPECT_THAT(listed(judged(join_lines(lines)).violations), Contains(::testing::HasSubstr("mem.tag-in-use")));
}

TEST_P(FlitFormat, OneDirectionAlonePasses) {
  const std::string capture = capture_run(kBusyLink, settings).text();
  for (const Direction way : {Direction::kDown, Direction::kUp}) {
    const auto verdict = judged(capture, {.input = {.way = way}});
    EXPECT_THAT(listed(verdict.violations), IsEmpty());
    EXPECT_THAT(blind_spots(verdict), Contains("no-order"));
    EXPECT_GT(verdict.tally.messages, 850);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FlitFormat, ::testing::Values("68b", "256b", "256b-lopt"));

TEST(OwnCaptures, ARepeatedResponseIsFoundInMidStream) {
  const std::vector<std::string> settings{"traffic.load.reads=0", "traffic.load.outstanding=1",
                                          "traffic.load.requests=50", "traffic.dma.requests=1"};
  const std::string whole = capture_run(kBusyLink, settings).text();
  const std::vector<Instant> times = times_of(whole, " up flit68 5555");
  std::vector<std::string> lines =
      split_lines(capture_run(kBusyLink, settings, {{times[times.size() - 40], kNever}}).text());
  // The last flit up that is no control flit holds an NDR.
  auto last = std::ranges::find_if(lines.rbegin(), lines.rend(), [](const std::string& line) {
    const std::size_t at = line.find(" up flit68 5555");
    return at != std::string::npos && std::stoi(line.substr(at + 15, 2), nullptr, 16) % 2 == 0;
  });
  const auto number = lines.insert(last.base(), *last) - lines.begin() + 1;
  EXPECT_THAT(listed(judged(join_lines(lines)).violations),
              ElementsAre(StartsWith(fmt::format("{} mem.unexpected-response", number))));
}

TEST(OwnCaptures, TheOldestRequestWithoutAnAnswerIsNamed) {
  const std::vector<std::string> settings{"traffic.load.writes=0", "traffic.load.outstanding=1",
                                          "traffic.load.requests=20", "traffic.dma.requests=1"};
  std::vector<std::string> lines = split_lines(capture_run(kBusyLink, settings).text());
  EXPECT_EQ(judged(join_lines(lines)).unanswered.count, 0);
  const auto is_request = [](const std::string& line) {
    const std::size_t at = line.find(" down flit68 5555");
    return at != std::string::npos && std::stoi(line.substr(at + 17, 2), nullptr, 16) % 2 == 0;
  };
  while (!is_request(lines.back())) lines.pop_back();
  const auto verdict = judged(join_lines(lines));
  EXPECT_EQ(verdict.unanswered.count, 1);
  EXPECT_EQ(verdict.unanswered.oldest_line, lines.size());
  EXPECT_EQ(verdict.unanswered.oldest, "CXL.mem read");
  EXPECT_THAT(verdict.notes, Contains(::testing::HasSubstr("cut short")));
}

TEST(OwnCaptures, ABadLineIsReportedAndBlamesNoPort) {
  std::vector<std::string> lines = split_lines(capture_run(kBusyLink).text());
  lines[lines.size() - 500].resize(40);
  const auto verdict = judged(join_lines(lines));
  ASSERT_EQ(verdict.bad_lines.count, 1);
  EXPECT_EQ(verdict.bad_lines.items[0].where, fmt::format("input:{}", lines.size() - 499));
  EXPECT_THAT(listed(verdict.violations), IsEmpty());
  EXPECT_FALSE(verdict.ok());
}

}  // namespace
}  // namespace flitlab::testing
