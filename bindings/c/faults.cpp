#include <algorithm>

#include "c/additions.h"
#include "c/handle.h"
#include "fabric/system.h"
#include "link/phy/medium.h"

namespace flitlab::capi {
namespace {

/// Whether a slot starts empty follows from the first of its removals and hot-adds, which must stay the
/// first.
bool keeps_the_past(const phy::Medium& medium, const fault::Fault& added) {
  if (added.kind == fault::Kind::kRemove) return !medium.awaits_hot_add();
  return added.kind != fault::Kind::kHotAdd || !medium.occupied() ||
         std::ranges::any_of(medium.config().faults, [&](const fault::Fault& other) {
           return other.kind == fault::Kind::kRemove && other.trigger.at <= added.trigger.at;
         });
}

}  // namespace
}  // namespace flitlab::capi

flitlab_status flitlab_inject(flitlab_fabric* fabric, const char* fault) {
  using namespace flitlab;
  return capi::when_loaded(fabric, [&](flitlab_fabric& self) {
    if (fault == nullptr) return self.refuse_null("fault");
    Expected<capi::LinkFault> read = capi::read_fault(self.document, fault);
    if (!read) return self.refuse(FLITLAB_BAD_INPUT, read.error());
    fabric::System& system = self.built().system();
    phy::Channel& channel = *system.links[read->link].channel;
    read->fault.trigger.at += system.scheduler.now().time_since_epoch();
    if (!capi::keeps_the_past(channel.medium(), read->fault)) {
      return self.refuse(FLITLAB_OUT_OF_ORDER, "the slot of link '{}' is {}",
                         system.description.links[read->link].name,
                         channel.medium().occupied() ? "not empty" : "empty");
    }
    channel.add_fault(read->fault);
    return FLITLAB_OK;
  });
}
