#include "coherence/workload.h"

#include <array>
#include <utility>

namespace flitlab::coherence {
namespace {

using enum wire::D2hReq;

// In the order of traffic::ReadAs and traffic::WriteAs.
constexpr std::array kReads{kRdShared, kRdAny, kRdOwn, kRdCurr};
constexpr std::array kWrites{kRdOwn, kItoMWr, kMemWr, kWrInv, kWoWrInvF};

bool falls_on(std::uint64_t count, std::optional<std::uint64_t> every) {
  return every && count % *every == 0;
}

}  // namespace

Workload::Workload(sim::Scheduler& scheduler, const Spec& spec, traffic::Stats& stats,
                   std::function<void(const Operation&)> submit)
    : config_{spec.cache},
      accesses_{spec.config, spec.ranges, spec.random},
      pacer_{spec.config, spec.random, scheduler.now()},
      random_{spec.random.fork("opcodes")},
      room_{spec.config.outstanding},
      stats_{stats},
      submit_{std::move(submit)},
      timer_{scheduler, this, sim::calls<&Workload::issue>} {
  stats.start(scheduler.now(), spec.config.requests);
  issue();
}

void Workload::issue() {
  for (; room_ > 0 && !accesses_.exhausted(); --room_) {
    if (pacer_.due() > timer_.now()) {
      timer_.set_no_later_than(pacer_.due());
      return;
    }
    pacer_.advance();
    const auto [line, write] = accesses_.next();
    submit_({.line = line,
             .opcode = choose_opcode(write),
             .write = write,
             .poison = write && falls_on(++writes_, config_.poison_every),
             .issuer = this});
  }
}

/// Half of the mixed writes are stores, or few lines would ever be dirty.
wire::D2hReq Workload::choose_opcode(bool write) {
  if (!write) {
    const bool mixed = config_.read_as == traffic::ReadAs::kMixed;
    return kReads[mixed ? random_.below(kReads.size()) : raw(config_.read_as)];
  }
  if (raw(config_.write_as) < kWrites.size()) return kWrites[raw(config_.write_as)];
  return random_.below(2) == 0 ? kRdOwn : kWrites[1 + random_.below(kWrites.size() - 1)];
}

/// A flush takes the place of the operation that it follows, and is not counted.
void Workload::on_complete(const Operation& operation, const Outcome& outcome) {
  if (operation.opcode != kClFlush) {
    stats_.last_completion = timer_.now();
    if (outcome.wrong_data) ++stats_.data_errors;
    if (outcome.failed) {
      ++stats_.failed;
    } else {
      (operation.write ? stats_.writes : stats_.reads).add(timer_.now() - operation.made);
    }
    if (falls_on(stats_.answered(), config_.flush_every)) {
      submit_({.line = operation.line, .opcode = kClFlush, .issuer = this});
      return;
    }
  }
  ++room_;
  issue();
}

}  // namespace flitlab::coherence
