#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/field.h"

namespace flitlab::wire {

/// A Routing ID: bus, device and function.
enum class Bdf : std::uint16_t {};

constexpr Bdf make_bdf(unsigned bus, unsigned device, unsigned function) {
  ensure(bus < 256 && device < 32 && function < 8, "a Routing ID fits its 16 bits");
  return static_cast<Bdf>(bus << 8U | device << 3U | function);
}
constexpr unsigned bus_of(Bdf id) { return static_cast<unsigned>(id) >> 8U; }
constexpr unsigned device_of(Bdf id) { return (static_cast<unsigned>(id) >> 3U) & 0x1FU; }
constexpr unsigned function_of(Bdf id) { return static_cast<unsigned>(id) & 0x7U; }
/// "05:00.1".
std::string to_string(Bdf id);

/// Headers are big-endian: bit 31 of a DWORD is the top bit of its first byte.
struct TlpField {
  std::size_t dword = 0;
  Field bits;
};

namespace tlp {
// Every header (PCIe 6.2 §2.2.1.1).
inline constexpr TlpField kFmt{0, {"Fmt", 29, 3}};
inline constexpr TlpField kType{0, {"Type", 24, 5}};
inline constexpr TlpField kTag9{0, {"T9", 23, 1}};
inline constexpr TlpField kTrafficClass{0, {"TC", 20, 3}};
inline constexpr TlpField kTag8{0, {"T8", 19, 1}};
inline constexpr TlpField kDigestPresent{0, {"TD", 15, 1}};
inline constexpr TlpField kPoisoned{0, {"EP", 14, 1}};
inline constexpr TlpField kAttr{0, {"Attr[1:0]", 12, 2}};
inline constexpr TlpField kLength{0, {"Length", 0, 10}};
// Requests (§2.2.7) and messages (§2.2.8).
inline constexpr TlpField kRequester{1, {"Requester ID", 16, 16}};
inline constexpr TlpField kTag{1, {"Tag", 8, 8}};
inline constexpr TlpField kLastBe{1, {"Last DW BE", 4, 4}};
inline constexpr TlpField kFirstBe{1, {"First DW BE", 0, 4}};
inline constexpr TlpField kTarget{2, {"Destination ID", 16, 16}};
inline constexpr TlpField kRegister{2, {"Register Number", 2, 10}};
inline constexpr TlpField kRouting{0, {"Routing", 24, 3}};
inline constexpr TlpField kMessageCode{1, {"Message Code", 0, 8}};
inline constexpr TlpField kVendorId{2, {"Vendor ID", 0, 16}};
// Completions (§2.2.9).
inline constexpr TlpField kCompleter{1, {"Completer ID", 16, 16}};
inline constexpr TlpField kStatus{1, {"Completion Status", 13, 3}};
inline constexpr TlpField kByteCount{1, {"Byte Count", 0, 12}};
inline constexpr TlpField kCompletionRequester{2, {"Requester ID", 16, 16}};
inline constexpr TlpField kCompletionTag{2, {"Tag", 8, 8}};
inline constexpr TlpField kLowerAddress{2, {"Lower Address", 0, 7}};
}  // namespace tlp

/// PCIe 6.2 Table 2-3.
enum class TlpKind : std::uint8_t {
  kMRd,
  kMRdLk,
  kMWr,
  kIoRd,
  kIoWr,
  kCfgRd0,
  kCfgWr0,
  kCfgRd1,
  kCfgWr1,
  kMsg,
  kMsgD,
  kCpl,
  kCplD,
  kCplLk,
  kCplDLk,
  kFetchAdd,
  kSwap,
  kCas,
  kDMWr,
  kReserved,
};
std::string_view name(TlpKind kind);

/// The three classes of flow control, numbered as in DLLPs.
enum class FcType : std::uint8_t { kPosted, kNonPosted, kCompletion };
inline constexpr std::array kFcTypes{FcType::kPosted, FcType::kNonPosted, FcType::kCompletion};
std::string_view name(FcType type);

enum class CompletionStatus : std::uint8_t {
  kSuccess = 0,
  kUnsupportedRequest = 1,
  kRequestRetry = 2,
  kCompleterAbort = 4,
};

/// A transaction layer packet, in the layout of Non-Flit Mode, which 68B flits use.
struct Tlp {
  std::vector<std::uint32_t> prefixes;
  std::array<std::uint32_t, 4> header{};  ///< The last is zero in a header of three DWORDs.
  std::vector<std::uint8_t> data;
  std::uint32_t digest = 0;  ///< The ECRC, on the wire if TD is set.

