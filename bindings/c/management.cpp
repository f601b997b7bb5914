#include <algorithm>
#include <deque>
#include <span>

#include "c/additions.h"
#include "c/handle.h"
#include "fabric/manager.h"
#include "formats/answers.h"
#include "mgmt/client/operations.h"

namespace flitlab::capi {
namespace {

namespace client = mgmt::client;

/// A fabric manager beside the fabric, as `flitlab fm` is, but on the simulated clock.
class OutsideManager final : public Part, private client::Transport {
 public:
  void handle_built(fabric::Simulation& simulation) override {
    fabric::System& system = simulation.system();
    for (const auto& part : system.switches) {
      if (part) endpoints_.push_back(&part->endpoint());
    }
    for (const auto& part : system.devices) {
      if (mgmt::Endpoint* endpoint = part ? part->endpoint() : nullptr) endpoints_.push_back(endpoint);
    }
    alarm_.emplace(system.scheduler, this, sim::calls<&OutsideManager::on_alarm>);
    mail_.emplace(system.scheduler, this, sim::calls<&OutsideManager::on_mail>);
  }

  /// Null if nobody has that EID.
  [[nodiscard]] mgmt::Endpoint* endpoint(client::Eid eid) const {
    const auto found = std::ranges::find(endpoints_, eid, &mgmt::Endpoint::eid);
    return found == endpoints_.end() ? nullptr : *found;
  }

  flitlab_status perform(flitlab_fabric& fabric, const client::Order& order) {
    return carry_out(fabric, [&] { return explained(order); });
  }
  flitlab_status call(flitlab_fabric& fabric, client::Eid eid, std::uint16_t opcode, const Bytes& input) {
    return carry_out(fabric, [&] { return called(eid, opcode, input); });
  }

  [[nodiscard]] const client::Result<client::Answers>& answers() const { return answers_; }
  [[nodiscard]] const std::optional<client::Result<Bytes>>& output() const { return output_; }

 private:
  /// An operation that was interrupted goes on as time advances, and the next waits for it.
  template <typename Make>
  flitlab_status carry_out(flitlab_fabric& fabric, const Make& make) {
    const auto idle = [this] { return !task_ || task_->done(); };
    flitlab_status status = may_wait(fabric);
    if (status == FLITLAB_OK) status = wait_until(fabric, idle);
    if (status == FLITLAB_OK) {
      task_.emplace(make()).start();
      status = wait_until(fabric, idle);
    }
    return status == FLITLAB_FAILED ? fabric.refuse(status, "simulated time has run out") : status;
  }

  Task<> explained(client::Order order) {
    answers_ = co_await client::perform(&session_, order);
    if (answers_ || answers_.error().kind != client::Failure::Kind::kRefused) co_return;
    const std::optional<std::string> reason = co_await client::find_reason(&session_, answers_.error());
    if (!reason) co_return;
    client::Failure& refusal = answers_.error();
    refusal.reason = formats::printable(*reason);
    refusal.message += fmt::format(". {} logged: {}", to_string(refusal.by), *refusal.reason);
  }

  Task<> called(client::Eid eid, std::uint16_t opcode, Bytes input) {
    output_.reset();
    const client::Address to{eid};
    output_ = co_await session_.call(to, opcode, std::move(input));
  }

  void send(const wire::mctp::Packet& packet) override {
    if (mgmt::Endpoint* to = endpoint(packet.destination)) to->handle_packet(path_, packet);
  }
  [[nodiscard]] Instant now() const override { return alarm_->now(); }
  void set_alarm(Instant when) override { alarm_->set(when); }
  void on_alarm() { session_.handle_alarm(); }
  void on_mail() {
    for (const wire::mctp::Packet& packet : std::exchange(inbox_, {})) session_.handle_packet(packet);
  }

  std::vector<mgmt::Endpoint*> endpoints_;
  std::optional<sim::Timer> alarm_;
  std::optional<sim::Timer> mail_;
  std::vector<wire::mctp::Packet> inbox_;
  mgmt::Endpoint::Path path_{.id = mgmt::Endpoint::kOutOfBand,
                             .send = [this](const wire::mctp::Packet& packet) {
                               inbox_.push_back(packet);
                               mail_->set(now());
                             }};
  // Its group lies above those of a scenario's managers, which are their EIDs.
  client::Session session_{*this,
                           {.eid = wire::mctp::kBroadcastEid - 1,
                            .group = 0x100,
                            .timeout = std::chrono::seconds{2},
                            .background_timeout = std::chrono::seconds{60},
                            .poll = std::chrono::microseconds{1}}};
  client::Result<client::Answers> answers_;
  std::optional<client::Result<Bytes>> output_;
  std::optional<Task<>> task_;
};

}  // namespace
}  // namespace flitlab::capi

using namespace flitlab;

flitlab_status flitlab_manage(flitlab_fabric* fabric, const char* step, const char** json) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (step == nullptr) return self.refuse_null("step");
    if (json == nullptr) return self.refuse_null("json");
    *json = nullptr;
    const auto order = capi::read_step(self.document, step).and_then([&](const auto& read) {
      return fabric::order_of(self.built().system(), read);
    });
    if (!order) return self.refuse(FLITLAB_BAD_INPUT, order.error());
    auto& manager = self.part<capi::OutsideManager>();
    if (const flitlab_status status = manager.perform(self, *order); status != FLITLAB_OK) return status;
    self.give(formats::to_json(manager.answers()), json);
    return manager.answers() ? FLITLAB_OK
                             : self.refuse(FLITLAB_FAILED, "{}", manager.answers().error().message);
  });
}

flitlab_status flitlab_command(flitlab_fabric* fabric, uint8_t eid, uint16_t opcode, const void* input,
                               size_t size, uint16_t* return_code) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (input == nullptr && size > 0) return self.refuse_null("input");
    if (return_code == nullptr) return self.refuse_null("return_code");
    if (size > wire::cci::kMaxPayload)
      return self.refuse(FLITLAB_BAD_INPUT, "a command has at most {} bytes of input",
                         wire::cci::kMaxPayload);
    auto& manager = self.part<capi::OutsideManager>();
    if (manager.endpoint(eid) == nullptr)
      return self.refuse(FLITLAB_BAD_INPUT, "no switch or device has EID {}", eid);
    const std::span bytes{static_cast<const std::uint8_t*>(input), size};
    const flitlab_status status = manager.call(self, eid, opcode, {bytes.begin(), bytes.end()});
    if (status != FLITLAB_OK) return status;
    const mgmt::client::Result<Bytes>& output = *manager.output();
    if (!output && output.error().kind != mgmt::client::Failure::Kind::kRefused)
      return self.refuse(FLITLAB_FAILED, "{}", output.error().message);
    *return_code = output ? 0 : raw(output.error().code);
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_command_output(flitlab_fabric* fabric, void* buffer, size_t capacity, size_t* size) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (buffer == nullptr && capacity > 0) return self.refuse_null("buffer");
    if (size == nullptr) return self.refuse_null("size");
    const auto& output = self.part<capi::OutsideManager>().output();
    if (!output) return self.refuse(FLITLAB_OUT_OF_ORDER, "no command has been answered");
    const Bytes bytes = output->value_or(Bytes{});
    *size = bytes.size();
    if (capacity < bytes.size())
      return self.refuse(FLITLAB_SHORT_BUFFER, "the output has {} bytes, and the buffer {}", bytes.size(),
                         capacity);
    std::ranges::copy(bytes, static_cast<std::uint8_t*>(buffer));
    return FLITLAB_OK;
  });
}
