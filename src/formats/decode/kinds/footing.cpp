#include "formats/decode/kinds/footing.h"

#include "formats/intake/words.h"
#include "wire/control68.h"
#include "wire/header68.h"
#include "wire/unpack256.h"
#include "wire/unpack68.h"

namespace flitlab::formats::decode {
namespace {

namespace header68 = wire::header68;

/// A slot of four data headers, in a flit that began with three slots owed.
constexpr unsigned kMostOwed68 = 19;
constexpr unsigned kMostOwed256 = wire::kMostRollover + 16;

bool opcodes_defined(Ring<wire::Message>& messages) {
  bool defined = true;
  for (; !messages.empty(); messages.pop()) {
    const wire::Message& message = messages.front();
    defined = defined && (message.header == 0 || credit_class(message.channel) == wire::kCacheData ||
                          !opcode_name(message).empty());
  }
  return defined;
}

struct Trial {
  std::size_t legal = 0;    ///< Flits before the first that is not.
  std::size_t headers = 0;  ///< Those among them that are not all data.
};

Trial try_owing(Direction way, unsigned owed, std::span<const wire::Payload> flits) {
  wire::Unpacker68 unpacker{way};
  unpacker.resume(owed);
  Ring<wire::Message> messages;
  Trial trial;
  for (const wire::Payload& flit : flits) {
    const bool all_data = unpacker.expects_all_data();
    if (!all_data && header68::kType.get(header68::of(flit)) != 0) {
      const wire::Control68 control = wire::decode_control68(flit);
      if (name(control.kind).empty() || !wire::static_bits_hold(flit)) break;
      // A replay may follow, which says nothing of the count.
      if (control.kind == wire::Control68::Kind::kRetryAck) return {flits.size(), trial.headers + 1};
    } else if (unpacker.unpack(flit, messages) != nullptr || !opcodes_defined(messages)) {
      break;
    }
    ++trial.legal;
    trial.headers += all_data ? 0 : 1;
  }
  return trial;
}

/// Its header is not zero, and has none of the bits that no field has.
bool looks_like_header(const wire::Payload& flit) {
  std::uint32_t fields = header68::kType.mask() | header68::kAk.mask() | header68::kBe.mask() |
                         header68::kSz.mask() | header68::kRspCrd.mask() | header68::kReqCrd.mask() |
                         header68::kDataCrd.mask();
  for (const Field& slot : header68::kSlot) fields |= slot.mask();
  return header68::of(flit) != 0 && (header68::of(flit) & ~fields) == 0;
}

std::size_t try_owing(Direction way, wire::Layout256 layout, unsigned owed,
                      std::span<const wire::Flit256> flits) {
  wire::Unpacker256 unpacker{way, layout};
  unpacker.resume(owed);
  std::size_t legal = 0;
  for (const wire::Flit256& flit : flits) {
    if (unpacker.unpack(flit, wire::Part256::kWhole).broken != nullptr ||
        !opcodes_defined(unpacker.messages()))
      break;
    ++legal;
  }
  return legal;
}

/// `legal(way, owed)` is how many of the flits are so under that reading.
Footing best_footing(Direction way, std::size_t flits, unsigned most_owed, const auto& legal) {
  std::size_t best = legal(way, 0U);
  if (best == flits) return {};
  if (legal(opposite(way), 0U) == flits) return {.other_way = true};
  Footing footing;
  for (unsigned owed = 1; owed <= most_owed; ++owed) {
    const std::size_t count = legal(way, owed);
    if (count <= best) continue;
    best = count;
    footing.owed = owed;
  }
  // Among so many readings, one could fit a few flits by chance.
  for (unsigned owed = 1; best < flits && flits >= kTrialFlits / 2 && owed <= most_owed; ++owed) {
    if (legal(opposite(way), owed) == flits) return {.other_way = true};
  }
  return footing;
}

std::string data_slots(std::size_t count) { return intake::counted(count, "data slot"); }

}  // namespace

void tell(const Footing& footing, Direction way, Record& record) {
  if (footing.other_way) {
    record.warn("these flits would be legal going {}: check --direction",
                way == Direction::kDown ? "up" : "down");
  }
  if (footing.owed > 0) record.warn("left out: {} of headers that were not seen", data_slots(footing.owed));
}

void tell_still_owed(std::size_t owed, Record& record) {
  if (owed > 0) record.warn("the flits break off with {} still owed", data_slots(owed));
}

Footing find_footing(Direction way, std::span<const wire::Payload> flits) {
  return best_footing(way, flits.size(), kMostOwed68, [flits](Direction tried, unsigned owed) {
    const Trial trial = try_owing(tried, owed, flits);
    // Any flit at all is legal as data, so that reading needs flits after it that bear it out.
    const bool borne_out =
        owed < wire::kSlots || trial.headers >= (looks_like_header(flits.front()) ? 3U : 1U);
    return borne_out ? trial.legal : 0;
  });
}

Footing find_footing(Direction way, wire::Layout256 layout, std::span<const wire::Flit256> flits) {
  return best_footing(way, flits.size(), kMostOwed256, [layout, flits](Direction tried, unsigned owed) {
    return try_owing(tried, layout, owed, flits);
  });
}

}  // namespace flitlab::formats::decode
