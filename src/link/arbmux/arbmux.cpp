#include "link/arbmux/arbmux.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/rules/arbmux.h"

namespace flitlab::arbmux {

using enum wire::VlsmState;
using wire::VlsmId;

ArbMux::ArbMux(const Settings& settings, const Place& place)
    : settings_{settings},
      place_{place},
      io_{VlsmId::kIo, settings, place},
      cachemem_{VlsmId::kCacheMem, settings, place},
      l0p_{place},
      may_speak_{!place.upstream} {
  // A CXL link always passes through Recovery on its way up from 2.5 GT/s.
  if (!settings.show_early_recoveries || place.flit256) return;
  for (const VlsmId layer : kLayers) {
    if (has(layer)) writable(layer).handle_recovery(steps_);
  }
}

std::optional<ArbMux::Incident> ArbMux::handle_request(VlsmId layer, State state) {
  if (state == kRetrain) {
    return Incident{.cause = fmt::format("the {} link layer asks for {}", name(layer),
                                         place_.flit256 ? "Recovery, by sideband" : "Retrain"),
                    .recover = true};
  }
  if (state == kLinkError) {
    handle_link_state(kLinkError, "a link layer asks for it");
  } else if (state > kRetrain) {
    link_request_ = std::max(state, link_request_.value_or(state));
  } else if (has(layer)) {
    writable(layer).handle_wish(state, steps_);
  }
  return std::nullopt;
}

// The LTSSM.

void ArbMux::handle_l0(unsigned width, Instant now) {
  if (stopped_at_ == kNever) return;
  time_outside_l0_ += now - std::exchange(stopped_at_, kNever);
  l0p_.handle_recovery(width);
}

void ArbMux::handle_recovery(Instant now) {
  stop_clock(now);
  if (place_.flit256) return;
  for (const VlsmId layer : kLayers) {
    if (has(layer)) writable(layer).handle_recovery(steps_);
  }
}

void ArbMux::handle_link_state(State state, std::string_view cause) {
  for (const VlsmId layer : kLayers) {
    if (has(layer)) writable(layer).handle_link_state(state, cause, steps_);
  }
  l0p_ = L0p{place_};
  may_speak_ = false;
  if (state == kLinkError) link_request_ = kLinkError;
}

State ArbMux::phy_request() const {
  if (link_request_) return *link_request_;
  if (io_.leaving_l2() || cachemem_.leaving_l2()) return kReset;
  if (io_.restless() || (place_.has_cachemem && cachemem_.restless()) || l0p_.busy()) return kActive;
  return arbmux::phy_request(io_.state(), cachemem_.state());
}

// ALMPs.

bool ArbMux::has_almp() const {
  return may_speak_ && (io_.has_almp() || (place_.has_cachemem && cachemem_.has_almp()) ||
                        (place_.flit256 && l0p_.has_almp() && phy_request() == kActive));
}

std::uint32_t ArbMux::poll_almp(Instant now) {
  for (const VlsmId layer : kLayers) {
    if (!has(layer) || !vlsm(layer).has_almp()) continue;
    const wire::Almp almp = writable(layer).poll_almp(l0_time(now), steps_);
    note_progress();
    return encode(almp);
  }
  return encode(l0p_.poll_almp(l0_time(now)));
}

std::optional<ArbMux::Incident> ArbMux::handle_almp(std::optional<std::uint32_t> word, Instant now) {
  if (io_.state() > kRetrain) return std::nullopt;
  may_speak_ = true;
  if (!word) return Incident{.cause = "the four copies of an ALMP differ", .recover = true};
  const std::optional<wire::Almp> almp = wire::decode_almp(*word);
  if (almp && (place_.flit256 || almp->state != kActivePmnak)) return handle_vlsm_almp(*almp, l0_time(now));
  const std::optional<wire::L0pAlmp> l0p = wire::decode_l0p_almp(*word);
  if (l0p && place_.flit256) {
    if (l0p_.handle_almp(*l0p, l0_time(now))) return std::nullopt;
    return unexpected(fmt::format("{} came with no request outstanding", wire::describe_almp(*word)));
  }
  Incident incident = unexpected(
      fmt::format("{} came{}", wire::describe_almp(*word), almp || l0p ? ", which 68B flit mode lacks" : ""));
  incident.rule = &rules::kAlmpEncoding;
  return incident;
}

std::optional<ArbMux::Incident> ArbMux::handle_vlsm_almp(const wire::Almp& almp, Instant now) {
  if (!has(almp.vlsm)) return unexpected(fmt::format("{} came on a link with CXL.io only", to_string(almp)));
  Vlsm& vlsm = writable(almp.vlsm);
  switch (vlsm.handle_almp(almp, now, steps_)) {
    case Vlsm::Verdict::kAccepted: note_progress(); return std::nullopt;
    case Vlsm::Verdict::kUnexpected:
      return unexpected(
          fmt::format("{} came {} {}", to_string(almp),
                      vlsm.synchronizing() ? "during status synchronization, in" : "unasked for, in",
                      name(vlsm.state())));
    case Vlsm::Verdict::kUnresolvable: break;
  }
  // Another Recovery would only bring the same two snapshots.
  handle_link_state(kLinkError, "the status exchange has no resolution");
  return Incident{&rules::kStatusResolution, fmt::format("{} came", to_string(almp))};
}

/// In 68B mode the standard's own flows lead here (§5.1.3.1, Figure 5-8). In 256B mode none does (§5.1.2.7).
ArbMux::Incident ArbMux::unexpected(std::string cause) const {
  return {place_.flit256 ? &rules::kUnexpectedAlmp : nullptr, "unexpected ALMP: " + std::move(cause),
          !place_.flit256 || settings_.recover_on_unexpected};
}

// Timeouts.

Instant ArbMux::poll_timeout() const {
  const Instant first = std::min({io_.poll_timeout(), cachemem_.poll_timeout(), l0p_.poll_timeout()});
  return first == kNever || stopped_at_ != kNever ? kNever : first + time_outside_l0_;
}

std::optional<ArbMux::Incident> ArbMux::handle_timeout(Instant now) {
  for (const VlsmId layer : kLayers) {
    const Vlsm::Expiry expiry = writable(layer).handle_timeout(l0_time(now));
    if (expiry == Vlsm::Expiry::kWatchdog) return on_watchdog(vlsm(layer));
    if (expiry == Vlsm::Expiry::kNoPmResponse) {
      return on_pm_timeout(kPmTimeoutError, fmt::format("the {} vLSM's PM Request", name(layer)));
    }
  }
  switch (l0p_.handle_timeout(l0_time(now))) {
    case L0p::Expiry::kNoResponse: return on_pm_timeout(kL0pTimeoutError, "an L0p request");
    case L0p::Expiry::kWidthNotReached:
      return Incident{.cause = "the L0p width was not reached within 24 ms", .recover = true};
    case L0p::Expiry::kNothing: break;
  }
  return std::nullopt;
}

/// A row of watchdogs ends when each vLSM works or sleeps.
void ArbMux::note_progress() {
  const auto settled = [this](VlsmId layer) {
    return !has(layer) || vlsm(layer).may_transmit() || !vlsm(layer).restless();
  };
  if (std::ranges::all_of(kLayers, settled)) watchdogs_ = 0;
}

std::optional<ArbMux::Incident> ArbMux::on_watchdog(const Vlsm& vlsm) {
  std::string cause =
      fmt::format("watchdog: the {} vLSM's {} had no answer for {}", name(vlsm.id()),
                  vlsm.synchronizing() ? "Status" : "Request{Active}", to_string(settings_.watchdog));
  ++watchdogs_;
  if (!gave_up()) return Incident{.cause = std::move(cause), .recover = true};
  may_speak_ = false;
  return Incident{.cause = fmt::format("{}, and {} Recoveries have not helped", cause, kMaxWatchdogs)};
}

std::optional<ArbMux::Incident> ArbMux::on_pm_timeout(std::uint32_t error, std::string cause) {
  if (!pm_timeout_enable_) return std::nullopt;
  errors_ |= error;
  handle_link_state(kLinkError, "PMTimeout is an uncorrectable internal error");
  return Incident{&rules::kPmTimeout, std::move(cause) + " had no answer for 1 ms"};
}

}  // namespace flitlab::arbmux
