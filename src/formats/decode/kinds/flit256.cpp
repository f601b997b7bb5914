#include <fmt/format.h>

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "formats/decode/kinds/cachemem256.h"
#include "formats/decode/kinds/footing.h"
#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "wire/header256.h"
#include "wire/io_flit256.h"
#include "wire/seal256.h"

namespace flitlab::formats::decode {
namespace {

using wire::Flit256;
using wire::Header256;
using wire::Layout256;
using wire::Protocol;

constexpr std::array<std::string_view, 3> kLayoutNames{"standard", "lopt", "pcie"};
constexpr std::array<std::string_view, 4> kFlitTitles{"NOP", "CXL.io", "CXL.cachemem", "ALMP"};
/// Payload flits are numbered from 1 to this, and round again (PCIe 6.2 §4.2.3.4.2).
constexpr unsigned kLastFlitNumber = 1023;

constexpr unsigned number_after(unsigned number) { return number % kLastFlitNumber + 1; }

std::optional<unsigned> stated_number(const Header256& header) {
  const bool stated = header.command == wire::ReplayCommand::kExplicit && header.sequence != 0;
  return stated ? std::optional<unsigned>{header.sequence} : std::nullopt;
}

/// Of bytes that a replay leaves as they were in every layout: not the header, a DLLP or the codes.
std::uint32_t fingerprint(const Flit256& flit) {
  std::uint64_t sum = 0;
  for (std::size_t at = 2; at < 234; at += sizeof sum) {
    if (at != 122)
      sum = (sum + load<std::uint64_t>(ByteView{flit.bytes}.subspan(at))) * 0x9E37'79B9'7F4A'7C15;
  }
  return static_cast<std::uint32_t>(sum >> 32U) | 1U;
}

struct Received {
  Flit256 flit;  ///< Mended, if it is valid.
  Layout256 layout{};
  wire::Checked256 checked;
};

Received receive_as(ByteView bytes, Layout256 layout) {
  Received received{.layout = layout};
  std::ranges::copy(bytes, received.flit.bytes.begin());
  received.checked = check(received.flit, layout);
  if (!received.checked.valid) std::ranges::copy(bytes, received.flit.bytes.begin());
  return received;
}

Layout256 other_codes(Layout256 layout) {
  return layout == Layout256::kLatencyOptimized ? Layout256::kStandard : Layout256::kLatencyOptimized;
}

/// CXL 3.1 §6.2.3.2.
bool is_spoilt(const Received& received) {
  Flit256 flit = received.flit;
  const bool halves = received.layout == Layout256::kLatencyOptimized;
  invert_crc(flit, halves ? wire::Part256::kOddHalf : wire::Part256::kWhole);
  if (halves && !crc_holds(flit, wire::Part256::kEvenHalf)) invert_crc(flit, wire::Part256::kEvenHalf);
  return check(flit, received.layout).valid;
}

std::string differences(ByteView bytes, const wire::Flit256& flit) {
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] != flit.bytes[at]) places.push_back(at);
  }
  return fmt::to_string(fmt::join(places, ", "));
}

void judge_codes(ByteView bytes, const Received& received, Record& record) {
  const bool valid = received.checked.valid;
  if (record.detailed) {
    record.fields.text("outcome", record.doubtful              ? "unknown"
                                  : !valid                     ? "crc_fail"
                                  : received.checked.corrected ? "corrected"
                                                               : "ok");
    record.fields.text("layout", kLayoutNames[raw(received.layout)]);
  }
  if (record.doubtful) return;
  if (valid && received.checked.corrected) {
    record.warn("the FEC corrected byte {}", differences(bytes, received.flit));
  }
  if (valid) return;
  if (is_spoilt(received)) {
    record.error("its CRC is inverted: the sender spoilt it on purpose, to have it replayed");
  } else if (receive_as(bytes, other_codes(received.layout)).checked.valid) {
    record.error("its CRC is wrong, but holds with --layout {}",
                 kLayoutNames[raw(other_codes(received.layout))]);
  } else {
    record.error("its CRC is wrong, and the FEC cannot mend it, so a receiver asks for a replay");
  }
}

void show_flit_header(const Header256& header, Record& record) {
  record.kind = header.is_payload() ? kProtocolNames[raw(header.type)] : "nop";
  if (!record.detailed) return;
  record.text = fmt::format("{} flit", kFlitTitles[raw(header.type)]);
  if (header.command == wire::ReplayCommand::kAck) record.text += fmt::format(", Ack {}", header.sequence);
  if (header.command > wire::ReplayCommand::kAck)
    record.text += header.sequence == 0 ? ", NOP hint" : fmt::format(", Nak after {}", header.sequence);
  record.fields.text("kind", record.kind);
  record.fields.bit("prior_flit_type", header.prior_was_payload);
  record.fields.bit("dllp_payload_type", header.dllp_type);
  record.fields.number("replay_command", raw(header.command));
  record.fields.number("sequence", header.sequence);
}

