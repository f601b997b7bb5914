#include "check/cachemem68.h"

#include <utility>

#include "base/rules/cachemem.h"
#include "wire/header68.h"

namespace flitlab::check {

namespace header68 = wire::header68;

CacheMem68::CacheMem68(Findings& findings, Messages& messages, BadCrcs& bad_crcs)
    : findings_{findings}, messages_{messages}, retry_{findings, bad_crcs} {
  if (!findings.mid_stream()) return;
  seeking_ = {{Footing{Direction::kDown}, Footing{Direction::kUp}}};
  initialized_ = {{true, true}};
}

void CacheMem68::handle_flit(Direction way, const wire::Flit68& flit) {
  wire::Unpacker68& unpacker = unpackers_[way];
  if (!retry_.handle_flit(way, flit, unpacker.expects_all_data() || seeking_[way])) return;
  if (seeking_[way] && !find_footing(way, flit.payload)) [[unlikely]] {
    return;
  }
  if (!unpacker.expects_all_data()) {
    const std::uint32_t header = header68::of(flit.payload);
    if (header68::kType.get(header) != 0) {
      handle_control(way, flit.payload);
      return;
    }
    require_initialized(way);
    if (header68::kAk.get(header) != 0) retry_.handle_acknowledgements(way, header68::kFlitsPerAk);
    return_credits(way, header);
  }
  if (const Rule* broken = unpacker.unpack(flit.payload, unpacked_))
    findings_.broken(*broken, "it packed a flit so");
  for (; !unpacked_.empty(); unpacked_.pop()) messages_.handle_message(unpacked_.front());
  unpacked_.rewind();
}

bool CacheMem68::find_footing(Direction way, const wire::Payload& payload) {
  const std::optional<unsigned> rollover = seeking_[way]->step(payload);
  if (rollover) {
    seeking_[way].reset();
    unpackers_[way].resume(*rollover);
    messages_.resume(way, *rollover);
    return true;
  }
  // A flit that has only credits to give hides no message.
  if (header68::kType.get(header68::of(payload)) == 0 || encode(wire::decode_control68(payload)) != payload)
    messages_.forget();
  findings_.skip();
  return false;
}

void CacheMem68::handle_control(Direction way, const wire::Payload& payload) {
  using Kind = wire::Control68::Kind;
  const wire::Control68 control = wire::decode_control68(payload);
  findings_.require(wire::static_bits_hold(payload), rules::kStaticBits, "it sent a control flit so");
  if (control.kind == Kind::kLlcrd) {
    require_initialized(way);
    retry_.handle_acknowledgements(way, static_cast<unsigned>(wire::llcrd::kFullAck.get(control.payload)));
    return_credits(way, control.credits);
  } else if (control.kind == Kind::kInitParam) {
    findings_.require(!std::exchange(initialized_[way], true), rules::kInitFirst,
                      "it sent INIT.Param late, or twice");
    findings_.require(retry_.has_delivered(opposite(way)), rules::kInitTooEarly, "none has reached it");
    retry_.handle_wrap_value(way,
                             static_cast<unsigned>(wire::init_param::kLlrWrapValue.get(control.payload)));
  } else {
    findings_.broken(rules::kControlType, fmt::format("it sent type {:02X}h", raw(control.kind)));
  }
}

void CacheMem68::return_credits(Direction way, std::uint32_t header) {
#pragma GCC unroll 3
  for (const header68::CreditField& credits : header68::credit_fields(opposite(way))) {
    const std::uint64_t bits = credits.field.get(header);
    const bool mem = header68::kCreditIsMem.get(bits) != 0;
    if (mem && !credits.has_mem) continue;
    messages_.grant(opposite(way), mem ? credits.mem : credits.cache, header68::credits_in(bits));
  }
}

void CacheMem68::require_initialized(Direction way) {
  findings_.require(std::exchange(initialized_[way], true), rules::kInitFirst, "it sent another flit first");
}

}  // namespace flitlab::check
