// The speed baseline: the model an architect would write in SystemC. It has no flits, credits or CRC.
// TLM-2.0, approximately timed: a host, a router and some memories, four phases, a payload event queue in
// each.
//
// usage: tlm_baseline DEVICES REQUESTS OUTSTANDING

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <iostream>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

namespace {

using sc_core::SC_NS;
using sc_core::sc_time;
using tlm::BEGIN_REQ;
using tlm::BEGIN_RESP;
using tlm::END_REQ;
using tlm::END_RESP;
using tlm::tlm_phase;
using tlm::tlm_sync_enum;
using Payload = tlm::tlm_generic_payload;

constexpr std::uint64_t kDeviceBytes = 1U << 20U;
constexpr unsigned kLineBytes = 64;

struct Request : Payload {
  std::array<unsigned char, kLineBytes> data{};
  sc_time issued;
  std::size_t port = 0;
};

Request& request_of(Payload& payload) {
  return static_cast<Request&>(payload);  // NOLINT(*-static-cast-downcast): the host makes no other kind.
}

class Host : public sc_core::sc_module, public tlm::tlm_mm_interface {
 public:
  SC_HAS_PROCESS(Host);
  Host(const sc_core::sc_module_name& name, std::uint64_t devices, std::uint64_t requests,
       std::uint64_t outstanding)
      : sc_module{name}, devices_{devices}, requests_{requests}, outstanding_{outstanding} {
    socket.register_nb_transport_bw(this, &Host::backward);
    SC_METHOD(issue);
  }

  void free(Payload* payload) override { spare_.push_back(&request_of(*payload)); }

  tlm_utils::simple_initiator_socket<Host> socket{"socket"};
  std::uint64_t completed = 0;
  double total_latency_ps = 0;

 private:
  Request& allocate() {
    if (spare_.empty()) {
      Request& request = pool_.emplace_back();
      request.set_mm(this);
      return request;
    }
    Request& request = *spare_.back();
    spare_.pop_back();
    return request;
  }

  void issue() {
    if (busy_ || sent_ - completed >= outstanding_ || sent_ >= requests_) return;
    random_ ^= random_ << 13U;
    random_ ^= random_ >> 7U;
    random_ ^= random_ << 17U;
    const bool write = (random_ >> 40U) % 3 == 0;
    Request& request = allocate();
    request.acquire();
    request.set_command(write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    if (write) request.data.fill(static_cast<unsigned char>(random_));
    request.set_address(random_ % (devices_ * kDeviceBytes) / kLineBytes * kLineBytes);
    request.set_data_ptr(request.data.data());
    request.set_data_length(kLineBytes);
    request.set_streaming_width(kLineBytes);
    request.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    request.issued = sc_core::sc_time_stamp();
    busy_ = true;
    ++sent_;
    send(request, BEGIN_REQ);
  }

  void send(Payload& payload, tlm_phase phase) {
    sc_time delay = hop_;
    socket->nb_transport_fw(payload, phase, delay);
  }

  tlm_sync_enum backward(Payload& payload, tlm_phase& phase, sc_time& delay) {
    queue_.notify(payload, phase, delay);
    return tlm::TLM_ACCEPTED;
  }

  void handle(Payload& payload, const tlm_phase& phase) {
    if (phase == END_REQ) {
      busy_ = false;
    } else {
      if (!payload.is_response_ok()) std::abort();
      total_latency_ps += (sc_core::sc_time_stamp() - request_of(payload).issued).to_double();
      send(payload, END_RESP);
      payload.release();
      ++completed;
    }
    issue();
  }

  tlm_utils::peq_with_cb_and_phase<Host> queue_{this, &Host::handle};
  std::deque<Request> pool_;
  std::vector<Request*> spare_;
  std::uint64_t devices_;
  std::uint64_t requests_;
  std::uint64_t outstanding_;
  std::uint64_t sent_ = 0;
  std::uint64_t random_ = 88172645463325252U;
  bool busy_ = false;
  sc_time hop_{1, SC_NS};
};

class Router : public sc_core::sc_module {
 public:
  Router(const sc_core::sc_module_name& name, std::size_t devices) : sc_module{name}, requests_(devices) {
    up.register_nb_transport_fw(this, &Router::forward);
    down.register_nb_transport_bw(this, &Router::backward);
  }

  tlm_utils::simple_target_socket<Router> up{"up"};
  tlm_utils::multi_passthrough_initiator_socket<Router> down{"down"};

 private:
  tlm_sync_enum forward(Payload& payload, tlm_phase& phase, sc_time& delay) {
    if (phase == BEGIN_REQ) payload.acquire();
    from_host_.notify(payload, phase, delay);
    return tlm::TLM_ACCEPTED;
  }

  tlm_sync_enum backward(int /*port*/, Payload& payload, tlm_phase& phase, sc_time& delay) {
    from_memory_.notify(payload, phase, delay);
    return tlm::TLM_ACCEPTED;
  }

