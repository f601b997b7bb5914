#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "cli/capture/recording.h"
#include "cli/guest/memory_dump.h"
#include "cli/guest/transcript.h"
#include "cli/scenario_options.h"
#include "formats/results.h"
#include "formats/text.h"
#include "serve/guest/session.h"
#include "serve/guest/start_script.h"
#include "serve/guest/takeover.h"
#include "serve/image/image.h"

namespace flitlab::cli {
namespace {

/// No argument can hold this, so it tells an option that was left out from one that is empty.
constexpr std::string_view kNotGiven{"\0", 1};

struct LinuxOptions {
  ScenarioOptions scenario;
  Recording::Options recording;
  std::string command{kNotGiven};
  std::vector<std::string> hosts;
  std::vector<std::string> addresses;
  std::string qemu = "qemu-system-x86_64";
  std::vector<std::string> qemu_arguments;
  std::string kernel;
  std::string initramfs;
  std::string parameters;
  std::string memory_file;
  bool console = false;
  bool prints_qemu = false;

  [[nodiscard]] bool interactive() const { return command == kNotGiven; }
};

void tell(std::string_view line) { fmt::print(stderr, "{}\n", formats::printable(line)); }

/// Each with its address map, but no guest yet.
Expected<std::vector<serve::Seat>> seats_for(const LinuxOptions& options,
                                             const fabric::Description& description,
                                             const serve::Qemu& qemu) {
  std::vector<std::string> known(description.hosts.size());
  std::ranges::transform(description.hosts, known.begin(), &fabric::Description::Host::name);
  if (known.empty()) return fail(options.scenario.path, "has no host for a guest to run on");
  std::vector<serve::Seat> seats;
  for (const std::string& name : options.hosts.empty() ? std::vector{known.front()} : options.hosts) {
    const auto host = static_cast<std::size_t>(std::ranges::find(known, name) - known.begin());
    if (host == known.size())
      return fail("--host " + name, "there is no such host; {}", formats::suggestion(name, known));
    if (std::ranges::count(seats, host, &serve::Seat::host) > 0)
      return fail("--host " + name, "is given twice");
    Expected<host::AddressMap> map = serve::plan_guest(description, host, qemu);
    if (!map) return tl::unexpected{map.error()};
    seats.push_back({.host = host, .map = std::move(*map)});
  }
  return seats;
}

Expected<serve::Boot> boot_for(const LinuxOptions& options, const serve::Qemu& qemu) {
  for (const std::string& path : {options.kernel, options.initramfs}) {
    if (!path.empty() && access(path.c_str(), R_OK) != 0)
      return fail(path, "cannot be read: {}", std::generic_category().message(errno));
  }
  serve::Boot boot{.qemu = qemu,
                   .kernel = options.kernel,
                   .initramfs = options.initramfs,
                   .parameters = options.parameters,
                   .qemu_arguments = options.qemu_arguments};
  if (!options.interactive()) boot.command = options.command;
  if (!boot.kernel.empty() && !boot.initramfs.empty()) return boot;
  return serve::guest_image().map([&](const serve::GuestImage& image) {
    if (boot.kernel.empty()) boot.kernel = image.kernel;
    if (boot.initramfs.empty()) boot.initramfs = image.initramfs;
    return boot;
  });
}

Expected<serve::SessionOptions> session_for(const LinuxOptions& options) {
  if (options.scenario.json && (options.interactive() || options.prints_qemu))
    return fail("--json", "needs --exec, and does not go with --print-qemu");
  serve::SessionOptions session{.interactive = options.interactive()};
  for (const std::string& text : options.addresses) {
    const Expected<serve::Address> address = serve::parse_address(text);
    if (!address) return fail("--mctp " + address.error().where, "{}", address.error().cause);
    session.addresses.push_back(*address);
  }
  return session;
}

Expected<Exit> print_command_lines(std::span<const serve::Seat> seats) {
  std::string text;
  for (const serve::Seat& seat : seats) {
    seat.guest->keep_files();
    std::vector<std::string> words = seat.guest->command_line();
    std::ranges::transform(words, words.begin(), serve::shell_word);
    text += fmt::format("{}\n", fmt::join(words, " "));
  }
  return print(text).map([] { return Exit::kOk; });
}

/// None if it gave none, and then it tells why.
std::optional<int> status_of(const serve::Guest& guest) {
  if (!guest.has_ended()) return std::nullopt;
  const Expected<int> status = guest.status();
  if (status) return *status;
  tell(fmt::format("{}: {}.{}", status.error().where, status.error().cause,
                   guest.console_tail().empty() ? "" : " Its console ends:"));
  std::fwrite(guest.console_tail().data(), 1, guest.console_tail().size(), stderr);
  return std::nullopt;
}

/// The first status that is not 0, and else 1 for a guest that gave none.
Expected<Exit> gather_statuses(const LinuxOptions& options, std::span<const serve::Seat> seats,
                               std::span<Transcript> transcripts) {
  int first = 0;
  bool missing = false;
  for (std::size_t i = 0; i < (options.interactive() ? 1 : seats.size()); ++i) {
    const std::optional<int> status = status_of(*seats[i].guest);
    if (Expected<> passed = transcripts[i].finish(status); !passed) return tl::unexpected{passed.error()};
    missing |= !status;
    if (first == 0) first = status.value_or(0);
  }
  return first == 0 && missing ? Exit::kFailure : static_cast<Exit>(first);
}

/// With a command, standard output is the command's.
Expected<> report(const LinuxOptions& options, const fabric::Results& results, const formats::Traces& traces,
                  std::span<const Transcript> transcripts) {
  if (options.scenario.json)
    return print(Transcript::to_json(formats::to_json(results, traces), transcripts));
  if (options.interactive()) return print(formats::to_text(results, traces));
  for (const std::string& problem : results.problems) tell(problem);
  if (options.recording.check && results.violations.empty()) tell("The checker found no violation.");
  return {};
}

Expected<Exit> run_session(const LinuxOptions& options, fabric::Description description,
                           std::span<serve::Seat> seats, const serve::SessionOptions& session) {
  std::vector<Transcript> transcripts;
  transcripts.reserve(seats.size());
  for (serve::Seat& seat : seats) {
    for (const std::string& name : serve::make_way_for_guest(description, seat.host))
      tell(fmt::format("The guest on {} takes the place of {}.", seat.guest->name(), name));
    Transcript& transcript =
        transcripts.emplace_back(seat.guest->name(), Transcript::Options{.keeps = options.scenario.json,
                                                                         .labels = seats.size() > 1,
                                                                         .console = options.console});
    seat.sink = [&transcript](serve::Guest::Stream stream, std::string_view text) {
      transcript.take(stream, text);
    };
  }
  std::optional<formats::OutputFile> memory;
  if (!options.memory_file.empty()) {
    if (Expected<> made = memory.emplace(options.memory_file).flush(); !made)
      return tl::unexpected{made.error()};
  }
  fabric::Simulation simulation{std::move(description)};
  const auto recording = Recording::start(options.recording, simulation, options.scenario.path);
  if (!recording) return tl::unexpected{recording.error()};

  const Expected<std::optional<serve::Ending>> ending = serve::run_guests(simulation, seats, session);
  if (!ending) return tl::unexpected{ending.error()};
  Expected<Exit> status = gather_statuses(options, seats, transcripts);
  for (serve::Seat& seat : seats) seat.guest.reset();
  if (!status) return status;

  formats::Traces traces;
  const fabric::Results results = (*recording)->finish(traces);
  if (memory) dump_memory(simulation.system(), *memory);
  return report(options, results, traces, transcripts)
      .and_then([&] { return (*recording)->written(); })
      .and_then([&] { return memory ? memory->flush() : Expected<>{}; })
      .map([&] {
        if (*ending == serve::Ending::kSignal) return Exit::kInterrupted;
        return *status == Exit::kOk && !results.violations.empty() ? Exit::kFailure : *status;
      });
}

Expected<Exit> run_linux(const LinuxOptions& options) {
  const Expected<serve::SessionOptions> session = session_for(options);
  if (!session) return tl::unexpected{session.error()};
  Expected<fabric::Description> description = options.scenario.load();
  if (!description) return tl::unexpected{description.error()};
  const Expected<serve::Qemu> qemu = serve::Qemu::find(options.qemu);
  if (!qemu) return tl::unexpected{qemu.error()};
  Expected<std::vector<serve::Seat>> seats = seats_for(options, *description, *qemu);
  if (!seats) return tl::unexpected{seats.error()};
  const Expected<serve::Boot> boot = boot_for(options, *qemu);
  if (!boot) return tl::unexpected{boot.error()};

  for (serve::Seat& seat : *seats) {
    const std::string& name = description->hosts[seat.host].name;
    auto guest = serve::Guest::prepare(*boot, name, seat.map, /*has_terminal=*/&seat == &seats->front());
    if (!guest) return tl::unexpected{guest.error()};
    seat.guest = std::move(*guest);
    if (!options.prints_qemu && isatty(STDERR_FILENO) != 0)
      tell(fmt::format("Booting Linux on {}, in {}.", name, qemu->describe()));
  }
  return options.prints_qemu ? print_command_lines(*seats)
                             : run_session(options, std::move(*description), *seats, *session);
}

}  // namespace

Command linux_command() {
  const auto options = std::make_shared<LinuxOptions>();
  std::vector<Argument> arguments = options->scenario.arguments();
  arguments.insert(
      arguments.end(),
      {{"--exec", "COMMAND", "Run this shell command in the guest, and return its output and status",
        &options->command},
       {"--host", "NAME", "The host that the guest runs on (default: the first); repeat it for more guests",
        &options->hosts},
       {"--mctp", "ADDRESS", "Listen for fabric managers, as `serve` does; may be repeated",
        &options->addresses},
       {"--console", "", "With --exec, copy the guest's console to standard error", &options->console},
       {"--dump-memory", "FILE", "At the end, write what each device holds, by DPA", &options->memory_file},
       {"--kernel", "FILE", "Boot this kernel in place of Debian's", &options->kernel},
       {"--initrd", "FILE", "Use this initramfs in place of flitlab's", &options->initramfs},
       {"--append", "TEXT", "More parameters for the kernel", &options->parameters},
       {"--qemu", "PROGRAM", "The QEMU to run (default: qemu-system-x86_64)", &options->qemu},
       {"--qemu-arg", "WORD", "One more argument for QEMU, as in --qemu-arg=-S; may be repeated",
        &options->qemu_arguments},
       {"--print-qemu", "", "Print QEMU's command line and keep the files that it names, but boot nothing",
        &options->prints_qemu}});
  std::ranges::move(options->recording.arguments(), std::back_inserter(arguments));
  return {"linux", "Boot Linux on the fabric, and give a shell or run one command", arguments,
          [options] { return run_linux(*options); }};
}

}  // namespace flitlab::cli
