#pragma once

#include <string>

#include "base/error.h"
#include "fabric/description.h"

namespace flitlab::formats {

/// Gives each switch the file `directory`/NAME.state as its non-volatile storage. A switch starts from its
/// file if there is one. A file that is damaged, or is another switch's, is refused and left as it is.
Expected<> attach_state_files(const std::string& directory, fabric::Description& description);

}  // namespace flitlab::formats
