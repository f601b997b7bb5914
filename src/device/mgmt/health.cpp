#include "device/mgmt/health.h"

#include <utility>

namespace flitlab::device {
namespace {

using cci::HealthInfo;
namespace alert = cci::alert;

constexpr std::uint8_t kOurAlerts = alert::kLife | alert::kOverTemperature | alert::kUnderTemperature;
constexpr cci::AlertConfig kDefaultAlerts{.valid = kOurAlerts,
                                          .programmable = kOurAlerts,
                                          .life_critical = 90,
                                          .life_warning = 75,
                                          .over_critical = 85,
                                          .under_critical = 0,
                                          .over_warning = 75,
                                          .under_warning = 5};

constexpr bool has_alert(unsigned alerts, unsigned which) { return (alerts & which) != 0; }

}  // namespace

Health::Health(const Subject& subject) : subject_{subject}, alerts_{kDefaultAlerts} {
  mgmt::Cci& commands = subject.component.cci();
  commands.serve(cci::kGetHealthInfo, [this](auto, const Origin&) { return wire::pack(info()); });
  commands.serve(cci::kGetAlertConfig, [this](auto, const Origin&) { return wire::pack(alerts_); });
  commands.serve<cci::SetAlertConfig>(cci::kSetAlertConfig, [this](const auto& input, const Origin&) {
    return check(input).map([&] {
      apply(input);
      return Bytes{};
    });
  });
  subject.serve_media(cci::kGetShutdownState, [this](auto, const Origin&) { return wire::pack(dirty_); });
  subject.serve_media<std::uint8_t>(cci::kSetShutdownState, [this](std::uint8_t state, const Origin&) {
    dirty_ = (state & 1U) != 0;
    return Bytes{};
  });
}

void Health::reset() {
  if (std::exchange(dirty_, false)) ++dirty_shutdowns_;
  set_alerts(kDefaultAlerts);
}

HealthInfo Health::info() const {
  HealthInfo health{.temperature = subject_.config.temperature, .dirty_shutdowns = dirty_shutdowns_};
  const bool worn = has_alert(alerts_.valid, alert::kLife) && health.life_used >= alerts_.life_warning;
  HealthInfo::kLifeLevel.set(health.additional_status, worn ? HealthInfo::kWarning : HealthInfo::kNormal);
  HealthInfo::kTemperatureLevel.set(health.additional_status, temperature_level());
  return health;
}

HealthInfo::Level Health::temperature_level() const {
  const int now = subject_.config.temperature;
  if (now >= alerts_.over_critical || now <= alerts_.under_critical) return HealthInfo::kCritical;
  const bool hot = has_alert(alerts_.valid, alert::kOverTemperature) && now >= alerts_.over_warning;
  const bool cold = has_alert(alerts_.valid, alert::kUnderTemperature) && now <= alerts_.under_warning;
  return hot || cold ? HealthInfo::kWarning : HealthInfo::kNormal;
}

/// A warning must come before its critical alert.
Verdict Health::check(const cci::SetAlertConfig& input) const {
  const unsigned enabled = input.valid & input.enable;
  if (has_alert(enabled, alert::kCorrectedErrors))
    return refuse(Code::kInvalidInput, "the device counts no corrected errors, so it cannot warn of them");
  if (has_alert(enabled, alert::kLife) && input.life_warning >= alerts_.life_critical) {
    return refuse(Code::kInvalidInput, "a warning at {}% of life is not below the critical {}%",
                  input.life_warning, alerts_.life_critical);
  }
  if (has_alert(enabled, alert::kOverTemperature) && input.over_warning >= alerts_.over_critical) {
    return refuse(Code::kInvalidInput, "a warning at {} degrees is not below the critical {}",
                  input.over_warning, alerts_.over_critical);
  }
  if (has_alert(enabled, alert::kUnderTemperature) && input.under_warning <= alerts_.under_critical) {
    return refuse(Code::kInvalidInput, "a warning at {} degrees is not above the critical {}",
                  input.under_warning, alerts_.under_critical);
  }
  return {};
}

void Health::apply(const cci::SetAlertConfig& input) {
  const unsigned enabled = input.valid & input.enable & kOurAlerts;
  cci::AlertConfig alerts = alerts_;
  alerts.valid = static_cast<std::uint8_t>((alerts.valid & ~unsigned{input.valid}) | enabled);
  if (has_alert(enabled, alert::kLife)) alerts.life_warning = input.life_warning;
  if (has_alert(enabled, alert::kOverTemperature)) alerts.over_warning = input.over_warning;
  if (has_alert(enabled, alert::kUnderTemperature)) alerts.under_warning = input.under_warning;
  set_alerts(alerts);
}

/// A threshold that moves past a reading changes its level, which is an event.
void Health::set_alerts(const cci::AlertConfig& alerts) {
  using Event = cci::MemoryModuleEvent;
  const std::uint8_t before = info().additional_status;
  alerts_ = alerts;
  const HealthInfo health = info();
  for (const auto& [field, change] :
       {std::pair{HealthInfo::kLifeLevel, Event::Change::kLifeUsed},
        std::pair{HealthInfo::kTemperatureLevel, Event::Change::kTemperature}}) {
    const std::uint64_t level = field.get(health.additional_status);
    if (level == field.get(before)) continue;
    subject_.component.log_event(
        level == HealthInfo::kNormal ? cci::Severity::kInformational : cci::Severity::kWarning, Event::kType,
        wire::pack(Event{change, health}));
  }
}

}  // namespace flitlab::device
