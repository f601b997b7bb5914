#include "fabric/checker/recording.h"

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "fabric/checkers.h"
#include "fabric/simulation.h"
#include "formats/scenario.h"
#include "wire/control256.h"
#include "wire/crc16.h"
#include "wire/flit_tlp.h"
#include "wire/io_flit256.h"
#include "wire/io_framing.h"
#include "wire/seal256.h"

namespace flitlab::testing {
namespace {

constexpr wire::Layout256 kStandard = wire::Layout256::kStandard;

fabric::Description describe(const std::string& scenario, const std::vector<std::string>& settings) {
  auto description = formats::parse_scenario(scenario, "s.toml", settings);
  if (!description) throw std::invalid_argument{description.error().where + ": " + description.error().cause};
  return *description;
}

wire::Protocol protocol_of(const check::Record& record) {
  if (const auto* flit = std::get_if<wire::Flit256>(&record.bytes)) return read_header(*flit, kStandard).type;
  const auto* framed = std::get_if<check::Framed68>(&record.bytes);
  return framed != nullptr ? wire::judge(framed->id, true).protocol : wire::Protocol::kNull;
}

}  // namespace

CheckedRun run_checked(const std::string& scenario, const std::vector<std::string>& settings) {
  fabric::Simulation simulation{describe(scenario, settings)};
  fabric::Checkers checkers{simulation.system()};
  simulation.run();
  checkers.finish();
  CheckedRun run{.results = simulation.results()};
  for (std::size_t link = 0; link < run.results.links.size(); ++link)
    run.tallies.push_back(checkers.tally(link));
  return run;
}

std::vector<std::string> CheckedRun::findings() const {
  std::vector<std::string> found;
  for (const auto& [rule, where, message] : results.violations) {
    if (message.find("the checker faults") != std::string::npos)
      found.push_back(fmt::format("{}: {}", rule, message));
  }
  return found;
}

std::vector<std::string> CheckedRun::excused(check::Excuse::Kind kind) const {
  std::vector<std::string> rows;
  for (const check::Tally& tally : tallies) {
    for (const check::Tally::Excused& row : tally.excused) {
      if (row.kind == kind) rows.push_back(row.cause + " " + std::string{row.rule->id});
    }
  }
  return rows;
}

Recording::Recording(const std::string& scenario) {
  const fabric::Description description = describe(scenario, {});
  fabric::Simulation simulation{description};
  fabric::LinkTap tap{
      simulation.system(), [&](std::size_t link, const Record& record) {
        if (link + 1 == description.links.size() && record.probe == Record::Probe::kTransmitter)
          records.push_back(record);
      }};
  simulation.run();
  while (simulation.settle()) {
  }
  tap.flush();
  flit_mode_ = std::holds_alternative<wire::Flit256>(records.back().bytes);
}

std::vector<std::string> Recording::broken() const {
  std::vector<std::string> ids;
  check::LinkChecker checker{
      {}, [&](const check::Violation& violation) { ids.emplace_back(violation.rule->id); }};
  for (const Record& record : records) checker.handle(record);
  checker.finish(records.back().at);
  return ids;
}

std::size_t Recording::find(Direction way, const std::function<bool(const Record&)>& matches,
                            std::size_t nth) const {
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (records[i].way == way && matches(records[i]) && nth-- == 0) return i;
  }
  throw std::out_of_range{"the recording has no such record"};
}

std::size_t Recording::find_sets(Direction way, const Which& which) const {
  return find(way, [&](const Record& record) {
    const auto* signal = std::get_if<wire::Signal>(&record.bytes);
    const auto set = signal != nullptr ? check::leading_set(*signal) : std::nullopt;
    return set && which(*set);
  });
}

std::size_t Recording::find_data_stream(Direction way, std::size_t nth) const {
  const auto matches = [](const Record& record) {
    const auto* signal = std::get_if<wire::Signal>(&record.bytes);
    return signal != nullptr && signal->kind == wire::Signal::Kind::kDataStream;
  };
  return find(way, matches, nth);
}

std::size_t Recording::find_flit(Direction way, wire::Protocol protocol, std::size_t nth) const {
  return find(way, [&](const Record& record) { return protocol_of(record) == protocol; }, nth);
}

std::size_t Recording::find_control(Direction way, wire::Control68::Kind kind) const {
  return find(way, [&](const Record& record) {
    if (protocol_of(record) != wire::Protocol::kCacheMem) return false;
    const wire::Payload& payload = std::get<check::Framed68>(record.bytes).flit.payload;
    const wire::Control68 control = wire::decode_control68(payload);
    return control.kind == kind && encode(control) == payload;
  });
}

std::size_t Recording::find_almp(Direction way, wire::Almp almp, std::size_t nth) const {
  const auto matches = [&](const Record& record) {
    return protocol_of(record) == wire::Protocol::kAlmp &&
           wire::almp_word(std::get<check::Framed68>(record.bytes).flit) == encode(almp);
  };
  return find(way, matches, nth);
}

void Recording::edit_sets(std::size_t index, const std::function<void(wire::TrainingSet&)>& edit) {
  auto& signal = std::get<wire::Signal>(records[index].bytes);
  for (wire::OrderedSet& symbols : signal.sets) {
    wire::TrainingSet set = decode_training_set(symbols, coding(signal.rate)).value();
    edit(set);
    symbols = encode(set, coding(signal.rate));
  }
}

