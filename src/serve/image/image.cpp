#include "serve/image/image.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <string>
#include <system_error>

#include "base/embedded.h"

namespace flitlab::serve {
namespace {

std::string build_script() { return std::string{embedded_file("serve/image/embedded/build.sh")}; }
std::string init_script() { return std::string{embedded_file("serve/image/embedded/init.sh")}; }

/// The XDG Base Directory Specification has a path that is not absolute ignored.
std::filesystem::path folder_in(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value == '/' ? value : "";
}

Expected<std::filesystem::path> cache_folder() {
  if (const auto cache = folder_in("XDG_CACHE_HOME"); !cache.empty()) return cache / "flitlab";
  if (const auto home = folder_in("HOME"); !home.empty()) return home / ".cache" / "flitlab";
  return fail("guest image", "there is no place for it: set XDG_CACHE_HOME or HOME to an absolute path");
}

/// The script says for itself what went wrong.
bool run_build_script(const std::filesystem::path& folder) {
  auto words = std::to_array<std::string>(
      {"/bin/sh", "-c", build_script(), "flitlab", folder.string(), init_script()});
  std::array<char*, words.size() + 1> arguments{};
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  const pid_t child = fork();
  if (child == 0) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGTERM);  // NOLINT(*-vararg): prctl(2) is declared so.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execv(arguments[0], arguments.data());
    _exit(EXIT_FAILURE);
  }
  if (child < 0) return false;
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) kill(child, SIGTERM);
  return status == 0;
}

}  // namespace

/// The folder is named after the scripts that make it, and appears only when it is complete.
Expected<GuestImage> guest_image() {
  const Expected<std::filesystem::path> cache = cache_folder();
  if (!cache) return tl::unexpected{cache.error()};
  const std::size_t recipe = std::hash<std::string>{}(build_script() + init_script());
  const std::filesystem::path folder = *cache / fmt::format("guest-{:016x}", recipe);
  GuestImage image{folder / "vmlinuz", folder / "initramfs"};

  std::error_code error;
  if (exists(image.kernel, error) && exists(image.initramfs, error)) return image;
  create_directories(*cache, error);
  if (error) return fail(cache->string(), "cannot hold the guest image: {}", error.message());
  if (!run_build_script(folder))
    return fail(folder.string(),
                "the guest image was not built; a kernel and image of your own need no build");
  return image;
}

}  // namespace flitlab::serve