void take_flit_dllp(const Received& received, Record& record) {
  const wire::DllpPayload payload = dllp_payload(received.flit, received.layout);
  if (payload == wire::DllpPayload{}) return;
  Record message = record.part();
  message.group = "DLLP";
  if (message.detailed) message.fields.text("channel", message.group);
  read_flit_dllp(payload, message);
  record.add_message(std::move(message));
}

class Flit256Decoder final : public Decoder {
 public:
  explicit Flit256Decoder(const Context& context)
      : context_{context},
        layout_{context.layout.value_or(Layout256::kStandard)},
        cachemem_{context.way.value_or(Direction::kDown)} {}

  [[nodiscard]] std::unique_ptr<Decoder> clone() const override {
    return std::make_unique<Flit256Decoder>(*this);
  }
  void take(const intake::Unit& unit, Record& record) override;
  void lose(Record& record) override;
  [[nodiscard]] bool wants_ahead(ByteView unit) const override;
  void look_ahead(std::span<const ByteView> ahead, Record& record) override;

 private:
  [[nodiscard]] Received receive(ByteView bytes) const;
  [[nodiscard]] bool replay_follows(std::span<const ByteView> ahead) const;
  /// Why the contents of a payload flit are not taken, if they are not.
  std::string_view follow_numbers(const Received& received, const Header256& header, Record& record);
  void take_contents(const Received& received, Protocol type, Record& record);
  void take_tlps(const Received& received, Record& record);
  void drop_contents(Record& record);

  Context context_;
  Layout256 layout_;
  CacheMem256 cachemem_;
  std::optional<wire::TlpReader> tlps_;
  bool io_footed_ = false;

  unsigned damaged_ = 0;  // Flits since the last valid one.
  bool awaiting_replay_ = false;
  std::optional<unsigned> last_;    // The number of the last payload flit.
  std::optional<unsigned> newest_;  // Of the last whose contents were taken.
  std::array<std::uint32_t, kLastFlitNumber + 1> fingerprints_{};
};

Received Flit256Decoder::receive(ByteView bytes) const {
  const Received received = receive_as(bytes, layout_);
  if (received.checked.valid || context_.layout || layout_ == Layout256::kPcie) return received;
  const Received other = receive_as(bytes, other_codes(layout_));
  return other.checked.valid ? other : received;
}

void Flit256Decoder::take(const intake::Unit& unit, Record& record) {
  if (unit.layout && !context_.layout && unit.layout != layout_) {
    drop_contents(record);
    layout_ = *unit.layout;
  }
  Received received = receive(unit.bytes);
  if (record.doubtful) std::ranges::copy(unit.bytes, received.flit.bytes.begin());
  if (received.layout != layout_) drop_contents(record);
  layout_ = received.layout;
  judge_codes(unit.bytes, received, record);
  const Header256 header = read_header(received.flit, layout_);
  show_flit_header(header, record);
  if (!received.checked.valid && !record.doubtful) {
    record.kind = "crc_fail";
    ++damaged_;
    return;
  }
  damaged_ = 0;

  const std::size_t first = record.problems.size();
  if (header.type <= Protocol::kIo) take_flit_dllp(received, record);
  const std::string_view reason =
      header.is_payload() && context_.way ? follow_numbers(received, header, record) : "";
  if (reason.empty()) {
    take_contents(received, header.type, record);
  } else {
    record.kind = reason;
    if (record.detailed) record.text += fmt::format(", {}", reason);
    if (record.detailed) record.fields.truth(reason, true);
  }
  // Without a direction the flits are not taken for a stream, and each is judged by its codes alone.
  if (!context_.way) record.excuse(first);
}

std::string_view Flit256Decoder::follow_numbers(const Received& received, const Header256& header,
                                                Record& record) {
  const std::optional<unsigned> stated = stated_number(header);
  last_ = stated ? stated : last_ ? std::optional{number_after(*last_)} : std::nullopt;
  if (!last_) return awaiting_replay_ ? "discarded" : "";
  const std::uint32_t print = fingerprint(received.flit);
  if (newest_ && *last_ != number_after(*newest_)) {
    const bool behind = (*newest_ + kLastFlitNumber - *last_) % kLastFlitNumber <= kLastFlitNumber / 2;
    if (behind && fingerprints_[*last_] == print) return "replayed";
    if (awaiting_replay_) return "discarded";
    record.warn("flit {} follows flit {}: flits are missing, or the link was reset", *last_, *newest_);
    drop_contents(record);
  }
  awaiting_replay_ = false;
  newest_ = last_;
  fingerprints_[*last_] = print;
  return "";
}

