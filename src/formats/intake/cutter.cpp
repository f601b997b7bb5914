#include "formats/intake/cutter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/intake/words.h"
#include "wire/crc16.h"
#include "wire/protocol_id.h"

namespace flitlab::formats::intake {
namespace {

constexpr std::size_t kLongestSet = 24;  // A SKP that retimers have lengthened.

class LineCutter final : public Cutter {
 public:
  LineCutter(Content content, unsigned flit68_bytes, Outlet& outlet)
      : Cutter{outlet}, content_{content}, flit68_bytes_{flit68_bytes} {}

  void add(const Run& run) override {
    const std::size_t size = run.bytes.size();
    const bool any = content_ == Content::kLink;
    if (content_ == Content::kPackets || content_ == Content::kOrderedSets) {
      emit(run, content_);
    } else if (any && size <= kLongestSet) {
      emit(run, Content::kOrderedSets);
    } else if (((any || content_ == Content::kFlits68) && size == flit68_bytes_) ||
               ((any || content_ == Content::kFlits256) && size == wire::kFlit256Bytes)) {
      emit_flit(run);
    } else {
      outlet().reject(
          {run.origin.line, fmt::format("{}, where {}{}", counted(size, "byte"), expectation(), hint(size))});
      mark_gap();
    }
  }

  void cut() override { mark_gap(); }

 private:
  [[nodiscard]] std::string expectation() const {
    if (content_ == Content::kFlits256) return "a 256B flit has 256";
    return fmt::format("a 68B flit has {}{}", flit68_bytes_,
                       content_ == Content::kLink ? ", a 256B flit 256 and an ordered set 16" : "");
  }

  [[nodiscard]] std::string_view hint(std::size_t size) const {
    if (content_ == Content::kFlits256) return size == 68 ? "; is it a 68B flit?" : "";
    if (size == 66) return "; if the protocol ID is left out, give --flit-bytes 66";
    if (size == 64) return "; if the protocol ID and the CRC are left out, give --flit-bytes 64";
    return size == wire::kFlit256Bytes ? "; is it a 256B flit?" : "";
  }

  Content content_;
  unsigned flit68_bytes_;
};

/// Packets one after another, which end where the file or their own header says.
class PacketCutter final : public Cutter {
 public:
  PacketCutter(const Options& options, Outlet& outlet)
      : Cutter{outlet},
        size_of_{options.packet_size},
        marked_{std::ranges::any_of(options.probes, [](const Probe& probe) { return !probe.last.empty(); })} {
  }

  void add(const Run& run) override {
    if (overlong_) return;
    tape_.append(run);
    last_run_ = run.bytes.size();
    while (!marked_ && stated_size() != 0) give(stated_size());
    if (tape_.size() <= kLongest) return;
    outlet().reject({tape_.front(0).origin.line, "the packet that begins here does not end within 4 MiB"});
    tape_.drop(tape_.size());
    overlong_ = true;
    mark_gap();
  }

  void end_packet() override {
    overlong_ = false;
    // The rest of the last word is padding.
    if (const std::size_t size = stated_size(); size != 0 && tape_.size() - size < last_run_) {
      give(size);
      outlet().tally.after += tape_.size();
      tape_.drop(tape_.size());
    }
    if (!tape_.empty()) give(tape_.size());
  }

  void cut() override {
    end_packet();
    mark_gap();
  }

 private:
  static constexpr std::size_t kLongest = std::size_t{4} << 20U;

  /// 0 unless it is all here.
  [[nodiscard]] std::size_t stated_size() const {
    const std::size_t size = size_of_ && !tape_.empty() ? size_of_(tape_.bytes()) : 0;
    return size <= tape_.size() ? size : 0;
  }

  void give(std::size_t size) {
    emit(tape_.front(size), Content::kPackets);
    tape_.drop(size);
  }

  std::function<std::size_t(ByteView)> size_of_;
  bool marked_;
  bool overlong_ = false;
  std::size_t last_run_ = 0;
  Tape tape_;
};

}  // namespace

void Cutter::emit(const Run& run, Content content, bool crc_absent) {
  Unit unit{run.origin, content, run.bytes, run.unknown};
  unit.after_gap = std::exchange(after_gap_, false);
  unit.crc_absent = crc_absent;
  outlet_.take(unit);
}

void Cutter::emit_flit(const Run& run) {
  constexpr std::size_t kWhole = 68;
  if (run.bytes.size() >= kWhole) {
    emit(run, run.bytes.size() == kWhole ? Content::kFlits68 : Content::kFlits256);
    return;
  }
  std::array<std::uint8_t, kWhole> bytes{};
  std::array<std::uint8_t, kWhole> unknown{};
  std::ranges::copy(wire::protocol_id(wire::Protocol::kCacheMem, false), bytes.begin());
  std::ranges::copy(run.bytes, &bytes[2]);
  std::ranges::copy(run.unknown, &unknown[2]);
  const bool crc_absent = run.bytes.size() == wire::kPayloadBytes;
  if (crc_absent) {
    wire::Payload payload;
    std::ranges::copy(run.bytes, payload.begin());
    store(std::span{bytes}.last(2), wire::crc16(payload));
  }
  emit({run.origin, bytes, run.unknown.empty() ? ByteView{} : unknown}, Content::kFlits68, crc_absent);
}

std::unique_ptr<Cutter> cut_at_lines(Content content, unsigned flit68_bytes, Outlet& outlet) {
  return std::make_unique<LineCutter>(content, flit68_bytes, outlet);
}

std::unique_ptr<Cutter> cut_packets(const Options& options, Outlet& outlet) {
  return std::make_unique<PacketCutter>(options, outlet);
}

}  // namespace flitlab::formats::intake
