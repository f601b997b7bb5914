// What captured ordered sets tell, beside what `train` tells from inside the ports.

#include <gmock/gmock.h>

#include <algorithm>

#include "formats/capture/captured.h"

namespace flitlab::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Captured trained(const std::string& name, const std::vector<std::string>& settings = {}) {
  return capture_training(example_text("training/" + name + ".toml"), settings);
}

std::vector<std::string> why_from_sets(const Captured& run, std::optional<Direction> only = {}) {
  const auto verdict = judged(join_lines(as_hex(run.text(), {.sets = true, .flits = false, .only = only})));
  EXPECT_THAT(listed(verdict.violations), IsEmpty());
  return verdict.outcome.why;
}

std::string sends_of(fabric::Ladder ladder) {
  std::erase_if(ladder.steps, [](const auto& step) { return step.kind != fabric::Ladder::Kind::kSend; });
  std::ranges::stable_sort(ladder.steps, {}, [](const auto& step) { return std::pair{step.side, step.at}; });
  // An ALMP is on the wire a little after its ARB/MUX has made it.
  for (auto& step : ladder.steps) step.at = step.name.starts_with("ALMP") ? Instant{} : step.at;
  return formats::to_text(ladder);
}

TEST(CapturedTraining, GivesTheSentencesOfTrainWhereTheWireShowsTheCause) {
  for (const char* const name :
       {"clean", "cxl11-device", "cxl11-host-switch", "cxl11-hot-add", "dead-lane", "lane-dies",
        "pcie-old-retimer", "retimer-sets-bypass", "reversed-lanes", "unaware-retimer", "wrong-echo"}) {
    const Captured run = trained(name);
    EXPECT_EQ(judged(run.text()).outcome.why, run.results.links.back().why) << name;
  }
  for (const char* const setting :
       {"link.slot.usp.cxl=false", "link.slot.usp.rate=16", "link.slot.dsp.rate=8", "link.slot.dsp.flit=256b",
        "link.slot.usp.flit=256b-lopt", "link.slot.usp.sync_header_bypass=false", "link.slot.usp.rate=5"}) {
    const Captured run = trained("clean", {setting});
    EXPECT_THAT(run.results.links.back().why, ::testing::Not(IsEmpty()));
    EXPECT_EQ(judged(run.text()).outcome.why, run.results.links.back().why) << setting;
  }
}

TEST(CapturedTraining, EndsAsTrainSaysAndBeginsItsFirstSentenceAlike) {
  for (const std::string& name : example_names()) {
    if (!name.starts_with("training/")) continue;
    const Captured run = capture_training(example_text(name));
    const fabric::Results::Link& link = run.results.links.back();
    const formats::verdict::Outcome outcome = judged(run.text()).outcome;
    EXPECT_EQ(outcome.up, link.outcome.has_value()) << name;
    ASSERT_EQ(outcome.why.empty(), link.why.empty()) << name;
    if (!link.outcome) {
      EXPECT_THAT(outcome.why[0], StartsWith("down after")) << name;
      continue;
    }
    EXPECT_EQ(std::tuple(outcome.mode, outcome.flit, outcome.rate, outcome.width, outcome.sync_header_bypass),
              std::tuple(link.outcome->mode, link.outcome->flit, link.outcome->rate, link.outcome->width,
                         link.outcome->sync_header_bypass))
        << name;
    if (link.why.empty()) continue;
    EXPECT_THAT(outcome.why[0], StartsWith(link.why[0].substr(0, link.why[0].find(':')))) << name;
  }
}

TEST(CapturedTraining, ARateThatIsStillBeingTriedIsNoFallback) {
  const Captured run = capture_run(kBusyLink, {}, {{Instant{}, Instant{std::chrono::milliseconds{17}}}});
  EXPECT_THAT(judged(run.text()).outcome.why, ElementsAre("16 GT/s, not 32: 32 GT/s is still being tried",
                                                          StartsWith("the capture ends while")));
  EXPECT_THAT(judged(trained("lossy-channel").text()).outcome.why,
              ElementsAre("16 GT/s, not 32: 32 GT/s was tried, and the link fell back"));
}

