#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serve/guest/front_end.h"
#include "serve/guest/qemu.h"
#include "serve/process.h"

namespace flitlab::serve {

/// What all the guests of a run boot.
struct Boot {
  Qemu qemu;
  std::filesystem::path kernel;
  std::filesystem::path initramfs;
  std::string parameters;  ///< More of the kernel's.
  std::vector<std::string> qemu_arguments;
  std::optional<std::string> command;  ///< None: a shell.
};

/// One host's QEMU, from its command line to its end.
class Guest {
 public:
  /// In the order of the guest's serial ports.
  enum class Stream : std::uint8_t { kConsole, kOutput, kErrors, kStatus };
  /// Takes what comes on any but the last, if there is a command.
  using Sink = std::function<void(Stream, std::string_view)>;

  /// Writes its tables and its script to a directory of its own. Without a command its console is our
  /// terminal if it `has_terminal`, and otherwise a new pty.
  static Expected<std::unique_ptr<Guest>> prepare(const Boot& boot, std::string name,
                                                  const host::AddressMap& map, bool has_terminal);

  Guest(std::string name, std::unique_ptr<FrontEnd> front_end);
  Guest(const Guest&) = delete;
  Guest(Guest&&) = delete;
  Guest& operator=(const Guest&) = delete;
  Guest& operator=(Guest&&) = delete;
  ~Guest();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& command_line() const { return words_; }
  /// Leaves the files that the command line names for good.
  void keep_files() { directory_.clear(); }

  /// `bridge` must outlive it.
  Expected<> start(host::Bridge& bridge, Sink sink);
  /// Passes on the interrupts that are due, and adds what poll(2) should wait for.
  void watch(std::vector<pollfd>& watched);
  /// `watched` is all that poll(2) was given.
  Expected<> serve(std::span<const pollfd> watched);

  [[nodiscard]] bool has_ended() const { return qemu_status_.has_value(); }
  /// Once it has ended: the command's exit status, or 0 after a shell. An Error says why there is none.
  [[nodiscard]] Expected<int> status() const;
  /// The last lines that the kernel printed, if there is a command.
  [[nodiscard]] const std::string& console_tail() const { return console_tail_; }

 private:
  static constexpr std::size_t kStreams = 4;

  Expected<> write_files(const Boot& boot, const host::AddressMap& map);
  void add_machine(const Boot& boot);
  Expected<> add_serial_ports();
  void add(std::initializer_list<std::string> words) { words_.insert(words_.end(), words); }
  void take(Stream stream, std::string_view text);

  std::string name_;
  std::unique_ptr<FrontEnd> front_end_;
  bool has_command_ = false;
  bool has_terminal_ = false;
  std::filesystem::path directory_;
  std::vector<std::string> words_;
  std::vector<Descriptor> inherited_;
  std::array<Descriptor, kStreams> streams_;
  std::optional<Process> process_;

  host::Bridge* bridge_ = nullptr;
  Sink sink_;
  std::size_t first_watched_ = 0;  // Its streams come first, and then the front end's.
  std::size_t last_watched_ = 0;
  std::string console_tail_;
  std::string status_;
  std::optional<int> qemu_status_;
};

}  // namespace flitlab::serve
