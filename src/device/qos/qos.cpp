#include "device/qos/qos.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "wire/message_fields.h"

namespace flitlab::device {
namespace {

/// A place for every tag, so that no host can fill its queue and block the link.
constexpr std::size_t kLdQueue = std::size_t{1} << 16U;

/// Just enough to keep the link full both ways. With more, requests would queue where no arbiter is.
std::size_t requests_to_fill(const link::Port& port, Duration latency) {
  constexpr Field kMaxSpeed{"Max Link Speed", 0, 4};
  constexpr Field kMaxWidth{"Maximum Link Width", 4, 6};
  constexpr std::size_t kSpare = 24;
  const std::uint32_t link = port.read(regs::PortRegister::kLinkCapabilities);
  // From 8 GT/s on, the speed's code is its logarithm.
  const auto bits_per_ns = static_cast<double>(kMaxWidth.get(link) << kMaxSpeed.get(link));
  return static_cast<std::size_t>(2 * nanoseconds(latency) * bits_per_ns / (8 * kLineBytes)) + kSpare;
}

}  // namespace

Qos::Qos(sim::Scheduler& scheduler, link::Port& port, const Media& media, std::size_t lds, unsigned queue,
         Start start)
    : port_{port},
      media_{media},
      start_{std::move(start)},
      window_{std::min<std::size_t>(queue, requests_to_fill(port, media.latency()))},
      queues_(lds),
      arbiter_{lds},
      loads_{lds},
      dispatch_timer_{scheduler, this, sim::calls<&Qos::dispatch>},
      sample_timer_{scheduler, this, sim::calls<&Qos::on_sample>} {}

void Qos::take_over(std::vector<std::size_t> at_media) {
  unseen_ = std::move(at_media);
  at_media_ = std::reduce(unseen_.begin(), unseen_.end());
  loads_ = LoadMeter{queues_.size()};
  loads_.configure(settings_);
  backpressure_ = {};
}

void Qos::configure(const QosSettings& settings) {
  if (settings.sample_interval() != settings_.sample_interval() || !settings.samples_backpressure()) {
    backpressure_ = {};
    sample_timer_.cancel();
  }
  settings_ = settings;
  arbiter_.configure(settings, media_.latency());
  loads_.configure(settings);
  handle_room();
}

void Qos::handle_link_down() {
  for (Ring<wire::Message>& queue : queues_) queue.clear();
  backlog_ = 0;
  waiting_ = 0;
  take_over(std::vector<std::size_t>(queues_.size()));
}

// Sharing the media.

void Qos::handle_request(std::size_t ld, const wire::Message& request) {
  queues_[ld].push(request);
  backlog_ |= 1U << ld;
  ++waiting_;
  loads_.handle_request(ld);
  if (queues_[ld].size() <= kLdQueue) port_.release(request.channel);
  dispatch();
}

void Qos::handle_room() {
  resume_sampling();
  dispatch();
}

void Qos::dispatch() {
  const Instant now = dispatch_timer_.now();
  while (backlog_ != 0) {
    if (at_media_ + egress_queue() >= window_) {
      port_.await_room();
      return;
    }
    const Instant due = std::max(media_.free_at(), arbiter_.next_due(backlog_));
    if (due > now) {
      dispatch_timer_.set(due);
      return;
    }
    start_first(arbiter_.grant(backlog_, now));
  }
}

void Qos::start_first(std::size_t ld) {
  Ring<wire::Message>& queue = queues_[ld];
  start_(queue.front());
  if (queue.size() > kLdQueue) port_.release(queue[kLdQueue].channel);
  queue.pop();
  if (queue.empty()) backlog_ &= ~(1U << ld);
  --waiting_;
  ++at_media_;
}

void Qos::flush(std::size_t ld) {
  while (!queues_[ld].empty()) start_first(ld);
}

std::size_t Qos::egress_queue() const {
  return port_.queued(wire::Channel::kS2mDrs) + port_.queued(wire::Channel::kS2mNdr);
}

// DevLoad.

void Qos::handle_response(std::size_t ld, wire::Message& response) {
  --at_media_;
  if (unseen_[ld] > 0) {
    --unseen_[ld];
  } else {
    loads_.handle_response(ld, port_.now());
  }
  response.set(response.channel == wire::Channel::kS2mDrs ? wire::s2m_drs::kDevLoad : wire::s2m_ndr::kDevLoad,
               raw(loads_.load(ld, total_load())));
  resume_sampling();
}

/// IntLoad is each device's own to define. Ours is the requests that wait for the media and that no limit
/// holds back.
DevLoad Qos::total_load() const {
  using enum DevLoad;
  std::size_t ready = 0;
  for (std::size_t ld = 0; ld < queues_.size(); ++ld) {
    if (arbiter_.is_due(ld, port_.now())) ready += queues_[ld].size();
  }
  const unsigned congestion = backpressure();
  if (ready >= 4 * window_ || congestion >= settings_.control.severe_percent) return kSevere;
  if (ready >= window_ || congestion >= settings_.control.moderate_percent) return kModerate;
  return ready > 0 ? kOptimal : kLight;
}

// Backpressure. The timer runs only while the next sample may differ from the last.

unsigned Qos::backpressure() const {
  return settings_.samples_backpressure() ? backpressure_.percent(sample_number()) : 0;
}

std::int64_t Qos::sample_number() const {
  return port_.now().time_since_epoch() / settings_.sample_interval();
}

/// The port has responses to send, and credits for none of them.
bool Qos::is_backpressured() const {
  using enum regs::PortRegister;
  if (egress_queue() == 0) return false;
  const std::uint64_t credits =
      std::uint64_t{port_.read(kTxCreditStatusHigh)} << 32U | port_.read(kTxCreditStatusLow);
  const auto can_send = [&](wire::Channel channel) {
    const Field held{"Credits", 10U * credit_class(channel), 10};
    return port_.queued(channel) > 0 && held.get(credits) > 0;
  };
  return !can_send(wire::Channel::kS2mDrs) && !can_send(wire::Channel::kS2mNdr);
}

void Qos::resume_sampling() {
  if (settings_.samples_backpressure() && !sample_timer_.armed())
    sample_timer_.set(Instant{(sample_number() + 1) * settings_.sample_interval()});
}

void Qos::on_sample() {
  backpressure_.sample(sample_number(), is_backpressured());
  if (backpressure() == BackpressureMeter::kSamples) {
    port_.await_room();
  } else if (egress_queue() > 0) {
    resume_sampling();
  }
}

}  // namespace flitlab::device
