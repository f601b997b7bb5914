// TLM-2.0 sockets on a flitlab fabric (docs/systemc.md). It needs C++17, and only the C library to link.
#pragma once

#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <utility>
#include <vector>

#include "flitlab/flitlab.h"

// NOLINTBEGIN(*-pointer-arithmetic): a TLM payload is pointers and lengths.
namespace flitlab::systemc {

struct Region {
  std::uint64_t base = 0;
  std::uint64_t size = 0;
};

/// A scenario on SystemC's clock. It has booted at time zero, when its own traffic starts.
class Fabric : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Fabric);

  /// Each of `settings` is a PATH=VALUE of `--set`.
  Fabric(const sc_core::sc_module_name& name, const std::string& scenario,
         const std::vector<std::string>& settings = {})
      : sc_module{name} {
    for (const std::string& setting : settings) check(flitlab_set(c(), setting.c_str()));
    check(flitlab_load_file(c(), scenario.c_str()));
    check(flitlab_boot(c()));
    check(flitlab_now(c(), &origin_));
    SC_METHOD(deliver);
    sensitive << wake_;
  }

  Region region(const std::string& region_name) {
    Region found;
    check(flitlab_region(c(), region_name.c_str(), nullptr, &found.base, &found.size));
    return found;
  }

  /// The document of `flitlab run --json`, up to SystemC's time.
  std::string results() {
    if (sc_core::sc_start_of_simulation_invoked()) catch_up();
    const char* json = "";
    check(flitlab_results(c(), &json));
    return json;
  }

  /// For faults, management and events, brought up to SystemC's time. Ask again for each call.
  flitlab_fabric* handle() {
    if (sc_core::sc_is_running()) {
      catch_up();
      wake_.notify(sc_core::SC_ZERO_TIME);
    }
    return c();
  }

 private:
  template <unsigned>
  friend class Host;
  template <unsigned>
  friend class Device;

  using Taker = std::function<void(const flitlab_access&)>;
  struct Memory {
    Taker serve;
    std::function<bool(flitlab_access&)> debug;
  };

  flitlab_fabric* c() { return handle_.get(); }

  flitlab_status check(flitlab_status status) {
    if (status != FLITLAB_OK && status != FLITLAB_EMPTY) SC_REPORT_ERROR("flitlab", flitlab_message(c()));
    return status;
  }

  static std::int64_t tick() { return std::llround(sc_core::sc_get_time_resolution().to_seconds() * 1e15); }
  [[nodiscard]] std::int64_t present() const {
    return origin_ + static_cast<std::int64_t>(sc_core::sc_time_stamp().value()) * tick();
  }

  /// Returns the fabric's time, which is ahead after a call that waited for an answer.
  std::int64_t catch_up() {
    std::int64_t now = 0;
    check(flitlab_now(c(), &now));
    if (now <= present()) check(flitlab_advance_to(c(), present()));
    return std::max(now, present());
  }

  void deliver() {
    std::int64_t next = catch_up();
    if (next == present()) {
      flitlab_access access{};
      while (check(flitlab_poll_answer(c(), &access)) == FLITLAB_OK) {
        if (const auto taker = takers_.extract(access.id)) taker.mapped()(access);
      }
      for (const auto& [device, lds] : memories_) deliver_requests(device, lds);
      check(flitlab_next_time(c(), &next));
    }
    if (next == FLITLAB_NEVER) return;
    wake_.notify(
        sc_core::sc_time::from_value(static_cast<std::uint64_t>((next - present() + tick() - 1) / tick())));
  }

  void deliver_requests(const std::string& device, const std::map<unsigned, Memory>& lds) {
    flitlab_access request{};
    while (check(flitlab_memory_poll(c(), device.c_str(), &request)) == FLITLAB_OK) {
      if (const auto memory = lds.find(request.ld); memory != lds.end()) {
        memory->second.serve(request);
      } else {
        SC_REPORT_ERROR(
            "flitlab",
            (device + " has no socket for its logical device " + std::to_string(request.ld)).c_str());
      }
    }
  }

  /// False if no region of the host has the address.
  bool submit(const std::string& host, flitlab_access access, Taker taker) {
    access.id = ++last_id_;
    const flitlab_status status = flitlab_submit(handle(), host.c_str(), &access);
    if (status == FLITLAB_BAD_INPUT) SC_REPORT_WARNING("flitlab", flitlab_message(c()));
    if (status == FLITLAB_BAD_INPUT || check(status) != FLITLAB_OK) return false;
    takers_.emplace(access.id, std::move(taker));
    return true;
  }

  bool debug(const std::string& host, flitlab_access& access) {
    const char* device = "";
    if (flitlab_debug_access(handle(), host.c_str(), &access, &device) != FLITLAB_OK) return false;
    const auto lds = memories_.find(device);
    return lds == memories_.end() ||
           (lds->second.count(access.ld) > 0 && lds->second[access.ld].debug(access));
  }

  void attach(const std::string& device, unsigned ld, Memory memory) {
    if (memories_.count(device) == 0) check(flitlab_memory_attach(c(), device.c_str()));
    if (!memories_[device].emplace(ld, std::move(memory)).second)
      SC_REPORT_ERROR("flitlab", (device + " has a socket already").c_str());
  }

  std::unique_ptr<flitlab_fabric, void (*)(flitlab_fabric*)> handle_{flitlab_create(), flitlab_destroy};
  std::int64_t origin_ = 0;  // The fabric's time at SystemC's zero.
  sc_core::sc_event wake_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Taker> takers_;
  std::map<std::string, std::map<unsigned, Memory>> memories_;
};

