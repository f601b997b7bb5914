// From Flit Mode to Non-Flit Mode.

#include <array>

#include "base/bytes.h"
#include "wire/flit_tlp.h"
#include "wire/flit_tlp_fields.h"

namespace flitlab::wire {
namespace {

namespace fm = flit_tlp;

struct Header {
  std::array<std::uint32_t, 4> base{};
  std::optional<std::uint32_t> a;
  std::optional<std::uint32_t> b;
};

std::uint32_t take(std::span<const std::uint8_t>& bytes) {
  const std::uint32_t dword = __builtin_bswap32(load<std::uint32_t>(bytes));
  bytes = bytes.subspan(4);
  return dword;
}

void add_pasid(Tlp& packet, std::uint64_t pasid, std::uint64_t pmr_and_er) {
  packet.prefixes.push_back(fm::kType.of(tlp::kPasidPrefix) | tlp::kPrefixPmrEr.of(pmr_and_er) |
                            tlp::kPrefixPasid.of(pasid));
}

void add_pasid_of_a1(Tlp& packet, std::uint32_t a1) {
  if (fm::kPv.get(a1) != 0) add_pasid(packet, fm::kPasid.get(a1), fm::kPmrEr.get(a1));
}

void set_tag(Tlp& packet, const TlpField& low_byte, const Header& header) {
  const std::uint64_t tag = fm::kTag.get(header.base[1]);
  packet.set(low_byte, tag % 256);
  packet.set(tlp::kTag8, tag >> 8U & 1U);
  packet.set(tlp::kTag9, tag >> 9U & 1U);
}

void translate_completion(const Header& header, Tlp& packet) {
  const std::uint32_t a5 = header.a.value_or(0);
  packet.header[2] &= fm::kId.mask();
  set_tag(packet, tlp::kCompletionTag, header);
  packet.set(tlp::kStatus, fm::kStatus.get(a5));
  packet.set(tlp::kByteCount, fm::kByteCount.get(header.base[2]));
  packet.set(tlp::kLowerAddress, fm::kLowerAddress6.get(header.base[1]) << 6U |
                                     fm::kLowerAddress5To2.get(header.base[2]) << 2U |
                                     fm::kLowerAddress1To0.get(a5));
}

void translate_message(const Header& header, Tlp& packet) {
  packet.header[1] |= header.base[1] & fm::kMessageBits.mask();
  const std::uint32_t a = header.a.value_or(0);
  if (packet.get(tlp::kRouting) != tlp::kRoutedById) {
    add_pasid_of_a1(packet, a);
  } else if (fm::kA4Pv.get(a) != 0) {
    add_pasid(packet,
              fm::kA4PasidHigh.get(a) << 16U | fm::kA4PasidMiddle.get(a) << 8U | fm::kA4PasidLow.get(a), 0);
  }
}

void translate_memory_request(const Header& header, Tlp& packet) {
  const TlpKind kind = packet.kind();
  const std::uint32_t a1 = header.a.value_or(0);
  const std::uint32_t b = header.b.value_or(0);
  set_tag(packet, tlp::kTag, header);
  const unsigned implied = tlp::implied_byte_enables(packet);
  const std::uint64_t enables = header.a && !tlp::is_atomic(kind) ? fm::kByteEnables.get(a1) : implied;
  packet.set(tlp::kByteEnables, enables);

  std::uint32_t& address = packet.header[packet.header_dwords() - 1];
  packet.set(tlp::kAddressType, fm::kAddressLow.get(address));
  // Hints are only hints: they give way to byte enables that need their place.
  const bool hints = fm::kHv.get(b) % 2 != 0 && (kind == TlpKind::kMWr || enables == implied);
  fm::kAddressLow.set(address, hints ? fm::kPh.get(b) : fm::kNw.get(a1));
  if (hints) {
    packet.set(tlp::kHints, 1);
    packet.set(tlp::steering_tag(kind), fm::kStLow.get(b));
  }
  const bool long_tag = hints && fm::kHv.get(b) == 0b11;
  if (long_tag || fm::kAmaAv.get(b) != 0) {
    packet.prefixes.push_back(fm::kType.of(tlp::kTphPrefix) |
                              tlp::kPrefixStHigh.of(long_tag ? fm::kStHigh.get(b) : 0) |
                              tlp::kPrefixAmaAv.of(fm::kAmaAv.get(b)));
  }
  add_pasid_of_a1(packet, a1);
}

/// `packet` has its Fmt and Type already.
Expected<> translate_header(const Header& header, Tlp& packet) {
  const std::uint32_t first = header.base[0];
  packet.header = {packet.header[0], header.base[1] & fm::kId.mask(), header.base[2], header.base[3]};
  packet.set(tlp::kTrafficClass, fm::kTc.get(first));
  packet.set(tlp::kAttr2, fm::kAttr2.get(first));
  packet.set(tlp::kAttr, fm::kAttr.get(first));
  packet.set(tlp::kLength, fm::kLength.get(first));
  packet.set(tlp::kPoisoned, fm::kEp.get(header.base[1]));
  if (packet.is_message()) {
    translate_message(header, packet);
    return {};
  }
  if (const std::uint64_t tag = fm::kTag.get(header.base[1]); tag >= 1024 && packet.kind() != TlpKind::kMWr) {
    return fail({}, "tag {:#x} of this {} needs more than 10 bits", tag, name(packet.kind()));
  }
  if (tlp::is_memory(packet.kind())) {
    translate_memory_request(header, packet);
  } else if (packet.is_completion()) {
    translate_completion(header, packet);
  } else if (header.a) {
    set_tag(packet, tlp::kTag, header);
    packet.set(tlp::kByteEnables, fm::kByteEnables.get(*header.a));
  } else {
    return fail({}, "this {} lacks its OHC-A", name(packet.kind()));
  }
  return {};
}

}  // namespace

Expected<Tlp> decode_flit_tlp(std::span<const std::uint8_t> bytes) {
  Tlp packet;
  while (bytes.size() >= 4 && flit_tlp_extent(bytes).prefix) {
    const std::uint32_t prefix = take(bytes);
    if (fm::kType.get(prefix) != fm::kFlitModePrefix) packet.prefixes.push_back(prefix);
  }
  if (bytes.size() < 4) return fail({}, "{} bytes are too few for a header", bytes.size());
  const TlpExtent extent = flit_tlp_extent(bytes);
  if (extent.bytes != bytes.size()) {
    return fail({}, "the header calls for {} bytes, but there are {}", extent.bytes, bytes.size());
  }
  const std::span<const std::uint8_t> whole = bytes;

  Header header{.base = {take(bytes)}};
  const auto get = [first = header.base[0]](const Field& field) { return field.get(first); };
  packet.set(tlp::kFmtAndType, get(fm::kType) == fm::kMRd32 ? 0 : get(fm::kType));
  if (extent.nop || packet.kind() == TlpKind::kReserved) {
    return fail({}, "Type {:#04x} has no counterpart in Non-Flit Mode", get(fm::kType));
  }
  if (get(fm::kTs) > fm::kTsEcrc)
    return fail({}, "the trailer that TS {:03b}b stands for is not an ECRC", get(fm::kTs));

  for (std::size_t i = 1; i < packet.header_dwords(); ++i) header.base[i] = take(bytes);
  if (get(fm::kOhcA) != 0) header.a = take(bytes);
  if (get(fm::kOhcB) != 0) header.b = take(bytes);
  if (get(fm::kOhcC) != 0 && fm::kSubStream.get(take(bytes)) != fm::kNotIde) {
    return fail({}, "an IDE TLP cannot change its mode");
  }
  if (const Expected<> translated = translate_header(header, packet); !translated) {
    return tl::unexpected{translated.error()};
  }
  while (bytes.size() > extent.data_bytes + 4 * get(fm::kTs)) {
    const std::uint32_t entry = take(bytes);
    if (fm::kEntryFormat.get(entry) == fm::kEndToEndPrefixEntry) {
      packet.prefixes.push_back(entry | fm::kType.of(tlp::kTphPrefix));
    }
  }
  const auto data = bytes.first(extent.data_bytes);
  packet.data.assign(data.begin(), data.end());

  if (get(fm::kTs) == fm::kTsEcrc) {
    const std::uint32_t error =
        load<std::uint32_t>(whole.last<4>()) ^ fm::ecrc(whole.first(whole.size() - 4));
    packet.set(tlp::kDigestPresent, 1);
    packet.digest = ecrc(packet) ^ error;
  }
  return packet;
}

}  // namespace flitlab::wire
