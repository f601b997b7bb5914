#include "verify/accuracy/meters.h"

#include <iterator>
#include <optional>
#include <sstream>
#include <utility>
#include <vector>

#include "base/ring.h"
#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "sim/histogram.h"
#include "wire/control68.h"
#include "wire/header68.h"
#include "wire/unpack68.h"

namespace flitlab::accuracy {
namespace {

using fabric::Description;
using fabric::Simulation;

constexpr PortId kHostPort{0};

fabric::Results run_cleanly(Simulation& simulation) {
  fabric::Results results = simulation.run();
  ensure(results.ok, "a run that is measured has no failure");
  return results;
}

double mean_ns(const sim::Histogram& samples) {
  ensure(samples.count() > 0, "a meter has seen what it looks for");
  return nanoseconds(samples.mean());
}

/// Follows one direction of a 68B link.
class FlitReader {
 public:
  struct Meaning {
    bool retryable = true;
    std::uint64_t acks = 0;
  };

  explicit FlitReader(Direction way) : unpacker_{way} {}

  Meaning read(const wire::Payload& flit) {
    namespace header68 = wire::header68;
    Meaning meaning;
    if (!unpacker_.expects_all_data()) {
      const std::uint32_t header = header68::of(flit);
      if (header68::kType.get(header) != 0) {
        const wire::Control68 control = wire::decode_control68(flit);
        const bool llcrd = control.kind == wire::Control68::Kind::kLlcrd;
        return {!control.is_retry(), llcrd ? wire::llcrd::kFullAck.get(control.payload) : 0};
      }
      meaning.acks = header68::kAk.get(header) * header68::kFlitsPerAk;
    }
    unpacker_.unpack(flit, messages_);
    messages_.clear();
    return meaning;
  }

 private:
  wire::Unpacker68 unpacker_;
  Ring<wire::Message> messages_;
};

}  // namespace

Description rig(const std::string& keys, bool switched) {
  const std::string links =
      switched ? "switch.sw = {}\nlink.up.between = ['cpu', 'sw']\nlink.down.between = ['sw', 'mem']"
               : "link.up.between = ['cpu', 'mem']";
  std::istringstream words{keys};
  const std::vector<std::string> settings{std::istream_iterator<std::string>{words}, {}};
  const auto system = formats::parse_scenario("host.cpu = {}\ndevice.mem = {}\n" + links, "rig", settings);
  ensure(system.has_value(), "a rig is a sound scenario");
  return *system;
}

double gb_per_s(Description system, bool multi_data_header) {
  Simulation simulation{std::move(system)};
  if (!multi_data_header) {
    constexpr std::uint32_t kMdhDisable = 1;
    const fabric::System::Link& first = simulation.system().links.front();
    for (link::Port* port : {first.dsp, first.usp})
      port->write(regs::PortRegister::kDefeatureLow, kMdhDisable, kMdhDisable);
  }
  const fabric::Results::Traffic traffic = run_cleanly(simulation).traffic.front();
  return traffic.read_gb_per_s + traffic.write_gb_per_s;
}

double steady_gb_per_s(Description system) {
  const std::uint64_t requests = system.traffic.front().config.requests;
  Simulation simulation{std::move(system)};
  const traffic::Stats& stats = simulation.system().stats.front();
  const auto reach = [&](std::uint64_t answered) {
    while (stats.answered() < answered && simulation.step(kEndOfTime)) {
    }
    return std::pair{stats.answered(), simulation.system().scheduler.now()};
  };
  const auto [first, from] = reach(requests / 10);
  const auto [last, to] = reach(requests - requests / 10);
  run_cleanly(simulation);
  return static_cast<double>((last - first) * stats.bytes) / nanoseconds(to - from);
}

double read_ns(Description system) {
  Simulation simulation{std::move(system)};
  return run_cleanly(simulation).traffic.front().read_latency.mean;
}

double idle_ns(Description system) {
  using namespace std::chrono_literals;
  system.traffic.front().config = {.requests = 10'000, .burst = 1, .burst_period = 1us, .burst_jitter = 1us};
  return read_ns(std::move(system));
}

double flit_error_rate(Description system) {
  Simulation simulation{std::move(system)};
  const fabric::Results::Link link = run_cleanly(simulation).links.front();
  ensure(link.fec_corrected > 0, "errors have struck");
  return static_cast<double>(link.crc_errors) / static_cast<double>(link.flits_256b);
}

double pin_to_pin_ns(Description system, wire::Channel question, wire::Channel answer) {
  const Description::Link& link = system.links.front();
  const Duration outside = link.dsp.config.delay() + 2 * link.channel.delay;
  Instant asked;
  sim::Histogram samples;
  Simulation simulation{std::move(system)};
  simulation.events().ports.queued.subscribe([&](const events::MessagePassed& event) {
    if (event.message.channel == question) asked = event.at;
  });
  simulation.events().ports.received.subscribe([&](const events::MessagePassed& event) {
    if (event.message.channel == answer) samples.add(event.at - asked - outside);
  });
  run_cleanly(simulation);
  return mean_ns(samples);
}

double ack_ns(Description system) {
  const Duration flight = system.links.front().channel.delay;
  FlitReader down{Direction::kDown};
  FlitReader up{Direction::kUp};
  Ring<Instant> unacknowledged;
  sim::Histogram samples;
  Simulation simulation{std::move(system)};
  simulation.events().phy.flits.subscribe([&](const events::FlitSent& sent) {
    if (wire::judge(sent.id, /*cachemem_enabled=*/true).protocol != wire::Protocol::kCacheMem) return;
    if (sent.port == kHostPort) {
      if (down.read(sent.flit.payload).retryable) unacknowledged.push(sent.at + flight);
      return;
    }
    for (auto acks = up.read(sent.flit.payload).acks; acks > 0; --acks, unacknowledged.pop()) {
      // Those from before the traffic have waited for milliseconds, on an idle link.
      if (simulation.phase() == Simulation::Phase::kTraffic &&
          unacknowledged.front() >= simulation.system().stats.front().first_request)
        samples.add(sent.at - unacknowledged.front());
    }
  });
  run_cleanly(simulation);
  return mean_ns(samples);
}

double credit_ns(Description system) {
  const Duration port = system.links.front().dsp.config.delay();
  events::PortLevels::Messages before;
  std::optional<Instant> credited;
  sim::Histogram samples;
  Simulation simulation{std::move(system)};
  simulation.events().ports.levels.subscribe([&](const events::PortLevels& levels) {
    if (levels.port != kHostPort) return;
    const events::PortLevels::Messages reads = levels.messages[wire::kMemReqRsp];
    const bool sent = reads.queued < before.queued;
    if (before.queued > 0 && before.credits == 0 && (reads.credits > 0 || sent)) credited = levels.at;
    if (sent && credited) samples.add(levels.at - *std::exchange(credited, std::nullopt) + port);
    before = reads;
  });
  run_cleanly(simulation);
  return mean_ns(samples);
}

}  // namespace flitlab::accuracy
