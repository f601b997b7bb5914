#include "check/arbmux.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/rules/arbmux.h"

namespace flitlab::check {
namespace {

std::optional<std::uint32_t> three_like_copies(const wire::Flit68& flit) {
  std::array<std::uint32_t, 4> copies{};
  for (std::size_t i = 0; i < copies.size(); ++i)
    copies[i] = load<std::uint32_t>(std::span{flit.payload}.subspan(i * sizeof(std::uint32_t)));
  std::ranges::sort(copies);
  return std::ranges::count(copies, copies[1]) == 3 ? std::optional{copies[1]} : std::nullopt;
}

}  // namespace

ArbMux::ArbMux(Findings& findings, Mode mode, Duration reaction)
    : findings_{findings},
      mode_{mode},
      reaction_{reaction},
      vlsms_{VlsmPair{findings, wire::VlsmId::kIo}, VlsmPair{findings, wire::VlsmId::kCacheMem}} {}

void ArbMux::handle_almp(Direction way, const wire::Flit68& flit) {
  const auto word = wire::almp_word(flit);
  if (!word) {
    findings_.damaged(rules::kAlmpEncoding, "its flit is not four like copies and then zeros");
    // Its receiver drops it, but its sender has moved on.
    if (const auto meant = three_like_copies(flit)) handle_almp(way, *meant);
    return;
  }
  if (!findings_.require(wire::almp_flit68(*word) == flit, rules::kAlmpEncoding,
                         "its flit is not four like copies and then zeros"))
    return;
  handle_almp(way, *word);
  // If it does not arrive, there is a Recovery.
  if (way == Direction::kDown) handle_delivered(*word);
}

void ArbMux::handle_almp(Direction way, std::uint32_t word) {
  ++findings_.tally().almps;
  if (findings_.listeners().on_almp) findings_.listeners().on_almp(way, word);
  if (!std::exchange(ports_[way].spoken, true) && way == Direction::kUp) {
    findings_.require(ports_[Direction::kDown].spoken, rules::kDownstreamFirst, "it sent {}",
                      wire::describe_almp(word));
  }
  const auto almp = wire::decode_almp(word);
  const auto l0p = wire::decode_l0p_almp(word);
  if (almp && (mode_.flit_mode || almp->state != wire::VlsmState::kActivePmnak)) {
    vlsm(*almp).handle_almp(way, *almp);
  } else if (l0p && mode_.flit_mode) {
    handle_l0p(way, *l0p);
  } else {
    findings_.broken(rules::kAlmpEncoding, "it sent " + wire::describe_almp(word));
  }
}

void ArbMux::handle_delivered(std::uint32_t word) {
  const auto almp = wire::decode_almp(word);
  if (almp && almp->kind == wire::Almp::Kind::kStatus && is_pm(almp->state))
    vlsm(*almp).handle_grant_known(findings_.now() + reaction_);
}

void ArbMux::handle_l0p(Direction way, const wire::L0pAlmp& almp) {
  if (almp.request) {
    findings_.require(!std::exchange(ports_[way].l0p_request, true), rules::kL0pOutstanding,
                      "it asked for x{} before it had an answer", almp.width);
  } else {
    findings_.require(std::exchange(ports_[opposite(way)].l0p_request, false), rules::kUnexpectedAlmp,
                      "it sent an L0p response unasked");
  }
}

void ArbMux::handle_data_stream(Direction way) {
  ports_[way].slept_awake = false;
  if (mode_.flit_mode) return;
  for (VlsmPair& pair : vlsms_) pair.expect_synchronization(way);
}

/// An EIOS also comes before Detect, so the verdict waits until the link wakes.
void ArbMux::handle_sleep(Direction way) {
  ports_[way].slept_awake = vlsms_[0].awake(way) || vlsms_[1].awake(way);
}

void ArbMux::handle_recovery(Direction way) {
  findings_.require(!std::exchange(ports_[way].slept_awake, false), rules::kIdleWhileActive,
                    "it has been in electrical idle");
}

}  // namespace flitlab::check
