// §14.6: the physical layer's framing of 68B flits.

#include <algorithm>
#include <span>

#include "verify/compliance/data_stream.h"
#include "verify/compliance/jammers.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"
#include "wire/crc16.h"
#include "wire/io_framing.h"

namespace flitlab::compliance {
namespace {

using StreamSet = DataStream::Set;

// Flex Bus Port Status.
constexpr unsigned kSyncBypassEnabled = 3;
constexpr unsigned kCorrectableId = 8;
constexpr unsigned kUncorrectableId = 9;
constexpr unsigned kUnexpectedId = 10;

constexpr std::size_t kBlocksBetweenSkps = 340;
constexpr const char* kTwoLanes = "link.dut.width=2";  // Each symbol is spelt out.

void expect_no_framing_errors(Bench& bench) {
  const Software software{bench};
  for (const Registers& port : {software.port(), software.device()})
    bench.trial().expect(bits(port.flex_bus_status(), 10, 8) == 0, "Flex Bus Port Status logs no error");
  bench.expect_no_errors();
}

/// Has the link retrain, and gives the stream that follows for 40 us.
DataStream fresh_stream(Bench& bench, Direction way) {
  const Registers port = Software{bench}.port();
  bench.mark();
  port.retrain_link();
  bench.pass(40us);
  return capture_stream(bench.analyzer(), way, bench.now());
}

void protocol_ids(Trial& trial) {
  Bench bench{trial, kDirect};
  bench.start("io_down");
  bench.run("mem");
  for (const Direction way : kWays) {
    std::array<std::size_t, 3> seen{};  // Told by what they hold: CXL.io, CXL.cachemem and ALMP flits.
    for (const Analyzer::Flit& flit : bench.analyzer().flits(way)) {
      constexpr std::array<std::array<std::uint8_t, 2>, 3> kIds{{{0xFF, 0xD2}, {0x55, 0x87}, {0xCC, 0x1E}}};
      const std::optional<std::uint32_t> word = wire::almp_word(flit.body);
      const bool has_crc = flit.body.crc != std::array<std::uint8_t, 2>{};
      if (!has_crc && crc_holds(flit.body)) continue;  // It could be either link layer's.
      const std::size_t kind = has_crc ? 1 : word && wire::decode_almp(*word) ? 2 : 0;
      ++seen[kind];
      trial.expect(flit.id[0] == flit.id[1] && std::ranges::count(kIds[kind], flit.id[0]) == 1,
                   "a flit has the protocol ID {:02X}h or {:02X}h twice, but it has {:02X}h {:02X}h",
                   kIds[kind][0], kIds[kind][1], flit.id[0], flit.id[1]);
    }
    trial.expect(std::ranges::count(seen, 0) == 0, "{} sends flits of all three kinds", sender(way));
  }
  expect_no_framing_errors(bench);
}

void null_flits(Trial& trial) {
  constexpr std::size_t kChecked = 200;
  Bench bench{trial, kDirect, {kTwoLanes}};
  for (const Direction way : kWays) {
    const DataStream stream = fresh_stream(bench, way);
    const std::size_t flits = stream.bytes.size() / DataStream::kFlitBytes;
    if (!trial.expect(flits > kChecked, "{} sends flits while its link layers have none", sender(way)))
      return;
    for (std::size_t i = flits - kChecked; i < flits; ++i) {
      const auto flit = std::span{stream.bytes}.subspan(i * DataStream::kFlitBytes, DataStream::kFlitBytes);
      trial.expect(flit[0] == flit[1] && (flit[0] == 0x99 || flit[0] == 0x4B),
                   "each has the protocol ID of a NULL flit");
      trial.expect(std::ranges::count(flit, 0) == 66, "each NULL flit holds only zeros");
    }
  }
  expect_no_framing_errors(bench);
}

void eds_token(Trial& trial) {
  constexpr std::array<std::uint8_t, 4> kImpliesEds{0xD2, 0x87, 0x4B, 0x1E};
  for (const Direction way : kWays) {
    Bench bench{trial, kDirect, {kTwoLanes, "link.dut.sync_header_bypass=false"}};
    bench.start("mem");
    const DataStream stream = fresh_stream(bench, way);
    bench.settle();
    std::vector<std::size_t> ends;
    for (std::size_t at = 0; at + DataStream::kFlitBytes < stream.bytes.size();
         at += DataStream::kFlitBytes) {
      if (std::ranges::count(kImpliesEds, stream.bytes[at]) != 0) ends.push_back(at + DataStream::kFlitBytes);
    }
    std::vector<StreamSet> sets = stream.sets;
    std::erase_if(sets, [&](const StreamSet& set) { return set.offset == stream.bytes.size(); });
    trial.expect(!ends.empty(), "{} sends a flit with an implied EDS", sender(way));
    trial.expect(
        std::ranges::equal(ends, sets, {}, {}, &StreamSet::offset),
        "each flit with an implied EDS, and no other, ends its data block and has an ordered set after it");
    expect_no_framing_errors(bench);
  }
}

/// Strikes the flit of a configuration read, or of its completion. Only a dropped flit's TLP is sent twice.
void bad_protocol_id(Trial& trial, wire::ProtocolId bad, unsigned logged, const Settings& settings = {}) {
  const bool dropped = logged != kCorrectableId;
  for (const Direction way : kWays) {
    trial.begin_case(way == Direction::kDown ? "to the device" : "to the host");
    Bench bench{trial, kDirect, settings};
    const Software software{bench};
    const Registers device = software.device();
    const std::uint32_t ids = device.read(0);
    bench.settle();
    bench.mark();
    bench.jam(way, once(holds_tlp, [bad](wire::ProtocolId& id, wire::Flit68&) { id = bad; }));
    trial.expect(device.read(0) == ids, "normal operation goes on");

    const std::vector<wire::Tlp> tlps = bench.analyzer().tlps(way);
    trial.expect(!tlps.empty() && std::ranges::count(tlps, tlps.front()) == (dropped ? 2 : 1),
                 "the flit is {}", dropped ? "dropped" : "taken");
    trial.expect(bench.analyzer().retrains() == (dropped ? 1U : 0U), "the link {}",
                 dropped ? "retrains" : "does not retrain");
    const std::uint32_t status = (way == Direction::kDown ? device : software.port()).flex_bus_status();
    trial.expect(bits(status, 10, 8) << 8U == 1U << logged,
                 "Flex Bus Port Status logs bit {} alone, but is {:04X}h", logged, status);
  }
}

void correctable_id(Trial& trial) {
  bad_protocol_id(trial, {0xFE, 0xFF}, kCorrectableId);
  bad_protocol_id(trial, {0xFF, 0xFE}, kCorrectableId);
}
void uncorrectable_id(Trial& trial) { bad_protocol_id(trial, {0xFE, 0xFE}, kUncorrectableId); }
void mismatched_id(Trial& trial) { bad_protocol_id(trial, {0xFF, 0x55}, kUncorrectableId); }
void unexpected_id(Trial& trial) {
  bad_protocol_id(trial, {0x55, 0x55}, kUnexpectedId, {"link.dut.mem=false"});
}

void skp_scheduling(Trial& trial) {
  for (const unsigned rate : {8U, 16U, 32U}) {
    trial.begin_case(fmt::format("{} GT/s", rate));
    Bench bench{trial, kDirect, {kTwoLanes, fmt::format("link.dut.rate={}", rate)}};
    for (const Direction way : kWays) {
      const DataStream stream = fresh_stream(bench, way);
      trial.expect(stream.sets.size() >= 3, "{} sends SKP Ordered Sets", sender(way));
      for (std::size_t i = 0; i < stream.sets.size(); ++i) {
        const auto [kind, offset] = stream.sets[i];
        trial.expect(offset == (i + 1) * kBlocksBetweenSkps * stream.block_bytes,
                     "a SKP follows every 340 data blocks");
        trial.expect(
            rate == 8 ? kind == StreamSet::Kind::kSkp
                      : kind <= StreamSet::Kind::kControlSkp && (i == 0 || kind != stream.sets[i - 1].kind),
            "SKPs are standard at 8 GT/s, and alternate with Control SKPs above");
      }
    }
  }
}

void skp_on_exit(Trial& trial) {
  for (const auto& [exit, last] : {std::pair{R"(kind = "retrain")", StreamSet::Kind::kEieos},
                                   {R"(kind = "request", state = "L1.0")", StreamSet::Kind::kEios}}) {
    trial.begin_case(last == StreamSet::Kind::kEios ? "to L1" : "to Recovery");
    for (const Direction way : kWays) {
      Bench bench{trial, kDirect, {kTwoLanes, armed("exit", fmt::format(R"({}, at = "20us")", exit))}};
      bench.trigger();
      const DataStream stream = fresh_stream(bench, way);
      trial.expect(
          !stream.sets.empty() && stream.sets.back().kind == last &&
              stream.sets.back().offset == stream.sets.size() * kBlocksBetweenSkps * stream.block_bytes,
          "{} sends an {} in the place of a SKP", sender(way),
          last == StreamSet::Kind::kEios ? "EIOS" : "EIEOS");
    }
  }
}

void sync_header_bypass(Trial& trial) {
  Bench bench{trial, kDirect, {kTwoLanes}};
  const Registers port = Software{bench}.port();
  trial.expect(has_bit(port.flex_bus_status(), kSyncBypassEnabled), "Sync Header Bypass is negotiated");
  for (const unsigned speed : {3U, 4U, 5U}) {
    trial.begin_case(fmt::format("{} GT/s", 1U << speed));
    port.write(port.express() + 0x30, speed, 0b0001);
    port.retrain_link();
    bench.settle();
    trial.expect(bits(port.link_status(), 3, 0) == speed, "the link changes its speed");
    for (const Direction way : kWays) {
      const DataStream stream = fresh_stream(bench, way);
      trial.expect(!stream.bytes.empty() && stream.sync_headers == 0,
                   "the data stream of {} has no sync header", sender(way));
    }
  }

  trial.begin_case("without a common clock");
  Bench apart{trial, kDirect, {kTwoLanes, "link.dut.common_clock=false"}};
  trial.expect(fresh_stream(apart, Direction::kDown).sync_headers > 0, "the sync headers stay");
}

/// Sends a write that has 64 bytes with its STP token and LCRC, and gives the CXL.io flits that go down.
std::vector<Analyzer::Flit> write_one_flit(Bench& bench) {
  const host::Component* device = Software{bench}.find("dut");
  if (!bench.trial().expect(device != nullptr && device->function->window, "the device has a memory window"))
    return {};
  const std::uint64_t address = *device->function->window;
  const std::size_t dwords = wire::kPayloadBytes / 4 - wire::memory_read({}, address).header_dwords() - 2;
  bench.mark();
  bench.link().dsp->send(wire::memory_write({}, address, std::vector<std::uint32_t>(dwords, 0x5A5A'5A5A)));
  bench.settle();
  std::vector<Analyzer::Flit> flits = bench.analyzer().flits(Direction::kDown);
  std::erase_if(flits, [](const Analyzer::Flit& flit) { return flit.protocol != wire::Protocol::kIo; });
  return flits;
}

void tlp_on_flit_boundary(Trial& trial) {
  Bench bench{trial, kDirect};
  const std::vector<Analyzer::Flit> flits = write_one_flit(bench);
  if (!trial.expect(flits.size() >= 2, "another flit follows the TLP's")) return;
  const wire::Payload& first = flits[0].body.payload;
  trial.expect(first[0] == 0x0F && bits(first[1], 6, 0) == 1,
               "an STP token of 16 DWORDs begins the first flit");
  trial.expect(flits[1].body.payload == wire::Payload{}, "the next flit has IDL tokens");
  const Registers device = Software{bench}.device();
  trial.expect(device.correctable_errors() == 0, "the device logs no error");
  bench.expect_no_errors();

  // A receiver that had not waited would have acknowledged the TLP, and would take the EDB for a framing
  // error.
  trial.begin_case("with an EDB in the next flit");
  bench.settle();
  bench.jam(Direction::kDown,
            once([](const wire::ProtocolId&, const wire::Flit68& flit) { return flit == wire::Flit68{}; },
                 [](wire::ProtocolId&, wire::Flit68& flit) {
                   std::ranges::fill(std::span{flit.payload}.first(4), 0xC0);
                 }));
  write_one_flit(bench);
  trial.expect(std::ranges::count(bench.analyzer().dllps(Direction::kUp), wire::Dllp::Type::kNak,
                                  &wire::Dllp::type) == 1 &&
                   bench.analyzer().retrains() == 0,
               "the TLP is not processed until that flit has come");
}

}  // namespace

Tests framing_tests() {
  return {
      {"14.6.1.1", "Protocol IDs", protocol_ids},
      {"14.6.1.2", "NULL flits", null_flits},
      {"14.6.1.3", "Implied EDS token", eds_token},
      {"14.6.1.4", "Correctable protocol ID error", correctable_id},
      {"14.6.1.5", "Uncorrectable protocol ID error", uncorrectable_id},
      {"14.6.1.6", "Unexpected protocol ID", unexpected_id},
      {"14.6.1.8", "Mismatched protocol ID", mismatched_id},
      {"14.6.3", "Scheduling and alternation of SKPs", skp_scheduling},
      {"14.6.4", "SKP on leaving the data stream", skp_on_exit},
      {"14.6.10.1", "A TLP that ends on a flit boundary", tlp_on_flit_boundary},
      {"14.6.13", "Sync header bypass", sync_header_bypass},
  };
}

}  // namespace flitlab::compliance
