#include "check/layers.h"

#include <algorithm>

#include "base/rules/phy.h"
#include "check/arbmux.h"
#include "check/bad_crcs.h"
#include "check/cachemem256.h"
#include "check/cachemem68.h"
#include "check/flit_sequence.h"
#include "check/io256.h"
#include "check/io68.h"
#include "check/link_checker.h"
#include "wire/crc16.h"
#include "wire/seal256.h"

namespace flitlab::check {
namespace {

using wire::Protocol;

/// What does not depend on the size of a flit.
struct Upper {
  Upper(Findings& findings, Mode mode, const Options& options)
      : arbmux{findings, mode, options.reaction},
        losses{findings},
        tlps{findings, losses, mode, options.tagged_writeback},
        messages{findings, losses, mode} {}

  void handle_step(Direction way, Training::Step step) {
    if (step == Training::Step::kDataStream) arbmux.handle_data_stream(way);
    if (step == Training::Step::kSleep) arbmux.handle_sleep(way);
    if (step == Training::Step::kRecovery) arbmux.handle_recovery(way);
  }

  void forget() {
    tlps.forget();
    messages.forget();
  }

  Unanswered unanswered() {
    Unanswered all;
    tlps.list(all);
    messages.list(all);
    return all;
  }

  ArbMux arbmux;
  Losses losses;
  Tlps tlps;
  Messages messages;
};

class Layers68 final : public Layers {
 public:
  Layers68(Findings& findings, Mode mode, const Options& options)
      : findings_{findings},
        mode_{mode},
        reaction_{options.reaction},
        upper_{findings, mode, options},
        bad_crcs_{findings} {
    start_link_layers();
  }

  void handle_sent(const Record& record) override {
    const Direction way = record.way;
    const auto& [id, flit] = std::get<Framed68>(record.bytes);
    const Protocol protocol = last_[way] = mode_.cxl ? protocol_of(id) : Protocol::kIo;
    if (protocol == Protocol::kNull) return;
    if (!findings_.require(record.at <= recovery_due_[way], rules::kRecoveryOwed, "it went on sending flits"))
      recovery_due_[way] = kNever;
    if (protocol == Protocol::kAlmp) {
      upper_.arbmux.handle_almp(way, flit);
      return;
    }
    if (mode_.cxl) upper_.arbmux.handle_protocol_flit(way, protocol);
    if (protocol == Protocol::kIo) {
      io_->handle_payload(way, flit.payload);
    } else {
      cachemem_->handle_flit(way, flit);
      last_cachemem_[way] = flit.payload;
    }
  }

  void handle_damaged(const Record& record) override {
    const Direction way = record.way;
    const auto& [id, flit] = std::get<Framed68>(record.bytes);
    const auto [action, protocol] = wire::judge(id, mode_.cachemem());
    const bool dropped = mode_.cxl && action > wire::ProtocolIdVerdict::Action::kAcceptCorrectable;
    if (mode_.cxl && !dropped && protocol != last_[way]) findings_.set_astray(true);
    if (dropped || (mode_.cxl && protocol == Protocol::kAlmp && !wire::almp_word(flit)))
      recovery_due_[opposite(way)] = std::min(recovery_due_[opposite(way)], record.at + reaction_);
    if (last_[way] == Protocol::kIo) io_->handle_damage(way, flit.payload);
    if (last_[way] != Protocol::kCacheMem) return;
    if (dropped || !crc_holds(flit)) {
      cachemem_->handle_loss(way);
    } else if (flit.payload != last_cachemem_[way]) {
      findings_.set_astray(true);
    }
  }

  void handle_step(Direction way, Training::Step step) override {
    upper_.handle_step(way, step);
    if (step != Training::Step::kDataStream) return;
    recovery_due_[way] = kNever;
    io_->handle_data_stream(way);
    cachemem_->handle_data_stream(way);
  }

  void rejoin() override {
    upper_.forget();
    start_link_layers();
  }

  void finish() override { bad_crcs_.abandon(); }
  Unanswered unanswered() override { return upper_.unanswered(); }

 private:
  void start_link_layers() {
    io_.emplace(findings_, upper_.tlps);
    cachemem_.emplace(findings_, upper_.messages, bad_crcs_);
  }

  Protocol protocol_of(wire::ProtocolId id) {
    const auto [action, protocol] = wire::judge(id, mode_.cachemem());
    using Action = wire::ProtocolIdVerdict::Action;
    if (action != Action::kAccept) [[unlikely]] {
      findings_.damaged(rules::kProtocolId, fmt::format("it sent {:02X}{:02X}h", id[1], id[0]));
    }
    return action <= Action::kAcceptCorrectable ? protocol : Protocol::kNull;
  }