  void send_down(Request& request, tlm_phase phase) {
    sc_time delay = hop_;
    down[static_cast<int>(request.port)]->nb_transport_fw(request, phase, delay);
  }

  void send_up(Request& request, tlm_phase phase) {
    sc_time delay = hop_;
    up->nb_transport_bw(request, phase, delay);
  }

  void handle_host(Payload& payload, const tlm_phase& phase) {
    Request& request = request_of(payload);
    if (phase == BEGIN_REQ) {
      request.port = request.get_address() / kDeviceBytes;
      request.set_address(request.get_address() % kDeviceBytes);
      send_up(request, END_REQ);
      auto& queue = requests_[request.port];
      queue.push_back(&request);
      if (queue.size() == 1) send_down(request, BEGIN_REQ);
    } else {
      responses_.pop_front();
      request.release();
      if (!responses_.empty()) send_up(*responses_.front(), BEGIN_RESP);
    }
  }

  void handle_memory(Payload& payload, const tlm_phase& phase) {
    Request& request = request_of(payload);
    if (phase == END_REQ) {
      auto& queue = requests_[request.port];
      queue.pop_front();
      if (!queue.empty()) send_down(*queue.front(), BEGIN_REQ);
    } else {
      send_down(request, END_RESP);
      responses_.push_back(&request);
      if (responses_.size() == 1) send_up(request, BEGIN_RESP);
    }
  }

  tlm_utils::peq_with_cb_and_phase<Router> from_host_{"from_host", this, &Router::handle_host};
  tlm_utils::peq_with_cb_and_phase<Router> from_memory_{"from_memory", this, &Router::handle_memory};
  std::vector<std::deque<Request*>> requests_;
  std::deque<Request*> responses_;
  sc_time hop_{1, SC_NS};
};

DECLARE_EXTENDED_PHASE(EXECUTE);  // NOLINT: SystemC's macro, and its manner of naming.

class Memory : public sc_core::sc_module {
 public:
  explicit Memory(const sc_core::sc_module_name& name) : sc_module{name}, bytes_(kDeviceBytes) {
    socket.register_nb_transport_fw(this, &Memory::forward);
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};

 private:
  tlm_sync_enum forward(Payload& payload, tlm_phase& phase, sc_time& delay) {
    if (phase == BEGIN_REQ) payload.acquire();
    queue_.notify(payload, phase, delay);
    return tlm::TLM_ACCEPTED;
  }

  void send(Payload& payload, tlm_phase phase) {
    sc_time delay = hop_;
    socket->nb_transport_bw(payload, phase, delay);
  }

  void handle(Payload& payload, const tlm_phase& phase) {
    if (phase == BEGIN_REQ) {
      send(payload, END_REQ);
      queue_.notify(payload, EXECUTE, latency_);
    } else if (phase == END_RESP) {
      responses_.pop_front();
      payload.release();
      if (!responses_.empty()) send(*responses_.front(), BEGIN_RESP);
    } else {
      execute(payload);
    }
  }

  void execute(Payload& payload) {
    unsigned char* const line = &bytes_[payload.get_address()];
    if (payload.is_write()) {
      std::memcpy(line, payload.get_data_ptr(), kLineBytes);
    } else {
      std::memcpy(payload.get_data_ptr(), line, kLineBytes);
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    responses_.push_back(&payload);
    if (responses_.size() == 1) send(payload, BEGIN_RESP);
  }

  tlm_utils::peq_with_cb_and_phase<Memory> queue_{this, &Memory::handle};
  std::vector<unsigned char> bytes_;
  std::deque<Payload*> responses_;
  sc_time hop_{1, SC_NS};
  sc_time latency_{80, SC_NS};
};

}  // namespace

int sc_main(int argc, char** argv) {
  const std::vector<std::string> arguments{argv, std::next(argv, argc)};
  if (arguments.size() != 4) {
    std::cerr << "usage: tlm_baseline DEVICES REQUESTS OUTSTANDING\n";
    return 2;
  }
  const std::size_t devices = std::stoul(arguments[1]);
  const std::uint64_t requests = std::stoull(arguments[2]);
  Host host{"host", devices, requests, std::stoull(arguments[3])};
  Router router{"router", devices};
  std::deque<Memory> memories;
  host.socket.bind(router.up);
  for (std::size_t i = 0; i < devices; ++i) {
    router.down.bind(memories.emplace_back(sc_core::sc_gen_unique_name("memory")).socket);
  }
  sc_core::sc_start();
  std::cout << host.completed << " requests in " << sc_core::sc_time_stamp() << ", at a mean latency of "
            << host.total_latency_ps / static_cast<double>(host.completed) / 1e3 << " ns\n";
  return host.completed == requests ? 0 : 1;
}
