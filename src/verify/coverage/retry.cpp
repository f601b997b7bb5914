// The retry machines of 68B CXL.cachemem (CXL 2.0 §4.2.8.5), and replay in Flit Mode (PCIe 6.2 §4.2.3.4.2).

#include "verify/coverage/flits.h"

namespace flitlab::coverage {
namespace {

using Lrsm = cachemem::LocalRetry::State;

constexpr std::string_view kRequestedAgain = "RETRY.Req is repeated";
constexpr std::string_view kEmptyAck = "RETRY_LLRACK, with nothing to replay";
constexpr std::string_view kFullAck = "RETRY_LLRACK, with flits to replay";
constexpr std::string_view kViralAck = "RETRY_LLRACK, with Viral";

/// In the order of wire::ReplayCommand.
constexpr std::array<std::string_view, 4> kCommands{"explicit sequence number", "Ack", "Nak",
                                                    "selective Nak"};

struct Counted {
  std::string_view text;
  std::uint64_t phy::Counters::* counter;
};
constexpr auto kCounted = std::to_array<Counted>({
    {"the FEC mends a flit", &phy::Counters::fec_corrected},
    {"a flit is invalid", &phy::Counters::uncorrectable},
    {"replay", &phy::Counters::replays},
    {"replay timeout", &phy::Counters::replay_timeouts},
    {"FLIT_REPLAY_NUM rolls over", &phy::Counters::replay_rollovers},
    {"NOP hint", &phy::Counters::nop_hints},
});

std::string retry_name(Flits flits, std::string_view what) { return bin_name("retry", flits, "{}", what); }

}  // namespace

void list_retry(Bins& bins) {
  for (unsigned state = 0; state <= raw(Lrsm::kAbort); ++state)
    bins.push_back({retry_name(Flits::k68, name(static_cast<Lrsm>(state)))});
  for (const std::string_view what : {kRequestedAgain, kEmptyAck, kFullAck, kViralAck})
    bins.push_back({retry_name(Flits::k68, what)});
  for (const std::string_view command : kCommands) {
    bins.push_back(
        {retry_name(Flits::k256, command),
         command == kCommands.back() ? "our receivers keep no flit out of order, so they ask for all" : ""});
  }
  for (const Counted& counted : kCounted) bins.push_back({retry_name(Flits::k256, counted.text)});
}

void RetrySeen::handle(const wire::Control68& control) {
  using Kind = wire::Control68::Kind;
  const auto is_set = [&](const Field& field) { return field.get(control.payload) != 0; };
  if (control.kind == Kind::kRetryReq) {
    arcs68_.insert(name(Lrsm::kLlrReq));
    if (is_set(wire::retry_req::kNumRetry)) arcs68_.insert(kRequestedAgain);
    if (is_set(wire::retry_req::kNumPhyReinit)) arcs68_.insert(name(Lrsm::kPhyReinit));
  } else if (control.kind == Kind::kRetryAck) {
    arcs68_.insert(is_set(wire::retry_ack::kEmpty) ? kEmptyAck : kFullAck);
    if (is_set(wire::retry_ack::kViral)) arcs68_.insert(kViralAck);
  } else if (control.kind == Kind::kRetryIdle && arcs68_.contains(name(Lrsm::kLlrReq))) {
    // Initialization sends these too, but ahead of any request.
    arcs68_.insert(name(Lrsm::kLocalIdle));
  } else if (control.kind == Kind::kLlcrd) {
    arcs68_.insert(name(Lrsm::kNormal));
  }
}

void RetrySeen::handle(const link::Port& port) {
  if (port.failure().find(name(Lrsm::kAbort)) != std::string::npos) arcs68_.insert(name(Lrsm::kAbort));
  const phy::Counters counters = port.phy().counters();
  for (const auto& [text, counter] : kCounted) {
    if (counters.*counter > 0) counted256_.insert(text);
  }
}

void RetrySeen::report(Hits& hits) const {
  for (const std::string_view what : arcs68_) hits.insert(retry_name(Flits::k68, what));
  for (const std::string_view what : counted256_) hits.insert(retry_name(Flits::k256, what));
  for (std::size_t command = 0; command < kCommands.size(); ++command) {
    if (commands_[command]) hits.insert(retry_name(Flits::k256, kCommands[command]));
  }
}

}  // namespace flitlab::coverage
