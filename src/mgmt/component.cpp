#include "mgmt/component.h"

#include <utility>

namespace flitlab::mgmt {

Component::Component(Context context, const Config& config, unsigned kind, const cci::Identity& identity)
    : cci_{std::move(context), config, kind}, identity_{identity} {
  cci_.serve(cci::kIdentify, [this](auto, const Origin&) { return wire::pack(identity_); });
  cci_.serve(cci::kBackgroundStatus, [this](auto, const Origin&) { return wire::pack(cci_.background()); });
}

void Component::log_event(cci::Severity, const wire::Uuid&, const Bytes&) {}
unsigned Component::event_status() const { return 0; }
std::uint64_t Component::timestamp() const { return 0; }
void Component::reset() { cci_.reset(); }

}  // namespace flitlab::mgmt