  [[nodiscard]] unsigned get(const TlpField& field) const {
    return static_cast<unsigned>(field.bits.get(header.at(field.dword)));
  }
  void set(const TlpField& field, std::uint64_t value) { field.bits.set(header.at(field.dword), value); }

  [[nodiscard]] TlpKind kind() const;
  [[nodiscard]] FcType fc_type() const;
  [[nodiscard]] bool is_config() const;
  [[nodiscard]] bool is_message() const;
  [[nodiscard]] bool is_completion() const { return fc_type() == FcType::kCompletion; }
  [[nodiscard]] bool has_data() const { return (get(tlp::kFmt) & 0b010U) != 0; }
  [[nodiscard]] std::size_t header_dwords() const { return (get(tlp::kFmt) & 0b001U) != 0 ? 4 : 3; }
  /// The DWORDs carried or asked for, 1 to 1024.
  [[nodiscard]] std::size_t length() const { return get(tlp::kLength) == 0 ? 1024 : get(tlp::kLength); }

  /// These two find their field in requests and completions alike.
  [[nodiscard]] Bdf requester() const;
  [[nodiscard]] unsigned tag() const;

  [[nodiscard]] std::uint64_t address() const;
  [[nodiscard]] Bdf target() const { return static_cast<Bdf>(get(tlp::kTarget)); }
  [[nodiscard]] unsigned config_offset() const { return 4 * get(tlp::kRegister); }
  [[nodiscard]] CompletionStatus status() const { return static_cast<CompletionStatus>(get(tlp::kStatus)); }
  /// Ones in the bytes of DWORD `index` that a request enables.
  [[nodiscard]] std::uint32_t enabled_bits(std::size_t index) const;
  /// DWORD `index` of the data, which is little-endian.
  [[nodiscard]] std::uint32_t dword(std::size_t index) const;

  bool operator==(const Tlp&) const = default;
};

/// Who asks, and under which tag.
struct TransactionId {
  Bdf requester{};
  std::uint8_t tag = 0;
};

/// Configuration requests start as Type 1. The last bridge on the way calls to_type0().
Tlp config_read(TransactionId id, Bdf target, unsigned offset);
Tlp config_write(TransactionId id, Bdf target, unsigned offset, std::uint32_t value,
                 unsigned byte_enables = 0xF);
Tlp to_type0(Tlp request);
Tlp memory_read(TransactionId id, std::uint64_t address, std::size_t dwords = 1);
Tlp memory_write(TransactionId id, std::uint64_t address, std::span<const std::uint32_t> dwords);
/// The one completion that answers all of `request`.
Tlp completion(const Tlp& request, Bdf completer, CompletionStatus status,
               std::span<const std::uint32_t> dwords = {});

std::vector<std::uint8_t> encode(const Tlp& packet);
/// An Error says what makes the bytes a Malformed TLP.
Expected<Tlp> decode_tlp(std::span<const std::uint8_t> bytes);
/// What `digest` must hold (PCIe 6.2 §2.7.1).
std::uint32_t ecrc(const Tlp& packet);

/// "CfgRd1 of 03:00.0 at 0x10, tag 7", for messages.
std::string describe(const Tlp& packet);

}  // namespace flitlab::wire
