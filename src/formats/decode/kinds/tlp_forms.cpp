// The forms in which a TLP comes: bare, framed, from a header log, or in Flit Mode.

#include <optional>

#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "formats/decode/kinds/tlp.h"
#include "wire/flit_tlp.h"
#include "wire/flit_tlp_fields.h"
#include "wire/io_framing.h"

namespace flitlab::formats::decode {
namespace {

namespace fm = wire::flit_tlp;

constexpr std::size_t kDword = 4;
constexpr std::size_t kHeaderLogBytes = 16;
constexpr std::size_t kSequenceBytes = 2;
// The K codes around a TLP with 8b/10b (PCIe 6.2 §4.2.1.2).
constexpr std::uint8_t kStpSymbol = 0xFB;
constexpr std::uint8_t kEndSymbol = 0xFD;
constexpr std::uint8_t kEdbSymbol = 0xFE;

/// The bytes that the prefixes take.
std::size_t prefix_bytes(ByteView bytes, bool flit_mode) {
  std::size_t at = 0;
  while (at + kDword <= bytes.size() &&
         (flit_mode ? wire::flit_tlp_extent(bytes.subspan(at)).prefix : bytes[at] >> 5U == 0b100))
    at += kDword;
  return at;
}

/// What the header calls for, with the prefixes. 0 if its first DWORD is not there.
std::size_t bare_size(ByteView bytes, bool flit_mode) {
  const std::size_t at = prefix_bytes(bytes, flit_mode);
  if (bytes.size() < at + kDword) return 0;
  if (flit_mode) return at + wire::flit_tlp_extent(bytes.subspan(at)).bytes;
  const wire::Tlp head{.header = {big_endian(bytes.subspan(at))}};
  return at + kDword * (head.header_dwords() + (head.has_data() ? head.length() : 0) +
                        head.get(wire::tlp::kDigestPresent));
}

unsigned sequence_at(ByteView bytes) {
  return (unsigned{bytes[0]} << 8U | bytes[1]) % wire::kSequenceNumbers;
}

/// Whether it begins with a sound STP token for a frame of `size` bytes.
bool has_stp_token(ByteView bytes, std::size_t size) {
  constexpr std::size_t kLongestFrame = 1151;
  return bytes.size() >= kDword && size % kDword == 0 && size / kDword <= kLongestFrame &&
         std::ranges::equal(bytes.first(kDword),
                            wire::stp_token(size / kDword, sequence_at(bytes.subspan(2))));
}

/// The sequence number, the TLP and the LCRC, if the bytes have them. No bare TLP is mistaken for that: it is
/// whole DWORDs, and its first byte is neither xFh nor FBh.
std::optional<ByteView> link_packet(ByteView bytes) {
  if (bytes.size() < kSequenceBytes + 4 * kDword) return std::nullopt;
  if (bytes.size() % kDword == kSequenceBytes)
    return bytes[0] >> 4U == 0 ? std::optional{bytes} : std::nullopt;
  if (has_stp_token(bytes, bytes.size())) return bytes.subspan(2);
  if (bytes.front() == kStpSymbol && (bytes.back() == kEndSymbol || bytes.back() == kEdbSymbol))
    return bytes.subspan(1, bytes.size() - 2);
  return std::nullopt;
}

ByteView inside(ByteView packet) {
  return packet.subspan(kSequenceBytes, packet.size() - kSequenceBytes - kDword);
}

void read_link_packet(ByteView packet, Record& record) {
  const std::uint32_t crc = wire::lcrc(sequence_at(packet), inside(packet));
  const auto received = load<std::uint32_t>(packet.last(kDword));
  read_tlp(inside(packet), false, record);
  if (record.detailed) {
    record.fields.number("sequence", sequence_at(packet));
    record.fields.bytes("lcrc", packet.last(kDword));
    record.fields.bit("nullified", received == ~crc);
  }
  if (received == ~crc) record.warn("its LCRC is inverted: the TLP is nullified, and a receiver drops it");
  if (!record.check("lcrc_check", received == crc || received == ~crc))
    record.error("the LCRC is {:08x}, but the TLP gives {:08x}", __builtin_bswap32(received),
                 __builtin_bswap32(crc));
}

void check_ecrc(std::uint32_t received, std::uint32_t computed, Record& record) {
  if (record.detailed) record.fields.text("ecrc", fmt::format("{:08x}", __builtin_bswap32(received)));
  if (!record.check("ecrc_check", received == computed))
    record.error("the ECRC is {:08x}, but the TLP gives {:08x}", __builtin_bswap32(received),
                 __builtin_bswap32(computed));
}

/// `bytes` have the size that their header calls for. It is named as its twin in Non-Flit Mode, if it has
/// one.
Expected<wire::Tlp> translate(Bytes bytes) {
  // A trailer, and a tag's upper bits, have no place there.
  const auto header = std::span{bytes}.subspan(prefix_bytes(bytes, true));
  const auto rewrite = [header](std::size_t at, const Field& field) {
    store(header.subspan(at), __builtin_bswap32(big_endian(header.subspan(at)) & ~field.mask()));
  };
  if (header.size() > kDword && (header[0] & 0x38U) != 0x30) rewrite(kDword, {"Tag[13:10]", 10, 4});
  rewrite(0, fm::kTs);
  bytes.resize(bare_size(bytes, true));
  return wire::decode_flit_tlp(bytes);
}

void show_flit_mode(ByteView header, const wire::Tlp& packet, Node& out) {
  const std::uint32_t first = big_endian(header);
  std::erase_if(out.children, [](const Node& field) { return field.name == "fmt" || field.name == "td"; });
  out.find("type")->value = fmt::format("{}", fm::kType.get(first));
  if (!packet.is_message())
    out.find("tag")->value = fmt::format("{}", fm::kTag.get(big_endian(header.subspan(kDword))));
  out.number("ohc", first >> fm::kOhcA.lsb & 0x1FU);
  out.number("ts", fm::kTs.get(first));
}

/// Reads `given`, filled up with zeros to the size that its header calls for. Only if it is `whole` are its
/// data and its ECRC looked at.
void read_header(ByteView given, std::span<const std::uint32_t> prefixes, bool flit_mode, bool whole,
                 Record& record) {
  Bytes bytes{given.begin(), given.end()};
  bytes.resize(bare_size(given, flit_mode));
  Expected<wire::Tlp> packet = flit_mode ? translate(bytes) : wire::decode_tlp(bytes);
  if (!packet) {
    show_raw(given, flit_mode ? "TLP that is not decoded" : "malformed TLP", record);
    if (flit_mode) {
      record.warn("its fields are not named: {}", packet.error().cause);
    } else {
      record.error("the TLP is malformed: {}", packet.error().cause);
    }
    return;
  }
  const ByteView header = ByteView{bytes}.subspan(prefix_bytes(bytes, flit_mode));
  const bool has_ohc = flit_mode && fm::kOhcA.get(big_endian(header)) != 0;
  if (given.size() < bytes.size() - header.size() + kDword * (packet->header_dwords() + (has_ohc ? 1 : 0))) {
    show_raw(given, "part of a TLP", record);
    record.error("the header of this {} is cut short after {} bytes", name(packet->kind()), given.size());
    return;
  }
  if (!whole) packet->data.clear();
  packet->prefixes.insert(packet->prefixes.end(), prefixes.begin(), prefixes.end());
  judge_tlp(*packet, record);
  if (record.detailed) show_tlp(*packet, record);
  if (record.detailed && flit_mode) show_flit_mode(header, *packet, record.fields);
  if (!whole) return;
  if (flit_mode && fm::kTs.get(big_endian(header)) == fm::kTsEcrc)
    check_ecrc(load<std::uint32_t>(header.last(kDword)), fm::ecrc(header.first(header.size() - kDword)),
               record);
  if (packet->get(wire::tlp::kDigestPresent) != 0) check_ecrc(packet->digest, ecrc(*packet), record);
}

void read_tlp_unit(const intake::Unit& unit, const Context& context, Record& record) {
  read_tlp_in_any_form(unit.bytes, context.flit_mode, record);
}

}  // namespace

void read_tlp(ByteView bytes, bool flit_mode, Record& record) {
  const std::size_t size = bare_size(bytes, flit_mode);
  if (size == 0) {
    show_raw(bytes, "part of a TLP", record);
    record.error("{} bytes are too few for a TLP's header", bytes.size());
    return;
  }
  read_header(bytes, {}, flit_mode, size == bytes.size(), record);
  if (size != bytes.size() && record.kind != "malformed TLP" && record.kind != "part of a TLP")
    record.error("the TLP's header calls for {} bytes, but there are {}", size, bytes.size());
}

void read_logged_tlp(ByteView header, std::span<const std::uint32_t> prefixes, bool flit_mode,
                     Record& record) {
  if (all_zero(header)) {
    record.kind = "none";
    record.text = "no TLP: the header log is all zeros, so nothing was logged";
    record.fields.text("kind", record.kind);
  } else if (bare_size(header, flit_mode) == 0) {
    show_raw(header, "part of a TLP", record);
    record.error("the header log holds only prefixes");
  } else {
    read_header(header, prefixes, flit_mode, false, record);
  }
  record.fields.truth("header_log", true);
}

void read_tlp_in_any_form(ByteView bytes, bool flit_mode, Record& record) {
  if (const auto packet = flit_mode ? std::nullopt : link_packet(bytes)) {
    read_link_packet(*packet, record);
  } else if (bytes.size() == kHeaderLogBytes && bare_size(bytes, flit_mode) != bytes.size()) {
    read_logged_tlp(bytes, {}, flit_mode, record);
    if (record.ok()) record.warn("these 16 bytes are no whole TLP, so they are read as a header log");
  } else {
    read_tlp(bytes, flit_mode, record);
  }
}

std::unique_ptr<Decoder> make_tlp_decoder(const Context& context) {
  return std::make_unique<PacketDecoder>(read_tlp_unit, context);
}

std::size_t tlp_size(ByteView start, bool flit_mode) {
  if (flit_mode || start.size() < kDword) return bare_size(start, flit_mode);
  if (start[0] == kStpSymbol) {
    const std::size_t size = bare_size(start.subspan(1 + kSequenceBytes), false);
    return size == 0 ? 0 : size + 2 * kDword;
  }
  const std::size_t framed = kDword * (load<std::uint16_t>(start) >> 4U & 0x7FFU);
  return framed > 0 && has_stp_token(start, framed) ? framed : bare_size(start, false);
}

bool tlp_sound(ByteView packet) {
  if (const auto framed = link_packet(packet))
    return wire::lcrc(sequence_at(*framed), inside(*framed)) == load<std::uint32_t>(framed->last(kDword));
  const Expected<wire::Tlp> bare = wire::decode_tlp(packet);
  return bare && bare->get(wire::tlp::kDigestPresent) != 0 && bare->digest == ecrc(*bare);
}

}  // namespace flitlab::formats::decode
