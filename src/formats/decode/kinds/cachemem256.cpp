#include "formats/decode/kinds/cachemem256.h"

#include <array>
#include <utility>

#include "base/rules/cachemem.h"
#include "formats/decode/kinds/footing.h"
#include "formats/decode/kinds/packets.h"
#include "wire/message_fields.h"

namespace flitlab::formats::decode {
namespace {

namespace crd = wire::crd;

void take_control256(const wire::Control256& control, Record& record) {
  using enum wire::Control256::Kind;
  constexpr auto kNames = std::to_array<Named>({{raw(kIdeIdle), "IDE.Idle"},
                                                {raw(kIdeStart), "IDE.Start"},
                                                {raw(kIdeTmac), "IDE.TMAC"},
                                                {raw(kIdeMac), "IDE.MAC"},
                                                {raw(kIdeStop), "IDE.Stop"},
                                                {raw(kViral), "Viral"},
                                                {raw(kPoison), "Poison"},
                                                {raw(kInitParam), "INIT.Param"}});
  Record message = record.part();
  message.group = "LLCTRL";
  message.kind = name_of(kNames, raw(control.kind));
  if (message.kind.empty()) {
    message.kind = "reserved";
    record.broke(rules::kControlType256);
  }
  message.text = message.kind;
  message.fields.text("channel", message.group);
  message.fields.text("opcode", message.kind);
  message.fields.number("payload", control.payload);
  record.add_message(std::move(message));
}

}  // namespace

void CacheMem256::find_footing(wire::Layout256 layout, std::span<const wire::Flit256> flits, Record& record) {
  const Footing footing = decode::find_footing(way_, layout, flits);
  tell(footing, way_, record);
  unpacker_.emplace(way_, layout).resume(footing.owed);
  unclaimed_ = unclaimed_messages(footing.owed);
}

void CacheMem256::lose(Record& record) {
  if (unpacker_) tell_still_owed(unpacker_->rollover(), record);
  unpacker_.reset();
}

void CacheMem256::take_credits(std::uint16_t field, Record& record) const {
  const Direction served = opposite(way_);
  Node credits;
  for (const crd::Part& part : crd::kParts[raw(served)]) {
    const auto code = static_cast<unsigned>(part.bits.get(field));
    if (code == 0 || (code == crd::kEmpty && part.bits.lsb == 0)) continue;
    const unsigned index = (code & ~crd::kMem) - crd::kFirstCode[raw(served)];
    if (index >= crd::kCounts.size()) {
      record.broke(rules::kCreditCode);
    } else if (record.detailed) {
      credits.number(wire::class_name(served, (code & crd::kMem) != 0 ? part.mem : part.cache),
                     crd::kCounts[index]);
    }
  }
  if (record.detailed) record.fields.adopt("credits", std::move(credits));
}

void CacheMem256::take_back_invalidate(Uint128 header, Record& record) const {
  namespace bi = wire::positions256::bi;
  Record message = record.part();
  message.text = message.group = wire::class_name(way_, wire::kBackInvalidate);
  message.fields.text("channel", message.group);
  for (const Field& field : {bi::kOpcode, bi::kBiId, bi::kBiTag})
    message.fields.number(field.name, field.get(header));
  if (way_ == Direction::kUp) {
    message.fields.hex(bi::kAddress.name, bi::kAddress.get(header) * kLineBytes);
  } else {
    message.fields.number(bi::kLowAddr.name, bi::kLowAddr.get(header));
  }
  record.add_message(std::move(message));
}

void CacheMem256::take(const wire::Flit256& flit, wire::Layout256 layout, Record& record) {
  take_credits(crd::of(flit, layout), record);
  const wire::Unpacker256::Found found = unpacker_->unpack(flit, wire::Part256::kWhole);
  if (found.broken != nullptr) record.broke(*found.broken);
  for (Ring<wire::Message>& messages = unpacker_->messages(); !messages.empty(); messages.pop()) {
    const wire::Message& whole = messages.front();
    if (carries_data(whole.channel) && unclaimed_ > 0) {
      --unclaimed_;
      continue;
    }
    Record message = message_header(whole, record);
    if (message.detailed) {
      const Field& id = is_mem(whole.channel) ? wire::kCkid : wire::kCacheId;
      if (way_ == Direction::kDown || whole.channel == wire::Channel::kD2hReq)
        message.fields.number(id.name, whole.get(id));
      if (carries_data(whole.channel)) add_data(whole, message);
    }
    record.add_message(std::move(message));
  }
  for (Ring<Uint128>& headers = unpacker_->back_invalidates(); !headers.empty(); headers.pop())
    take_back_invalidate(headers.front(), record);
  if (found.control) take_control256(*found.control, record);
}

}  // namespace flitlab::formats::decode
