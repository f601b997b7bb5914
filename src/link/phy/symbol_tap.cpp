#include "link/phy/symbol_tap.h"

#include <algorithm>
#include <utility>

#include "link/phy/timing.h"

namespace flitlab::phy {
namespace {

using wire::Coding;
using wire::LaneCoder;
using wire::Rate;
using wire::Signal;

constexpr unsigned kSetsBetweenExits = 32;  // PCIe 6.2 §4.2.5.3.
constexpr std::array<std::uint8_t, 4> kEdsToken{0x1F, 0x80, 0x90, 0x00};

}  // namespace

SymbolTap::SymbolTap(events::PhyTopics& topics, PortId port, Sink sink, Instant until)
    : sink_{std::move(sink)}, until_{until} {
  topics.signals.subscribe([this, port](const events::SignalSent& run) {
    if (run.port == port && next_ < until_) begin(run);
  });
  topics.flits.subscribe([this, port](const events::FlitSent& sent) {
    if (sent.port == port && sent.at < until_) add_flit(sent);
  });
}

template <typename Code>
void SymbolTap::emit(std::string_view name, bool data, const Code& code) {
  using SyncHeader = Block::SyncHeader;
  const bool headed = coding() == Coding::k128b130b && !bypass_;
  Block block{next_, name, signal_.rate,
              !headed ? SyncHeader::kNone
              : data  ? SyncHeader::kData
                      : SyncHeader::kOrderedSet,
              signal_.lanes};
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(signal_.lanes, lane)) block.symbols[lane] = code(coders_[lane], lane);
  }
  if (next_ < until_) sink_(block);
}

void SymbolTap::catch_up(Instant now) {
  now = std::min(now, until_);
  if (signal_.kind == Signal::Kind::kOrderedSets) {
    while (next_ < now) add_set();
  } else if (signal_.kind == Signal::Kind::kDataStream &&
             signal_.framing.unit != wire::Framing::Unit::kFlit256) {
    while (grid_.next() < now) add_filler();
  }
}

void SymbolTap::begin(const events::SignalSent& run) {
  // The flit that ends a stream without bypass needs room before the next signal.
  catch_up(streaming_ && !signal_.framing.sync_header_bypass ? run.at - grid_.period() : run.at);
  if (streaming_) end_data();
  if (signal_.kind == Signal::Kind::kElectricalIdle || signal_.kind == Signal::Kind::kBeacon) {
    for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) coders_[lane] = LaneCoder{run.signal.rate, lane};
  }
  needs_exit_ |= signal_.kind != Signal::Kind::kOrderedSets;
  signal_ = run.signal;
  next_ = run.at;
  bypass_ = signal_.framing.sync_header_bypass;
  if (signal_.kind == Signal::Kind::kDataStream) {
    grid_ = {signal_.rate, signal_.framing, wire::width(signal_.lanes), run.at};
  }
}

void SymbolTap::add_set() {
  const wire::OrderedSet& first = signal_.sets[static_cast<unsigned>(std::countr_zero(signal_.lanes))];
  if (const auto set = decode_training_set(first, coding())) {
    if (coding() != Coding::k1b1b && !needs_exit_ && since_skp_ >= frame(signal_.rate, {}).data_blocks) {
      add_skp(Skp::kAfterOrderedSet);
    }
    if (signal_.rate != Rate::k2_5 && (needs_exit_ || since_exit_ == kSetsBetweenExits)) {
      for (int i = signal_.rate == Rate::k32 ? 2 : 1; i > 0; --i, ++since_skp_) {
        emit("EIEOS", false, [](LaneCoder& coder, unsigned) { return coder.electrical_idle_exit(); });
      }
      since_exit_ = 0;
    }
    needs_exit_ = false;
    ++since_exit_;
    ++since_skp_;
    emit(name(*set), false,
         [this](LaneCoder& coder, unsigned lane) { return coder.training_set(signal_.sets[lane]); });
  } else {
    emit("EIOS", false, [](LaneCoder& coder, unsigned) { return coder.electrical_idle(); });
  }
  next_ += block_time(signal_.rate);
}

