#pragma once

#include <cstdint>

#include "base/ids.h"
#include "base/time.h"
#include "wire/signal.h"

namespace flitlab::phy {

/// One bit on one lane.
constexpr Duration bit_time(wire::Rate rate) {
  constexpr Duration kSlowest{400'000};
  constexpr Duration kAt8{125'000};
  return rate <= wire::Rate::k5 ? kSlowest / (1 << raw(rate))
                                : kAt8 / (1 << (raw(rate) - raw(wire::Rate::k8)));
}

/// Sixteen symbols on one lane: a TS1, or a block with its sync header.
constexpr Duration block_time(wire::Rate rate, bool sync_header_bypass = false) {
  switch (coding(rate)) {
    case wire::Coding::k8b10b: return 160 * bit_time(rate);
    case wire::Coding::k128b130b: return (sync_header_bypass ? 128 : 130) * bit_time(rate);
    case wire::Coding::k1b1b: return 128 * bit_time(rate);
  }
  return {};
}

/// `bytes` of a data stream, striped over `width` lanes.
constexpr Duration stream_time(wire::Rate rate, wire::Framing framing, unsigned width, unsigned bytes) {
  return block_time(rate, framing.sync_header_bypass) * bytes / (16 * width);
}

/// The unit that a signal repeats: an ordered set, an idle symbol on every lane, or a flit. The short EIOS of
/// 8b/10b takes a whole set's time, the rest of it in electrical idle.
constexpr Duration period(const wire::Signal& signal) {
  if (signal.kind != wire::Signal::Kind::kDataStream) return block_time(signal.rate);
  const unsigned width = wire::width(signal.lanes);
  using Unit = wire::Framing::Unit;
  const Unit unit = signal.framing.unit;
  return stream_time(signal.rate, signal.framing, width,
                     unit == Unit::kFlit68    ? 68
                     : unit == Unit::kFlit256 ? 256
                                              : width);
}

/// A data stream's cycle: so many blocks of data, and then a SKP Ordered Set.
struct Frame {
  unsigned data_blocks;
  Duration length;
};

/// CXL 3.1 §6.8.1 fixes 340 blocks with bypass. PCIe 6.2 §4.2.8.4 gives a range, from which we take a length
/// that holds whole flits at every width.
constexpr Frame frame(wire::Rate rate, wire::Framing framing) {
  const Duration block = block_time(rate, framing.sync_header_bypass);
  if (coding(rate) == wire::Coding::k8b10b) return {92, 92 * block + block / 4};
  using Unit = wire::Framing::Unit;
  const unsigned blocks = framing.unit != Unit::kFlit68 ? 372 : framing.sync_header_bypass ? 340 : 374;
  return {blocks, (blocks + 1) * block};
}

/// In Flit Mode so many whole flits lie between two SKPs (PCIe 6.2 Table 4-21, common clock). A SKP has 40
/// bytes at 64 GT/s.
constexpr Frame frame(wire::Rate rate, wire::Framing framing, unsigned width) {
  if (framing.unit != wire::Framing::Unit::kFlit256) return frame(rate, framing);
  const Duration block = block_time(rate, framing.sync_header_bypass);
  const auto of = [=](unsigned most_blocks, Duration skp) {
    const unsigned blocks = most_blocks * width / 16 * 16 / width;
    return Frame{blocks, blocks * block + skp};
  };
  switch (coding(rate)) {
    case wire::Coding::k8b10b: return of(92, block / 4);
    case wire::Coding::k128b130b: return of(374, block);
    case wire::Coding::k1b1b: return of(748, block * 40 / 16);
  }
  return {};
}

/// The first of `since`, `since + period`, ... that is not before `at`.
constexpr Instant boundary_from(Instant at, Instant since, Duration period) {
  return at <= since ? since : since + (at - since + period - Duration{1}) / period * period;
}

/// The earliest that a signal sent from `since` on can give way to another.
constexpr Instant end_of(const wire::Signal& signal, Instant since, Instant now) {
  if (now < since) return since;
  if (signal.kind == wire::Signal::Kind::kOrderedSets) return boundary_from(now, since, period(signal));
  if (signal.kind != wire::Signal::Kind::kDataStream) return now;
  if (signal.framing.unit == wire::Framing::Unit::kFlit256) {
    // The EIOS or EIEOS that ends the stream takes the place of a SKP (PCIe 6.2 §4.2.3.2).
    const Frame cycle = frame(signal.rate, signal.framing, wire::width(signal.lanes));
    const Duration data = cycle.data_blocks * block_time(signal.rate, signal.framing.sync_header_bypass);
    return boundary_from(now, since + data, cycle.length);
  }
  // A flit may have just begun.
  const Instant done = now + stream_time(signal.rate, signal.framing, wire::width(signal.lanes), 68);
  if (!signal.framing.sync_header_bypass) return done;
  // With no sync header to mark an ordered set, one can come only where a SKP is due (CXL 3.1 §6.8.1).
  const Frame cycle = frame(signal.rate, signal.framing);
  return boundary_from(done, since + cycle.data_blocks * block_time(signal.rate, true), cycle.length);
}

}  // namespace flitlab::phy