void Recording::erase(std::size_t index, std::size_t count) {
  const auto first = records.begin() + static_cast<std::ptrdiff_t>(index);
  records.erase(first, first + static_cast<std::ptrdiff_t>(count));
}

void Recording::insert(std::size_t index, Record record) {
  record.at = records[index - 1].at;
  records.insert(records.begin() + static_cast<std::ptrdiff_t>(index), record);
}

std::size_t Recording::arrive(std::size_t index) {
  insert(index + 1, records[index]);
  records[index + 1].probe = Record::Probe::kReceiver;
  return index + 1;
}

wire::Flit68& Recording::flit68(std::size_t index) {
  return std::get<check::Framed68>(records[index].bytes).flit;
}

wire::Flit256& Recording::flit256(std::size_t index) { return std::get<wire::Flit256>(records[index].bytes); }

void Recording::append(Record record) {
  record.at = records.back().at + std::chrono::nanoseconds{10};
  records.push_back(record);
}

void Recording::append68(Direction way, wire::Protocol protocol, const wire::Payload& payload) {
  wire::Flit68 flit{.payload = payload};
  if (protocol == wire::Protocol::kCacheMem) seal(flit);
  append({.way = way, .bytes = check::Framed68{protocol_id(protocol, false), flit}});
}

void Recording::append(Direction way, const wire::Control68& control) {
  append68(way, wire::Protocol::kCacheMem, encode(control));
}

void Recording::append(Direction way, const wire::Dllp& dllp) {
  wire::IoFramer framer;
  framer.begin();
  framer.add(dllp);
  append68(way, wire::Protocol::kIo, framer.payload());
}

void Recording::append_almp(Direction way, std::uint32_t word) {
  if (!flit_mode_) {
    append68(way, wire::Protocol::kAlmp, wire::almp_flit68(word).payload);
    return;
  }
  wire::Flit256 flit;
  put_almp(flit, word);
  append256(way, wire::Protocol::kAlmp, flit);
}

unsigned Recording::tlps_sent68(Direction way) const {
  wire::IoDeframer deframer;
  std::set<unsigned> numbers;
  for (const Record& record : records) {
    if (record.way != way || protocol_of(record) != wire::Protocol::kIo) continue;
    for (const wire::IoFrame& frame : deframer.parse(std::get<check::Framed68>(record.bytes).flit.payload)) {
      if (const auto* tlp = std::get_if<wire::FramedTlp>(&frame)) numbers.insert(tlp->sequence);
    }
  }
  return static_cast<unsigned>(numbers.size());
}

void Recording::append_tlp68(Direction way, const Bytes& tlp, int skip, std::uint32_t lcrc_damage) {
  wire::IoFramer framer;
  framer.begin();
  framer.add(tlps_sent68(way) + static_cast<unsigned>(skip), tlp, false, lcrc_damage);
  append68(way, wire::Protocol::kIo, framer.payload());
  while (framer.owes_payload()) {
    framer.begin();
    append68(way, wire::Protocol::kIo, framer.payload());
  }
}

unsigned Recording::last_number(Direction way) const {
  const auto payloads = std::ranges::count_if(records, [&](const Record& record) {
    return record.way == way && protocol_of(record) != wire::Protocol::kNull;
  });
  return static_cast<unsigned>((payloads - 1) % 1023 + 1);
}

void Recording::append256(Direction way, wire::Protocol type, wire::Flit256 flit, bool dllp_type) {
  const auto number = static_cast<std::uint16_t>(last_number(way) % 1023 + 1);
  write_header(flit, kStandard, {.type = type, .dllp_type = dllp_type, .sequence = number});
  seal(flit, kStandard);
  append({.way = way, .bytes = flit});
}

void Recording::append_nop(Direction way, wire::ReplayCommand command, unsigned number) {
  wire::Flit256 flit;
  write_header(flit, kStandard, {.command = command, .sequence = static_cast<std::uint16_t>(number)});
  seal(flit, kStandard);
  append({.way = way, .bytes = flit});
}

void Recording::append(Direction way, const wire::Tlp& tlp) {
  Bytes bytes;
  encode_flit_tlp(tlp, bytes);
  wire::Flit256 flit;
  wire::TlpWriter{flit, kStandard}.write(bytes);
  append256(way, wire::Protocol::kIo, flit);
}

void Recording::append(const wire::Message& message) {
  // By Channel, the format that begins with it (CXL 3.1 Table 4-14).
  constexpr std::array<unsigned, 10> kFormats{0, 1, 12, 4, 14, 2, 3, 13, 7, 15};
  const Direction way = direction(message.channel);
  const Uint128 header = wire::kHeaderCodecs[raw(way)][credit_class(message.channel)].encode(message);
  append_slots(way, {kFormats[raw(message.channel)] | header << 4U});
}

void Recording::append_slots(Direction way, const std::vector<Uint128>& slots, std::uint16_t credits) {
  wire::Flit256 flit;
  for (std::size_t i = 0; i < slots.size(); ++i) store_slot(flit, flit_bytes(kStandard).slots[i], slots[i]);
  wire::crd::set(flit, kStandard, credits);
  append256(way, wire::Protocol::kCacheMem, flit);
}

}  // namespace flitlab::testing