void SymbolTap::add_skp(Skp kind) {
  emit(kind == Skp::kControl ? "Control SKP" : "SKP", false,
       [kind](LaneCoder& coder, unsigned) { return coder.skp(kind); });
  since_skp_ = 0;
}

void SymbolTap::start_data() {
  streaming_ = true;
  control_skp_next_ = false;
  since_skp_ = 0;
  if (coding() == Coding::k8b10b) return;
  const bool bypass = std::exchange(bypass_, false);  // It begins after the SDS.
  if (signal_.rate >= Rate::k16) add_skp(Skp::kControl);
  emit("SDS", false, [](LaneCoder& coder, unsigned) { return coder.start_of_data(); });
  bypass_ = bypass;
}

void SymbolTap::add_flit(const events::FlitSent& sent) {
  catch_up(sent.at);
  if (flits()) add_bytes(sent.id);
  add_bytes(sent.flit.payload);
  if (flits()) add_bytes(sent.flit.crc);
  grid_.advance();
}

void SymbolTap::add_filler() {
  constexpr std::array<std::uint8_t, 66> kZeros{};
  if (flits()) add_bytes(wire::protocol_id(wire::Protocol::kNull, grid_.last_in_frame()));
  add_bytes(std::span{kZeros}.first(flits() ? 66 : 64));
  grid_.advance();
}

void SymbolTap::add_bytes(std::span<const std::uint8_t> bytes) {
  if (!streaming_) start_data();
  for (const std::uint8_t byte : bytes) {
    // The SKP waits for the byte that follows it, since the set that ends the stream may take its place.
    if (const Frame cycle = frame(signal_.rate, signal_.framing);
        stream_.empty() && since_skp_ == cycle.data_blocks) {
      const Instant resume = next_ + cycle.length - cycle.data_blocks * block_time(signal_.rate, bypass_);
      if (!flits() && coding() == Coding::k128b130b) {
        stream_.resize(block_bytes() - kEdsToken.size());
        stream_.insert(stream_.end(), kEdsToken.begin(), kEdsToken.end());
        add_block();
        next_ -= block_time(signal_.rate);
      }
      add_skp(control_skp_next_ ? Skp::kControl : Skp::kAfterData);
      control_skp_next_ = !control_skp_next_ && signal_.rate >= Rate::k16;
      next_ = resume;
    }
    stream_.push_back(byte);
    if (stream_.size() == block_bytes()) add_block();
  }
}

void SymbolTap::add_block() {
  const unsigned width = wire::width(signal_.lanes);
  const auto lowest = static_cast<unsigned>(std::countr_zero(signal_.lanes));
  emit("data", true, [&](LaneCoder& coder, unsigned lane) {
    const unsigned number = signal_.reversed ? width - 1 - (lane - lowest) : lane - lowest;
    wire::OrderedSet symbols;
    for (unsigned i = 0; i < symbols.size(); ++i) symbols[i] = stream_[i * width + number];
    return coder.data(symbols);
  });
  stream_.clear();
  ++since_skp_;
  next_ += block_time(signal_.rate, bypass_);
}

/// CXL 3.1 §6.2.2.1: a NULL flit with an implied EDS is cut short at the end of its block.
void SymbolTap::end_data() {
  if (!bypass_) {
    const auto pad_to = [this](std::size_t size) {
      while (stream_.size() != size) add_bytes(std::array<std::uint8_t, 1>{});
    };
    if (flits()) {
      add_bytes(wire::protocol_id(wire::Protocol::kNull, true));
    } else if (coding() == Coding::k128b130b) {
      pad_to(block_bytes() - kEdsToken.size());
      add_bytes(kEdsToken);
    }
    pad_to(0);
  }
  stream_.clear();
  streaming_ = false;
  since_skp_ = 0;
}

}  // namespace flitlab::phy
