#include <array>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "formats/decode/kinds/cachemem68.h"
#include "formats/decode/kinds/footing.h"
#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "wire/crc16.h"
#include "wire/header68.h"
#include "wire/io_framing.h"
#include "wire/protocol_id.h"

namespace flitlab::formats::decode {
namespace {

using wire::Control68;
using wire::Protocol;
using Action = wire::ProtocolIdVerdict::Action;

constexpr std::array<std::string_view, 4> kActionNames{"accept", "accept_correctable", "drop_unexpected",
                                                       "drop_uncorrectable"};
/// Five RETRY.Frame flits and what they announce: more than can be all data in a row (CXL 2.0 §4.2.8.4).
constexpr std::size_t kRetrySequenceFlits = 6;
/// A TLP of the greatest length ends within so many.
constexpr std::size_t kLongestTlpFlits = 73;

bool is_cachemem(ByteView unit) {
  return wire::judge({unit[0], unit[1]}, true).protocol == Protocol::kCacheMem;
}

/// With every reserved bit clear, as data is unlikely to have it.
std::optional<Control68> as_retry(const wire::Payload& flit) {
  if (wire::header68::of(flit) != wire::header68::kType.mask()) return std::nullopt;
  const Control68 control = wire::decode_control68(flit);
  return control.is_retry() && !name(control.kind).empty() && encode(control) == flit ? std::optional{control}
                                                                                      : std::nullopt;
}

/// Tells the flits of a replay from new ones, by their CRCs (CXL 2.0 §4.2.8).
class Replays68 {
 public:
  void handle_control(const Control68& control) {
    if (control.kind == Control68::Kind::kInitParam)
      depth_ = wire::init_param::kLlrWrapValue.get(control.payload) + 1;
    if (control.kind != Control68::Kind::kRetryAck) return;
    const std::uint64_t next = wire::retry_ack::kWrPtr.get(control.payload);
    const std::uint64_t first = wire::retry_ack::kEseq.get(control.payload);
    seeking_ = next < first && depth_ <= first;
    left_ = seeking_ ? 0 : next - first + (next < first ? depth_ : 0);
  }

  [[nodiscard]] bool under_way() const { return left_ > 0; }

  /// For each flit but RETRY.
  bool repeats(std::uint16_t crc) {
    const std::uint64_t kept = std::min<std::uint64_t>(seen_, crcs_.size());
    if (std::exchange(seeking_, false)) {
      for (left_ = 1; left_ <= kept && before(left_) != crc;) ++left_;
    }
    if (left_ > 0 && left_ <= kept && before(left_) == crc) {
      --left_;
      return true;
    }
    left_ = 0;
    crcs_[seen_++ % crcs_.size()] = crc;
    return false;
  }

 private:
  [[nodiscard]] std::uint16_t before(std::uint64_t flits) const {
    return crcs_[(seen_ - flits) % crcs_.size()];
  }

  std::array<std::uint16_t, 256> crcs_{};
  std::uint64_t seen_ = 0;
  std::uint64_t left_ = 0;
  std::uint64_t depth_ = 0;  // Of the retry buffer, or 0 if INIT.Param was not seen.
  bool seeking_ = false;     // Without it, a replay that wraps must be found by its first flit.
};

class Flit68Decoder final : public Decoder {
 public:
  explicit Flit68Decoder(const Context& context)
      : context_{context}, cachemem_{context.way.value_or(Direction::kDown)} {}

  [[nodiscard]] std::unique_ptr<Decoder> clone() const override {
    return std::make_unique<Flit68Decoder>(*this);
  }
  void take(const intake::Unit& unit, Record& record) override;
  void lose(Record& record) override;
  [[nodiscard]] bool wants_ahead(ByteView unit) const override;
  void look_ahead(std::span<const ByteView> ahead, Record& record) override;

 private:
  enum class Receiver : std::uint8_t { kAccepting, kDamaged, kAwaitingReplay };

  std::optional<Protocol> take_protocol_id(wire::ProtocolId id, Record& record);
  void take_cachemem(const wire::Flit68& flit, bool crc_absent, Record& record);
  void take_io(const wire::Payload& payload, Record& record);
  void take_frame(const wire::IoFrame& frame, Record& record);

