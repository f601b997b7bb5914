#include "wire/tlp.h"

#include <zlib.h>

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/ids.h"

namespace flitlab::wire {
namespace {

using enum TlpKind;
using enum FcType;

/// What may stand in Fmt[0].
enum class Header : std::uint8_t { kThreeDwords, kFourDwords, kEither };

struct Encoding {
  TlpKind kind;
  std::string_view name;
  unsigned type;
  bool data;
  Header header;
  FcType fc_type;
};

constexpr unsigned kMessageType = 0b10000;  // The low three bits are the routing.
constexpr unsigned kPrefixFmt = 0b100;

/// PCIe 6.2 Table 2-3, in the order of TlpKind.
constexpr auto kEncodings = std::to_array<Encoding>({
    {kMRd, "MRd", 0b00000, false, Header::kEither, kNonPosted},
    {kMRdLk, "MRdLk", 0b00001, false, Header::kEither, kNonPosted},
    {kMWr, "MWr", 0b00000, true, Header::kEither, kPosted},
    {kIoRd, "IORd", 0b00010, false, Header::kThreeDwords, kNonPosted},
    {kIoWr, "IOWr", 0b00010, true, Header::kThreeDwords, kNonPosted},
    {kCfgRd0, "CfgRd0", 0b00100, false, Header::kThreeDwords, kNonPosted},
    {kCfgWr0, "CfgWr0", 0b00100, true, Header::kThreeDwords, kNonPosted},
    {kCfgRd1, "CfgRd1", 0b00101, false, Header::kThreeDwords, kNonPosted},
    {kCfgWr1, "CfgWr1", 0b00101, true, Header::kThreeDwords, kNonPosted},
    {kMsg, "Msg", kMessageType, false, Header::kFourDwords, kPosted},
    {kMsgD, "MsgD", kMessageType, true, Header::kFourDwords, kPosted},
    {kCpl, "Cpl", 0b01010, false, Header::kThreeDwords, kCompletion},
    {kCplD, "CplD", 0b01010, true, Header::kThreeDwords, kCompletion},
    {kCplLk, "CplLk", 0b01011, false, Header::kThreeDwords, kCompletion},
    {kCplDLk, "CplDLk", 0b01011, true, Header::kThreeDwords, kCompletion},
    {kFetchAdd, "FetchAdd", 0b01100, true, Header::kEither, kNonPosted},
    {kSwap, "Swap", 0b01101, true, Header::kEither, kNonPosted},
    {kCas, "CAS", 0b01110, true, Header::kEither, kNonPosted},
    {kDMWr, "DMWr", 0b11011, true, Header::kEither, kNonPosted},
    {kReserved, "reserved", 0, false, Header::kEither, kPosted},
});
static_assert(std::ranges::is_sorted(kEncodings, {}, &Encoding::kind) &&
              kEncodings.size() == raw(kReserved) + 1);

Tlp make(TlpKind kind, std::span<const std::uint32_t> dwords = {}) {
  const Encoding& encoding = kEncodings[raw(kind)];
  ensure(encoding.data != dwords.empty() && dwords.size() <= 1024, "a TLP has the data that its kind needs");
  Tlp packet;
  packet.set(tlp::kFmt, encoding.data ? 0b010 : 0b000);
  packet.set(tlp::kType, encoding.type);
  packet.set(tlp::kLength, dwords.size() % 1024);
  packet.data.resize(dwords.size_bytes());
  for (std::size_t i = 0; i < dwords.size(); ++i) store(std::span{packet.data}.subspan(4 * i), dwords[i]);
  return packet;
}

Tlp as_request(Tlp packet, TransactionId id, std::size_t dwords, unsigned first_be) {
  ensure(dwords >= 1 && dwords <= 1024, "a request is for 1 to 1024 DWORDs");
  packet.set(tlp::kLength, dwords % 1024);
  packet.set(tlp::kRequester, raw(id.requester));
  packet.set(tlp::kTag, id.tag);
  packet.set(tlp::kFirstBe, first_be);
  packet.set(tlp::kLastBe, dwords > 1 ? 0xF : 0);
  return packet;
}

Tlp to_register(Tlp packet, Bdf target, unsigned offset) {
  ensure(offset % 4 == 0, "a request names a whole DWORD");
  packet.set(tlp::kTarget, raw(target));
  packet.set(tlp::kRegister, offset / 4);
  return packet;
}

/// An address below 4 GiB must take the short header (§2.2.4.1).
Tlp to_address(Tlp packet, std::uint64_t address) {
  ensure(address % 4 == 0, "a request names a whole DWORD");
  if (address >> 32U != 0) {
    packet.set(tlp::kFmt, packet.get(tlp::kFmt) | 1U);
    packet.header[2] = static_cast<std::uint32_t>(address >> 32U);
  }
  packet.header[packet.header_dwords() - 1] = static_cast<std::uint32_t>(address);
  return packet;
}

/// Byte Count and Lower Address for all of a memory read (§2.3.1.1). No byte enabled counts as one byte.
void locate_read(const Tlp& request, Tlp& answer) {
  const unsigned first = std::max(request.get(tlp::kFirstBe), 1U);
  const unsigned last = request.length() == 1 ? first : request.get(tlp::kLastBe);
  const auto skipped = static_cast<unsigned>(std::countr_zero(first));
  const std::size_t end = 4 * (request.length() - 1) + static_cast<unsigned>(std::bit_width(last));
  answer.set(tlp::kByteCount, (end - skipped) % 4096);
  answer.set(tlp::kLowerAddress, (request.address() + skipped) % 128);
}

void append_big_endian(std::vector<std::uint8_t>& bytes, std::uint32_t dword) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes.push_back(static_cast<std::uint8_t>(dword >> shift));
}

std::uint32_t take_big_endian(std::span<const std::uint8_t>& bytes) {
  const std::uint32_t dword = __builtin_bswap32(load<std::uint32_t>(bytes));
  bytes = bytes.subspan(4);
  return dword;
}

}  // namespace

