#include "verify/compliance/jammers.h"

#include <algorithm>
#include <span>
#include <utility>

#include "verify/compliance/analyzer.h"
#include "wire/crc16.h"
#include "wire/header68.h"
#include "wire/io_framing.h"
#include "wire/slots68.h"

namespace flitlab::compliance {
namespace {

constexpr std::array<std::uint8_t, 2> kSdpToken{0xF0, 0xAC};
constexpr std::size_t kFramedDllp = 8;

bool carries(const wire::ProtocolId& id, wire::Protocol protocol) {
  return wire::kProtocolOfByte[id[0]] == raw(protocol);
}

bool is_update_fc(std::span<const std::uint8_t> framed) {
  wire::DllpBytes bytes{};
  std::ranges::copy(framed.subspan(kSdpToken.size()), bytes.begin());
  const auto dllp = wire::decode_dllp(bytes);
  return std::ranges::equal(framed.first(kSdpToken.size()), kSdpToken) && dllp &&
         dllp->type == wire::Dllp::Type::kUpdateFc;
}

}  // namespace

bool is_almp(const wire::ProtocolId& id, const wire::Flit68& /*flit*/) {
  return carries(id, wire::Protocol::kAlmp);
}

bool is_retryable(const wire::ProtocolId& id, const wire::Flit68& flit) {
  const auto control = control_in(id, flit);
  return carries(id, wire::Protocol::kCacheMem) && !(control && control->is_retry());
}

bool holds_tlp(const wire::ProtocolId& id, const wire::Flit68& flit) {
  return carries(id, wire::Protocol::kIo) &&
         std::ranges::any_of(wire::IoDeframer{}.parse(flit.payload), [](const wire::IoFrame& frame) {
           return std::holds_alternative<wire::FramedTlp>(frame);
         });
}

FlitFilter has_header_slot(unsigned format) {
  return [format](const wire::ProtocolId& id, const wire::Flit68& flit) {
    const std::uint32_t header = wire::header68::of(flit.payload);
    return carries(id, wire::Protocol::kCacheMem) && wire::header68::kType.get(header) == 0 &&
           wire::header68::kSlot[0].get(header) == format;
  };
}

phy::Jammer once(FlitFilter wanted, phy::Jammer strike) {
  return [wanted = std::move(wanted), strike = std::move(strike), done = false](wire::ProtocolId& id,
                                                                                wire::Flit68& flit) mutable {
    if (done || !wanted(id, flit)) return;
    done = true;
    strike(id, flit);
  };
}

phy::Jammer set_in_header_slot(const Field& field, std::uint64_t value) {
  constexpr unsigned kFlitHeaderBits = 32;
  const Uint128 ones = field.of<Uint128>(value) << kFlitHeaderBits;
  return [ones](wire::ProtocolId&, wire::Flit68& flit) {
    wire::store_slot(flit.payload, 0, wire::load_slot(flit.payload, 0) | ones);
    seal(flit);
  };
}

phy::Jammer spoil_crcs(std::size_t flits, std::size_t period) {
  return [flits, period, seen = std::size_t{0}](wire::ProtocolId& id, wire::Flit68& flit) mutable {
    if (is_retryable(id, flit) && seen++ % period < flits) flit.crc[0] ^= 0b11U;
  };
}

phy::Jammer spoil_update_fcs(std::size_t period) {
  return [period, seen = std::size_t{0}](wire::ProtocolId& id, wire::Flit68& flit) mutable {
    for (std::size_t at = 0; carries(id, wire::Protocol::kIo) && at + kFramedDllp <= wire::kPayloadBytes;
         at += 4) {
      const auto framed = std::span{flit.payload}.subspan(at, kFramedDllp);
      if (is_update_fc(framed) && seen++ % period == 0) framed[5] ^= 1U;
    }
  };
}

phy::Jammer insert_dllp(const wire::DllpBytes& dllp) {
  constexpr std::size_t kIdle = kFramedDllp + 4;
  return once(
      [](const wire::ProtocolId& id, const wire::Flit68& flit) {
        return holds_tlp(id, flit) &&
               std::cmp_equal(std::ranges::count(std::span{flit.payload}.last(kIdle), 0), kIdle);
      },
      [dllp](wire::ProtocolId&, wire::Flit68& flit) {
        std::ranges::copy(
            dllp, std::ranges::copy(kSdpToken, std::span{flit.payload}.last(kFramedDllp).begin()).out);
      });
}

}  // namespace flitlab::compliance