  Findings& findings_;
  Mode mode_;
  Duration reaction_;
  Both<Instant> recovery_due_{{kNever, kNever}};
  Upper upper_;
  BadCrcs bad_crcs_;
  std::optional<Io68> io_;  // Both are always there.
  std::optional<CacheMem68> cachemem_;
  Both<Protocol> last_;
  Both<wire::Payload> last_cachemem_;
};

class Layers256 final : public Layers {
 public:
  Layers256(Findings& findings, const Training& training, Mode mode, const Options& options)
      : findings_{findings}, training_{training}, mode_{mode}, upper_{findings, mode, options} {
    start_link_layers();
  }

  void handle_sent(const Record& record) override {
    const auto& flit = std::get<wire::Flit256>(record.bytes);
    if (findings_.blind(BlindSpot::kUnknownProbe)) {
      wire::Flit256 mended = flit;
      if (wire::check(mended, mode_.layout()).valid) {
        seal(mended, mode_.layout());
        if (mended != flit) ++findings_.tally().damaged;
        handle_flit(record.way, mended);
        return;
      }
    }
    handle_flit(record.way, flit);
  }

  void handle_damaged(const Record& record) override {
    sequence_->handle_damage(record.way, std::get<wire::Flit256>(record.bytes));
  }

  void handle_step(Direction way, Training::Step step) override {
    upper_.handle_step(way, step);
    if (step == Training::Step::kDataStream) sequence_->handle_data_stream(way);
  }

  void rejoin() override {
    upper_.forget();
    start_link_layers();
  }

  Unanswered unanswered() override { return upper_.unanswered(); }

 private:
  void start_link_layers() {
    sequence_.emplace(findings_, mode_.layout(),
                      [this](std::uint32_t word) { upper_.arbmux.handle_delivered(word); });
    start_payload_layers();
  }

  void start_payload_layers() {
    io_.emplace(findings_, upper_.tlps, mode_.layout());
    cachemem_.emplace(findings_, upper_.messages, mode_.layout());
  }

  void handle_flit(Direction way, const wire::Flit256& flit) {
    const FlitSequence::Novelty novelty = sequence_->handle_flit(way, flit);
    if (sequence_->take_break()) [[unlikely]] {
      upper_.forget();
      start_payload_layers();
    }
    if (novelty == FlitSequence::Novelty::kInvalid) return;
    const Protocol type = read_header(flit, mode_.layout()).type;
    if (type == Protocol::kIo && way == Direction::kDown) judge_throttle();
    if (novelty == FlitSequence::Novelty::kNew) handle_payload(way, type, flit);
    if (novelty == FlitSequence::Novelty::kUnknown) {
      findings_.skip();
      upper_.forget();
    }
    if (type <= Protocol::kIo) io_->handle_dllp(way, flit);
  }

  void handle_payload(Direction way, Protocol type, const wire::Flit256& flit) {
    const bool enabled =
        type == Protocol::kIo || (type == Protocol::kAlmp ? mode_.cxl : mode_.cxl && mode_.cachemem());
    if (!findings_.require(enabled, rules::kFlitType, "it sent type {:02b}b", raw(type))) return;
    if (type == Protocol::kAlmp) {
      upper_.arbmux.handle_almp(way, wire::almp_word(flit));
      return;
    }
    if (mode_.cxl) upper_.arbmux.handle_protocol_flit(way, type);
    if (type == Protocol::kIo) {
      io_->handle_tlps(way, flit);
    } else {
      cachemem_->handle_flit(way, flit);
    }
  }

  void judge_throttle() {
    if (!mode_.io_throttle || training_.rate(Direction::kDown) != wire::Rate::k64) return;
    findings_.require(findings_.now() > io_barred_until_, rules::kIoThrottle, "it sent two");
    io_barred_until_ = findings_.now() + training_.fastest_flit(Direction::kDown);
  }

  Findings& findings_;
  const Training& training_;
  Mode mode_;
  Upper upper_;
  std::optional<FlitSequence> sequence_;  // All three are always there.
  std::optional<Io256> io_;
  std::optional<CacheMem256> cachemem_;
  Instant io_barred_until_ = Instant::min();
};

}  // namespace

std::unique_ptr<Layers> Layers::make(Findings& findings, const Training& training, Mode mode,
                                     const Options& options) {
  if (mode.flit_mode) return std::make_unique<Layers256>(findings, training, mode, options);
  return std::make_unique<Layers68>(findings, mode, options);
}

}  // namespace flitlab::check