std::string to_string(Bdf id) {
  return fmt::format("{:02x}:{:02x}.{}", bus_of(id), device_of(id), function_of(id));
}

std::string_view name(TlpKind kind) { return kEncodings[raw(kind)].name; }

std::string_view name(FcType type) {
  constexpr std::array<std::string_view, 3> kNames{"posted", "non-posted", "completion"};
  return kNames[raw(type)];
}

TlpKind Tlp::kind() const {
  if (get(tlp::kFmt) >= kPrefixFmt) return kReserved;
  const unsigned type = (get(tlp::kType) & ~0b111U) == kMessageType ? kMessageType : get(tlp::kType);
  const Header size = header_dwords() == 4 ? Header::kFourDwords : Header::kThreeDwords;
  const auto* row = std::ranges::find_if(kEncodings, [&](const Encoding& e) {
    return e.type == type && e.data == has_data() && (e.header == size || e.header == Header::kEither);
  });
  return row == kEncodings.end() ? kReserved : row->kind;
}

FcType Tlp::fc_type() const { return kEncodings[raw(kind())].fc_type; }
bool Tlp::is_config() const { return kind() >= kCfgRd0 && kind() <= kCfgWr1; }
bool Tlp::is_message() const { return kind() == kMsg || kind() == kMsgD; }

Bdf Tlp::requester() const {
  return static_cast<Bdf>(get(is_completion() ? tlp::kCompletionRequester : tlp::kRequester));
}

unsigned Tlp::tag() const {
  return get(tlp::kTag9) << 9U | get(tlp::kTag8) << 8U |
         get(is_completion() ? tlp::kCompletionTag : tlp::kTag);
}

std::uint64_t Tlp::address() const {
  const std::uint64_t high = header_dwords() == 4 ? header[2] : 0;
  return high << 32U | (header[header_dwords() - 1] & ~3U);
}

std::uint32_t Tlp::enabled_bits(std::size_t index) const {
  const unsigned enables = index == 0 ? get(tlp::kFirstBe) : index + 1 == length() ? get(tlp::kLastBe) : 0xF;
  std::uint32_t bits = 0;
  for (unsigned byte = 0; byte < 4; ++byte) bits |= ((enables >> byte) & 1U) * (0xFFU << (8 * byte));
  return bits;
}

std::uint32_t Tlp::dword(std::size_t index) const {
  ensure(4 * index < data.size(), "a TLP carries the DWORD that is read");
  return load<std::uint32_t>(std::span{data}.subspan(4 * index));
}

Tlp config_read(TransactionId id, Bdf target, unsigned offset) {
  return to_register(as_request(make(kCfgRd1), id, 1, 0xF), target, offset);
}

Tlp config_write(TransactionId id, Bdf target, unsigned offset, std::uint32_t value, unsigned byte_enables) {
  return to_register(as_request(make(kCfgWr1, {&value, 1}), id, 1, byte_enables), target, offset);
}

Tlp to_type0(Tlp request) {
  ensure(request.is_config(), "only a configuration request has a Type 0");
  request.set(tlp::kType, kEncodings[raw(kCfgRd0)].type);
  return request;
}

Tlp memory_read(TransactionId id, std::uint64_t address, std::size_t dwords) {
  return to_address(as_request(make(kMRd), id, dwords, 0xF), address);
}

