#include "mgmt/component.h"

namespace flitlab::mgmt {

Component::Component(Context context, const Config& config, unsigned kind, const cci::Identity& identity)
    : cci_{std::move(context), config, kind},
      identity_{identity},
      events_{cci_, kind, timestamp_, notifier_, features_} {
  serve_status();
}

/// Command set 00h (CXL 3.1 §8.2.9.1).
void Component::serve_status() {
  cci_.serve(cci::kIdentify, [this](auto, const Origin&) { return wire::pack(identity_); });
  cci_.serve(cci::kBackgroundStatus, [this](auto, const Origin&) { return wire::pack(cci_.background()); });
  cci_.serve(cci::kGetResponseLimit,
             [this](auto, const Origin&) { return Bytes{cci_.response_limit_log2()}; });
  cci_.serve<std::uint8_t>(cci::kSetResponseLimit, [this](std::uint8_t limit, const Origin&) -> Outcome {
    constexpr unsigned kLeast = 8;
    if (limit < kLeast || limit > cci::kMaxMessageLog2)
      return refuse(Code::kInvalidInput, "the limit is 2^{} to 2^{} bytes, not 2^{}", kLeast,
                    cci::kMaxMessageLog2, limit);
    cci_.set_response_limit_log2(limit);
    return Bytes{limit};
  });
  cci_.serve(cci::kAbortBackground,
             [this](auto, const Origin&) { return outcome_of(cci_.abort_background()); });
}

void Component::reset() {
  cci_.reset();
  notifier_.reset();
  features_.reset();
  firmware_.reset();
  logs_.reset();
  events_.reset();
}

}  // namespace flitlab::mgmt
