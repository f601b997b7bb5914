#include "verify/compliance/data_stream.h"

#include <algorithm>
#include <optional>
#include <span>

#include "link/phy/symbol_tap.h"
#include "wire/scrambler.h"

namespace flitlab::compliance {
namespace {

using Block = phy::SymbolTap::Block;
using SetKind = DataStream::Set::Kind;

/// By its symbols (PCIe 6.2 §4.2.8.2), since with bypass no sync header tells. None for a data block.
std::optional<SetKind> set_kind(const Block& block) {
  const wire::OrderedSet& symbols = block.symbols[0].symbols;
  if (block.sync_header == Block::SyncHeader::kData) return std::nullopt;
  if (symbols == wire::electrical_idle_exit_set(block.rate)) return SetKind::kEieos;
  if (symbols == wire::electrical_idle_set(coding(block.rate))) return SetKind::kEios;
  if (std::ranges::count(std::span{symbols}.first(12), block.rate == wire::Rate::k32 ? 0x99 : 0xAA) == 12)
    return symbols[12] == 0x78 ? SetKind::kControlSkp : SetKind::kSkp;
  return block.sync_header == Block::SyncHeader::kNone ? std::nullopt : std::optional{SetKind::kOther};
}

class StreamReceiver {
 public:
  void take(const Block& block) {
    if (ended_ || coding(block.rate) != wire::Coding::k128b130b) return;
    const std::optional<SetKind> kind = set_kind(block);
    const bool skp = kind == SetKind::kSkp || kind == SetKind::kControlSkp;
    const std::vector<std::uint8_t> bytes = skp ? std::vector<std::uint8_t>{} : unscramble(block);
    if (kind == SetKind::kEieos) scramblers_.clear();
    if (!started_) {
      started_ = block.symbols[0].symbols == wire::start_of_data_set(block.rate);
      stream_.block_bytes = std::max<std::size_t>(bytes.size(), 1);
      return;
    }
    ended_ = kind && !skp;
    if (!ended_ && block.sync_header != Block::SyncHeader::kNone) ++stream_.sync_headers;
    if (kind) {
      stream_.sets.push_back({*kind, stream_.bytes.size()});
    } else {
      stream_.bytes.insert(stream_.bytes.end(), bytes.begin(), bytes.end());
    }
  }

  [[nodiscard]] const DataStream& stream() const { return stream_; }

 private:
  std::vector<std::uint8_t> unscramble(const Block& block) {
    const unsigned lanes = wire::width(block.lanes);
    while (scramblers_.size() < lanes)
      scramblers_.push_back(wire::scrambler_128b130b(static_cast<unsigned>(scramblers_.size())));
    std::vector<std::uint8_t> bytes;
    for (std::size_t symbol = 0; symbol < sizeof(wire::OrderedSet); ++symbol) {
      for (unsigned lane = 0; lane < lanes; ++lane)
        bytes.push_back(
            static_cast<std::uint8_t>(block.symbols[lane].symbols[symbol] ^ scramblers_[lane].next()));
    }
    return bytes;
  }

  DataStream stream_;
  std::vector<wire::Scrambler128b130b> scramblers_;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace

DataStream capture_stream(const Analyzer& analyzer, Direction way, Instant until) {
  const std::vector<events::SignalSent> runs = analyzer.signals(way);
  if (runs.empty()) return {};
  const PortId port = runs.front().port;
  StreamReceiver receiver;
  events::PhyTopics replay;
  phy::SymbolTap tap{replay, port, [&](const Block& block) { receiver.take(block); }, until};
  const std::vector<Analyzer::Flit> flits = analyzer.flits(way);
  auto flit = flits.begin();
  const auto replay_flits = [&](Instant before) {
    for (; flit != flits.end() && flit->at < before; ++flit)
      replay.flits.emit(
          [&] { return events::FlitSent{.at = flit->at, .port = port, .id = flit->id, .flit = flit->body}; });
  };
  flit = std::ranges::lower_bound(flits, runs.front().at, {}, &Analyzer::Flit::at);
  for (const events::SignalSent& run : runs) {
    replay_flits(run.at);
    replay.signals.emit([&] { return run; });
  }
  replay_flits(until);
  tap.catch_up(until);
  return receiver.stream();
}

}  // namespace flitlab::compliance
