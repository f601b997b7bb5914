#include "verify/compliance/analyzer.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "wire/header256.h"
#include "wire/io_framing.h"
#include "wire/seal256.h"
#include "wire/unpack68.h"

namespace flitlab::compliance {
namespace {

using SignalKind = wire::Signal::Kind;

Direction way_of(PortId port) { return raw(port) % 2 == 0 ? Direction::kDown : Direction::kUp; }

wire::Protocol protocol_of(const wire::ProtocolId& id) {
  return static_cast<wire::Protocol>(wire::kProtocolOfByte[id[0]]);
}

std::optional<wire::TrainingSet> set_in(const wire::Signal& signal) {
  if (signal.kind != SignalKind::kOrderedSets || signal.lanes == 0) return std::nullopt;
  return decode_training_set(signal.sets[static_cast<unsigned>(std::countr_zero(signal.lanes))],
                             coding(signal.rate));
}

template <typename Events, typename Filter>
Instant first_of(const Events& events, Instant since, const Filter& wanted) {
  const auto found =
      std::ranges::find_if(events, [&](const auto& one) { return one.at >= since && wanted(one); });
  return found == events.end() ? kNever : found->at;
}

template <typename Frame>
std::vector<Frame> frames_in(const std::vector<Analyzer::Flit>& flits) {
  std::vector<Frame> frames;
  wire::IoDeframer deframer;
  for (const Analyzer::Flit& flit : flits) {
    if (flit.protocol != wire::Protocol::kIo) continue;
    for (const wire::IoFrame& frame : deframer.parse(flit.body.payload)) {
      if (const auto* wanted = std::get_if<Frame>(&frame)) frames.push_back(*wanted);
    }
  }
  return frames;
}

}  // namespace

std::optional<wire::Control68> control_in(const wire::ProtocolId& id, const wire::Flit68& flit) {
  if (protocol_of(id) != wire::Protocol::kCacheMem) return std::nullopt;
  const wire::Control68 control = wire::decode_control68(flit.payload);
  return encode(control) == flit.payload ? std::optional{control} : std::nullopt;
}

Analyzer::Analyzer(events::Stream& events, std::size_t link) : link_{link} {
  events.phy.signals.subscribe([this](const events::SignalSent& run) {
    if (is_ours(run.port)) add(run);
  });
  events.phy.flits.subscribe([this](const events::FlitSent& sent) {
    if (!is_ours(sent.port)) return;
    const wire::Protocol protocol = protocol_of(sent.id);
    flits_.push_back({.at = sent.at,
                      .way = way_of(sent.port),
                      .protocol = protocol,
                      .almp = protocol == wire::Protocol::kAlmp ? wire::almp_word(sent.flit) : std::nullopt,
                      .id = sent.id,
                      .body = sent.flit});
  });
  events.phy.damaged.subscribe([this](const events::FlitDamaged& damage) {
    if (is_ours(damage.port)) flits_.back().damaged = true;
  });
  events.phy.flits256.subscribe([this](const events::Flit256Sent& sent) {
    if (!is_ours(sent.port)) return;
    Flit flit{.at = sent.at,
              .way = way_of(sent.port),
              .protocol = read_header(sent.flit, sent.layout).type,
              .lanes = sent.width};
    if (flit.protocol == wire::Protocol::kAlmp) flit.almp = wire::almp_word(sent.flit);
    flits_.push_back(flit);
  });
  events.arbmux.steps.subscribe([this](const events::VlsmStepped& stepped) {
    if (is_ours(stepped.port)) vlsm_steps_.push_back(stepped);
  });
  events.phy.transitions.subscribe([this](const events::LtssmTransition& transition) {
    if (is_ours(transition.port)) transitions_.push_back(transition);
  });
}

/// A port announces a signal ahead of time, and may change its mind until then.
void Analyzer::add(const events::SignalSent& run) {
  std::vector<events::SignalSent>& runs = signals_[raw(way_of(run.port))];
  while (!runs.empty() && runs.back().at >= run.at) runs.pop_back();
  if (runs.empty() || runs.back().signal != run.signal) runs.push_back(run);
}

// Ordered sets.

std::vector<events::SignalSent> Analyzer::signals(Direction way) const {
  const std::vector<events::SignalSent>& runs = signals_[raw(way)];
  return {std::ranges::lower_bound(runs, since_, {}, &events::SignalSent::at), runs.end()};
}

Instant Analyzer::training_set(Direction way, const SetFilter& wanted) const {
  return first_of(signals_[raw(way)], since_, [&](const events::SignalSent& run) {
    const auto set = set_in(run.signal);
    return set && wanted(*set, run.signal.rate);
  });
}

std::vector<Instant> Analyzer::streams(Direction way) const {
  std::vector<Instant> starts;
  for (const events::SignalSent& run : signals(way)) {
    if (run.signal.kind == SignalKind::kDataStream) starts.push_back(run.at);
  }
  return starts;
}

std::size_t Analyzer::retrains() const {
  const std::vector<events::SignalSent>& runs = signals_[raw(Direction::kDown)];
  std::size_t retrains = 0;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    if (runs[i].at >= since_ && runs[i - 1].signal.kind == SignalKind::kDataStream && set_in(runs[i].signal))
      ++retrains;
  }
  return retrains;
}

