#include "device/mgmt/logical_device.h"

#include <algorithm>
#include <string>

namespace flitlab::device {

LogicalDevice::LogicalDevice(const Nameplate& nameplate, const MgmtConfig& config, unsigned ld, IoAgent& io,
                             Memory& memory)
    : component_{nameplate.context, config.cci, cci::by::kMemory, nameplate.identity},
      endpoint_{component_, nameplate.eid},
      subject_{config, component_, *io.endpoint(ld), memory.store(ld)},
      memory_{memory},
      window_{io.window(ld)},
      job_{component_.cci()},
      partition_{subject_, [this] { erase(); }},
      labels_{subject_},
      health_{subject_},
      poison_{subject_, partition_, job_} {
  mgmt::Cci& commands = component_.cci();
  commands.serve(cci::kIdentifyMemoryDevice, [this](auto, const Origin&) { return wire::pack(identify()); });
  commands.serve_in_background(cci::kSanitize, [this](auto, const Origin&, const auto& finish) {
    sanitize(finish);
    return Verdict{};
  });
  subject_.serve_media(cci::kSecureErase, [this](auto, const Origin&) {
    erase();
    return Bytes{};
  });
}

cci::MemoryIdentity LogicalDevice::identify() const {
  cci::MemoryIdentity identity{.lsa_bytes = static_cast<std::uint32_t>(subject_.config.label_storage),
                               .poison_list_records = Poison::kListRecords,
                               .inject_poison_limit = Poison::kInjectLimit};
  const std::string revision = component_.firmware_revision().substr(0, identity.firmware_revision.size());
  std::ranges::copy(revision, identity.firmware_revision.begin());
  identity.event_log_sizes.fill(component_.event_log_size());
  partition_.describe(identity);
  return identity;
}

void LogicalDevice::erase() {
  subject_.store.clear();
  poison_.forget_all();
}

/// The data go first, so that none can be read if a reset cuts it short. It outlasts the writes that the
/// media have begun.
void LogicalDevice::sanitize(const mgmt::Cci::Finish& finish) {
  subject_.store.set_disabled(true);
  erase();
  labels_.clear();
  window_.clear();
  component_.erase_events();
  job_.start(std::max(subject_.config.sanitize_time, memory_.time_to_drain()), [this, finish] {
    subject_.store.set_disabled(false);
    finish({});
  });
}

void LogicalDevice::reset() {
  job_.cancel();
  component_.reset();
  poison_.reset();
  partition_.reset();
  health_.reset();
}

void LogicalDevice::handle_resize() {
  erase();
  labels_.clear();
  partition_.restore();
}

}  // namespace flitlab::device