TEST(CapturedTraining, WithoutTheEnablesOnlyFlitsTellThe256BFormat) {
  const Instant in_polling{std::chrono::microseconds{12'066}};
  const Instant in_recovery{std::chrono::milliseconds{13}};
  const Captured run =
      capture_run(kBusyLink, {"link.slot.flit=256b-lopt"}, {{Instant{}, in_polling}, {in_recovery, kNever}});
  EXPECT_FALSE(judged(run.captures[0].back()).outcome.flit.has_value());
  const std::string& late = run.captures[1].back();
  EXPECT_EQ(judged(late).outcome.flit, phy::FlitFormat::k256LatencyOptimized);
  EXPECT_EQ(judged(join_lines(as_hex(late, {.sets = true}))).outcome.flit,
            phy::FlitFormat::k256LatencyOptimized);
}

TEST(CapturedTraining, HasTheSetsAndAlmpsOfTrainsLadder) {
  for (const char* const name : {"clean", "pcie-old-retimer", "lossy-channel"}) {
    const Captured run = trained(name);
    EXPECT_EQ(sends_of(judged(run.text()).ladder.value()), sends_of(run.traces.ladders.back())) << name;
  }
}

TEST(CapturedTraining, NamesTheSubstatesThatTheSetsBetray) {
  const auto verdict =
      judged(join_lines(as_hex(trained("clean").text(), {.sets = true, .only = Direction::kUp})));
  std::vector<std::string> states;
  for (const fabric::Ladder::Step& step : verdict.ladder->steps) {
    if (step.kind == fabric::Ladder::Kind::kState && states.size() < 6) states.push_back(step.name);
  }
  EXPECT_THAT(states, ElementsAre("Polling.Active", "Polling.Configuration", "Configuration.Linkwidth.Start",
                                  "Configuration.Linkwidth.Accept", "Configuration.Lanenum.Wait",
                                  "Configuration.Complete"));
  EXPECT_THAT(verdict.notes, ::testing::Not(Contains(HasSubstr("lanes follow"))));
  EXPECT_THAT(formats::to_text(*verdict.ladder), ::testing::ContainsRegex("\n +4 +<-- 3 x TS2 link=PAD"));
}

TEST(CapturedTraining, ExplainsALegalFallbackFromEitherDirectionAlone) {
  const Captured pcie_device = trained("clean", {"link.slot.usp.cxl=false"});
  EXPECT_THAT(why_from_sets(pcie_device), Contains("PCIe, not CXL: the Upstream Port is a PCIe-only port"));
  EXPECT_THAT(why_from_sets(pcie_device, Direction::kUp),
              Contains("PCIe, not CXL: the Upstream Port is a PCIe-only port"));
  EXPECT_THAT(
      why_from_sets(pcie_device, Direction::kDown),
      Contains(StartsWith("PCIe, not CXL: the Upstream Port is a PCIe-only port or does not advertise")));

  const Captured refused = trained("cxl11-host-switch");
  EXPECT_THAT(why_from_sets(refused, Direction::kDown), Contains(HasSubstr("refuses the CXL 1.1 host")));
  EXPECT_THAT(why_from_sets(refused, Direction::kUp), Contains(HasSubstr("does not support the offer")));
  for (const Direction way : {Direction::kDown, Direction::kUp}) {
    EXPECT_THAT(why_from_sets(trained("cxl11-device"), way),
                Contains("CXL 1.1 (RCD), not VH: the Upstream Port is a CXL 1.1 port"));
  }
}

TEST(CapturedTraining, AWrongEchoInALabsCaptureIsAViolation) {
  // The Upstream Port's Modified TS2 are taken from a link without sync header bypass.
  std::vector<std::string> lines = as_hex(trained("clean").text(), {.sets = true, .flits = false});
  const std::vector<std::string> other = as_hex(
      trained("clean", {"link.slot.usp.sync_header_bypass=false"}).text(), {.sets = true, .flits = false});
  std::size_t last = 0;
  for (std::size_t i = 0; i < std::min(lines.size(), other.size()) && i < 40; ++i) {
    if (lines[i] != other[i] && lines[i].starts_with("up")) last = i;
  }
  lines[last] = lines[last - 1] = lines[last - 2] = other[last];
  EXPECT_THAT(listed(judged(join_lines(lines)).violations), Contains(HasSubstr("phy.echo-mismatch")));
}

}  // namespace
}  // namespace flitlab::testing
