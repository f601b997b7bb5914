// The fields of a TLP, and what makes it malformed.

#include "formats/decode/kinds/tlp.h"

#include <array>

#include "wire/flit_tlp_fields.h"
#include "wire/ld_id.h"
#include "wire/mctp_vdm.h"
#include "wire/tlp_message.h"

namespace flitlab::formats::decode {
namespace {

namespace tlp = wire::tlp;
using wire::Tlp;
using wire::TlpKind;

constexpr unsigned kVendorDefinedType0 = 0x7E;

/// PCIe 6.2 §2.2.8, and chapter 10 for address translation.
constexpr auto kMessageCodes = std::to_array<Named>({
    {0x00, "Unlock"},
    {0x01, "Invalidate Request"},
    {0x02, "Invalidate Completion"},
    {0x04, "Page Request"},
    {0x05, "PRG Response"},
    {0x10, "LTR"},
    {0x12, "OBFF"},
    {0x14, "PM_Active_State_Nak"},
    {0x18, "PM_PME"},
    {raw(wire::MessageCode::kPmeTurnOff), "PME_Turn_Off"},
    {raw(wire::MessageCode::kPmeToAck), "PME_TO_Ack"},
    {0x20, "Assert_INTA"},
    {0x21, "Assert_INTB"},
    {0x22, "Assert_INTC"},
    {0x23, "Assert_INTD"},
    {0x24, "Deassert_INTA"},
    {0x25, "Deassert_INTB"},
    {0x26, "Deassert_INTC"},
    {0x27, "Deassert_INTD"},
    {raw(wire::MessageCode::kErrCor), "ERR_COR"},
    {raw(wire::MessageCode::kErrNonfatal), "ERR_NONFATAL"},
    {raw(wire::MessageCode::kErrFatal), "ERR_FATAL"},
    {0x50, "Set_Slot_Power_Limit"},
    {0x52, "PTM Request"},
    {0x53, "PTM Response"},
    {0x54, "IDE Sync"},
    {0x55, "IDE Fail"},
    {kVendorDefinedType0, "Vendor_Defined Type 0"},
    {raw(wire::MessageCode::kVendorDefinedType1), "Vendor_Defined Type 1"},
});

constexpr auto kCompletionStatuses =
    std::to_array<Named>({{raw(wire::CompletionStatus::kSuccess), "Successful Completion"},
                          {raw(wire::CompletionStatus::kUnsupportedRequest), "Unsupported Request"},
                          {raw(wire::CompletionStatus::kRequestRetry), "Request Retry Status"},
                          {raw(wire::CompletionStatus::kCompleterAbort), "Completer Abort"}});

/// §2.2.5, §2.2.7.
void judge_request(const Tlp& packet, Record& record) {
  const TlpKind kind = packet.kind();
  if (!tlp::is_memory(kind) && packet.length() != 1)
    record.error("a {} has Length 1, not {}", name(kind), packet.length());
  if (!tlp::is_memory(kind) && (packet.get(tlp::kTrafficClass) != 0 || packet.get(tlp::kAttr) != 0))
    record.error("a {} has TC 0 and Attr 0", name(kind));
  // With TH set, a read keeps a steering tag where its byte enables would be.
  if (!tlp::is_atomic(kind) && (packet.get(tlp::kHints) == 0 || packet.has_data())) {
    if (packet.length() == 1 && packet.get(tlp::kLastBe) != 0)
      record.error("a request of one DWORD has Last DW BE 0000b, not {:04b}b", packet.get(tlp::kLastBe));
    if (packet.length() > 1 && (packet.get(tlp::kFirstBe) == 0 || packet.get(tlp::kLastBe) == 0))
      record.error("a request of {} DWORDs must enable a byte of its first and of its last", packet.length());
  }
  if (!tlp::is_memory(kind) || packet.get(tlp::kAddressType) == tlp::kTranslationRequest) return;
  if (packet.address() % 4096 + 4 * packet.length() > 4096)
    record.error("{} bytes at {:#x} cross a 4 KiB boundary", 4 * packet.length(), packet.address());
  if (packet.header_dwords() == 4 && packet.address() >> 32U == 0)
    record.warn("an address below 4 GiB must have a header of three DWORDs");
}

void show_message(const Tlp& packet, Record& record) {
  const unsigned code = packet.get(tlp::kMessageCode);
  const std::string_view title = name_of(kMessageCodes, code);
  Node& out = record.fields;
  out.number("routing", packet.get(tlp::kRouting));
  out.hex("message_code", code, 2);
  out.text("message", title.empty() ? "reserved" : title);
  if (routing_of(packet) == wire::Routing::kById) out.text("target", to_string(packet.target()));
  if (routing_of(packet) == wire::Routing::kByAddress) out.hex("address", packet.address());
  if (code == kVendorDefinedType0 || is_message(packet, wire::MessageCode::kVendorDefinedType1))
    out.hex("vendor_id", packet.get(tlp::kVendorId), 4);
  out.text("bytes_8_to_15", fmt::format("{:08x}{:08x}", packet.header[2], packet.header[3]));
  record.text = fmt::format("{} message from {}",
                            wire::mctp::is_vdm(packet) ? "MCTP"
                            : title.empty()            ? "reserved"
                                                       : title,
                            to_string(packet.requester()));
}

void show_completion(const Tlp& packet, Record& record) {
  Node& out = record.fields;
  const std::string completer = to_string(static_cast<wire::Bdf>(packet.get(tlp::kCompleter)));
  const std::string_view status = name_of(kCompletionStatuses, packet.get(tlp::kStatus));
  out.text("completer", completer);
  out.number("status", packet.get(tlp::kStatus));
  out.number("byte_count", packet.get(tlp::kByteCount));
  out.number("lower_address", packet.get(tlp::kLowerAddress));
  record.text = fmt::format("{}, from {}: {}", describe(packet), completer,
                            status.empty() ? "reserved status" : status);
}

void show_request(const Tlp& packet, Record& record) {
  Node& out = record.fields;
  out.number("last_be", packet.get(tlp::kLastBe));
  out.number("first_be", packet.get(tlp::kFirstBe));
  if (packet.is_config()) {
    out.text("target", to_string(packet.target()));
    out.hex("register", packet.config_offset());
  } else {
    out.hex("address", packet.address());
  }
  record.text = fmt::format("{}, from {}", describe(packet), to_string(packet.requester()));
}

void show_prefixes(const Tlp& packet, Node& out) {
  if (packet.prefixes.empty()) return;
  Node& list = out.list("prefixes");
  for (const std::uint32_t prefix : packet.prefixes) {
    Node& entry = list.object({});
    entry.hex("prefix", prefix, 8);
    const std::uint64_t type = wire::ld_prefix::kType.get(prefix);
    if (type == wire::ld_prefix::kVendPrefixL0) entry.number("ld_id", wire::ld_prefix::kLdId.get(prefix));
    if (type == tlp::kPasidPrefix) entry.number("pasid", tlp::kPrefixPasid.get(prefix));
  }
}

}  // namespace

void judge_tlp(const Tlp& packet, Record& record) {
  record.kind = name(packet.kind());
  if (packet.get(tlp::kPoisoned) != 0) record.warn("EP is set: its data is poisoned");
  if (packet.is_message()) {
    if (name_of(kMessageCodes, packet.get(tlp::kMessageCode)).empty())
      record.warn("message code {:02X}h is reserved", packet.get(tlp::kMessageCode));
    if (routing_of(packet) > wire::Routing::kGathered)
      record.warn("routing {:03b}b is reserved", packet.get(tlp::kRouting));
  } else if (!packet.is_completion()) {
    judge_request(packet, record);
  } else if (name_of(kCompletionStatuses, packet.get(tlp::kStatus)).empty()) {
    record.warn("completion status {:03b}b is reserved, and counts as Unsupported Request",
                packet.get(tlp::kStatus));
  }
}

void show_tlp(const Tlp& packet, Record& record) {
  Node& out = record.fields;
  out.text("kind", name(packet.kind()));
  out.number("fmt", packet.get(tlp::kFmt));
  out.number("type", packet.get(tlp::kType));
  out.number("header_dw", packet.header_dwords());
  out.number("tc", packet.get(tlp::kTrafficClass));
  out.number("td", packet.get(tlp::kDigestPresent));
  out.number("ep", packet.get(tlp::kPoisoned));
  out.number("attr", packet.get(tlp::kAttr2) << 2U | packet.get(tlp::kAttr));
  out.number("th", packet.get(tlp::kHints));
  out.number("at", packet.get(tlp::kAddressType));
  out.number("length", packet.get(tlp::kLength));
  out.text("requester", to_string(packet.requester()));
  out.number("tag", packet.tag());
  if (packet.is_message()) {
    show_message(packet, record);
  } else if (packet.is_completion()) {
    show_completion(packet, record);
  } else {
    show_request(packet, record);
  }
  if (packet.get(tlp::kPoisoned) != 0) record.text.insert(0, "poisoned ");
  show_prefixes(packet, out);
  if (!packet.data.empty()) out.bytes("data", packet.data);
}

}  // namespace flitlab::formats::decode
