#include "check/link_checker.h"

#include "base/rules/phy.h"
#include "wire/header256.h"

namespace flitlab::check {

LinkChecker::LinkChecker(const Options& options, Findings::Sink on_violation)
    : options_{options}, findings_{std::move(on_violation), options.listeners} {
  if (options.mode) come_up(*options.mode, true);
}

void LinkChecker::handle(const Record& record) {
  findings_.begin(record.at, record.way, record.line);
  if (const auto* signal = std::get_if<wire::Signal>(&record.bytes)) {
    handle_signal(record, *signal);
  } else {
    handle_flit(record);
  }
  if (findings_.take_lost_track()) [[unlikely]] {
    rejoin();
  }
}

void LinkChecker::join(Mode mode, bool first_flit) {
  if (layers_) return;
  come_up(mode, first_flit);
  if (!first_flit) return;
  for (const Direction way : {Direction::kDown, Direction::kUp})
    layers_->handle_step(way, Training::Step::kDataStream);
}

void LinkChecker::handle_gap() {
  if (layers_) layers_->finish();
  rejoin();
}

void LinkChecker::rejoin() {
  if (!layers_) return;
  findings_.set_blind(BlindSpot::kMidStream, true);
  layers_->rejoin();
}

void LinkChecker::finish(Instant at) {
  for (const Direction way : {Direction::kDown, Direction::kUp}) {
    findings_.begin(at, way, findings_.mark().line);
    training_.finish(way);
  }
  if (layers_) layers_->finish();
  findings_.note_blindness();
}

void LinkChecker::handle_signal(const Record& record, const wire::Signal& signal) {
  const Direction way = record.way;
  const auto set = leading_set(signal);
  if (record.probe == Record::Probe::kReceiver) {
    if (set) negotiation_.handle_arrived(way, *set);
    return;
  }
  const Training::Step step = training_.handle_signal(way, signal);
  if (set) negotiation_.handle_sent(way, *set);
  if (step == Training::Step::kPolling) {
    layers_.reset();
    findings_.set_astray(false);
    polled_[way] = true;
    if (polled_[opposite(way)]) findings_.set_blind(BlindSpot::kNoPolling, false);
  }
  if (step == Training::Step::kDataStream) {
    if (const auto mode = negotiation_.conclude(way); mode && !layers_) {
      findings_.set_blind(BlindSpot::kNoMode, false);
      come_up(*mode, true);
    }
  }
  if (layers_) layers_->handle_step(way, step);
}

void LinkChecker::come_up(Mode mode, bool first_flit) {
  // Whatever is counted from the start is counted across both directions.
  findings_.set_blind(BlindSpot::kMidStream, !first_flit || findings_.blind(BlindSpot::kNoOrder));
  mode_ = mode;
  layers_ = Layers::make(findings_, training_, mode, options_);
}

void LinkChecker::handle_flit(const Record& record) {
  Tally& tally = findings_.tally();
  const bool right_size = std::holds_alternative<wire::Flit256>(record.bytes) == mode_.flit_mode;
  if (record.probe == Record::Probe::kReceiver) {
    ++tally.damaged;
    if (layers_ && right_size) layers_->handle_damaged(record);
    return;
  }
  findings_.require(training_.in_data_stream(record.way), rules::kFlitOutOfPlace, "it is in no data stream");
  if (!layers_) {
    ++tally.skipped;
    return;
  }
  findings_.note_blindness();
  if (!findings_.require(right_size, rules::kFlitOutOfPlace, "it sent one of the other size")) {
    ++tally.flits;
    return;
  }
  // In Flit Mode the physical layer has NOP flits of its own at every rate.
  if (mode_.cxl && training_.rate(record.way).value_or(wire::Rate::k8) < wire::Rate::k8) [[unlikely]] {
    const auto* flit = std::get_if<wire::Flit256>(&record.bytes);
    const bool empty = flit != nullptr ? !read_header(*flit, mode_.layout()).is_payload()
                                       : wire::judge(std::get<Framed68>(record.bytes).id, true).protocol ==
                                             wire::Protocol::kNull;
    findings_.require(empty, rules::kFlitOutOfPlace, "it sent one below 8 GT/s");
  }
  layers_->handle_sent(record);
  ++(findings_.take_skipped() ? tally.skipped : tally.flits);
}

}  // namespace flitlab::check
