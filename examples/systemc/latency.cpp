// A processor and a memory of our own, with a CXL fabric between them. It prints the mean latency that
// `flitlab run latency.toml` does.
//
//   c++ -std=c++17 latency.cpp $(pkg-config --cflags --libs flitlab systemc) && ./a.out latency.toml

#include <flitlab/systemc.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>

namespace {

using sc_core::sc_time;

struct Processor : sc_core::sc_module {
  static constexpr unsigned kReads = 1000;

  tlm_utils::simple_initiator_socket<Processor> socket;
  std::uint64_t base;

  SC_HAS_PROCESS(Processor);
  Processor(const sc_core::sc_module_name& name, std::uint64_t memory) : sc_module{name}, base{memory} {
    SC_THREAD(run);
  }

  void run() {
    std::array<unsigned char, 64> line{};
    for (unsigned i = 0; i < kReads; ++i) {
      tlm::tlm_generic_payload read;
      read.set_read();
      read.set_address(base + i * line.size());
      read.set_data_ptr(line.data());
      read.set_data_length(line.size());
      read.set_streaming_width(line.size());
      sc_time delay;
      socket->b_transport(read, delay);
      if (read.is_response_error() || line[0] != 0xA5) SC_REPORT_ERROR("processor", "a read has failed");
    }
    const double mean = sc_core::sc_time_stamp() / sc_time{1, sc_core::SC_NS} / kReads;
    std::cout << "mean latency " << std::fixed << std::setprecision(3) << mean << " ns\n";
  }
};

struct Rom : sc_core::sc_module {
  tlm_utils::simple_target_socket<Rom> socket;

  explicit Rom(const sc_core::sc_module_name& name) : sc_module{name} {
    socket.register_b_transport(this, &Rom::b_transport);
  }

  // NOLINTNEXTLINE(readability-make-member-function-const): the socket takes no const one.
  void b_transport(tlm::tlm_generic_payload& read, sc_time& delay) {
    std::fill_n(read.get_data_ptr(), read.get_data_length(), 0xA5);
    read.set_response_status(tlm::TLM_OK_RESPONSE);
    delay += latency;
  }

  sc_time latency{60, sc_core::SC_NS};
};

}  // namespace

int sc_main(int argc, char* argv[]) {
  if (argc != 2) {
    std::cerr << "usage: latency SCENARIO\n";
    return 2;
  }
  sc_core::sc_set_time_resolution(1, sc_core::SC_FS);  // flitlab's own, so that nothing is rounded.

  // Our processor takes the place of the scenario's traffic, and our memory that of its media's latency.
  flitlab::systemc::Fabric fabric{"fabric", *std::next(argv), {"traffic={}", "device.mem.latency=0ns"}};
  flitlab::systemc::Host<> host{"host", fabric, "cpu"};
  flitlab::systemc::Device<> device{"device", fabric, "mem"};

  Processor processor{"processor", fabric.region("far").base};
  Rom rom{"rom"};
  processor.socket.bind(host.socket);
  device.socket.bind(rom.socket);

  sc_core::sc_start();
  return 0;
}