  Context context_;
  CacheMem68 cachemem_;
  Replays68 replays_;
  Receiver receiver_ = Receiver::kAccepting;
  bool in_retry_sequence_ = false;
  wire::IoDeframer deframer_;
  bool io_footed_ = false;  // A packet has been found.
  intake::Origin last_io_;
};

std::optional<Protocol> Flit68Decoder::take_protocol_id(wire::ProtocolId id, Record& record) {
  const auto [action, protocol] = wire::judge(id, !context_.io_only);
  if (record.detailed) {
    record.fields.bytes("id", id);
    record.fields.text("action", kActionNames[raw(action)]);
    if (action != Action::kDropUncorrectable) {
      record.fields.text("protocol", kProtocolNames[raw(protocol)]);
      const std::uint8_t eds = wire::protocol_id(protocol, true).front();
      record.fields.bit("implied_eds", id[0] == eds || id[1] == eds);
    }
  }
  if (action == Action::kAcceptCorrectable)
    record.warn("one byte of protocol ID {:02x}{:02x} is invalid, and a receiver goes by the other", id[0],
                id[1]);
  if (action <= Action::kAcceptCorrectable) return protocol;
  record.kind = "dropped";
  record.text = "dropped flit";
  if (action == Action::kDropUnexpected) {
    record.error("CXL.cachemem is not enabled, so a receiver drops the flit and goes to Recovery");
  } else {
    record.error("protocol ID {:02x}{:02x} is invalid, so a receiver drops the flit and goes to Recovery",
                 id[0], id[1]);
    receiver_ = std::max(receiver_, Receiver::kDamaged);
    deframer_ = {};
    io_footed_ = false;
  }
  return std::nullopt;
}

void Flit68Decoder::take(const intake::Unit& unit, Record& record) {
  const std::optional<Protocol> protocol = take_protocol_id({unit.bytes[0], unit.bytes[1]}, record);
  if (!protocol) return;
  const wire::Flit68 flit = flit68_of(unit.bytes.subspan(2));
  if (protocol == Protocol::kCacheMem) {
    take_cachemem(flit, unit.crc_absent, record);
    return;
  }
  record.kind = kProtocolNames[raw(*protocol)];
  if (record.detailed) {
    record.fields.text("kind", record.kind);
    record.text = protocol == Protocol::kIo ? "CXL.io flit" : "NULL flit";
  }
  if (protocol == Protocol::kIo) {
    take_io(flit.payload, record);
  } else if (protocol == Protocol::kAlmp) {
    Record inner = record.part();
    read_almp_flit(flit, inner);
    add_almp(std::move(inner), record);
  } else if (flit != wire::Flit68{}) {
    record.warn("a NULL flit should be all zeros");
  }
}

void Flit68Decoder::take_cachemem(const wire::Flit68& flit, bool crc_absent, Record& record) {
  if (!context_.way) {
    record.refusal =
        "CXL.cachemem flits read differently each way: give --direction down (host to device) or up";
    return;
  }
  const std::uint16_t crc = wire::crc16(flit.payload);
  const auto received = load<std::uint16_t>(flit.crc);
  if (crc_absent) {
    if (record.detailed) record.fields.text("crc_check", "absent");
  } else if (!record.check("crc_check", crc == received)) {
    cachemem_.show(flit.payload, cachemem_.expects_all_data(), record);
    record.error("the CRC is {:04x}h, but the flit gives {:04x}h, so a receiver asks for a replay", received,
                 crc);
    receiver_ = std::max(receiver_, Receiver::kDamaged);
    return;
  }

  const bool accepting = receiver_ != Receiver::kAwaitingReplay;
  const bool may_be_data = !accepting || replays_.under_way() || cachemem_.expects_all_data();
  const bool control = wire::header68::kType.get(wire::header68::of(flit.payload)) != 0;
  in_retry_sequence_ =
      control && (may_be_data ? (in_retry_sequence_ || !accepting) && as_retry(flit.payload).has_value()
                              : wire::decode_control68(flit.payload).is_retry());
  if (!in_retry_sequence_ && !accepting) {
    set_aside("discarded", "a flit that the receiver discards while it waits for the replay", record);
  } else if (!in_retry_sequence_ && replays_.repeats(crc)) {
    set_aside("replayed", "a replay of an earlier flit", record);
  } else if (in_retry_sequence_ || (control && !cachemem_.expects_all_data())) {
    const Control68 found = wire::decode_control68(flit.payload);
    // What a receiver missed is new to us as well.
    if (accepting) replays_.handle_control(found);
    if (found.kind == Control68::Kind::kRetryAck) receiver_ = Receiver::kAccepting;
    cachemem_.take_control(flit.payload, record);
  } else {
    cachemem_.take(flit.payload, record);
  }
}

bool Flit68Decoder::wants_ahead(ByteView unit) const {
  if (!context_.way || context_.io_only || receiver_ == Receiver::kAwaitingReplay || !is_cachemem(unit))
    return false;
  if (receiver_ == Receiver::kDamaged || !cachemem_.footed()) return true;
  return !in_retry_sequence_ && (cachemem_.expects_all_data() || replays_.under_way()) &&
         as_retry(flit68_of(unit.subspan(2)).payload).has_value();
}

void Flit68Decoder::look_ahead(std::span<const ByteView> ahead, Record& record) {
  std::vector<wire::Payload> sound;  // Up to the next bad CRC.
  bool broken = false;
  bool replay_follows = false;
  for (const ByteView unit : ahead) {
    if (!is_cachemem(unit)) continue;
    const wire::Flit68 flit = flit68_of(unit.subspan(2));
    broken = broken || sound.size() == kTrialFlits || !crc_holds(flit);
    if (!broken) sound.push_back(flit.payload);
    const std::optional<Control68> retry = as_retry(flit.payload);
    replay_follows = replay_follows || (retry && retry->kind == Control68::Kind::kRetryAck);
    if (broken && (replay_follows || receiver_ != Receiver::kDamaged)) break;
  }
  if (receiver_ == Receiver::kDamaged) {
    receiver_ = replay_follows ? Receiver::kAwaitingReplay : Receiver::kAccepting;
    if (replay_follows) return;
    cachemem_.lose(record);
  }
  if (!cachemem_.footed() && !sound.empty() && !as_retry(sound.front()))
    cachemem_.find_footing(sound, record);
  if (sound.size() >= kRetrySequenceFlits &&
      std::ranges::all_of(std::span{sound}.first(kRetrySequenceFlits),
                          [](const auto& flit) { return as_retry(flit).has_value(); }))
    in_retry_sequence_ = true;
}

void Flit68Decoder::take_frame(const wire::IoFrame& frame, Record& record) {
  Record message = record.part();
  if (const auto* fault = std::get_if<wire::FramingError>(&frame)) {
    if (io_footed_) record.error("{}", fault->cause);
    if (!io_footed_)
      record.warn("no packet begins here: taken for the rest of a TLP whose start was not seen");
    return;
  }
  const auto* packet = std::get_if<wire::FramedTlp>(&frame);
  message.group = packet ? "TLP" : "DLLP";
  if (message.detailed) message.fields.text("channel", message.group);
  if (packet) {
    using enum wire::FramedTlp::Check;
    read_tlp(packet->bytes, false, message);
    if (message.detailed) {
      message.fields.number("sequence", packet->sequence);
      message.fields.bit("nullified", packet->check == kNullified);
    }
    if (packet->check == kNullified) message.excuse(0);
    if (!message.check("lcrc_check", packet->check != kBadLcrc))
      message.error("the LCRC of TLP {} is wrong", packet->sequence);
  } else {
    read_dllp(std::get<wire::DllpBytes>(frame), message);
  }
  io_footed_ = true;
  cachemem_.pass(std::move(message), record);
}

void Flit68Decoder::take_io(const wire::Payload& payload, Record& record) {
  last_io_ = record.origin;
  for (const wire::IoFrame& frame : deframer_.parse(payload)) take_frame(frame, record);
}

void Flit68Decoder::lose(Record& record) {
  cachemem_.lose(record);
  // Idle bytes bring out a TLP that ended with its flit, or else show that one is unfinished.
  for (std::size_t i = 0; last_io_.line != 0 && i < kLongestTlpFlits; ++i) {
    for (const wire::IoFrame& frame : deframer_.parse({})) {
      const auto* packet = std::get_if<wire::FramedTlp>(&frame);
      if (packet && packet->check == wire::FramedTlp::Check::kGood) {
        const intake::Origin origin = std::exchange(record.origin, last_io_);
        take_frame(frame, record);
        record.origin = origin;
      } else {
        record.warn("the flits break off within a TLP or DLLP");
      }
    }
  }
  *this = Flit68Decoder{context_};
}

}  // namespace

std::unique_ptr<Decoder> make_flit68_decoder(const Context& context) {
  return std::make_unique<Flit68Decoder>(context);
}

}  // namespace flitlab::formats::decode
