// §14.3.6.1: the application and transaction layers.

#include <algorithm>

#include "verify/compliance/jammers.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"
#include "wire/cache.h"

namespace flitlab::compliance {
namespace {

void io_load_store(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    Bench bench{trial, kDirect, {mode}};
    bench.start("io_down");
    bench.run("io_up");
    bench.expect_no_errors();
  });
}

void cache_coherency(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    for (const std::string_view write : {"RdOwn", "mixed"}) {
      trial.begin_case(fmt::format("{}, {}", mode, write));
      Bench bench{trial, kDirectCache, {mode, fmt::format(R"(traffic.device.write_as="{}")", write)}};
      bool snooped = false;
      bench.system().events.ports.received.subscribe([&snooped](const events::MessagePassed& passed) {
        snooped = snooped || passed.message.channel == wire::Channel::kH2dReq;
      });
      bench.start("cpu");
      bench.run("device");
      trial.expect(snooped, "the host and the device share lines");
      bench.expect_no_errors();
    }
  });
}

void receiving_go_err(Trial& trial) {
  constexpr std::uint64_t kLineAt1TiB = (std::uint64_t{1} << 40U) / kLineBytes;
  Bench bench{trial,
              kDirectCache,
              {"traffic.device.reads=0", "traffic.device.outstanding=1", "traffic.cpu.writes=0"}};
  const Software software{bench};
  software.disable_error_interrupts();
  bench.jam(Direction::kUp,
            once(has_header_slot(1), set_in_header_slot(wire::d2h_req::kAddress, kLineAt1TiB)));
  bench.run("device");
  bench.run("cpu");

  trial.expect(std::ranges::count(bench.analyzer().messages(wire::Channel::kH2dRsp), wire::Mesi::kError,
                                  wire::granted) == 1,
               "the host refuses that write with GO-Err");
  trial.expect(bench.stats("device").done() && bench.stats("device").failed == 1,
               "the device's other writes succeed");
  trial.expect(bench.stats("cpu").done() && bench.stats("cpu").data_errors == 0, "no data is corrupted");
  trial.expect(software.device().uncorrectable_errors() == 0 && software.port().uncorrectable_errors() == 0,
               "neither the device nor the host logs an uncorrectable error");
}

void mem_load_store(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    Bench bench{trial, kDirect, {mode}};
    bench.run("mem");
    bench.expect_no_errors();
  });
}

}  // namespace

Tests traffic_tests() {
  constexpr std::string_view kSources =
      "Random reads and writes, each read checked, stand for Algorithms 1a and 1b. The producer-consumer "
      "ordering of Algorithm 2 is not tested.";
  return {
      {"14.3.6.1.1", "CXL.io load and store", io_load_store, kSources},
      {"14.3.6.1.2", "CXL.cache coherency", cache_coherency, kSources},
      {"14.3.6.1.3", "Receiving GO-Err", receiving_go_err,
       "A jammer moves one write to an address without memory, so there is no range to read back."},
      {"14.3.6.1.4", "CXL.mem", mem_load_store, kSources},
  };
}

}  // namespace flitlab::compliance
