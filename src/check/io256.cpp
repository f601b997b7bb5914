#include "check/io256.h"

#include <utility>

#include "base/rules/io.h"
#include "wire/flit_tlp.h"

namespace flitlab::check {

void Io256::handle_dllp(Direction way, const wire::Flit256& flit) {
  const wire::FlitDllp dllp = decode_flit_dllp(dllp_payload(flit, layout_));
  if (std::holds_alternative<wire::NopDllp>(dllp)) return;
  ++findings_.tally().dllps;
  if (const auto* credits = std::get_if<wire::FlowControlDllp>(&dllp))
    flow_control_.handle_dllp(way, *credits);
  if (const auto* update = std::get_if<wire::OptimizedUpdateFc>(&dllp))
    flow_control_.handle_dllp(way, *update);
}

/// Nothing marks where a TLP begins. So in mid-stream one is taken to begin with a flit, and that is trusted
/// once it has made sense for long enough. Until then, it may hide what the other direction's TLPs answer.
void Io256::handle_tlps(Direction way, const wire::Flit256& flit) {
  const auto on_trial = [](unsigned flits) { return flits > 0 && flits < kTrialFlits; };
  unsigned& plausible = plausible_[way];
  if (!mid_stream_ || (plausible == kTrialFlits && !on_trial(plausible_[opposite(way)]))) {
    judge_tlps(way, flit);
  } else if (!findings_.on_trial([&] { judge_tlps(way, flit); })) {
    findings_.skip();
    tlps_.forget();
    if (plausible == kTrialFlits) return;
    plausible = 0;
    readers_[way] = wire::TlpReader{layout_};
  } else if (plausible < kTrialFlits) {
    if (++plausible == kTrialFlits) tlps_.forget();
  }
}

void Io256::judge_tlps(Direction way, const wire::Flit256& flit) {
  wire::TlpReader& reader = readers_[way];
  const auto found = reader.read(flit, wire::Part256::kWhole);
  if (reader.broken() != nullptr) findings_.broken(*reader.broken(), "it packed a flit so");
  for (const auto& [bytes, status] : found) {
    consume_credits(way, bytes);  // In Flit Mode a nullified TLP does too (§2.6.1.1).
    if (status == wire::FlitStatus::kNullified) continue;
    if (auto packet = wire::decode_flit_tlp(bytes)) {
      tlps_.handle_tlp(way, std::move(*packet));
    } else {
      findings_.broken(rules::kIoTranslation, packet.error().cause);
    }
  }
}

void Io256::consume_credits(Direction way, std::span<const std::uint8_t> bytes) {
  wire::TlpExtent extent = wire::flit_tlp_extent(bytes);
  while (extent.prefix) {
    bytes = bytes.subspan(extent.bytes);
    extent = wire::flit_tlp_extent(bytes);
  }
  if (extent.fc_type) flow_control_.handle_tlp(way, *extent.fc_type, extent.data_bytes);
}

}  // namespace flitlab::check