Tlp memory_write(TransactionId id, std::uint64_t address, std::span<const std::uint32_t> dwords) {
  return to_address(as_request(make(kMWr, dwords), id, dwords.size(), 0xF), address);
}

Tlp completion(const Tlp& request, Bdf completer, CompletionStatus status,
               std::span<const std::uint32_t> dwords) {
  const bool locked = request.kind() == kMRdLk;
  Tlp answer = make(dwords.empty() ? (locked ? kCplLk : kCpl) : (locked ? kCplDLk : kCplD), dwords);
  for (const TlpField& echoed : {tlp::kTrafficClass, tlp::kAttr, tlp::kTag8, tlp::kTag9}) {
    answer.set(echoed, request.get(echoed));
  }
  answer.set(tlp::kCompleter, raw(completer));
  answer.set(tlp::kStatus, raw(status));
  answer.set(tlp::kByteCount, 4);
  answer.set(tlp::kCompletionRequester, request.get(tlp::kRequester));
  answer.set(tlp::kCompletionTag, request.get(tlp::kTag));
  if (locked || request.kind() == kMRd) locate_read(request, answer);
  return answer;
}

std::vector<std::uint8_t> encode(const Tlp& packet) {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(4 * (packet.prefixes.size() + 5) + packet.data.size());
  for (const std::uint32_t prefix : packet.prefixes) append_big_endian(bytes, prefix);
  for (std::size_t i = 0; i < packet.header_dwords(); ++i) append_big_endian(bytes, packet.header[i]);
  bytes.insert(bytes.end(), packet.data.begin(), packet.data.end());
  if (packet.get(tlp::kDigestPresent) != 0) append_big_endian(bytes, __builtin_bswap32(packet.digest));
  return bytes;
}

Expected<Tlp> decode_tlp(std::span<const std::uint8_t> bytes) {
  Tlp packet;
  while (bytes.size() >= 4 && unsigned{bytes[0]} >> 5U == kPrefixFmt)
    packet.prefixes.push_back(take_big_endian(bytes));
  if (bytes.size() < 12) return fail({}, "{} bytes are too few for a header", bytes.size());

  packet.header[0] = take_big_endian(bytes);
  if (packet.kind() == kReserved) {
    return fail({}, "Fmt {:03b}b with Type {:05b}b is reserved", packet.get(tlp::kFmt),
                packet.get(tlp::kType));
  }
  const std::size_t data_bytes = packet.has_data() ? 4 * packet.length() : 0;
  const std::size_t total = 4 * (packet.header_dwords() + packet.get(tlp::kDigestPresent)) + data_bytes;
  if (4 + bytes.size() != total) {
    return fail({}, "the header of this {} calls for {} bytes, but there are {}", name(packet.kind()), total,
                4 + bytes.size());
  }

  for (std::size_t i = 1; i < packet.header_dwords(); ++i) packet.header[i] = take_big_endian(bytes);
  const auto data = bytes.first(data_bytes);
  packet.data.assign(data.begin(), data.end());
  if (bytes.size() > data_bytes) packet.digest = load<std::uint32_t>(bytes.subspan(data_bytes));
  return packet;
}

std::uint32_t ecrc(const Tlp& packet) {
  constexpr Field kEndToEnd{.name = "Type[4]", .lsb = 28, .width = 1};
  Tlp covered = packet;
  std::erase_if(covered.prefixes, [&](std::uint32_t prefix) { return kEndToEnd.get(prefix) == 0; });
  // The two bits that may change on the way count as ones.
  covered.set(tlp::kType, covered.get(tlp::kType) | 1U);
  covered.set(tlp::kPoisoned, 1);
  covered.set(tlp::kDigestPresent, 1);
  const std::vector<std::uint8_t> bytes = encode(covered);
  return static_cast<std::uint32_t>(crc32_z(0, bytes.data(), bytes.size() - sizeof covered.digest));
}

std::string describe(const Tlp& packet) {
  const std::string_view kind = name(packet.kind());
  if (packet.is_config()) {
    return fmt::format("{} of {} at {:#x}, tag {}", kind, to_string(packet.target()), packet.config_offset(),
                       packet.tag());
  }
  if (packet.is_completion()) {
    return fmt::format("{} for {}, tag {}", kind, to_string(packet.requester()), packet.tag());
  }
  if (packet.is_message()) {
    return fmt::format("{} {:#04x} from {}", kind, packet.get(tlp::kMessageCode),
                       to_string(packet.requester()));
  }
  return fmt::format("{} of {} bytes at {:#x}, tag {}", kind, 4 * packet.length(), packet.address(),
                     packet.tag());
}

}  // namespace flitlab::wire
