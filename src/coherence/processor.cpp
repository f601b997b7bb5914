#include "coherence/processor.h"

#include <fmt/core.h>

#include <utility>

#include "base/rules/cache.h"

namespace flitlab::coherence {

Processor::Processor(sim::Scheduler& scheduler, const CacheConfig& config, Checker& checker, Hooks hooks)
    : hooks_{std::move(hooks)},
      latency_{config.latency},
      checker_{checker},
      cache_{config, *this},
      lookups_{scheduler, [this](const Operation& operation) { begin(operation); }} {}

void Processor::submit(Operation operation) {
  operation.made = lookups_.now();
  lookups_.push(latency_, operation);
}

void Processor::begin(const Operation& operation) {
  cache_.access(
      {operation.opcode, operation.line, in_flight_.add({operation, checker_.latest(operation.line)})});
}

/// A cached copy must hold the latest value. RdCurr may bring any that was the latest since it began.
void Processor::on_line(unsigned token, Copy& copy) {
  const auto& [operation, at_first] = in_flight_[token];
  const std::uint64_t latest = checker_.latest(operation.line);
  const std::uint64_t oldest = is_valid(copy.state) ? latest : at_first;
  const std::optional<std::uint64_t> seen = Checker::version_of(operation.line, copy.block.data);
  Outcome outcome{.failed = copy.block.poison && !operation.write,
                  .wrong_data = !copy.block.poison && (!seen || *seen < oldest || *seen > latest),
                  .version = seen.value_or(0)};
  if (operation.write) {
    copy = {wire::Mesi::kModified, checker_.write(operation.line, operation.poison)};
    outcome.version = latest + 1;
  }
  complete(token, outcome);
}

wire::Block Processor::on_pull(unsigned token) {
  auto& [operation, version] = in_flight_[token];
  version = checker_.latest(operation.line) + 1;
  return checker_.write(operation.line, operation.poison);
}

void Processor::on_done(unsigned token, bool ok) {
  complete(token, {.failed = !ok, .version = in_flight_[token].version});
}

void Processor::complete(unsigned token, const Outcome& outcome) {
  const Operation operation = in_flight_[token].operation;
  in_flight_.free(token);
  if (operation.issuer) operation.issuer->on_complete(operation, outcome);
}

void Processor::on_state(Hpa line, wire::Mesi from, wire::Mesi to) {
  if (checker_.change_state(line, from, to)) return;
  hooks_.violation(rules::kSingleWriter, fmt::format("it got {:#x} {}, beside another cache's copy",
                                                     raw(line), is_writable(to) ? "to write" : "to read"));
}

bool Processor::offer(Hpa line, const wire::Block& block) {
  if (!block.poison && Checker::version_of(line, block.data) != checker_.latest(line))
    hooks_.violation(rules::kLatestValue, fmt::format("{:#x} was pushed to it with other data", raw(line)));
  return cache_.offer(line, block);
}

void Processor::report(sim::Report& report) const {
  const Cache::Counters& counters = cache_.counters();
  report.count("cache.hits", counters.hits);
  report.count("cache.misses", counters.misses);
  report.count("cache.snoops", counters.snoops);
  report.count("cache.evictions", counters.evictions, false);
  report.count("cache.dirty_evictions", counters.dirty_evictions, false);
  report.count("cache.bogus_evictions", counters.bogus, false);
}

std::vector<std::string> Processor::waiting_for() const {
  if (cache_.requests_in_flight() == 0) return {};
  return {fmt::format("{} requests of its cache wait for responses", cache_.requests_in_flight())};
}

}  // namespace flitlab::coherence
