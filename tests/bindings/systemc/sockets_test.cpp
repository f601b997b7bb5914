// A process can elaborate only once, so all the tests run in one thread of one design.

#include <flitlab/systemc.h>
#include <gtest/gtest.h>

#include <list>
#include <string>

// NOLINTBEGIN(*-pointer-arithmetic): a TLM payload is pointers and lengths.
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;
using Payload = tlm::tlm_generic_payload;

constexpr std::size_t kModelBytes = 1U << 16U;

sc_time now() { return sc_core::sc_time_stamp(); }

/// Takes its time by waiting.
struct Ram : sc_core::sc_module {
  tlm_utils::simple_target_socket<Ram, 64> socket;
  std::string bytes = std::string(kModelBytes, '.');
  sc_time latency{200, SC_NS};

  explicit Ram(const sc_core::sc_module_name& name) : sc_module{name} {
    socket.register_b_transport(this, &Ram::b_transport);
    socket.register_transport_dbg(this, &Ram::move);
  }
  void b_transport(Payload& payload, sc_time& /*delay*/) {
    sc_core::wait(latency);
    payload.set_response_status(move(payload) > 0 ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  unsigned move(Payload& payload) {
    if (payload.get_address() >= bytes.size()) return 0;
    for (unsigned i = 0; i < payload.get_data_length(); ++i) {
      if (payload.get_byte_enable_ptr() != nullptr && payload.get_byte_enable_ptr()[i] == 0) continue;
      char& byte = bytes[payload.get_address() + i];
      if (payload.is_write()) byte = static_cast<char>(payload.get_data_ptr()[i]);
      if (payload.is_read()) payload.get_data_ptr()[i] = static_cast<unsigned char>(byte);
    }
    return payload.get_data_length();
  }
};

struct Transaction : Payload {
  std::vector<unsigned char> data;

  Transaction(tlm::tlm_command command, std::uint64_t address, const std::string& text)
      : data(text.begin(), text.end()) {
    set_command(command);
    set_address(address);
    set_data_ptr(data.data());
    set_data_length(static_cast<unsigned>(data.size()));
    set_streaming_width(get_data_length());
  }
  [[nodiscard]] std::string text() const { return {data.begin(), data.end()}; }
};

struct Bench : sc_core::sc_module {
  static constexpr unsigned kOutstanding = 8;

  flitlab::systemc::Fabric fabric;
  flitlab::systemc::Host<64> host{"host", fabric, "cpu", kOutstanding};
  flitlab::systemc::Device<64> device{"device", fabric, "shared", 1};
  Ram ram{"ram"};
  tlm_utils::simple_initiator_socket<Bench, 64> socket;
  std::uint64_t built_in = fabric.region("built_in").base;
  std::uint64_t modelled = fabric.region("modelled").base;
  std::function<tlm::tlm_sync_enum(Payload&, tlm::tlm_phase&, sc_time&)> on_phase;
  int status = 1;  // Until the tests have ended.

  SC_HAS_PROCESS(Bench);
  Bench(const sc_core::sc_module_name& name, const std::string& scenario)
      : sc_module{name}, fabric{"fabric", scenario} {
    socket.bind(host.socket);
    socket.register_nb_transport_bw(this, &Bench::nb_transport_bw);
    device.socket.bind(ram.socket);
    SC_THREAD(run);
    set_stack_size(1U << 20U);
  }
  void run() { status = RUN_ALL_TESTS(); }
  // NOLINTNEXTLINE(*-member-function-const): the socket takes no other.
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    return on_phase(payload, phase, delay);
  }

  tlm::tlm_response_status transport(Payload& payload, sc_time delay = {}) {
    socket->b_transport(payload, delay);
    EXPECT_EQ(delay, sc_core::SC_ZERO_TIME);
    return payload.get_response_status();
  }
  void write(std::uint64_t address, const std::string& text) {
    Transaction write{tlm::TLM_WRITE_COMMAND, address, text};
    EXPECT_EQ(transport(write), tlm::TLM_OK_RESPONSE);
  }
  std::string read(std::uint64_t address, std::size_t size) {
    Transaction read{tlm::TLM_READ_COMMAND, address, std::string(size, '?')};
    EXPECT_EQ(transport(read), tlm::TLM_OK_RESPONSE);
    return read.text();
  }
};

Bench& bench() { return dynamic_cast<Bench&>(*sc_core::sc_find_object("bench")); }

TEST(Blocking, CrossesLinesAndHeedsByteEnables) {
  for (const std::uint64_t base : {bench().built_in, bench().modelled}) {
    bench().write(base + 60, "abcdefgh");
    Transaction sparse{tlm::TLM_WRITE_COMMAND, base + 60, "ABCDEFGH"};
    std::array<unsigned char, 2> enables{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
    sparse.set_byte_enable_ptr(enables.data());
    sparse.set_byte_enable_length(enables.size());
    EXPECT_EQ(bench().transport(sparse), tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(bench().read(base + 60, 8), "AbCdEfGh");
  }
  EXPECT_EQ(bench().ram.bytes.substr(59, 10), ".AbCdEfGh.");
}

TEST(Blocking, TakesTheDelayGivenAndTheModelsTime) {
  const auto time_of_a_read = [](const sc_time& delay) {
    Transaction read{tlm::TLM_READ_COMMAND, bench().modelled, "?"};
    const sc_time start = now();
    bench().transport(read, delay);
    return (now() - start) / sc_time{1, SC_NS};
  };
  const double plain = time_of_a_read({});
  bench().ram.latency += sc_time{1000, SC_NS};
  EXPECT_NEAR(time_of_a_read({500, SC_NS}), plain + 1500, 5);
  bench().ram.latency -= sc_time{1000, SC_NS};
}

TEST(Blocking, TellsItsErrors) {
  Transaction nowhere{tlm::TLM_READ_COMMAND, 0, "?"};
  EXPECT_EQ(bench().transport(nowhere), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  Transaction beyond_the_model{tlm::TLM_READ_COMMAND, bench().modelled + kModelBytes, "?"};
  EXPECT_EQ(bench().transport(beyond_the_model), tlm::TLM_GENERIC_ERROR_RESPONSE);
  Transaction stream{tlm::TLM_READ_COMMAND, bench().built_in, "????"};
  stream.set_streaming_width(2);
  EXPECT_EQ(bench().transport(stream), tlm::TLM_BURST_ERROR_RESPONSE);
}

TEST(Debug, ReachesEitherMemoryInNoTime) {
  for (const std::uint64_t base : {bench().built_in, bench().modelled}) {
    bench().write(base + 1020, "12345678");
    const sc_time before = now();
    Transaction write{tlm::TLM_WRITE_COMMAND, base + 1022, "xyz"};
    Transaction read{tlm::TLM_READ_COMMAND, base + 1020, "????????"};
    EXPECT_EQ(bench().socket->transport_dbg(write), 3);
    EXPECT_EQ(bench().socket->transport_dbg(read), 8);
    EXPECT_EQ(read.text(), "12xyz678");
    EXPECT_EQ(now(), before);
    EXPECT_EQ(bench().read(base + 1020, 8), "12xyz678");
  }
  Transaction nowhere{tlm::TLM_READ_COMMAND, 0, "?"};
  EXPECT_EQ(bench().socket->transport_dbg(nowhere), 0);
}

TEST(NonBlocking, OverlapsUpToItsLimitAndAwaitsEachEndOfResponse) {
  constexpr unsigned kReads = 4 * Bench::kOutstanding;
  std::list<Transaction> reads;
  unsigned accepted = 0;
  unsigned answered = 0;
  sc_time response_ends;
  sc_core::sc_event progress;
  bench().on_phase = [&](Payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    progress.notify(sc_core::SC_ZERO_TIME);
    if (phase == tlm::END_REQ) {
      ++accepted;
      return tlm::TLM_ACCEPTED;
    }
    EXPECT_GE(now(), response_ends);
    EXPECT_TRUE(payload.is_response_ok());
    ++answered;
    phase = tlm::END_RESP;
    delay = sc_time{3, SC_NS};
    response_ends = now() + delay;
    return tlm::TLM_UPDATED;
  };
  const sc_time start = now();
  for (unsigned i = 0; i < kReads; ++i) {
    const std::size_t offset = 4096 + 64 * i;
    bench().ram.bytes[offset] = static_cast<char>('A' + i);
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_time delay;
    bench().socket->nb_transport_fw(reads.emplace_back(tlm::TLM_READ_COMMAND, bench().modelled + offset, "?"),
                                    phase, delay);
    while (accepted <= i) sc_core::wait(progress);
    EXPECT_EQ(answered > 0, i >= Bench::kOutstanding) << i;
  }
  while (answered < kReads) sc_core::wait(progress);
  sc_core::wait(10, SC_NS);
  EXPECT_LT(now() - start, bench().ram.latency * kReads / 2);
  char expected = 'A';
  for (const Transaction& read : reads) EXPECT_EQ(read.text(), std::string(1, expected++));
}

TEST(Results, FollowTheClockOfAnIdleFabric) {
  const auto elapsed_ns = [] {
    const std::string key = R"("elapsed_ns":)";
    const std::string json = bench().fabric.results();
    return std::stod(json.substr(json.find(key) + key.size()));
  };
  const double before = elapsed_ns();
  sc_core::wait(1'000'000, SC_NS);
  EXPECT_NEAR(elapsed_ns() - before, 1e6, 1e-3);
}

TEST(Handle, TakesFaultsAndManagementBetweenTransactions) {
  const char* json = nullptr;
  ASSERT_EQ(flitlab_watch(bench().fabric.handle(), "ltssm"), FLITLAB_OK);
  ASSERT_EQ(flitlab_inject(bench().fabric.handle(), "{ kind = 'retrain', link = 'up' }"), FLITLAB_OK);
  sc_core::wait(10, SC_NS);
  flitlab_event event{};
  EXPECT_EQ(flitlab_poll_event(bench().fabric.handle(), &event), FLITLAB_OK);
  ASSERT_EQ(flitlab_manage(bench().fabric.handle(), "{ operation = 'ports' }", &json), FLITLAB_OK);
  bench().write(bench().built_in, "still here");
  EXPECT_EQ(bench().read(bench().built_in, 10), "still here");
  EXPECT_NE(bench().fabric.results().find(R"("violations": [])"), std::string::npos);
}

}  // namespace

int sc_main(int argc, char* argv[]) {
  testing::InitGoogleTest(&argc, argv);
  Bench design{"bench", argv[1]};
  sc_core::sc_start();
  return design.status;
}
// NOLINTEND(*-pointer-arithmetic)
