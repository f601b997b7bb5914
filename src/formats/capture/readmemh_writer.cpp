#include <algorithm>
#include <array>

#include "check/both.h"
#include "fabric/checkers.h"
#include "fabric/system.h"
#include "formats/capture/format.h"
#include "formats/capture/words.h"
#include "formats/capture/writers.h"

namespace flitlab::formats::capture {
namespace {

/// A file for each link, direction and width of word, made with its first flit.
class ReadmemhWriter final : public Writer {
 public:
  ReadmemhWriter(fabric::System& system, Output& output)
      : description_{system.description},
        output_{output},
        files_(system.links.size()),
        pcie_(system.links.size()),
        tap_{system, [this](std::size_t link, const check::Record& record) { handle(link, record); }} {}

  void finish(const fabric::Results& /*results*/, const Traces& /*traces*/) override {}

 private:
  enum class Word : std::uint8_t { kPayload, kFlit68, kFlit256 };
  static constexpr std::array kWordNames{"payload", "flit68", "flit256"};

  void handle(std::size_t link, const check::Record& record) {
    const Selection& selection = output_.selection();
    if (!selection.links[link] || record.probe != check::Record::Probe::kTransmitter) return;
    if (const auto* signal = std::get_if<wire::Signal>(&record.bytes))
      pcie_[link][record.way] = signal->framing.unit == wire::Framing::Unit::kSymbols;
    if (!selection.covers(record.at)) return;
    if (const auto* flit = std::get_if<wire::Flit256>(&record.bytes)) {
      write(link, record, Word::kFlit256, flit->bytes);
    } else if (const auto* framed = std::get_if<check::Framed68>(&record.bytes)) {
      const auto& [id, rest] = *framed;
      std::array<std::uint8_t, 68> bytes{id[0], id[1]};
      std::ranges::copy(rest.crc, std::ranges::copy(rest.payload, std::span{bytes}.subspan(2).begin()).out);
      pcie_[link][record.way] ? write(link, record, Word::kPayload, rest.payload)
                              : write(link, record, Word::kFlit68, bytes);
    }
  }

  void write(std::size_t link, const check::Record& record, Word word, std::span<const std::uint8_t> bytes) {
    OutputFile*& file = files_[link][record.way][raw(word)];
    if (!file) {
      const std::string stem = file_stem(description_.links[link].name, link);
      const std::string_view way = words::kWays[raw(record.way)];
      file = &output_.create(fmt::format("{}.{}.{}.mem", stem, way, kWordNames[raw(word)]));
      file->write(
          fmt::format("{}, version 1\n// Link {}, going {}. Words of {} bits, whose bits "
                      "7:0 are sent first. Times in ns.\n",
                      kReadmemhMagic, stem, way, 8 * bytes.size()));
    }
    reversed_.assign(bytes.rbegin(), bytes.rend());
    line_.clear();
    append_hex(line_, reversed_);
    append_time(line_ += " // ", record.at.time_since_epoch());
    file->write(line_ += '\n');
  }

  const fabric::Description& description_;
  Output& output_;
  std::vector<check::Both<std::array<OutputFile*, kWordNames.size()>>> files_;
  std::vector<check::Both<bool>> pcie_;  // Its data stream has no flits.
  std::vector<std::uint8_t> reversed_;
  std::string line_;
  fabric::LinkTap tap_;
};

}  // namespace

std::unique_ptr<Writer> make_readmemh(fabric::System& system, Output& output) {
  return std::make_unique<ReadmemhWriter>(system, output);
}

}  // namespace flitlab::formats::capture
