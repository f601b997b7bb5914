#include "wire/flit_dllp.h"

#include "base/ids.h"
#include "wire/dllp_fields.h"

namespace flitlab::wire {
namespace {

using namespace dllp_fields;

DllpPayload payload_of(NopDllp /*nop*/) { return {}; }

DllpPayload payload_of(const FeatureDllp& dllp) {
  return {kType.of(kFeatureType) | kFeatureAck.of(dllp.ack ? 1 : 0) | kFeatureSupported.of(dllp.supported)};
}

DllpPayload payload_of(const FlowControlDllp& dllp) {
  return {kType.of(raw(dllp.type)) | kFcType.of(raw(dllp.fc_type)) | kDedicated.of(dllp.dedicated ? 1 : 0) |
          kVc.of(dllp.vc) | kHdrScale.of(dllp.headers.scale) | kHdrFc.of(dllp.headers.value) |
          kDataScale.of(dllp.data.scale) | kDataFc.of(dllp.data.value)};
}

DllpPayload payload_of(const OptimizedUpdateFc& update) {
  return {kOptimizedVc.of(update.vc) | kNonPostedHdrFc.of(update.non_posted_headers) |
              kPostedHdrFc.of(update.posted_headers) | kDataFc.of(update.posted_data),
          true};
}

DllpPayload payload_of(FlitMarker marker) {
  return {kIsMarker.of(1) | kFlitStatus.of(raw(marker.status)), true};
}

}  // namespace

DllpPayload encode_flit_dllp(const FlitDllp& dllp) {
  return std::visit([](const auto& which) { return payload_of(which); }, dllp);
}

FlitDllp decode_flit_dllp(DllpPayload payload) {
  const auto get = [&](const Field& field) { return static_cast<unsigned>(field.get(payload.bits)); };
  if (payload.type) {
    if (get(kIsMarker) != 0) return FlitMarker{static_cast<FlitStatus>(get(kFlitStatus))};
    return OptimizedUpdateFc{get(kOptimizedVc), get(kNonPostedHdrFc), get(kPostedHdrFc), get(kDataFc)};
  }
  if (get(kType) == kFeatureType) return FeatureDllp{get(kFeatureAck) != 0, get(kFeatureSupported)};
  if (get(kFcPacket) == 0 || get(kFcType) >= kFcTypes.size()) return NopDllp{};
  return FlowControlDllp{.type = static_cast<Dllp::Type>(kType.get(payload.bits & kFcPacket.mask())),
                         .fc_type = static_cast<FcType>(get(kFcType)),
                         .dedicated = get(kDedicated) != 0,
                         .vc = get(kVc),
                         .headers = {get(kHdrScale), get(kHdrFc)},
                         .data = {get(kDataScale), get(kDataFc)}};
}

}  // namespace flitlab::wire