/// A host's way into its regions, at its physical addresses.
template <unsigned BusWidth = 32>
class Host : public sc_core::sc_module {
 public:
  using Payload = tlm::tlm_generic_payload;

  tlm_utils::simple_target_socket<Host, BusWidth> socket{"socket"};

  /// END_REQ is held back while `outstanding` non-blocking transactions are in the fabric.
  Host(const sc_core::sc_module_name& name, Fabric& fabric, std::string host, unsigned outstanding = 256)
      : sc_module{name}, fabric_{fabric}, host_{std::move(host)}, room_{outstanding} {
    socket.register_b_transport(this, &Host::b_transport);
    socket.register_nb_transport_fw(this, &Host::nb_transport_fw);
    socket.register_transport_dbg(this, &Host::transport_dbg);
  }

 private:
  static constexpr unsigned kLine = 64;

  /// Calls `visit` with each line of the payload, until that is false. Returns the bytes that came before.
  template <typename Visit>
  static unsigned for_each_line(const Payload& payload, bool heed_enables, const Visit& visit) {
    unsigned done = 0;
    while (done < payload.get_data_length()) {
      const std::uint64_t address = payload.get_address() + done;
      const auto first = static_cast<unsigned>(address % kLine);
      const unsigned count = std::min(kLine - first, payload.get_data_length() - done);
      flitlab_access access{};
      access.address = address - first;
      access.write = payload.is_write() ? 1 : 0;
      for (unsigned i = 0; i < count; ++i) {
        if (heed_enables && !is_enabled(payload, done + i)) continue;
        access.byte_enable |= std::uint64_t{1} << (first + i);
        if (payload.is_write()) access.data[first + i] = payload.get_data_ptr()[done + i];
      }
      if (!visit(access)) break;
      done += count;
    }
    return done;
  }

  static bool is_enabled(const Payload& payload, unsigned byte) {
    return payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() == 0 ||
           payload.get_byte_enable_ptr()[byte % payload.get_byte_enable_length()] == TLM_BYTE_ENABLED;
  }

  static void take_data(Payload& payload, std::uint64_t line, const flitlab_access& answer) {
    for (unsigned i = 0; i < kLine && payload.is_read(); ++i) {
      if ((answer.byte_enable >> i & 1U) != 0)
        payload.get_data_ptr()[line + i - payload.get_address()] = answer.data[i];
    }
  }

  /// `done` is called once, and at once if there is nothing to send.
  void begin(Payload& payload, const std::function<void()>& done) {
    const bool streams =
        payload.get_streaming_width() != 0 && payload.get_streaming_width() < payload.get_data_length();
    payload.set_response_status(streams ? tlm::TLM_BURST_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
    const auto lines = std::make_shared<unsigned>(0);
    const auto take = [&payload, lines, done](const flitlab_access& answer) {
      take_data(payload, answer.address, answer);
      if (answer.poison != 0) payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
      if (--*lines == 0) done();
    };
    if (!streams && payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
      for_each_line(payload, true, [&](const flitlab_access& access) {
        const bool taken = fabric_.submit(host_, access, take);
        if (!taken) payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        *lines += taken ? 1 : 0;
        return taken;
      });
    }
    if (*lines == 0) done();
  }

  void b_transport(Payload& payload, sc_core::sc_time& delay) {
    if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
    sc_core::sc_event answered;
    begin(payload, [&answered] { answered.notify(sc_core::SC_ZERO_TIME); });
    sc_core::wait(answered);
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::BEGIN_REQ && payload.has_mm()) payload.acquire();
    if (phase == tlm::BEGIN_REQ || phase == tlm::END_RESP) phases_.notify(payload, phase, delay);
    return phase == tlm::END_RESP ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
  }

