#include "device/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wire/mem.h"

namespace flitlab::device {
namespace {

using wire::Answer;
using wire::Channel;

/// The fastest link brings fewer than three requests a nanosecond.
unsigned enough_for_any_link(Duration latency) {
  return std::clamp(static_cast<unsigned>(3 * nanoseconds(latency)) + 128, 512U, 65536U);
}

}  // namespace

Memory::Memory(sim::Scheduler& scheduler, const Config& config, link::Port& port, const IoAgent& io)
    : scheduler_{scheduler},
      queue_{config.queue.value_or(enough_for_any_link(config.latency))},
      is_mld_{config.logical_devices.has_value()},
      port_{port},
      io_{io},
      media_{config},
      accesses_{scheduler, this, sim::calls<&Memory::on_media_done>},
      lds_(config.logical_devices.value_or(1)) {
  if (config.dram.channels)
    dram_ = std::make_unique<Dram>(scheduler, config, [this](const Access& access) { answer(access); });
}

[[gnu::always_inline]] inline std::size_t Memory::ld_of(const wire::Message& request) const {
  return is_mld_ && port_.is_mld() ? request.get(wire::m2s::kLdId) : 0;
}

[[gnu::always_inline]] inline void Memory::start(const wire::Message& request) {
  const std::size_t ld = ld_of(request);
  const std::optional<Dpa> line = io_.endpoint(ld)->decode(line_address(request));
  if (line) lds_[ld].store.prefetch(*line);
  ++lds_[ld].at_media;
  ++at_media_;
  if (dram_) {
    dram_->submit({request, line}, ld);
    return;
  }
  Access& access = accesses_.push(media_.access(accesses_.now()));
  access.request = request;
  access.line = line;
}

void Memory::handle_request(const wire::Message& request) {
  const Answer answer = answer_to(request);
  if (answer == Answer::kUnsupported) {
    port_.refuse(request);
  } else if (ld_of(request) >= lds_.size()) {
    port_.refuse_ld(ld_of(request));
    port_.release(request.channel);
  } else if (answer == Answer::kNothing) {
    port_.release(request.channel);
  } else if (qos_ != nullptr) [[unlikely]] {
    qos_->handle_request(ld_of(request), request);
  } else if (waiting_.empty() && has_room()) {
    admit(request);
  } else {
    waiting_.push(request);
    port_.await_room();
  }
}

void Memory::handle_room() {
  for (; !waiting_.empty() && has_room(); waiting_.pop()) admit(waiting_.front());
  if (!waiting_.empty()) port_.await_room();
  if (qos_ != nullptr) qos_->handle_room();
}

void Memory::handle_link_down() {
  waiting_.clear();
  accesses_.clear();
  if (dram_) dram_->clear();
  for (Share& ld : lds_) ld.at_media = 0;
  at_media_ = 0;
  ++link_downs_;
  if (qos_ != nullptr) qos_->handle_link_down();
}

/// What its last host left waiting must not meet the decoders of its next.
void Memory::handle_reset(std::size_t ld) {
  if (qos_ != nullptr) qos_->flush(ld);
}

void Memory::set_qos(const QosSettings& settings) {
  if (!settings.in_use()) {
    for (std::size_t ld = 0; qos_ != nullptr && ld < lds_.size(); ++ld) qos_->flush(ld);
    qos_ = nullptr;
    return;
  }
  if (!made_qos_) {
    made_qos_ = std::make_unique<Qos>(scheduler_, port_, media_, lds_.size(), queue_,
                                      [this](const wire::Message& request) { start(request); });
  }
  if (qos_ == nullptr) {
    std::vector<std::size_t> at_media(lds_.size());
    std::ranges::transform(lds_, at_media.begin(), &Share::at_media);
    made_qos_->take_over(std::move(at_media));
  }
  qos_ = made_qos_.get();
  qos_->configure(settings);
  for (; !waiting_.empty(); waiting_.pop()) qos_->handle_request(ld_of(waiting_.front()), waiting_.front());
}

Duration Memory::time_to_drain() const {
  if (dram_) return dram_->time_to_drain();
  return accesses_.size() == 0 ? Duration{} : media_.free_at() + media_.latency() - accesses_.now();
}

std::size_t Memory::media_backlog(Duration ahead) const {
  if (dram_) return dram_->queued();
  if (media_.spacing() == Duration{} || !media_are_taken(ahead)) return 0;
  return static_cast<std::size_t>((media_.free_at() - accesses_.now() - ahead) / media_.spacing());
}

bool Memory::media_are_taken(Duration ahead) const {
  return dram_ ? dram_->queued() > 0 : accesses_.size() > 0 && media_.free_at() > accesses_.now() + ahead;
}

Duration Memory::media_time() const {
  const auto [reads, writes] = served();
  return dram_ ? dram_->busy() : media_.spacing() * static_cast<std::int64_t>(reads + writes);
}

/// A request keeps its place until its response has left.
[[gnu::always_inline]] inline bool Memory::has_room() const {
  return at_media_ + port_.queued(Channel::kS2mDrs) + port_.queued(Channel::kS2mNdr) < queue_;
}

void Memory::admit(const wire::Message& request) {
  start(request);
  port_.release(request.channel);
}

[[gnu::always_inline]] inline wire::Message Memory::serve(const Access& access) {
  const auto& [request, line] = access;
  const std::size_t ld = ld_of(request);
  if (!line) return unclaimed(request, io_.endpoint(ld)->function().decode_error());
  Store& store = lds_[ld].store;
  Served& served = lds_[ld].served;
  if (request.channel == Channel::kM2sRwd) {
    ++served.writes;
    const bool poison = request.get(wire::m2s_rwd::kPoison) != 0;
    if (poison || request.has_byte_enable) [[unlikely]] {
      store.write(*line, {request.data, poison},
                  request.has_byte_enable ? request.byte_enable : Store::kAllBytes);
    } else {
      store.write_clean(*line, request.data);
    }
  } else if (answer_to(request) == Answer::kData) {
    ++served.reads;
    const Store::Cell& cell = store.read(*line);
    return mem_data(request, cell.data, cell.poison);
  }
  return cmp(request);
}

Duration Memory::book(bool write) {
  ++(write ? lds_.front().served.writes : lds_.front().served.reads);
  return media_.access(accesses_.now()) - accesses_.now();
}

[[gnu::always_inline]] inline void Memory::respond(const wire::Message& request, wire::Message& response) {
  const std::size_t ld = ld_of(request);
  --lds_[ld].at_media;
  --at_media_;
  if (qos_ != nullptr) [[unlikely]] {
    qos_->handle_response(ld, response);
  }
  port_.send(response);
}

void Memory::answer(const Access& access) {
  if (server_ && hands_over(access)) [[unlikely]] {
    return;
  }
  wire::Message response = serve(access);
  respond(access.request, response);
}

void Memory::on_media_done() {
  accesses_.drain([this](const Access& access) { answer(access); });
  if (accesses_.size() == 0) return;
  if (const auto& [request, line] = accesses_.front(); line) lds_[ld_of(request)].store.prefetch(*line);
}

[[gnu::cold]] bool Memory::hands_over(const Access& access) {
  const auto& [request, line] = access;
  if (!line || (request.channel != Channel::kM2sRwd && answer_to(request) != Answer::kData)) return false;
  server_({request, ld_of(request), *line, link_downs_});
  return true;
}

void Memory::finish(const Handed& handed, const Store::Cell& cell) {
  if (handed.link_downs != link_downs_) return;
  const bool write = handed.request.channel == Channel::kM2sRwd;
  ++(write ? lds_[handed.ld].served.writes : lds_[handed.ld].served.reads);
  wire::Message response = write ? cmp(handed.request) : mem_data(handed.request, cell.data, cell.poison);
  respond(handed.request, response);
}

Memory::Served Memory::served() const {
  Served all;
  for (const Share& ld : lds_) all = {all.reads + ld.served.reads, all.writes + ld.served.writes};
  return all;
}

void Memory::report(sim::Report& report) const {
  for (std::size_t ld = 0; is_mld_ && ld < lds_.size(); ++ld) {
    report.count(fmt::format("logical_devices.{}.reads", ld), lds_[ld].served.reads, false);
    report.count(fmt::format("logical_devices.{}.writes", ld), lds_[ld].served.writes, false);
  }
}

std::vector<std::string> Memory::waiting_for() const {
  if (waiting() == 0) return {};
  return {fmt::format("its request queue ({} messages) waits for responses to leave", waiting())};
}

}  // namespace flitlab::device
