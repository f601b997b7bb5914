#include "formats/intake/own_capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/capture/format.h"
#include "formats/intake/cutter.h"
#include "formats/intake/words.h"

namespace flitlab::formats::intake {
namespace {

class CaptureUnits {
 public:
  CaptureUnits(const Options& options, Sink& sink) : way_{options.way}, outlet_{options.content, sink} {}

  void take(std::uint64_t line, const capture::Entry& entry) {
    if (const auto* mode = std::get_if<check::Mode>(&entry)) {
      cxl_ = mode->cxl;
      layout_ = mode->layout();
    }
    if (std::holds_alternative<capture::Gap>(entry)) after_gap_.fill(true);
    const auto* record = std::get_if<check::Record>(&entry);
    if (record == nullptr || record->probe != check::Record::Probe::kTransmitter) return;
    if (way_ && way_ != record->way) return;
    Unit unit{{line, record->at, record->way}};
    std::visit([&](const auto& bytes) { give(unit, bytes); }, record->bytes);
  }

  void reject(const BadLine& bad) {
    after_gap_.fill(true);
    outlet_.reject(bad);
  }

  [[nodiscard]] Summary summary() const {
    const Tally& tally = outlet_.tally;
    Summary summary{Format::kCapture, tally.units, tally.bad_lines};
    if (tally.unwanted != 0) {
      summary.notes.push_back(
          fmt::format("Left out for being of another kind: {}.", counted(tally.unwanted, "record")));
    }
    if (pcie_ != 0) {
      summary.notes.push_back(fmt::format(
          "Left out for being PCIe, which has no 68B flits: {}. `flitlab check` reads their TLPs.",
          counted(pcie_, "record")));
    }
    return summary;
  }

 private:
  void give(Unit& unit, const wire::Signal& signal) {
    if (signal.kind != wire::Signal::Kind::kOrderedSets) return;
    unit.content = Content::kOrderedSets;
    unit.coding = wire::coding(signal.rate);
    for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
      if (!wire::has_lane(signal.lanes, lane)) continue;
      unit.lane = lane;
      unit.bytes = signal.sets[lane];
      outlet_.take(unit);
    }
  }

  void give(Unit& unit, const check::Framed68& framed) {
    if (!cxl_) {
      ++pcie_;
      return;
    }
    std::array<std::uint8_t, 68> bytes{framed.id[0], framed.id[1]};
    std::ranges::copy(framed.flit.crc, std::ranges::copy(framed.flit.payload, &bytes[2]).out);
    give_flit(unit, Content::kFlits68, bytes);
  }

  void give(Unit& unit, const wire::Flit256& flit) {
    unit.layout = layout_;
    give_flit(unit, Content::kFlits256, flit.bytes);
  }

  void give_flit(Unit unit, Content content, ByteView bytes) {
    unit.content = content;
    unit.bytes = bytes;
    unit.after_gap = std::exchange(after_gap_[raw(*unit.way)], false);
    outlet_.take(unit);
  }

  std::optional<Direction> way_;
  Outlet outlet_;
  bool cxl_ = true;
  std::optional<wire::Layout256> layout_;
  std::array<bool, 2> after_gap_{};
  std::uint64_t pcie_ = 0;
};

}  // namespace

Expected<Summary> read_own_capture(Lines& lines, const Options& options, Sink& sink) {
  if (options.content == Content::kPackets) {
    return fail(lines.name(), "this is a capture of a link, which holds ordered sets and flits");
  }
  if (options.order.value_or(ByteOrder::kWire) != ByteOrder::kWire || options.raw_lanes ||
      !options.probes.empty() || options.flit_bytes || options.word_bits) {
    return fail(lines.name(), "this is flitlab's own capture, which takes no option on how to read it");
  }
  CaptureUnits units{options, sink};
  bool headed = false;
  while (!sink.done()) {
    const auto text = lines.next();
    if (!text) break;
    const auto entry = capture::parse(*text);
    if (entry) {
      headed = headed || std::holds_alternative<capture::Heading>(*entry);
      units.take(lines.number(), *entry);
    } else if (headed) {
      units.reject({lines.number(), entry.error().cause, *text});
    } else {
      return fail(lines.where(lines.number()), "{}", entry.error().cause);
    }
  }
  return lines.status().map([&] { return units.summary(); });
}

}  // namespace flitlab::formats::intake
