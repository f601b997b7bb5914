#include "wire/dllp.h"

#include "base/bytes.h"
#include "base/ids.h"
#include "wire/dllp_fields.h"

namespace flitlab::wire {
namespace {

using namespace dllp_fields;

bool is_flow_control(std::uint32_t word) {
  return kFcPacket.get(word) != 0 && kFcType.get(word) < kFcTypes.size() && kDedicated.get(word) == 0;
}

}  // namespace

std::uint16_t dllp_crc(std::span<const std::uint8_t, 4> body) {
  constexpr unsigned kReflectedPolynomial = 0xD008;  // 100Bh, since bit 0 goes first.
  unsigned crc = 0xFFFF;
  for (const std::uint8_t byte : body) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ (crc & 1U) * kReflectedPolynomial;
  }
  return static_cast<std::uint16_t>(~crc);
}

DllpBytes encode(const Dllp& packet) {
  std::uint32_t word = kType.of(raw(packet.type));
  if (is_flow_control(word)) {
    word |= kFcType.of(raw(packet.fc_type)) | kVc.of(packet.vc) | kHdrFc.of(packet.header_credits) |
            kDataFc.of(packet.data_credits);
  } else {
    word |= kSequence.of(packet.sequence);
  }
  DllpBytes bytes{};
  store(bytes, __builtin_bswap32(word));
  store(std::span{bytes}.last<2>(), dllp_crc(std::span{bytes}.first<4>()));
  return bytes;
}

std::optional<Dllp> decode_dllp(const DllpBytes& bytes) {
  const std::span all{bytes};
  if (load<std::uint16_t>(all.last<2>()) != dllp_crc(all.first<4>())) return std::nullopt;

  const std::uint32_t word = __builtin_bswap32(load<std::uint32_t>(all));
  const auto get = [word](const Field& field) { return static_cast<unsigned>(field.get(word)); };
  if (is_flow_control(word)) {
    return Dllp{.type = static_cast<Dllp::Type>(kType.get(word & kFcPacket.mask())),
                .fc_type = static_cast<FcType>(get(kFcType)),
                .vc = get(kVc),
                .header_credits = get(kHdrFc),
                .data_credits = get(kDataFc)};
  }
  for (const Dllp::Type type : {Dllp::Type::kAck, Dllp::Type::kNak}) {
    if (get(kType) == raw(type)) return Dllp{.type = type, .sequence = get(kSequence)};
  }
  return Dllp{};
}

}  // namespace flitlab::wire
