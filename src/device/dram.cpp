#include "device/dram.h"

#include <algorithm>
#include <utility>

#include "base/random.h"

namespace flitlab::device {

Dram::Controller::Controller(sim::Scheduler& scheduler, Dram& owner, DramChannel timing)
    : dram{owner}, channel{std::move(timing)}, timer{scheduler, this, sim::calls<&Controller::on_due>} {}

void Dram::Controller::on_due() {
  while (channel.queued() > 0) {
    const DramChannel::Choice choice = channel.choose(timer.now());
    if (choice.start > timer.now()) {
      timer.set(choice.start);
      return;
    }
    dram.start(channel.start(choice));
  }
}

Dram::Dram(sim::Scheduler& scheduler, const Config& config, std::function<void(const Access&)> done)
    : banks_{config.dram.banks},
      read_latency_{config.latency},
      write_latency_{config.dram.write_latency.value_or(config.latency)},
      done_{std::move(done)},
      reads_{scheduler, this, sim::calls<&Dram::on_reads_done>},
      writes_{scheduler, this, sim::calls<&Dram::on_writes_done>} {
  const unsigned channels = config.dram.channels.value();
  const Duration burst =
      config.bandwidth ? transfer_time(kLineBytes, *config.bandwidth / channels) : Duration{};
  for (unsigned i = 0; i < channels; ++i) {
    const Duration phase = config.dram.refresh_interval * i / channels;
    controllers_.push_back(
        std::make_unique<Controller>(scheduler, *this, DramChannel{config.dram, burst, phase}));
  }
}

/// Lines take the channels in turn, and then the banks. Each round begins at a hashed place, so that no
/// stride stays on one bank.
void Dram::submit(const Access& access, std::size_t ld) {
  const std::uint64_t line = raw(access.line.value_or(Dpa{})) / kLineBytes;
  const std::uint64_t channels = controllers_.size();
  const std::uint64_t round = channels * banks_;
  const std::uint64_t place = (line + mix(line / round + mix(ld)) % round) % round;

  if (free_ids_.empty()) {
    free_ids_.push_back(waiting_.size());
    waiting_.emplace_back();
  }
  const std::size_t id = free_ids_.back();
  free_ids_.pop_back();
  waiting_[id] = access;

  Controller& controller = *controllers_[place % channels];
  controller.channel.push({.id = id,
                           .bank = static_cast<unsigned>(place / channels),
                           .write = access.request.channel == wire::Channel::kM2sRwd},
                          reads_.now());
  controller.on_due();
}

void Dram::start(const DramChannel::Job& job) {
  (job.write ? writes_ : reads_).push(later(reads_.now(), job.write ? write_latency_ : read_latency_)) =
      waiting_[job.id];
  free_ids_.push_back(job.id);
}

void Dram::clear() {
  for (const auto& controller : controllers_) controller->channel.clear(reads_.now());
  waiting_.clear();
  free_ids_.clear();
  reads_.clear();
  writes_.clear();
}

Duration Dram::busy() const {
  Duration mean{};
  for (const auto& controller : controllers_)
    mean += controller->channel.busy(reads_.now()) / std::ssize(controllers_);
  return mean;
}

Duration Dram::time_to_drain() const {
  Duration longest{};
  for (const auto& controller : controllers_)
    longest = std::max(longest, controller->channel.time_to_start_all());
  return longest + std::max(read_latency_, write_latency_);
}

}  // namespace flitlab::device
