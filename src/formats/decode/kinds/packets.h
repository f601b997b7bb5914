#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "base/bytes.h"
#include "formats/decode/decoder.h"
#include "wire/dllp.h"
#include "wire/flit68.h"
#include "wire/flit_dllp.h"
#include "wire/message.h"

// Packets that stand alone, or that a flit or another packet carries.

namespace flitlab::formats::decode {

/// By wire::Protocol.
inline constexpr std::array<std::string_view, 4> kProtocolNames{"null", "io", "cachemem", "almp"};

void read_almp(std::uint32_t word, Record& record);
/// The 66 bytes of a 68B flit.
void read_almp_flit(const wire::Flit68& flit, Record& record);
/// Makes `flit` the record of an ALMP flit.
void add_almp(Record packet, Record& flit);

void read_dllp(const wire::DllpBytes& bytes, Record& record);
void read_flit_dllp(wire::DllpPayload payload, Record& record);

/// With its prefixes, data and ECRC.
void read_tlp(ByteView bytes, bool flit_mode, Record& record);
/// The words of a header log, which has no data and may run on past the header. `prefixes` were logged apart.
void read_logged_tlp(ByteView header, std::span<const std::uint32_t> prefixes, bool flit_mode,
                     Record& record);
/// Whichever of the forms in docs/decode.md it has.
void read_tlp_in_any_form(ByteView bytes, bool flit_mode, Record& record);

void read_cci(ByteView bytes, Record& record);

/// A CXL.cache or CXL.mem message. Its data may come later.
Record message_header(const wire::Message& message, const Record& flit);
void add_data(const wire::Message& message, Record& record);

/// A decoder of packets that owe nothing to one another.
class PacketDecoder final : public Decoder {
 public:
  using Read = void (*)(const intake::Unit& unit, const Context& context, Record& record);

  PacketDecoder(Read read, const Context& context) : read_{read}, context_{context} {}

  [[nodiscard]] std::unique_ptr<Decoder> clone() const override {
    return std::make_unique<PacketDecoder>(*this);
  }
  void take(const intake::Unit& unit, Record& record) override { read_(unit, context_, record); }

 private:
  Read read_;
  Context context_;
};

inline bool all_zero(ByteView bytes) {
  return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

inline std::uint32_t big_endian(ByteView bytes) { return __builtin_bswap32(load<std::uint32_t>(bytes)); }

/// The first 66 bytes, of which any that are missing count as zero.
inline wire::Flit68 flit68_of(ByteView bytes) {
  wire::Flit68 flit;
  const std::size_t payload = std::min(bytes.size(), flit.payload.size());
  std::ranges::copy(bytes.first(payload), flit.payload.begin());
  std::ranges::copy(bytes.subspan(payload, std::min(bytes.size() - payload, flit.crc.size())),
                    flit.crc.begin());
  return flit;
}

/// For a flit whose contents are not taken.
inline void set_aside(std::string_view kind, std::string_view text, Record& record) {
  record.kind = kind;
  if (!record.detailed) return;
  record.text = text;
  record.fields.text("kind", kind);
}

/// For bytes that cannot be what they should be.
inline void show_raw(ByteView bytes, std::string_view what, Record& record) {
  record.text = record.kind = what;
  if (record.detailed) record.fields.bytes("bytes", bytes);
}

}  // namespace flitlab::formats::decode
