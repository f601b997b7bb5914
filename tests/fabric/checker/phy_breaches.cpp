#include "fabric/checker/breach.h"
#include "wire/seal256.h"

namespace flitlab::testing {
namespace {

using wire::Protocol;
using wire::TrainingSet;

bool polling_ts2(const TrainingSet& set) { return set.ts2(); }
bool modified_ts1(const TrainingSet& set) { return set.modified && set.ts1() && set.modified->flex != 0; }
bool modified_ts2(const TrainingSet& set) { return set.modified && set.ts2(); }

void flip(Recording& r, std::size_t index, std::uint32_t bits) {
  r.edit_sets(index, [=](TrainingSet& set) { set.modified->flex ^= bits; });
}

std::vector<Breach> training_breaches() {
  using namespace rules;
  using namespace std::chrono_literals;
  using enum Clean;
  return {
      {&kTrainingSet, k68,
       [](Recording& r) {
         std::get<wire::Signal>(r.records[r.find_sets(kUp, modified_ts1)].bytes).sets[3][15] ^= 1U;
       }},
      // One set too few.
      {&kPollingCount, k68,
       [](Recording& r) { r.records[r.find_sets(kDown, &TrainingSet::ts1)].at += 64ns; }},
      {&kTs2Handshake, k68, [](Recording& r) { r.records[r.find_data_stream(kDown)].at -= 192ns; }},
      {&kRecoveryLock, k68,
       [](Recording& r) {
         const auto ts1 = [](const TrainingSet& set) { return set.ts1() && set.lane == 0 && !set.modified; };
         const auto ts2 = [](const TrainingSet& set) { return set.ts2() && set.speed_change; };
         r.records[r.find_sets(kDown, ts2)].at = r.records[r.find_sets(kUp, ts1)].at + 7 * 64ns;
       }},
      {&kTrainingTimeout, k68,
       [](Recording& r) {
         r.records.resize(r.find_sets(kDown, polling_ts2) + 1);
         r.records.push_back({r.records.back().at + 73ms, kDown, wire::Signal{}});
       }},
      {&kRateChange, k68,
       [](Recording& r) {
         const std::size_t index = r.find_sets(kDown, [](const TrainingSet& set) { return set.phase == 1; });
         std::get<wire::Signal>(r.records[index].bytes) = {
             .kind = wire::Signal::Kind::kOrderedSets,
             .rate = wire::Rate::k64,
             .lanes = 1,
             .sets = {encode(TrainingSet{.link = 0, .lane = 0}, wire::Coding::k1b1b)}};
       }},
      {&kModifiedTsGate, k68,
       [](Recording& r) {
         r.edit_sets(r.find_sets(kUp, polling_ts2), [](TrainingSet& set) { set.top_rate = wire::Rate::k16; });
       }},
      {&kEnableNotOffered, k68,
       [](Recording& r) { flip(r, r.find_sets(kDown, modified_ts2), wire::flex::kCache); }},
      {&kIllegalEnables, k68,
       [](Recording& r) { flip(r, r.find_sets(kDown, modified_ts2), wire::flex::kPcie); }},
      {&kIllegalEnables, k256,
       [](Recording& r) { flip(r, r.find_sets(kDown, modified_ts2), wire::flex::kVh); }},
      {&kEchoMismatch, k68, [](Recording& r) { flip(r, r.find_sets(kUp, modified_ts2), wire::flex::kMem); }},
      {&kEchoIgnored, k68, [](Recording& r) { flip(r, r.find_sets(kUp, modified_ts2), wire::flex::kMem); },
       &kEchoMismatch},
      {&kRetimerSetsBit, k68,
       [](Recording& r) { flip(r, r.arrive(r.find_sets(kUp, modified_ts1)), wire::flex::kMld); }},
  };
}

std::vector<Breach> flit_breaches() {
  using namespace rules;
  using enum Clean;
  using enum wire::ReplayCommand;
  const auto renumber = [](Recording& r, unsigned number) {
    wire::Flit256& flit = r.flit256(r.records.size() - 1);
    write_header(flit, {}, {.type = Protocol::kIo, .sequence = static_cast<std::uint16_t>(number)});
    seal(flit, {});
  };
  return {
      {&kFlitOutOfPlace, k68, [](Recording& r) { r.append({.way = kUp, .bytes = wire::Flit256{}}); }},
      {&kFlitOutOfPlace, k68,
       [](Recording& r) {
         r.insert(r.find_data_stream(kDown) + 1, r.records[r.find_flit(kDown, Protocol::kAlmp)]);
       }},
      {&kProtocolId, k68,
       [](Recording& r) {
         std::get<check::Framed68>(r.records[r.find_flit(kUp, Protocol::kIo)].bytes).id[0] ^= 1U;
       }},
      {&kRecoveryOwed, k68,
       [](Recording& r) {
         r.append68(kDown, Protocol::kIo, {});
         std::get<check::Framed68>(r.records[r.arrive(r.records.size() - 1)].bytes).id = {};
         r.append68(kUp, Protocol::kIo, {});
         r.records.back().at += check::Options{}.reaction;
       }},
      {&kFlitCodes, k256, [](Recording& r) { r.flit256(r.records.size() - 1).bytes[252] ^= 1U; }},
      {&kFlitSequence, k256,
       [](Recording& r) { r.append_nop(kUp, kExplicit, r.last_number(kUp) % 1023 + 1); }},
      {&kFlitSequence, k256,
       [](Recording& r) {
         for (int flit = 0; flit < 512; ++flit) r.append256(kUp, Protocol::kIo, {});
       }},
      // A replay of the first of two flits, and then a new one.
      {&kFlitSequence, k256,
       [=](Recording& r) {
         const unsigned before = r.last_number(kUp);
         for (const unsigned nth : {0U, 1U, 0U, 2U}) {
           r.append256(kUp, Protocol::kIo, {});
           renumber(r, (before + nth) % 1023 + 1);
         }
       }},
      {&kZeroSequenceNumber, k256,
       [=](Recording& r) {
         r.append256(kUp, Protocol::kIo, {});
         renumber(r, 0);
       }},
      {&kFlitReplay, k256,
       [=](Recording& r) {
         r.append_slots(kUp, {});
         const unsigned number = r.last_number(kUp);
         r.append256(kUp, Protocol::kIo, {});
         renumber(r, number);
       }},
      {&kAckOutOfRange, k256, [](Recording& r) { r.append_nop(kDown, kAck, r.last_number(kUp) % 1023 + 1); }},
      {&kFlitErrorIgnored, k256,
       [](Recording& r) {
         wire::Flit256& flit = r.flit256(r.arrive(r.find_flit(kUp, Protocol::kIo, 20)));
         flit.bytes[30] ^= 1U;
         flit.bytes[33] ^= 1U;  // In one FEC group.
       }},
      {&kFlitType, k256,
       [](Recording& r) {
         for (const Direction way : {kDown, kUp})
           flip(r, r.find_sets(way, modified_ts2), wire::flex::kCache | wire::flex::kMem);
       }},
      {&kIoThrottle, k256,
       [](Recording& r) {
         r.append256(kDown, Protocol::kIo, {});
         r.append256(kDown, Protocol::kIo, {});
         r.records.back().at -= std::chrono::nanoseconds{8};
       }},
  };
}

}  // namespace

std::vector<Breach> phy_breaches() {
  std::vector<Breach> all = training_breaches();
  std::ranges::move(flit_breaches(), std::back_inserter(all));
  return all;
}

std::vector<Breach> arbmux_breaches() {
  using namespace rules;
  using enum Clean;
  using wire::VlsmState;
  const auto request = [](VlsmState state) {
    return wire::Almp{wire::VlsmId::kIo, wire::Almp::Kind::kRequest, state};
  };
  const auto status = [](VlsmState state) {
    return wire::Almp{wire::VlsmId::kIo, wire::Almp::Kind::kStatus, state};
  };
  // The second is that of status synchronization.
  const auto report = [=](Recording& r, Direction way, const wire::Almp& almp) {
    r.flit68(r.find_almp(way, status(VlsmState::kActive), 1)) = wire::almp_flit68(encode(almp));
  };
  const auto sleep = [=](Recording& r) {
    r.append_almp(kUp, encode(request(VlsmState::kL1_0)));
    r.append_almp(kDown, encode(status(VlsmState::kL1_0)));
  };
  return {
      {&kAlmpEncoding, k68,
       [](Recording& r) { r.flit68(r.find_flit(kDown, Protocol::kAlmp)).payload[6] ^= 1U; }},
      {&kAlmpEncoding, k68,
       [=](Recording& r) { r.append_almp(kDown, encode(status(VlsmState::kActivePmnak))); }},
      {&kDownstreamFirst, k68,
       [](Recording& r) {
         r.insert(r.find_flit(kDown, Protocol::kAlmp), r.records[r.find_flit(kUp, Protocol::kAlmp)]);
       }},
      {&kUnexpectedAlmp, k68, [=](Recording& r) { r.append_almp(kUp, encode(status(VlsmState::kActive))); }},
      {&kUnexpectedAlmp, k256,
       [=](Recording& r) { r.append_almp(kDown, encode(request(VlsmState::kL1_0))); }},
      {&kSyncFirst, k68, [=](Recording& r) { report(r, kUp, request(VlsmState::kActive)); }},
      {&kSnapshot, k68, [=](Recording& r) { report(r, kDown, status(VlsmState::kRetrain)); }},
      {&kStatusResolution, k68,
       [=](Recording& r) {
         report(r, kDown, status(VlsmState::kRetrain));
         report(r, kUp, status(VlsmState::kReset));
       },
       &kSnapshot},
      {&kFlitBeforeActive, k68, [=](Recording& r) { r.erase(r.find_almp(kUp, status(VlsmState::kActive))); }},
      {&kFlitBeforeActive, k256,
       [=](Recording& r) {
         sleep(r);
         r.append256(kDown, Protocol::kIo, {});
       }},
      {&kFlitBeforeActive, k68,
       [=](Recording& r) {
         sleep(r);
         r.append68(kUp, Protocol::kIo, {});
         r.records.back().at += check::Options{}.reaction;
       }},
      {&kIdleWhileActive, k68,
       [=](Recording& r) {
         sleep(r);  // Only CXL.io does.
         wire::Signal signal{.kind = wire::Signal::Kind::kOrderedSets, .rate = wire::Rate::k32, .lanes = 1};
         signal.sets[0] = wire::electrical_idle_set(wire::Coding::k128b130b);
         r.append({.way = kUp, .bytes = signal});
         signal.sets[0] = encode(TrainingSet{.link = 0, .lane = 0}, wire::Coding::k128b130b);
         r.append({.way = kUp, .bytes = signal});
       }},
      {&kL0pOutstanding, k256,
       [](Recording& r) {
         for (const unsigned width : {8U, 4U})
           r.append_almp(kUp, encode(wire::L0pAlmp{.request = true, .width = width}));
       }},
  };
}

}  // namespace flitlab::testing
