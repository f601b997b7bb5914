#include "switch/mem/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "switch/io/slots.h"
#include "wire/mem.h"

namespace flitlab::sw {

using wire::Message;

MemPipeline::MemPipeline(sim::Scheduler& scheduler, const MemConfig& config, Tenant tenant,
                         const VcsPorts& ports, IoRouter& router, Crossbar& crossbar,
                         std::function<void()> on_error)
    : scheduler_{scheduler},
      config_{config},
      tenant_{tenant},
      ports_{ports},
      router_{router},
      crossbar_{crossbar},
      on_error_{std::move(on_error)},
      unanswered_(ports.size()),
      departures_(ports.size()) {
  if (config.deadlines)
    deadline_.emplace(scheduler, config.read_deadline, [this](const Message& read) { abort(read); });
}

template <typename Describe>
void MemPipeline::log(Error error, const Describe& describe) {
  Log& entry = logs_[raw(error)];
  if (entry.count++ == 0)
    entry.first = fmt::format("at {}, {}", to_string(scheduler_.now().time_since_epoch()), describe());
  on_error_();
}

Mrtu& MemPipeline::mrtu() {
  if (mrtu_) return *mrtu_;
  return mrtu_.emplace(
      scheduler_, config_,
      Mrtu::Hooks{
          .translated = [this](const Message& request, const Mrd* mrd) { on_translated(request, mrd); },
          .update_failed = [this](const std::string& cause) { log(Error::kUpdate, [&] { return cause; }); }});
}

// Requests.

void MemPipeline::handle_request(const Message& request) {
  ++requests_;
  if (!deadline_) [[likely]] {
    route(request);
  } else if (Message tagged = request; deadline_->admit(tagged)) {
    route(tagged);
  } else {
    abort(request);
    ports_.upstream().release(request.channel);
  }
}

void MemPipeline::route(const Message& request) {
  const std::optional<std::size_t> vppb = router_.decode(line_address(request));
  if (vppb && ports_[*vppb].open) [[likely]] {
    forward(*vppb, request);
  } else if (vppb && is_away(*vppb)) {
    drop(request);
  } else if (mrtu_ && !vppb) {
    mrtu_->translate(request);
  } else {
    answer_unclaimed(request);
  }
}

/// Its device is in reset or has gone, which the host may not know yet.
bool MemPipeline::is_away(std::size_t vppb) const {
  return ports_[vppb].port ? !ports_[vppb].open : presence_changed(router_.bridge(vppb));
}

/// Requests that wait for a walk, or on the link behind those that do, outlast the host's handling of the
/// slot. They are no fault of an MRD's. The host makes no new ones until it has found the target again.
bool MemPipeline::has_just_left(std::size_t vppb) const {
  return ports_[vppb].port == nullptr && departures_[vppb].left && !host_has_found_more();
}

bool MemPipeline::host_has_found_more() const {
  for (std::size_t vppb = 1; vppb < ports_.size(); ++vppb) {
    if (ports_[vppb].open && !departures_[vppb].open) return true;
  }
  return false;
}

/// A Cmp cannot say that a write failed, so there is no answer. The host sees the slot's event, and decides.
void MemPipeline::drop(const Message& request) {
  ++dropped_;
  if (deadline_) deadline_->forget(request);
  ports_.upstream().release(request.channel);
}

/// The LD-ID is the switch's to set, whatever the host put there.
[[gnu::always_inline]] inline Message& MemPipeline::forward(std::size_t vppb, const Message& request) {
  const VcsPorts::Binding& to = ports_[vppb];
  const wire::Answer answer = answer_to(request);
  unanswered_[vppb].data += answer == wire::Answer::kData ? 1 : 0;
  unanswered_[vppb].completions += answer == wire::Answer::kCompletion ? 1 : 0;
  if (deadline_) [[unlikely]] {
    deadline_->note_route(request, vppb);
  }
  Message& forwarded = crossbar_.push(ports_[kUpstream].index, request.channel, to.index) = request;
  if (request.get(wire::m2s::kLdId) != to.ld) forwarded.set(wire::m2s::kLdId, to.ld);
  return forwarded;
}

void MemPipeline::on_translated(const Message& request, const Mrd* mrd) {
  const Hpa address = line_address(request);
  if (mrd == nullptr) {
    log(Error::kRange, [&] { return describe_range_violation(address); });
    answer_unclaimed(request);
    return;
  }
  const std::optional<std::size_t> vppb = ports_.numbered(mrd->target);
  if (vppb && (is_away(*vppb) || has_just_left(*vppb))) {
    drop(request);
    return;
  }
  const std::string_view refusal =
      mrd->has(Mrd::kSecure) && !tenant_.trusted ? "is secure, and the host is not trusted"
      : request.channel == wire::Channel::kM2sRwd && !mrd->has(Mrd::kWritable) ? "is not writable"
      : !vppb || ports_[*vppb].port == nullptr ? "names a target that is not bound"
                                               : "";
  if (!refusal.empty()) {
    log(Error::kAccess, [&] { return fmt::format("the MRD for {:#x} {}", raw(address), refusal); });
    answer_unclaimed(request);
    return;
  }
  Message& forwarded = forward(*vppb, request);
  set_line_address(forwarded, mrd->translate(address));
  if (!mrd->has(Mrd::kCacheable)) {
    forwarded.set(wire::m2s::kMetaField, wire::kMeta0State);
    forwarded.set(wire::m2s::kMetaValue, wire::kMetaInvalid);
  }
}

std::string MemPipeline::describe_range_violation(Hpa address) const {
  std::string text = fmt::format("no MRD covers {:#x}", raw(address));
  const Mrd* nearest = mrtu_->table().at_or_below(address);
  if (nearest == nullptr || nearest->has_size()) return text;
  return fmt::format(
      "{}: the one at {:#x} has {:#x} in its Size field, which holds an exponent from {} to {} in {} bits{}",
      text, raw(nearest->base), nearest->exponent, Mrd::kMinExponent, Mrd::kMaxExponent, Mrd::kSize.width,
      nearest->exponent == 0 ? ". A size in bytes overflows it, and leaves 0" : "");
}

// Responses.

void MemPipeline::answer_unclaimed(const Message& request) {
  ++unclaimed_;
  if (answer_to(request) == wire::Answer::kNothing) {
    ports_.upstream().release(request.channel);
  } else {
    respond(ports_[kUpstream], request.channel, unclaimed(request, router_.bridge(kUpstream).decode_error()));
  }
}

void MemPipeline::handle_response(std::size_t vppb, const Message& response) {
  Unanswered& unanswered = unanswered_[vppb];
  std::uint32_t& count =
      response.channel == wire::Channel::kS2mDrs ? unanswered.data : unanswered.completions;
  count -= count > 0 ? 1 : 0;
  respond(ports_[vppb], response.channel, response);
}

[[gnu::always_inline]] inline void MemPipeline::respond(const VcsPorts::Binding& from, wire::Channel buffer,
                                                        const Message& response) {
  Message* sent = nullptr;
  if (!deadline_) [[likely]] {
    sent = &(crossbar_.push(from.index, buffer, ports_[kUpstream].index) = response);
  } else if (Message retagged = response; deadline_->retire(retagged)) {
    sent = &(crossbar_.push(from.index, buffer, ports_[kUpstream].index) = retagged);
  } else {
    from.port->release(buffer);
    return;
  }
  ++responses_;
  // Hosts never see an LD-ID, and one on a 68B link may not know MemData-NXM.
  if (from.mld) sent->set(wire::s2m_ld_id(response), 0);
  if (is_nxm(response) && !ports_.upstream().in_flit_mode())
    sent->set(wire::s2m::kOpcode, wire::s2m_drs::kMemData);
}

void MemPipeline::abort(const Message& read) {
  log(Error::kAbort, [&] {
    return fmt::format("the request for {:#x} had no answer within {}", raw(line_address(read)),
                       to_string(config_.read_deadline));
  });
  ++responses_;
  ports_.upstream().send(unclaimed(read, {.poison = true}));
}

void MemPipeline::reset() {
  if (mrtu_) mrtu_->drop_requests();
  if (deadline_) deadline_->reset();
  std::ranges::fill(departures_, Departure{});
}

void MemPipeline::abandon(std::size_t vppb) {
  unanswered_[vppb] = {};
  if (deadline_) deadline_->forget_route(vppb);
  if (ports_[vppb].port != nullptr) return;
  if (host_has_found_more()) std::ranges::fill(departures_, Departure{});
  for (std::size_t other = 1; other < ports_.size(); ++other) departures_[other].open = ports_[other].open;
  departures_[vppb].left = true;
}

bool MemPipeline::is_idle() const {
  return (!mrtu_ || mrtu_->walking() == 0) &&
         std::ranges::all_of(unanswered_, [](Unanswered of_vppb) { return of_vppb == Unanswered{}; });
}

// Telling what happened.

void MemPipeline::report(const std::string& prefix, sim::Report& report) const {
  struct Names {
    const char* figure;
    const char* one;
  };
  constexpr auto kNames = std::to_array<Names>({{"range_violations", "range violation"},
                                                {"access_violations", "access violation"},
                                                {"aborted_reads", "aborted read"},
                                                {"failed_updates", "uncorrectable error"}});
  report.count(prefix + "requests", requests_, false);
  report.count(prefix + "responses", responses_, false);
  report.count(prefix + "unclaimed", unclaimed_);
  report.count(prefix + "dropped", dropped_);
  for (std::size_t error = 0; error < logs_.size(); ++error) {
    const auto& [count, first] = logs_[error];
    report.count(prefix + kNames[error].figure, count);
    if (count > 0)
      report.problems.push_back(
          fmt::format("{} {}{} {}", count, kNames[error].one, count == 1 ? ":" : "s, the first", first));
  }
  if (!mrtu_) return;
  const auto [hits, misses, restarts, updates] = mrtu_->counters();
  report.count(prefix + "mrds", mrtu_->table().size());
  report.count(prefix + "mrd_updates", updates);
  report.count(prefix + "tlb.hits", hits);
  report.count(prefix + "tlb.misses", misses);
  report.measure(prefix + "tlb.miss_rate",
                 misses == 0 ? 0 : static_cast<double>(misses) / static_cast<double>(hits + misses), true);
  report.count(prefix + "tlb.walks_restarted", restarts);
}

std::vector<std::string> MemPipeline::waiting_for() const {
  if (!mrtu_ || mrtu_->walking() == 0) return {};
  return {fmt::format("{} requests wait for walks of the MRD table", mrtu_->walking())};
}

}  // namespace flitlab::sw
