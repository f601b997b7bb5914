#include "c/device_memory.h"

#include <algorithm>

#include "fabric/system.h"

namespace flitlab::capi {
namespace {

using Attached = DeviceMemories::Attached;

void queue_request(Attached& attached, const device::Memory::Handed& handed, Instant now) {
  const wire::Message& message = handed.request;
  flitlab_access request{.id = ++attached.last_id,
                         .address = raw(handed.line),
                         .time = now.time_since_epoch().count(),
                         .ld = static_cast<std::uint16_t>(handed.ld)};
  if (message.channel == wire::Channel::kM2sRwd) {
    request.write = 1;
    request.poison = static_cast<std::uint8_t>(message.get(wire::m2s_rwd::kPoison));
    request.byte_enable = message.has_byte_enable ? message.byte_enable : device::Store::kAllBytes;
    std::ranges::copy(message.data, std::begin(request.data));
  }
  attached.requests.push_back(request);
  attached.unanswered.emplace(request.id, handed);
}

/// Calls `body` with the memory of that name and what is kept for it.
template <typename Body>
flitlab_status with_attached(flitlab_fabric* fabric, const char* name, const Body& body) {
  return when_loaded(fabric, [&](flitlab_fabric& self) -> flitlab_status {
    if (name == nullptr) return self.refuse_null("device");
    const Expected<std::size_t> index = index_of(self.description->devices, name, "device");
    if (!index) return self.refuse(FLITLAB_BAD_INPUT, index.error());
    auto& by_device = self.part<DeviceMemories>().by_device;
    const auto found = by_device.find(*index);
    if (found == by_device.end()) return self.refuse(FLITLAB_OUT_OF_ORDER, "{} has no memory attached", name);
    return body(self, self.built().system().devices[*index]->memory(), found->second);
  });
}

}  // namespace
}  // namespace flitlab::capi

using namespace flitlab;

flitlab_status flitlab_memory_attach(flitlab_fabric* fabric, const char* device) {
  return capi::when_loaded(fabric, [&](flitlab_fabric& self) {
    if (device == nullptr) return self.refuse_null("device");
    const Expected<std::size_t> index = capi::index_of(self.description->devices, device, "device");
    if (!index) return self.refuse(FLITLAB_BAD_INPUT, index.error());
    if (self.description->devices[*index].config.has_cache())
      return self.refuse(FLITLAB_BAD_INPUT, "{} is not a Type 3 device", device);
    fabric::System& system = self.built().system();
    if (!system.devices[*index]) return self.refuse(FLITLAB_BAD_INPUT, "{} is on no link", device);
    const auto [entry, fresh] = self.part<capi::DeviceMemories>().by_device.try_emplace(*index);
    if (!fresh) return self.refuse(FLITLAB_OUT_OF_ORDER, "{} has its memory attached already", device);
    system.devices[*index]->memory().hand_over(
        [&attached = entry->second, &system](const device::Memory::Handed& handed) {
          capi::queue_request(attached, handed, system.scheduler.now());
        });
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_memory_poll(flitlab_fabric* fabric, const char* device, flitlab_access* request) {
  return capi::with_attached(fabric, device, [&](flitlab_fabric& self, device::Memory&, auto& attached) {
    if (request == nullptr) return self.refuse_null("request");
    if (attached.requests.empty()) return FLITLAB_EMPTY;
    *request = attached.requests.front();
    attached.requests.pop_front();
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_memory_answer(flitlab_fabric* fabric, const char* device,
                                     const flitlab_access* answer) {
  return capi::with_attached(
      fabric, device, [&](flitlab_fabric& self, device::Memory& memory, auto& attached) {
        if (answer == nullptr) return self.refuse_null("answer");
        const auto handed = attached.unanswered.extract(answer->id);
        if (!handed)
          return self.refuse(FLITLAB_OUT_OF_ORDER, "{} awaits no answer with id {}", device, answer->id);
        memory.finish(handed.mapped(), {std::to_array(answer->data), answer->poison != 0});
        return FLITLAB_OK;
      });
}
