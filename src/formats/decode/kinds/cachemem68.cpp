#include "formats/decode/kinds/cachemem68.h"

#include <algorithm>
#include <utility>

#include "base/rules/cachemem.h"
#include "formats/decode/kinds/footing.h"
#include "formats/decode/kinds/packets.h"
#include "wire/header68.h"

namespace flitlab::formats::decode {
namespace {

namespace header68 = wire::header68;
using ControlKind = wire::Control68::Kind;

/// Beyond this many, messages no longer wait for one whose data is late.
constexpr std::size_t kMostWaiting = 4096;

const wire::SlotFormat& format_of(Direction way, std::uint32_t header, std::size_t slot) {
  return wire::slot_formats(way, slot)[header68::kSlot[slot].get(header)];
}

}  // namespace

void CacheMem68::find_footing(std::span<const wire::Payload> flits, Record& record) {
  const Footing footing = decode::find_footing(way_, flits);
  tell(footing, way_, record);
  unpacker_.resume(footing.owed);
  unclaimed_ = unclaimed_messages(footing.owed);
  footed_ = true;
}

void CacheMem68::lose(Record& record) {
  tell_still_owed(unpacker_.rollover(), record);
  for (Waiting& waiting : waiting_) {
    if (!std::exchange(waiting.lacks_data, false)) continue;
    waiting.message.text += ", without its data";
    waiting.message.fields.truth("incomplete", true);
  }
  release(record);
  *this = CacheMem68{way_};
}

void CacheMem68::show_credits(std::uint32_t header, Node& out) const {
  for (const Field& field : {header68::kReqCrd, header68::kDataCrd, header68::kRspCrd})
    out.number(field.name, field.get(header));
  Node& credits = out.object("credits");
  for (const header68::CreditField& returned : header68::credit_fields(opposite(way_))) {
    const std::uint64_t bits = returned.field.get(header);
    const bool mem = header68::kCreditIsMem.get(bits) != 0;
    if (header68::credits_in(bits) == 0 || (mem && !returned.has_mem)) continue;
    credits.number(name(wire::channel_of(opposite(way_), mem ? returned.mem : returned.cache)),
                   header68::credits_in(bits));
  }
}

void CacheMem68::show(const wire::Payload& flit, bool all_data, Record& record) const {
  const std::uint32_t header = header68::of(flit);
  record.kind = all_data ? "all_data" : header68::kType.get(header) != 0 ? "control" : "protocol";
  if (!record.detailed) return;
  Node& out = record.fields;
  out.text("kind", record.kind);
  record.text = all_data ? "all-data flit" : fmt::format("{} flit", record.kind);
  if (all_data) return;
  if (header68::kType.get(header) != 0) {
    if (wire::decode_control68(flit).kind != ControlKind::kLlcrd) return;
    out.number(header68::kAk.name, header68::kAk.get(header));
  } else {
    Node& slots = out.list("slots");
    for (std::size_t slot = 0; slot < wire::kSlots; ++slot)
      slots.text({}, fmt::format("{}{}", slot == 0 ? 'H' : 'G', header68::kSlot[slot].get(header)));
    for (const Field& field : {header68::kAk, header68::kBe, header68::kSz})
      out.number(field.name, field.get(header));
  }
  show_credits(header, out);
}

void CacheMem68::take_control(const wire::Payload& flit, Record& record) {
  show(flit, false, record);
  const wire::Control68 control = wire::decode_control68(flit);
  Record message = record.part();
  message.group = "LLCTRL";
  message.kind = name(control.kind);
  if (message.kind.empty()) {
    message.kind = "reserved";
    record.error("LLCTRL {:X}h with SubType {:X}h is reserved, or belongs to link encryption",
                 raw(control.kind) % 16, raw(control.kind) / 16);
  } else if (!wire::static_bits_hold(flit)) {
    record.broke(rules::kStaticBits);
  }
  if (message.detailed) {
    message.text = message.kind;
    message.fields.text("channel", message.group);
    message.fields.text("opcode", message.kind);
    for (const Field& field : layout(control.kind))
      message.fields.number(field.name, field.get(control.payload));
    for (const Field& field : {header68::kReqCrd, header68::kDataCrd, header68::kRspCrd}) {
      if (control.kind == ControlKind::kLlcrd) message.fields.number(field.name, field.get(control.credits));
    }
  }
  pass(std::move(message), record);
}

void CacheMem68::take_headers(const wire::Payload& flit, Record& record) {
  const std::uint32_t header = header68::of(flit);
  wire::Message found;
  for (std::size_t slot = 0; slot < wire::kSlots; ++slot) {
    const Uint128 bits = wire::load_slot(flit, slot);
    for (const wire::Place& place : format_of(way_, header, slot).places()) {
      if (!place.occupied(bits)) continue;
      found.channel = place.channel;
      found.header = place.extract(bits);
      Record message = message_header(found, record);
      if (record.detailed && carries_data(place.channel)) {
        record.answer_for(message);
        waiting_.push_back({std::move(message), true});
      } else {
        pass(std::move(message), record);
      }
    }
  }
}

void CacheMem68::take(const wire::Payload& flit, Record& record) {
  const bool all_data = expects_all_data();
  show(flit, all_data, record);
  if (!all_data) take_headers(flit, record);
  const Rule* const broken = unpacker_.unpack(flit, unpacked_);
  if (broken != nullptr) record.broke(*broken);
  if (broken == &rules::kDataSlot) {
    lose(record);
    return;
  }
  for (; !unpacked_.empty(); unpacked_.pop()) {
    if (!carries_data(unpacked_.front().channel)) continue;
    if (unclaimed_ > 0) {
      --unclaimed_;
      continue;
    }
    const auto owner = std::ranges::find(waiting_, true, &Waiting::lacks_data);
    if (owner == waiting_.end()) continue;
    add_data(unpacked_.front(), owner->message);
    owner->lacks_data = false;
  }
  release(record);
}

void CacheMem68::pass(Record message, Record& record) {
  if (waiting_.empty() || waiting_.size() >= kMostWaiting) {
    record.add_message(std::move(message));
    return;
  }
  record.answer_for(message);
  waiting_.push_back({std::move(message)});
}

void CacheMem68::release(Record& record) {
  for (; !waiting_.empty() && !waiting_.front().lacks_data; waiting_.pop_front())
    record.add_message(std::move(waiting_.front().message));
}

}  // namespace flitlab::formats::decode