Instant Analyzer::hot_reset() const {
  return training_set(Direction::kDown,
                      [](const wire::TrainingSet& set, wire::Rate) { return set.hot_reset; });
}

/// In no other state does a Downstream Port send a TS2 without a link number.
Instant Analyzer::polling() const {
  return training_set(Direction::kDown, [](const wire::TrainingSet& set, wire::Rate) {
    return set.ts2() && set.link == wire::kPad;
  });
}

bool Analyzer::stayed_in_l0() const {
  return std::ranges::all_of(signals_, [this](const std::vector<events::SignalSent>& runs) {
    return !runs.empty() && runs.back().at < since_ && runs.back().signal.kind == SignalKind::kDataStream;
  });
}

// Flits.

std::vector<Analyzer::Flit> Analyzer::flits(Direction way) const {
  std::vector<Flit> sent;
  std::ranges::copy_if(flits_, std::back_inserter(sent),
                       [&](const Flit& flit) { return flit.way == way && flit.at >= since_; });
  return sent;
}

Instant Analyzer::flit(Direction way, wire::Protocol protocol, Instant from) const {
  return first_of(flits_, std::max(since_, from),
                  [&](const Flit& flit) { return flit.way == way && flit.protocol == protocol; });
}

Instant Analyzer::almp(Direction way, std::uint32_t word) const {
  return first_of(flits_, since_, [&](const Flit& flit) { return flit.way == way && flit.almp == word; });
}

std::size_t Analyzer::damaged_flits(Direction way) const {
  return static_cast<std::size_t>(std::ranges::count_if(flits(way), &Flit::damaged));
}

// What 68B flits carry.

std::vector<wire::Control68> Analyzer::controls(Direction way, wire::Control68::Kind kind) const {
  std::vector<wire::Control68> found;
  for (const Flit& flit : flits(way)) {
    if (const auto control = control_in(flit.id, flit.body); control && control->kind == kind)
      found.push_back(*control);
  }
  return found;
}

std::vector<wire::Tlp> Analyzer::tlps(Direction way) const {
  std::vector<wire::Tlp> found;
  for (const wire::FramedTlp& frame : frames_in<wire::FramedTlp>(flits(way))) {
    if (const Expected<wire::Tlp> tlp = wire::decode_tlp(frame.bytes)) found.push_back(*tlp);
  }
  return found;
}

std::vector<wire::Dllp> Analyzer::dllps(Direction way) const {
  std::vector<wire::Dllp> found;
  for (const wire::DllpBytes& bytes : frames_in<wire::DllpBytes>(flits(way))) {
    if (const auto dllp = wire::decode_dllp(bytes)) found.push_back(*dllp);
  }
  return found;
}

std::vector<wire::Message> Analyzer::messages(wire::Channel channel) const {
  wire::Unpacker68 unpacker{direction(channel)};
  Ring<wire::Message> unpacked;
  for (const Flit& flit : flits(direction(channel))) {
    if (flit.protocol == wire::Protocol::kCacheMem &&
        (unpacker.expects_all_data() || !control_in(flit.id, flit.body)))
      unpacker.unpack(flit.body.payload, unpacked);
  }
  std::vector<wire::Message> found;
  for (; !unpacked.empty(); unpacked.pop()) {
    if (unpacked.front().channel == channel) found.push_back(unpacked.front());
  }
  return found;
}

// States.

Instant Analyzer::entered(Direction way, wire::VlsmId vlsm, wire::VlsmState state) const {
  return first_of(vlsm_steps_, since_, [&](const events::VlsmStepped& one) {
    return way_of(one.port) == way && one.step.kind == events::VlsmStep::Kind::kTransition &&
           one.step.vlsm == vlsm && one.step.to == state;
  });
}

Instant Analyzer::entered(Direction way, events::LtssmState state) const {
  return first_of(transitions_, since_, [&](const events::LtssmTransition& one) {
    return way_of(one.port) == way && one.to == state;
  });
}

}  // namespace flitlab::compliance
