#include <algorithm>

#include "base/bytes.h"
#include "base/embedded.h"
#include "fabric/checkers.h"
#include "fabric/system.h"
#include "formats/capture/writers.h"
#include "wire/cci/command.h"
#include "wire/cci/message.h"
#include "wire/layout.h"
#include "wire/mctp_vdm.h"

namespace flitlab::formats::capture {
namespace {

/// The dissector, after the tables of names that it reads.
std::string dissector() {
  std::string text = "-- MCTP and CXL's CCI for Wireshark: wireshark -X lua_script:cci.lua mctp.pcap\n\n";
  text += "local opcodes = {\n";
  for (const wire::cci::Command& command : wire::cci::commands())
    text += fmt::format("  [0x{:04X}] = \"{}\",\n", command.opcode, command.name);
  text += "}\nlocal return_codes = {\n";
  for (unsigned code = 0; code <= raw(wire::cci::Code::kAbortNotSupported); ++code)
    text += fmt::format("  [0x{:04X}] = \"{}\",\n", code, name(static_cast<wire::cci::Code>(code)));
  return fmt::format("{}}}\n\n{}", text, embedded_file("formats/capture/embedded/cci.lua"));
}

/// Frames each packet as Linux does for a capture of AF_MCTP: link type 113, with the link's number for an
/// address.
class PcapWriter final : public Writer {
 public:
  PcapWriter(fabric::System& system, Output& output)
      : selection_{output.selection()},
        file_{output.create("mctp.pcap")},
        readers_(system.links.size()),
        tap_{system, [this](std::size_t link, const check::Record& record) { handle(link, record); }} {
    output.create("cci.lua").write(dissector());
    constexpr std::uint32_t kNanosecondMagic = 0xA1B23C4D;
    constexpr std::uint32_t kLinuxSll = 113;
    write(kNanosecondMagic, std::uint16_t{2}, std::uint16_t{4}, wire::Reserved{8}, std::uint32_t{65535},
          kLinuxSll);

    for (std::size_t link = 0; link < readers_.size(); ++link) {
      if (!selection_.links[link]) continue;
      check::Options options;
      options.listeners.on_tlp = [this, link](Direction way, const wire::Tlp& tlp) {
        if (const auto vdm = wire::mctp::decode_vdm(tlp))
          write_packet(now_, link, way == Direction::kDown, encode(vdm->packet));
      };
      readers_[link] =
          std::make_unique<check::LinkChecker>(options, [](const check::Violation& /*violation*/) {});
    }
    system.events.out_of_band.subscribe([this](const events::OutOfBand& event) {
      write_packet(event.at, kOutOfBand, event.inbound, event.packet);
    });
  }

  void finish(const fabric::Results& /*results*/, const Traces& /*traces*/) override {}

 private:
  static constexpr std::size_t kOutOfBand = 0xFFFF;

  void handle(std::size_t link, const check::Record& record) {
    if (!readers_[link] || record.at >= selection_.until) return;
    const auto* framed = std::get_if<check::Framed68>(&record.bytes);
    if (framed != nullptr && wire::judge(framed->id, true).protocol == wire::Protocol::kCacheMem) return;
    now_ = record.at;
    readers_[link]->handle(record);
  }

  void write_packet(Instant at, std::size_t link, bool outgoing, std::span<const std::uint8_t> packet) {
    if (!selection_.covers(at)) return;
    constexpr unsigned kSentByUs = 4;
    constexpr unsigned kArphrdMctp = 290;
    constexpr unsigned kEthertypeMctp = 0x00FA;
    const auto big = [](std::size_t value) { return __builtin_bswap16(static_cast<std::uint16_t>(value)); };
    const auto seconds = std::chrono::floor<std::chrono::seconds>(at.time_since_epoch());
    const auto rest = std::chrono::floor<std::chrono::nanoseconds>(at.time_since_epoch() - seconds);
    const auto length = static_cast<std::uint32_t>(16 + packet.size());
    write(static_cast<std::uint32_t>(seconds.count()), static_cast<std::uint32_t>(rest.count()), length,
          length, big(outgoing ? kSentByUs : 0), big(kArphrdMctp), big(2), big(link), wire::Reserved{6},
          big(kEthertypeMctp), packet);
  }

  void write(const auto&... fields) {
    wire::PayloadWriter writer;
    writer(fields...);
    const Bytes bytes = writer.take();
    file_.write(std::string{bytes.begin(), bytes.end()});
  }

  const Selection& selection_;
  OutputFile& file_;
  std::vector<std::unique_ptr<check::LinkChecker>>
      readers_;  // They find each TLP once, however often it is sent.
  Instant now_;
  fabric::LinkTap tap_;
};

}  // namespace

std::unique_ptr<Writer> make_pcap(fabric::System& system, Output& output) {
  return std::make_unique<PcapWriter>(system, output);
}

}  // namespace flitlab::formats::capture
