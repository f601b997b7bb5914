#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/guest/address_map.h"

namespace flitlab::serve {

/// One word of a shell's command line, whatever it holds.
std::string shell_word(std::string_view text);

/// The shell script that the guest's init finds in QEMU's fw_cfg. It installs `create-region` for the regions
/// of `map`, and runs `command`, or else a shell on the console.
std::string start_script(const std::string& host, const host::AddressMap& map,
                         const std::optional<std::string>& command);

}  // namespace flitlab::serve
