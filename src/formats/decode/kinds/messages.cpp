// CXL.cache and CXL.mem messages, in flits of either size.

#include <array>

#include "formats/decode/kinds/packets.h"
#include "wire/cache.h"

namespace flitlab::formats::decode {
namespace {

using wire::Channel;

constexpr auto kGoStates = std::to_array<Named>({{raw(wire::Mesi::kShared), "S"},
                                                 {raw(wire::Mesi::kExclusive), "E"},
                                                 {raw(wire::Mesi::kInvalid), "I"},
                                                 {raw(wire::Mesi::kError), "Err"},
                                                 {raw(wire::Mesi::kModified), "M"}});

bool is_go(const wire::Message& message) {
  return message.channel == Channel::kH2dRsp && h2d_opcode(message) == wire::H2dRsp::kGo;
}

/// CXL 2.0 Tables 16 and 31 to 33.
void judge_encodings(const wire::Message& message, Record& record) {
  if (is_go(message) && name_of(kGoStates, raw(granted(message))).empty())
    record.warn("state {:X}h of a GO is reserved", raw(granted(message)));
  if (!is_mem(message.channel)) return;
  const bool request = direction(message.channel) == Direction::kDown;
  const std::uint64_t meta = message.get(request ? wire::m2s::kMetaField : wire::s2m::kMetaField);
  if (meta != wire::kMeta0State && meta != wire::kMetaFieldNoOp)
    record.warn("MetaField {:02b}b is reserved", meta);
  if (request && message.get(wire::m2s::kSnpType) > raw(wire::SnpType::kInv))
    record.warn("SnpType {:03b}b is reserved", message.get(wire::m2s::kSnpType));
}

void show_header(const wire::Message& message, Record& record) {
  record.text = fmt::format("{}{}{}", record.group, record.kind.empty() ? "" : " ", record.kind);
  if (is_go(message)) record.text += fmt::format("-{}", name_of(kGoStates, raw(granted(message))));
  record.fields.text("channel", record.group);
  for (const Field& field : layout(message.channel)) {
    const std::uint64_t value = message.get(field);
    if (field.name == "opcode") {
      record.fields.text(field.name, record.kind);
    } else if (field.name == "address") {
      record.fields.hex(field.name, value << (wire::kAddressBits - field.width));
    } else {
      record.fields.number(field.name, value);
    }
    if (field.name == "poison" && value != 0) record.text += ", poisoned";
  }
}

}  // namespace

Record message_header(const wire::Message& message, const Record& flit) {
  Record record = flit.part();
  record.group = name(message.channel);
  if (credit_class(message.channel) != wire::kCacheData) {
    record.kind = opcode_name(message);
    if (record.kind.empty()) {
      record.kind = "reserved";
      record.error("{} opcode {:X}h is reserved", record.group, message.get(layout(message.channel).front()));
    }
  }
  judge_encodings(message, record);
  if (record.detailed) show_header(message, record);
  return record;
}

void add_data(const wire::Message& message, Record& record) {
  record.fields.bytes("data", ByteView{message.data}.first(message.data_chunks() * wire::kChunkBytes));
  if (message.has_byte_enable) record.fields.hex("byte_enable", message.byte_enable, 16);
}

}  // namespace flitlab::formats::decode
