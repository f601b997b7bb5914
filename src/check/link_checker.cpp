#include "check/link_checker.h"

#include "base/rules/phy.h"
#include "wire/header256.h"

namespace flitlab::check {

LinkChecker::LinkChecker(const Options& options, Findings::Sink on_violation)
    : options_{options}, findings_{std::move(on_violation)} {
  if (options.mode) come_up(*options.mode);
}

void LinkChecker::handle(const Record& record) {
  findings_.begin(record.at, record.way);
  if (const auto* signal = std::get_if<wire::Signal>(&record.bytes)) {
    handle_signal(record, *signal);
  } else {
    handle_flit(record);
  }
}

void LinkChecker::finish(Instant at) {
  for (const Direction way : {Direction::kDown, Direction::kUp}) {
    findings_.begin(at, way);
    training_.finish(way);
  }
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
  }
  if (step == Training::Step::kDataStream) {
    if (const auto mode = negotiation_.conclude(way); mode && !layers_) come_up(*mode);
  }
  if (layers_) layers_->handle_step(way, step);
}

void LinkChecker::come_up(Mode mode) {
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
  ++tally.flits;
  if (!findings_.require(right_size, rules::kFlitOutOfPlace, "it sent one of the other size")) return;
  // In Flit Mode the physical layer has NOP flits of its own at every rate.
  if (mode_.cxl && training_.rate(record.way).value_or(wire::Rate::k8) < wire::Rate::k8) [[unlikely]] {
    const auto* flit = std::get_if<wire::Flit256>(&record.bytes);
    const bool empty = flit != nullptr ? !read_header(*flit, mode_.layout()).is_payload()
                                       : wire::judge(std::get<Framed68>(record.bytes).id, true).protocol ==
                                             wire::Protocol::kNull;
    findings_.require(empty, rules::kFlitOutOfPlace, "it sent one below 8 GT/s");
  }
  layers_->handle_sent(record);
}

}  // namespace flitlab::check
