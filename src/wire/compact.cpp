#include "wire/compact.h"

#include "wire/tlp_message.h"

namespace flitlab::wire::compact {
namespace {

constexpr unsigned kProtocol = 0x0A;
constexpr TlpField kProtocolId{1, {"Protocol ID", 8, 8}};
constexpr TlpField kSource{3, {"Source", 24, 8}};
constexpr TlpField kDestination{3, {"Destination", 16, 8}};
constexpr TlpField kType{3, {"Type", 8, 8}};
constexpr TlpField kLength{3, {"Length", 0, 8}};

std::size_t padded(std::size_t bytes) { return (bytes + 3) / 4 * 4; }

}  // namespace

bool is_compact(const Tlp& tlp, std::uint16_t vendor) {
  return is_message(tlp, MessageCode::kVendorDefinedType1) && tlp.get(tlp::kVendorId) == vendor &&
         tlp.get(kProtocolId) == kProtocol;
}

Tlp to_tlp(const Message& message, std::uint16_t vendor) {
  Tlp tlp = make_message(message.requester, Routing::kById, MessageCode::kVendorDefinedType1);
  tlp.data = message.payload;
  tlp.data.resize(padded(tlp.data.size()));
  if (!tlp.data.empty()) tlp.set(tlp::kFmt, 0b011);
  tlp.set(tlp::kLength, tlp.data.size() / 4);
  tlp.set(tlp::kTarget, raw(message.target));
  tlp.set(tlp::kVendorId, vendor);
  tlp.set(kProtocolId, kProtocol);
  tlp.set(kSource, message.source);
  tlp.set(kDestination, message.destination);
  tlp.set(kType, message.type);
  tlp.set(kLength, message.payload.size());
  return tlp;
}

std::optional<Message> decode(const Tlp& tlp) {
  if (padded(tlp.get(kLength)) != tlp.data.size() || tlp.get(tlp::kPoisoned) != 0) return std::nullopt;
  const auto byte = [&](const TlpField& field) { return static_cast<std::uint8_t>(tlp.get(field)); };
  return Message{.requester = tlp.requester(),
                 .target = tlp.target(),
                 .source = byte(kSource),
                 .destination = byte(kDestination),
                 .type = byte(kType),
                 .payload = {tlp.data.begin(), tlp.data.begin() + byte(kLength)}};
}

}  // namespace flitlab::wire::compact
