#include "cli/guest/memory_dump.h"

#include <fmt/format.h>

#include "formats/text.h"

namespace flitlab::cli {

void dump_memory(fabric::System& system, formats::OutputFile& file) {
  file.write("# flitlab memory 1\n");
  for (std::size_t device = 0; device < system.devices.size(); ++device) {
    const device::Config& config = system.description.devices[device].config;
    if (!system.devices[device] || !config.has_memory()) continue;
    for (unsigned ld = 0; ld < config.logical_devices.value_or(1); ++ld) {
      const std::string name = formats::printable(name_of(system.description, {device, ld}));
      device::Store& store = system.devices[device]->memory().store(ld);
      for (const Dpa line : store.written_lines()) {
        const Line& data = store.read(line).data;
        if (data != Line{})
          file.write(fmt::format("{} {:#x} {:02x}\n", name, raw(line), fmt::join(data, "")));
      }
    }
  }
}

}  // namespace flitlab::cli
