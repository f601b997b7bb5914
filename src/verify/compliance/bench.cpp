#include "verify/compliance/bench.h"

#include <algorithm>

#include "base/assert.h"
#include "fabric/cache_traffic.h"
#include "fabric/io_traffic.h"
#include "fabric/mem_traffic.h"
#include "formats/scenario.h"

namespace flitlab::compliance {
namespace {

/// Events in one wait. No step of a test takes a tenth of it.
constexpr std::size_t kPatience = 2'000'000;

fabric::Description described(const Trial& trial, std::string_view topology, const Settings& settings) {
  Expected<fabric::Description> description = formats::parse_scenario(topology, "bench", settings);
  ensure(description.has_value(), "a test's scenario is sound");
  for (fabric::Description::Link& link : description->links) {
    for (fault::Fault& fault : link.channel.faults) fault.trigger.after_traffic_starts = true;
  }
  if (trial.tamper()) trial.tamper()(*description);
  return std::move(*description);
}

template <typename Parts>
std::size_t index_named(const Parts& parts, std::string_view name) {
  const auto found =
      std::ranges::find(parts, name, [](const auto& part) { return std::string_view{part.name}; });
  ensure(found != parts.end(), "a test names only parts of its scenario");
  return static_cast<std::size_t>(found - parts.begin());
}

}  // namespace

std::string armed(std::string_view name, std::string_view keys) {
  return fmt::format("fault.{}={{ {} }}", name, keys);
}

void in_each_flit_mode(Trial& trial, const std::function<void(const std::string&)>& steps) {
  for (const std::string_view mode : {"68b", "256b", "256b-lopt"}) {
    trial.begin_case(mode);
    steps(fmt::format(R"(link.dut.flit="{}")", mode));
  }
}

Bench::Bench(Trial& trial, std::string_view topology, const Settings& settings)
    : trial_{trial},
      system_{described(trial, topology, settings)},
      mount_{trial.rig() ? trial.rig()->mount(system_, trial) : nullptr} {
  if (!mount_) checkers_.emplace(system_);
  for (std::size_t link = 0; link < system_.links.size(); ++link)
    analyzers_.emplace_back(system_.events, link);
  system_.events.violations.subscribe([this](const events::Violation& violation) {
    if (violation_.empty()) violation_ = fmt::format("{} {}", violation.rule->id, violation.detail);
  });
  settle();
  for (const auto& host : system_.hosts) host->io().start_enumeration();
  settle();
  fabric::prepare_caches(system_);
}

host::Host& Bench::host(std::string_view name) {
  return *system_.hosts[index_named(system_.description.hosts, name)];
}

std::uint64_t Bench::serial(std::string_view device) const {
  const std::size_t dot = device.find('.');
  const unsigned ld = dot == std::string_view::npos ? 0 : static_cast<unsigned>(device.back() - '0');
  return fabric::serial_of({index_named(system_.description.devices, device.substr(0, dot)), ld});
}

fabric::System::Link& Bench::link(std::string_view name) {
  return system_.links[index_named(system_.description.links, name)];
}

const Analyzer& Bench::analyzer(std::string_view link) const {
  return analyzers_[index_named(system_.description.links, link)];
}

// Time.

void Bench::pass(Duration time) {
  mount_ ? mount_->run_until(now() + time) : system_.scheduler.run_until(now() + time);
}

bool Bench::await(std::string_view what, const std::function<bool()>& done) {
  std::size_t events = 0;
  const auto goes_on = [&] {
    return events++ < kPatience && !done() && system_.scheduler.next() < kEndOfTime;
  };
  if (mount_) {
    mount_->run_while(goes_on);
  } else {
    while (goes_on()) system_.scheduler.step();
  }
  return trial_.expect(done(), "{}", what);
}

void Bench::settle() {
  await("the system comes to rest", [this] { return system_.scheduler.next() >= kEndOfTime; });
}

// Stimulus.

void Bench::mark() {
  pass(1ns);
  for (Analyzer& analyzer : analyzers_) analyzer.mark(now());
}

void Bench::trigger() {
  for (const fabric::System::Link& link : system_.links) link.channel->handle_traffic_start();
}

void Bench::jam(Direction way, phy::Jammer jammer, std::string_view name) {
  link(name).channel->set_jammer(way, std::move(jammer));
  pass(1ns);
}

void Bench::start(std::string_view traffic) {
  const std::size_t index = started_.emplace_back(index_named(system_.description.traffic, traffic));
  Expected<> started;
  switch (system_.description.traffic[index].protocol) {
    case traffic::Protocol::kMem: fabric::start_mem_traffic(system_, index); break;
    case traffic::Protocol::kIo: started = fabric::start_io_traffic(system_, index); break;
    case traffic::Protocol::kCache: started = fabric::start_cache_traffic(system_, index); break;
  }
  if (!started) trial_.expect(false, "the traffic starts, but {}", started.error().cause);
}

void Bench::run(std::string_view traffic) {
  start(traffic);
  settle();
}

const traffic::Stats& Bench::stats(std::string_view traffic) const {
  return system_.stats[index_named(system_.description.traffic, traffic)];
}

// Criteria that many tests share.

void Bench::expect_no_corruption() {
  for (const std::size_t index : started_) {
    const fabric::Description::Traffic& traffic = system_.description.traffic[index];
    const traffic::Stats& stats = system_.stats[index];
    const std::uint64_t good = stats.answered() - stats.failed;
    trial_.expect(good == traffic.config.requests, "all {} requests of '{}' succeed, but {} did",
                  traffic.config.requests, traffic.name, good);
    trial_.expect(stats.data_errors == 0, "no data is corrupted, but '{}' read {} wrong lines", traffic.name,
                  stats.data_errors);
  }
}

void Bench::expect_no_errors() {
  expect_no_corruption();
  if (checkers_) checkers_->finish();
  trial_.expect(violation_.empty(), "no rule is broken, but got {}", violation_);
  for (const auto& host : system_.hosts) {
    for (const std::string& problem : host->report().problems)
      trial_.expect(false, "no system error is reported, but got: {}", problem);
  }
}

}  // namespace flitlab::compliance
