#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "events/phy.h"
#include "link/phy/flit_grid.h"
#include "wire/lane_coder.h"

namespace flitlab::phy {

/// Spells out what one port transmits, lane by lane: striped, scrambled, and with the NULL flits, SKP, EIEOS
/// and SDS that the simulation only accounts for. It must subscribe before the port's first signal.
///
/// A Flit Mode data stream is not spelt out, nor is a SKP with 1b/1b.
class SymbolTap {
 public:
  struct Block {
    enum class SyncHeader : std::uint8_t { kNone, kOrderedSet, kData };

    /// An EIEOS, an SDS, and a SKP outside a data stream take no simulated time, and bear that of the next
    /// block.
    Instant at;
    std::string_view name;  ///< "TS1", "SKP", "data".
    wire::Rate rate;
    SyncHeader sync_header;
    wire::Lanes lanes;
    std::array<wire::LaneSymbols, wire::kMaxLanes> symbols;  ///< By physical lane.
  };
  using Sink = std::function<void(const Block&)>;

  /// Everything up to `until` is worked out, symbol by symbol, which is slow.
  SymbolTap(events::PhyTopics& topics, PortId port, Sink sink, Instant until = kNever);
  SymbolTap(const SymbolTap&) = delete;
  SymbolTap(SymbolTap&&) = delete;
  SymbolTap& operator=(const SymbolTap&) = delete;
  SymbolTap& operator=(SymbolTap&&) = delete;
  ~SymbolTap() = default;

  /// Gives the sink the sets and whole blocks begun before `now`. Without this it lags until the next event.
  void catch_up(Instant now);

 private:
  using Skp = wire::LaneCoder::Skp;

  void begin(const events::SignalSent& run);
  void add_set();
  void add_flit(const events::FlitSent& sent);
  void add_filler();
  void add_bytes(std::span<const std::uint8_t> bytes);
  void add_block();
  void start_data();
  void end_data();
  void add_skp(Skp kind);
  template <typename Code>
  void emit(std::string_view name, bool data, const Code& code);

  [[nodiscard]] wire::Coding coding() const { return wire::coding(signal_.rate); }
  [[nodiscard]] bool flits() const { return signal_.framing.unit == wire::Framing::Unit::kFlit68; }
  [[nodiscard]] std::size_t block_bytes() const { return std::size_t{16} * wire::width(signal_.lanes); }

  Sink sink_;
  Instant until_;
  wire::Signal signal_;
  Instant next_;  // Of the next set or block.
  std::array<wire::LaneCoder, wire::kMaxLanes> coders_;
  bool bypass_ = false;
  bool needs_exit_ = true;
  unsigned since_exit_ = 0;
  unsigned since_skp_ = 0;

  FlitGrid grid_;
  bool streaming_ = false;
  bool control_skp_next_ = false;
  std::vector<std::uint8_t> stream_;  // Bytes that do not yet fill a block.
};

}  // namespace flitlab::phy
