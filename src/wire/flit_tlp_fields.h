#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/field.h"
#include "wire/tlp.h"

// The fields that translation moves between the two layouts of a TLP. Bit 31 is the top bit of a DWORD's
// first byte.

namespace flitlab::wire {

namespace flit_tlp {
// DWORD 0 of the header base (PCIe 6.2 Figure 2-6).
inline constexpr Field kType{"Type", 24, 8};
inline constexpr Field kTc{"TC", 21, 3};
inline constexpr Field kOhcE{"OHC[4:3]", 19, 2};
inline constexpr Field kOhcC{"OHC[2]", 18, 1};
inline constexpr Field kOhcB{"OHC[1]", 17, 1};
inline constexpr Field kOhcA{"OHC[0]", 16, 1};
inline constexpr Field kTs{"TS", 13, 3};
inline constexpr Field kAttr2{"Attr[2]", 12, 1};
inline constexpr Field kAttr{"Attr[1:0]", 10, 2};
inline constexpr Field kLength{"Length", 0, 10};
// DWORD 1 (Figures 2-45 to 2-50, 2-82).
inline constexpr Field kId{"Requester ID or Completer ID", 16, 16};
inline constexpr Field kEp{"EP", 15, 1};
inline constexpr Field kLowerAddress6{"LA[6]", 14, 1};
inline constexpr Field kTag{"Tag", 0, 14};
inline constexpr Field kMessageBits{"Byte 6 bits 6:0, and Message Code", 0, 15};
// DWORD 2 of a completion.
inline constexpr Field kLowerAddress5To2{"LA[5:2]", 12, 4};
inline constexpr Field kByteCount{"Byte Count", 0, 12};
/// The low bits of an address: AT here, and PH or NW in Non-Flit Mode.
inline constexpr Field kAddressLow{"AT", 0, 2};

// OHC-A1 to A3 (Figures 2-7 to 2-9).
inline constexpr Field kNw{"NW", 31, 1};
inline constexpr Field kPv{"PV", 30, 1};
inline constexpr Field kPmrEr{"PMR and ER", 28, 2};
inline constexpr Field kPasid{"PASID", 8, 20};
inline constexpr Field kByteEnables{"Last DW BE and First DW BE", 0, 8};
// OHC-A4 (Figure 2-10).
inline constexpr Field kA4PasidMiddle{"PASID[15:8]", 16, 8};
inline constexpr Field kA4Pv{"PV", 14, 1};
inline constexpr Field kA4PasidHigh{"PASID[19:16]", 8, 4};
inline constexpr Field kA4PasidLow{"PASID[7:0]", 0, 8};
// OHC-A5 (Figure 2-11).
inline constexpr Field kLowerAddress1To0{"LA[1:0]", 3, 2};
inline constexpr Field kStatus{"Completion Status", 0, 3};
// OHC-B (Figure 2-12).
inline constexpr Field kStHigh{"ST[15:8]", 16, 8};
inline constexpr Field kStLow{"ST[7:0]", 8, 8};
inline constexpr Field kPh{"PH", 6, 2};
inline constexpr Field kHv{"HV", 4, 2};
inline constexpr Field kAmaAv{"AMA and AV", 0, 4};
// OHC-C (§2.2.1.2).
inline constexpr Field kSubStream{"Sub-Stream", 4, 3};
inline constexpr unsigned kNotIde = 0b111;
// OHC-E (§2.2.11).
inline constexpr Field kEntryFormat{"Format", 28, 4};
inline constexpr unsigned kEndToEndPrefixEntry = 1;

inline constexpr unsigned kTsEcrc = 1;
/// The one Type that differs from Fmt and Type: theirs for this request is NOP's here.
inline constexpr unsigned kMRd32 = 0x03;
inline constexpr unsigned kFlitModePrefix = 0x8D;

/// Over a TLP without its local prefixes and trailer (§2.7.1).
std::uint32_t ecrc(std::span<const std::uint8_t> bytes);
}  // namespace flit_tlp

// What only translation needs of Non-Flit Mode.
namespace tlp {
inline constexpr TlpField kFmtAndType{0, {"Fmt and Type", 24, 8}};
inline constexpr TlpField kAttr2{0, {"Attr[2]", 18, 1}};
inline constexpr TlpField kHints{0, {"TH", 16, 1}};
inline constexpr TlpField kAddressType{0, {"AT", 10, 2}};
inline constexpr TlpField kByteEnables{1, {"Last DW BE and First DW BE", 0, 8}};
inline constexpr unsigned kTranslationRequest = 1;  ///< An AT.
inline constexpr unsigned kRoutedById = 2;          ///< A Routing.

// Prefixes, by their first byte (§2.2.10, §2.2.7.1.1, §6.20.2.1).
inline constexpr unsigned kTphPrefix = 0x90;
inline constexpr unsigned kPasidPrefix = 0x91;
inline constexpr unsigned kIdePrefix = 0x92;
inline constexpr Field kPrefixStHigh{"ST[15:8]", 16, 8};
inline constexpr Field kPrefixAmaAv{"AMA and AV", 12, 4};
inline constexpr Field kPrefixPmrEr{"PMR and ER", 22, 2};
inline constexpr Field kPrefixPasid{"PASID", 0, 20};

constexpr bool is_atomic(TlpKind kind) { return kind >= TlpKind::kFetchAdd && kind <= TlpKind::kCas; }
constexpr bool is_memory(TlpKind kind) {
  return kind <= TlpKind::kMWr || is_atomic(kind) || kind == TlpKind::kDMWr;
}

/// Those of a memory request that does not spell them out (§2.2.5.2).
inline unsigned implied_byte_enables(const Tlp& request) {
  if (is_atomic(request.kind())) return 0;
  return request.length() == 1 ? 0x0F : 0xFF;
}
/// Where a memory request with TH set keeps ST[7:0].
constexpr const TlpField& steering_tag(TlpKind kind) { return kind == TlpKind::kMWr ? kTag : kByteEnables; }
}  // namespace tlp

}  // namespace flitlab::wire
