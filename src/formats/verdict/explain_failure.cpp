#include <fmt/core.h>

#include "formats/verdict/explanation.h"

namespace flitlab::formats::verdict {
namespace {

/// What a port waits for in a substate.
std::string_view awaited_in(State state) {
  using enum State;
  switch (state) {
    case kPollingActive: return "8 consecutive TS1 or TS2 with PAD numbers did not come";
    case kPollingConfiguration: return "8 consecutive TS2 did not come";
    case kLinkwidthStart: return "2 consecutive TS1 with a link number did not come";
    case kLinkwidthAccept: return "2 consecutive TS1 with lane numbers did not come";
    case kLanenumWait: return "the lane numbers were not confirmed";
    case kConfigurationComplete:
    case kRcvrCfg: return "8 consecutive TS2 did not come on every lane";
    case kRecoverySpeed: return "the partner did not go into electrical idle";
    default: return "8 consecutive sets did not come on every lane";
  }
}

std::optional<Failure> wrong_echo(const LinkStory& link) {
  const auto& sent = link.dsp().sent.enables;
  const auto& echo = link.usp().heard().enables;
  if (!sent || !echo || sent->flex == echo->flex) return std::nullopt;
  const std::uint32_t differing = sent->flex ^ echo->flex;
  const std::uint32_t unoffered =
      link.usp().sent.offer ? differing & sent->flex & ~link.usp().sent.offer->flex : 0;
  Failure failure{
      .what = fmt::format(
          "{} failed in Configuration.Complete: the 8 Modified TS2 received do not echo the enables sent",
          link.dsp().name)};
  if (unoffered == 0) {
    failure.cause = fmt::format("from {}, the echo has the enable of {} flipped", link.usp().name,
                                wire::flex::describe(differing));
  } else {
    const bool retimer = link.usp().heard().offers(unoffered) == true;
    failure.cause = fmt::format("{} {}, which {} did not offer and does not echo",
                                retimer ? "a retimer sets" : link.dsp().name + " enables",
                                wire::flex::describe(unoffered), link.usp().name);
  }
  return failure;
}

Failure too_slow(const PortStory& port) {
  const wire::Rate fastest = port.fastest.value_or(wire::Rate::k2_5);
  return {fmt::format("{} failed in L0: CXL was agreed, but the link cannot reach 8 GT/s", port.name),
          fmt::format(
              "{}, and a link that has chosen CXL does not fall back to PCIe by itself",
              fastest >= wire::Rate::k8 ? "a faster rate was tried in vain" : "no faster rate was tried")};
}

}  // namespace

Failure explain_failure(const LinkStory& link, Direction way, Instant now) {
  using std::chrono::milliseconds;
  const PortStory& port = link.ports[way];
  const PortStory& partner = link.ports[opposite(way)];
  const State state = port.state.value_or(State::kDetectQuiet);
  const bool in_l0 = state == State::kL0 || (!link.exact && state == State::kRcvrCfg);
  if (in_l0 && link.enabled(wire::flex::kIo) && port.rate < wire::Rate::k8) return too_slow(port);
  if (state == State::kL0) return {.what = fmt::format("{} left its data stream for Detect", port.name)};
  if (state == State::kConfigurationComplete) {
    if (const std::optional<Failure> failure = wrong_echo(link)) return *failure;
  }
  const auto spent = std::chrono::round<milliseconds>(link.timed ? now - port.since : Duration{});
  if (spent < milliseconds{2}) {
    if (state != State::kLanenumWait || !partner.heard().descending || port.sent.descending)
      return {.what = fmt::format("{} gave up in {}", port.name, name(state))};
    return {
        fmt::format("{} failed in Configuration.Lanenum.Accept: the lane numbers came back in an order that "
                    "this port cannot use",
                    port.name),
        "the lanes are wired in reverse, and neither port supports lane reversal"};
  }
  const bool silent = partner.probed ? partner.arrives_idle : partner.idle;
  Failure failure{.what = fmt::format("{} timed out in {} after {}: {}{}", port.name, name(state),
                                      to_string(spent), awaited_in(state),
                                      silent ? " (the lanes were silent)" : "")};
  if (silent) failure.cause = fmt::format("nothing arrives from {}", partner.name);
  return failure;
}

}  // namespace flitlab::formats::verdict