  /// BEGIN_RESP here means that the fabric has answered.
  void on_phase(Payload& payload, const tlm::tlm_phase& phase) {
    if (phase == tlm::BEGIN_REQ) {
      requests_.push_back(&payload);
    } else if (phase == tlm::BEGIN_RESP) {
      responses_.push_back(&payload);
      ++room_;
    } else {
      responding_ = false;
      if (payload.has_mm()) payload.release();
    }
    for (; room_ > 0 && !requests_.empty(); requests_.pop_front(), --room_) accept(*requests_.front());
    if (!responding_ && !responses_.empty()) respond();
  }

  void accept(Payload& payload) {
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_core::sc_time delay;
    socket->nb_transport_bw(payload, phase, delay);
    begin(payload, [this, &payload] { phases_.notify(payload, tlm::BEGIN_RESP, sc_core::SC_ZERO_TIME); });
  }

  void respond() {
    Payload& payload = *responses_.front();
    responses_.pop_front();
    responding_ = true;
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    if (socket->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED)
      phases_.notify(payload, tlm::END_RESP, delay);
  }

  unsigned transport_dbg(Payload& payload) {
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return 0;
    return for_each_line(payload, false, [&](flitlab_access access) {
      const std::uint64_t line = access.address;
      if (!fabric_.debug(host_, access)) return false;
      take_data(payload, line, access);
      return true;
    });
  }

  Fabric& fabric_;
  std::string host_;
  unsigned room_;
  tlm_utils::peq_with_cb_and_phase<Host> phases_{this, &Host::on_phase};
  std::deque<Payload*> requests_;
  std::deque<Payload*> responses_;
  bool responding_ = false;
};

/// Puts a memory model behind a Type 3 device, or behind one logical device of an MLD. The model gets
/// blocking transactions of one line, at the device's physical addresses, and several at once.
template <unsigned BusWidth = 32>
class Device : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Device, BusWidth> socket{"socket"};

  Device(const sc_core::sc_module_name& name, Fabric& fabric, std::string device, unsigned ld = 0)
      : sc_module{name}, fabric_{fabric}, device_{std::move(device)} {
    fabric_.attach(device_, ld,
                   {[this](const flitlab_access& request) { serve(request); },
                    [this](flitlab_access& access) { return debug(access); }});
  }

 private:
  static constexpr unsigned kLine = 64;

  void serve(const flitlab_access& request) {
    requests_.push_back(request);
    if (requests_.size() > idle_workers_) {
      ++idle_workers_;
      sc_core::sc_spawn([this] { work(); });
    }
    arrived_.notify();
  }

  /// There are as many of these threads as there have been requests at once.
  void work() {
    for (;;) {
      while (requests_.empty()) sc_core::wait(arrived_);
      flitlab_access access = requests_.front();
      requests_.pop_front();
      --idle_workers_;
      transport(access);
      fabric_.check(flitlab_memory_answer(fabric_.handle(), device_.c_str(), &access));
      ++idle_workers_;
    }
  }

  void transport(flitlab_access& access) {
    std::array<unsigned char, kLine> enables{};
    for (unsigned i = 0; i < kLine; ++i)
      enables[i] = (access.byte_enable >> i & 1U) != 0 ? TLM_BYTE_ENABLED : TLM_BYTE_DISABLED;
    tlm::tlm_generic_payload payload;
    describe(payload, access, 0, kLine);
    if (access.write != 0 && access.byte_enable != ~std::uint64_t{0}) {
      payload.set_byte_enable_ptr(enables.data());
      payload.set_byte_enable_length(kLine);
    }
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
    access.poison = payload.is_response_error() ? 1 : 0;
    if (access.write != 0 && access.poison != 0)
      SC_REPORT_WARNING("flitlab",
                        ("a write to " + device_ + " is lost: " + payload.get_response_string()).c_str());
  }

  /// The enabled bytes follow one another.
  bool debug(flitlab_access& access) {
    const auto first = static_cast<unsigned>(__builtin_ctzll(access.byte_enable));
    const auto count = static_cast<unsigned>(__builtin_popcountll(access.byte_enable));
    tlm::tlm_generic_payload payload;
    describe(payload, access, first, count);
    return socket->transport_dbg(payload) == count;
  }

  static void describe(tlm::tlm_generic_payload& payload, flitlab_access& access, unsigned first,
                       unsigned count) {
    payload.set_command(access.write != 0 ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    payload.set_address(access.address + first);
    payload.set_data_ptr(&access.data[first]);
    payload.set_data_length(count);
    payload.set_streaming_width(count);
  }

  Fabric& fabric_;
  std::string device_;
  std::deque<flitlab_access> requests_;
  std::size_t idle_workers_ = 0;
  sc_core::sc_event arrived_;
};

}  // namespace flitlab::systemc
// NOLINTEND(*-pointer-arithmetic)
