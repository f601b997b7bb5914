#include "wire/mctp_vdm.h"

#include <span>

#include "wire/mctp_fields.h"

namespace flitlab::wire::mctp {
namespace {

using fields::kPad;
using fields::kVdmCode;

constexpr unsigned kDmtf = 0x1AB4;
constexpr unsigned kNoSnoop = 0b01;

}  // namespace

bool is_vdm(const Tlp& tlp) {
  return is_message(tlp, MessageCode::kVendorDefinedType1) && tlp.get(tlp::kVendorId) == kDmtf;
}

Tlp to_tlp(const Vdm& vdm) {
  Tlp tlp = make_message(vdm.requester, vdm.routing, MessageCode::kVendorDefinedType1);
  tlp.data = vdm.packet.body;
  tlp.data.resize((tlp.data.size() + 3) / 4 * 4);
  tlp.set(tlp::kFmt, 0b011);
  tlp.set(tlp::kAttr, kNoSnoop);
  tlp.set(tlp::kLength, tlp.data.size() / 4);
  tlp.set(kPad, tlp.data.size() - vdm.packet.body.size());
  tlp.set(tlp::kTarget, raw(vdm.target));
  tlp.set(tlp::kVendorId, kDmtf);
  tlp.header[3] = __builtin_bswap32(load<std::uint32_t>(encode(vdm.packet)));
  return tlp;
}

std::optional<Vdm> decode_vdm(const Tlp& tlp) {
  if (!is_vdm(tlp) || tlp.get(kVdmCode) != 0 || tlp.data.empty() || tlp.get(tlp::kPoisoned) != 0)
    return std::nullopt;
  Bytes bytes(kHeaderBytes);
  store(bytes, __builtin_bswap32(tlp.header[3]));
  bytes.insert(bytes.end(), tlp.data.begin(), tlp.data.end() - tlp.get(kPad));
  std::optional<Packet> packet = decode_packet(bytes);
  if (!packet) return std::nullopt;
  return Vdm{routing_of(tlp), tlp.requester(), tlp.target(), std::move(*packet)};
}

}  // namespace flitlab::wire::mctp
