#include "check/cachemem256.h"

#include <utility>

#include "base/rules/cachemem.h"

namespace flitlab::check {

namespace crd = wire::crd;

CacheMem256::CacheMem256(Findings& findings, Messages& messages, wire::Layout256 layout)
    : findings_{findings},
      messages_{messages},
      layout_{layout},
      unpackers_{{wire::Unpacker256{Direction::kDown, layout}, wire::Unpacker256{Direction::kUp, layout}}} {
  if (!findings.mid_stream()) return;
  seeking_ = {{Footing{Direction::kDown}, Footing{Direction::kUp}}};
  initialized_ = {{true, true}};
}

bool CacheMem256::find_footing(Direction way, const wire::Flit256& flit) {
  const std::optional<unsigned> rollover = seeking_[way]->step(flit, layout_);
  if (rollover) {
    seeking_[way].reset();
    unpackers_[way].resume(*rollover);
    messages_.resume(way, *rollover);
  } else {
    messages_.forget();
    findings_.skip();
  }
  return rollover.has_value();
}

void CacheMem256::handle_flit(Direction way, const wire::Flit256& flit) {
  if (seeking_[way] && !find_footing(way, flit)) [[unlikely]] {
    return;
  }
  wire::Unpacker256& unpacker = unpackers_[way];
  const wire::Unpacker256::Found found = unpacker.unpack(flit, wire::Part256::kWhole);
  if (found.broken != nullptr) findings_.broken(*found.broken, "it packed a flit so");
  if (found.control) handle_control(way, found.control->kind);

  const std::uint16_t field = crd::of(flit, layout_);
  const bool credits = return_credits(way, field);
  if (credits || found.protocol) {
    require_initialized(way);
    findings_.require(!crd::says_empty(field), rules::kEmptyFlit, "it marked a flit so");
  }
  for (Ring<wire::Message>& messages = unpacker.messages(); !messages.empty(); messages.pop())
    messages_.handle_message(messages.front());
  for (Ring<Uint128>& headers = unpacker.back_invalidates(); !headers.empty(); headers.pop())
    messages_.consume(way, wire::kBackInvalidate);
}

void CacheMem256::handle_control(Direction way, wire::Control256::Kind kind) {
  using enum wire::Control256::Kind;
  if (kind == kInitParam) {
    findings_.require(!std::exchange(initialized_[way], true), rules::kInitFirst256,
                      "it sent INIT.Param late, or twice");
    return;
  }
  require_initialized(way);
  findings_.require(kind == kViral || kind == kPoison, rules::kControlType256, "it sent type {:02X}h",
                    raw(kind));
}

bool CacheMem256::return_credits(Direction way, std::uint16_t field) {
  const Direction served = opposite(way);
  bool any = false;
  for (const crd::Part& part : crd::kParts[raw(served)]) {
    const auto code = static_cast<unsigned>(part.bits.get(field));
    if (code == 0 || (code == crd::kEmpty && part.bits.lsb == 0)) continue;
    const unsigned index = (code & ~crd::kMem) - crd::kFirstCode[raw(served)];
    if (!findings_.require(index < crd::kCounts.size(), rules::kCreditCode, "it put {:02X}h in {}", code,
                           part.bits.name))
      continue;
    messages_.grant(served, (code & crd::kMem) != 0 ? part.mem : part.cache, crd::kCounts[index]);
    any = true;
  }
  return any;
}

void CacheMem256::require_initialized(Direction way) {
  findings_.require(std::exchange(initialized_[way], true), rules::kInitFirst256,
                    "it sent something else first");
}

}  // namespace flitlab::check
