#include "host/cache/firmware.h"

namespace flitlab::host {

Task<Caches> enable_caches(RegisterBus* /*bus*/, const Hierarchy* /*hierarchy*/) { co_return Caches{}; }

}  // namespace flitlab::host
