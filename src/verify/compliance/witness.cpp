#include "verify/compliance/witness.h"

#include <algorithm>
#include <utility>

#include "verify/compliance/software.h"

namespace flitlab::compliance {

Witness::Witness(Bench& bench) : bench_{bench} {
  for (const std::string_view host : {"a", "b"}) {
    for (const std::string_view device :
         {"sld0", "sld1", "sld2", "pooled", "mld.0", "mld.1", "mld.2", "mld.3"}) {
      if (auto unloaded = Software{bench, host}.watch_driver(device))
        drivers_[device] = {host, std::move(unloaded)};
    }
  }
  bench.mark();
}

void Witness::expect_unloaded(std::string_view device) const {
  bench_.trial().expect(drivers_.contains(device) && *drivers_.at(device).unloaded,
                        "the host unloads the driver of {}", device);
}

void Witness::expect_link_down(std::string_view sld) const {
  bench_.trial().expect(bench_.analyzer(sld).polling() != kNever, "the link of {} goes down", sld);
  expect_unloaded(sld);
}

void Witness::expect_unaffected(std::string_view device) const {
  bench_.trial().expect(drivers_.contains(device) && !*drivers_.at(device).unloaded,
                        "the host keeps the driver of {}", device);
  bench_.trial().expect(bench_.analyzer(device.substr(0, device.find('.'))).stayed_in_l0(),
                        "the link of {} stays up", device);
}

void Witness::expect_host_unaffected(std::string_view host) const {
  const Analyzer& analyzer = bench_.analyzer(host);
  bench_.trial().expect(analyzer.stayed_in_l0(), "the link of host {} stays up", host);
  bench_.trial().expect(std::ranges::all_of(analyzer.tlps(Direction::kUp), &wire::Tlp::is_completion),
                        "host {} gets no interrupt and no message", host);
  for (const auto& [device, driver] : drivers_) {
    if (driver.host == host) expect_unaffected(device);
  }
  bench_.expect_no_corruption();
}

}  // namespace flitlab::compliance