void Flit256Decoder::take_contents(const Received& received, Protocol type, Record& record) {
  if (layout_ == Layout256::kPcie && type > Protocol::kIo) {
    record.error("Flit Usage {:02b}b is reserved in PCIe", raw(type));
  } else if (type == Protocol::kIo) {
    take_tlps(received, record);
  } else if (type == Protocol::kAlmp) {
    Record inner = record.part();
    read_almp(almp_word(received.flit), inner);
    add_almp(std::move(inner), record);
  } else if (type == Protocol::kCacheMem) {
    if (record.detailed) record.fields.hex("crd", wire::crd::of(received.flit, layout_), 4);
    if (context_.io_only) {
      record.error("CXL.cachemem is not enabled");
    } else if (!context_.way) {
      record.warn("give --direction to have its slots unpacked");
    } else {
      if (!cachemem_.footed()) cachemem_.find_footing(layout_, {&received.flit, 1}, record);
      cachemem_.take(received.flit, layout_, record);
    }
  }
}

void Flit256Decoder::take_tlps(const Received& received, Record& record) {
  if (!tlps_) tlps_.emplace(layout_);
  const std::size_t first = record.problems.size();
  const std::size_t messages = record.messages.size();
  const auto found = tlps_->read(received.flit, wire::Part256::kWhole);
  if (tlps_->broken() != nullptr) record.broke(*tlps_->broken());
  for (const auto& [bytes, status] : found) {
    Record message = record.part();
    message.group = "TLP";
    if (message.detailed) message.fields.text("channel", message.group);
    read_tlp(bytes, true, message);
    if (message.detailed) message.fields.bit("nullified", status == wire::FlitStatus::kNullified);
    if (status == wire::FlitStatus::kNullified) message.excuse(0);
    if (status == wire::FlitStatus::kPoisoned) message.warn("the flit's marker poisons its last TLP");
    record.add_message(std::move(message));
  }
  // Nothing marks where a TLP begins, so the first flit may hold the rest of one.
  const bool sound = std::ranges::none_of(std::span{record.problems}.subspan(first), &Problem::error);
  if (io_footed_ || sound) {
    io_footed_ = io_footed_ || !found.empty();
    return;
  }
  record.problems.resize(first);
  record.messages.resize(messages);
  record.warn("its bytes are no legal TLPs: taken for the rest of one whose start was not seen");
  tlps_.reset();
}

void Flit256Decoder::drop_contents(Record& record) {
  cachemem_.lose(record);
  if (tlps_ && !tlps_->partial().empty()) record.warn("the flits break off within a TLP");
  tlps_.reset();
  io_footed_ = false;
}

void Flit256Decoder::lose(Record& record) {
  drop_contents(record);
  last_ = newest_ = std::nullopt;
  awaiting_replay_ = false;
  damaged_ = 0;
}

bool Flit256Decoder::wants_ahead(ByteView unit) const {
  if (!context_.way) return false;
  if (damaged_ > 0) return true;
  const auto type = static_cast<Protocol>(wire::header256::kType.get(unsigned{unit[0]} << 8U));
  return layout_ != Layout256::kPcie && type == Protocol::kCacheMem && !cachemem_.footed();
}

bool Flit256Decoder::replay_follows(std::span<const ByteView> ahead) const {
  return newest_ && std::ranges::any_of(ahead, [this](ByteView unit) {
           const Received received = receive(unit);
           const Header256 header = read_header(received.flit, received.layout);
           const std::optional<unsigned> number = stated_number(header);
           // A replay begins with the flit that was lost, or a little before it.
           return received.checked.valid && header.is_payload() && number &&
                  (number == number_after(*newest_) || fingerprints_[*number] == fingerprint(received.flit));
         });
}

void Flit256Decoder::look_ahead(std::span<const ByteView> ahead, Record& record) {
  const Received next = receive(ahead.front());
  if (!next.checked.valid) return;
  if (damaged_ > 1 || (damaged_ == 1 && read_header(next.flit, next.layout).prior_was_payload)) {
    last_.reset();
    awaiting_replay_ = replay_follows(ahead);
    if (!awaiting_replay_) lose(record);
  }
  if (cachemem_.footed() || awaiting_replay_ || next.layout == Layout256::kPcie) return;
  if (read_header(next.flit, next.layout).type != Protocol::kCacheMem) return;

  layout_ = next.layout;
  std::vector<Flit256> flits;
  for (const ByteView unit : ahead) {
    const Received received = receive_as(unit, layout_);
    if (!received.checked.valid || flits.size() == kTrialFlits) break;
    if (read_header(received.flit, layout_).type == Protocol::kCacheMem) flits.push_back(received.flit);
  }
  cachemem_.find_footing(layout_, flits, record);
}

}  // namespace

std::unique_ptr<Decoder> make_flit256_decoder(const Context& context) {
  return std::make_unique<Flit256Decoder>(context);
}

}  // namespace flitlab::formats::decode
