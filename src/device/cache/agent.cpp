#include "device/cache/agent.h"

#include "regs/cxl.h"
#include "wire/mem.h"

namespace flitlab::device {

using wire::Message;

CacheAgent::CacheAgent(sim::Scheduler& scheduler, const Config& config, link::Port& port,
                       const regs::Function& function, Memory& memory, coherence::Checker& checker)
    : scheduler_{scheduler},
      tag_window_{config.cache.tag_window},
      port_{port},
      function_{function},
      memory_{memory},
      processor_{scheduler,
                 config.cache,
                 checker,
                 {.send = [this](const Message& message, Hpa line) { send(message, line); },
                  .violation = [this](const Rule& rule,
                                      const std::string& detail) { port_.violation(rule, detail); }}} {
  if (config.has_memory()) dcoh_.emplace(scheduler, config.cache.bias, port, memory, processor_);
}

coherence::TagBus& CacheAgent::tag_bus(Duration skew) {
  return (tags_ ? *tags_ : tags_.emplace(scheduler_, tag_window_, skew, port_, function_, processor_)).bus();
}

/// A reset clears Cache_Enable, and the cache is silent from then on.
bool CacheAgent::enabled() const {
  namespace cxl = regs::cxl;
  return cxl::kCacheEnable.get(function_.config().read(regs::place::kCxlDvsec + cxl::kDeviceControl)) != 0;
}

void CacheAgent::send(const Message& message, Hpa line) {
  if (dcoh_ && memory_.decode(line)) {
    dcoh_->handle_d2h(message);
  } else if (enabled()) {
    port_.send(message);
  }
}

bool CacheAgent::handle_message(const Message& message) {
  if (!is_mem(message.channel)) {
    port_.release(message.channel);
    if (enabled()) processor_.handle(message);
    return true;
  }
  if (!dcoh_ || !Dcoh::concerns(message) || !memory_.decode(line_address(message))) return false;
  port_.release(message.channel);
  dcoh_->handle_m2s(message);
  return true;
}

void CacheAgent::report(sim::Report& report) const {
  processor_.report(report);
  if (dcoh_) dcoh_->report(report);
  if (tags_) tags_->report(report);
}

}  // namespace flitlab::device
