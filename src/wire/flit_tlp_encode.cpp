// From Non-Flit Mode to Flit Mode.

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/bytes.h"
#include "wire/flit_tlp.h"
#include "wire/flit_tlp_fields.h"

namespace flitlab::wire {
namespace {

namespace fm = flit_tlp;

constexpr std::size_t kMostEntries = 4;

unsigned type_of(std::uint32_t prefix) { return prefix >> 24U; }

std::optional<std::uint32_t> find_prefix(const Tlp& packet, unsigned type) {
  const auto found = std::ranges::find(packet.prefixes, type, type_of);
  return found == packet.prefixes.end() ? std::nullopt : std::optional{*found};
}

struct Header {
  std::array<std::uint32_t, 4> base{};
  std::optional<std::uint32_t> a;
  std::optional<std::uint32_t> b;
};

std::uint32_t pasid_in_a1(std::uint32_t prefix) {
  return fm::kPv.of(1) | fm::kPmrEr.of(tlp::kPrefixPmrEr.get(prefix)) |
         fm::kPasid.of(tlp::kPrefixPasid.get(prefix));
}

void translate_completion(const Tlp& packet, Header& header) {
  const unsigned address = packet.get(tlp::kLowerAddress);
  header.base[1] |= fm::kLowerAddress6.of(address >> 6U) | fm::kTag.of(packet.tag());
  header.base[2] = fm::kId.of(packet.get(tlp::kCompletionRequester)) |
                   fm::kLowerAddress5To2.of(address / 4 % 16) |
                   fm::kByteCount.of(packet.get(tlp::kByteCount));
  const std::uint32_t a5 = fm::kLowerAddress1To0.of(address % 4) | fm::kStatus.of(packet.get(tlp::kStatus));
  if (a5 != 0) header.a = a5;
}

void translate_message(const Tlp& packet, Header& header) {
  header.base[1] |= packet.header[1] & fm::kMessageBits.mask();
  const auto prefix = find_prefix(packet, tlp::kPasidPrefix);
  if (!prefix) return;
  const std::uint64_t pasid = tlp::kPrefixPasid.get(*prefix);
  header.a = packet.get(tlp::kRouting) != tlp::kRoutedById
                 ? pasid_in_a1(*prefix)
                 : fm::kA4Pv.of(1) | fm::kA4PasidHigh.of(pasid >> 16U) |
                       fm::kA4PasidMiddle.of(pasid / 256 % 256) | fm::kA4PasidLow.of(pasid % 256);
}

void translate_memory_request(const Tlp& packet, Header& header) {
  const TlpKind kind = packet.kind();
  std::uint32_t& address = header.base[packet.header_dwords() - 1];
  const std::uint64_t low = fm::kAddressLow.get(address);
  fm::kAddressLow.set(address, packet.get(tlp::kAddressType));

  // A steering tag takes the place of a write's tag, or of any other request's byte enables.
  const bool hints = packet.get(tlp::kHints) != 0;
  const bool write = kind == TlpKind::kMWr;
  header.base[1] |= fm::kTag.of(hints && write ? 0 : packet.tag());
  const unsigned implied = tlp::implied_byte_enables(packet);
  const unsigned enables =
      (hints && !write) || tlp::is_atomic(kind) ? implied : packet.get(tlp::kByteEnables);

  const auto pasid = find_prefix(packet, tlp::kPasidPrefix);
  const bool no_write = !hints && packet.get(tlp::kAddressType) == tlp::kTranslationRequest;
  const std::uint32_t a1 = (pasid ? pasid_in_a1(*pasid) : 0) | fm::kNw.of(no_write ? low % 2 : 0);
  if (a1 != 0 || enables != implied) header.a = a1 | fm::kByteEnables.of(enables);

  const auto tph = find_prefix(packet, tlp::kTphPrefix);
  if (!hints && !tph) return;
  std::uint32_t b = fm::kAmaAv.of(tlp::kPrefixAmaAv.get(tph.value_or(0)));
  if (hints) {
    b |= fm::kHv.of(tph ? 0b11 : 0b01) | fm::kPh.of(low) |
         fm::kStLow.of(packet.get(tlp::steering_tag(kind))) |
         fm::kStHigh.of(tlp::kPrefixStHigh.get(tph.value_or(0)));
  }
  header.b = b;
}

/// All but the OHC field.
Header translate_header(const Tlp& packet) {
  Header header{.base = packet.header};
  const unsigned type = packet.get(tlp::kFmtAndType);
  header.base[0] = fm::kType.of(type == 0 ? fm::kMRd32 : type) | fm::kTc.of(packet.get(tlp::kTrafficClass)) |
                   fm::kTs.of(packet.get(tlp::kDigestPresent) != 0 ? fm::kTsEcrc : 0) |
                   fm::kAttr2.of(packet.get(tlp::kAttr2)) | fm::kAttr.of(packet.get(tlp::kAttr)) |
                   fm::kLength.of(packet.get(tlp::kLength));
  header.base[1] = fm::kId.of(packet.get(tlp::kRequester)) | fm::kEp.of(packet.get(tlp::kPoisoned));
  if (tlp::is_memory(packet.kind())) {
    translate_memory_request(packet, header);
  } else if (packet.is_completion()) {
    translate_completion(packet, header);
  } else if (packet.is_message()) {
    translate_message(packet, header);
  } else {
    header.base[1] |= fm::kTag.of(packet.tag());
    header.a = fm::kByteEnables.of(packet.get(tlp::kByteEnables));  // OHC-A2, or A3 with no segment.
  }
  return header;
}

bool goes_in_ohc_e(std::uint32_t prefix) { return type_of(prefix) > tlp::kIdePrefix; }

void append(std::vector<std::uint8_t>& bytes, std::uint32_t dword) {
  bytes.resize(bytes.size() + 4);
  store(std::span{bytes}.last<4>(), __builtin_bswap32(dword));
}

}  // namespace

Expected<> check_translatable(const Tlp& packet) {
  if (packet.kind() == TlpKind::kReserved) return fail({}, "its Fmt and Type are reserved");
  if (packet.data.size() != (packet.has_data() ? 4 * packet.length() : 0)) {
    return fail({}, "its data is not as long as its header says");
  }
  if (packet.prefixes.empty()) return {};
  if (find_prefix(packet, tlp::kIdePrefix)) return fail({}, "an IDE TLP cannot change its mode");
  if (std::cmp_greater(std::ranges::count_if(packet.prefixes, goes_in_ohc_e), kMostEntries)) {
    return fail({}, "OHC-E holds at most {} prefixes", kMostEntries);
  }
  const bool memory = tlp::is_memory(packet.kind());
  if (find_prefix(packet, tlp::kTphPrefix) && !memory) return fail({}, "only a memory request has hints");
  if (find_prefix(packet, tlp::kPasidPrefix) && !memory && !packet.is_message()) {
    return fail({}, "only a memory request or a message has a PASID");
  }
  return {};
}

void encode_flit_tlp(const Tlp& packet, std::vector<std::uint8_t>& bytes) {
  bytes.clear();
  std::array<std::uint32_t, kMostEntries> entries{};
  std::size_t used = 0;
  for (std::uint32_t prefix : packet.prefixes) {
    if (type_of(prefix) < tlp::kTphPrefix) append(bytes, prefix);
    if (!goes_in_ohc_e(prefix)) continue;
    fm::kEntryFormat.set(prefix, fm::kEndToEndPrefixEntry);
    entries.at(used++) = prefix;
  }
  const std::size_t ohc_e = used == 0 ? 0 : std::bit_ceil(used);
  const std::size_t start = bytes.size();

  Header header = translate_header(packet);
  header.base[0] |= fm::kOhcA.of(header.a ? 1 : 0) | fm::kOhcB.of(header.b ? 1 : 0) |
                    fm::kOhcE.of(static_cast<unsigned>(std::bit_width(ohc_e)));
  for (std::size_t i = 0; i < packet.header_dwords(); ++i) append(bytes, header.base[i]);
  if (header.a) append(bytes, *header.a);
  if (header.b) append(bytes, *header.b);
  for (std::size_t i = 0; i < ohc_e; ++i) append(bytes, entries[i]);
  bytes.insert(bytes.end(), packet.data.begin(), packet.data.end());

  if (packet.get(tlp::kDigestPresent) == 0) return;
  const std::uint32_t error = packet.digest ^ ecrc(packet);
  append(bytes, __builtin_bswap32(fm::ecrc(std::span{bytes}.subspan(start)) ^ error));
}

}  // namespace flitlab::wire
