// Under `watch`, output to a terminal goes through a pseudo-terminal so that it can be recorded.
// That stand-in supports only writing: it has no keyboard, and its modes have no effect. So these
// hooks redirect queries to the real terminal. A process that sets terminal modes, as a pager or
// curses does, is switched to the real terminal from then on. A descriptor that is read is also
// switched.

#include "probe/terminal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <termios.h>

#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

Next<int(int, termios*)> next_tcgetattr("tcgetattr");
Next<int(int, int, const termios*)> next_tcsetattr("tcsetattr");
Next<pid_t(int)> next_tcgetpgrp("tcgetpgrp");
Next<int(int, pid_t)> next_tcsetpgrp("tcsetpgrp");
Next<char*(int)> next_ttyname("ttyname");
Next<int(int, char*, size_t)> next_ttyname_r("ttyname_r");

__attribute__((constructor)) void look_up_all() {
  look_up(next_tcgetattr, next_tcsetattr, next_tcgetpgrp, next_tcsetpgrp, next_ttyname,
          next_ttyname_r);
}

/// Opens the real terminal, if the given descriptor is a stand-in for one.
class RealTerminal {
 public:
  explicit RealTerminal(int fd) : given_(fd) {
    if (node == nullptr || node->terminals[0].device == 0) return;
    const KeepErrno keep;
    struct stat file{};
    if (fstat(fd, &file) != 0 || !S_ISCHR(file.st_mode)) return;
    for (const TerminalStandIn& stand_in : node->terminals) {
      if (file.st_rdev != stand_in.device || file.st_dev != stand_in.file_system) continue;
      // After `su`, the user may be able to open the terminal only as /dev/tty.
      for (const char* path : {stand_in.real_path.data(), "/dev/tty"}) {
        real_ =
            static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_NOCTTY | O_CLOEXEC));
        if (real_ >= 0) return;
      }
    }
  }
  RealTerminal(const RealTerminal&) = delete;
  RealTerminal& operator=(const RealTerminal&) = delete;
  ~RealTerminal() {
    const KeepErrno keep;
    if (found()) syscall(SYS_close, real_);
  }

  bool found() const { return real_ >= 0; }
  int fd() const { return found() ? real_ : given_; }

 private:
  int given_;
  int real_ = -1;
};

bool replace_stand_in(int fd) {
  const RealTerminal real(fd);
  if (!real.found()) return false;
  const KeepErrno keep;
  return dup3(real.fd(), fd, (fcntl(fd, F_GETFD) & FD_CLOEXEC) != 0 ? O_CLOEXEC : 0) >= 0;
}

void take_real_terminal(int fd) {
  if (!replace_stand_in(fd)) return;
  // Output must stay in order with the changes of mode.
  replace_stand_in(STDOUT_FILENO);
  replace_stand_in(STDERR_FILENO);
}

}  // namespace

void read_from_real_terminal(int fd) {
  replace_stand_in(fd);
}

STRESSRIG_EXPORT int tcgetattr(int fd, termios* modes) noexcept {
  return next_tcgetattr.get()(RealTerminal(fd).fd(), modes);
}

STRESSRIG_EXPORT pid_t tcgetpgrp(int fd) noexcept {
  return next_tcgetpgrp.get()(RealTerminal(fd).fd());
}

STRESSRIG_EXPORT char* ttyname(int fd) noexcept {
  return next_ttyname.get()(RealTerminal(fd).fd());
}

STRESSRIG_EXPORT int ttyname_r(int fd, char* name, size_t size) noexcept {
  return next_ttyname_r.get()(RealTerminal(fd).fd(), name, size);
}

STRESSRIG_EXPORT int tcsetattr(int fd, int when, const termios* modes) noexcept {
  take_real_terminal(fd);
  return next_tcsetattr.get()(fd, when, modes);
}

STRESSRIG_EXPORT int tcsetpgrp(int fd, pid_t group) noexcept {
  take_real_terminal(fd);
  return next_tcsetpgrp.get()(fd, group);
}

}  // namespace stressrig::probe
