"""An interactive shell on a pseudo-terminal, in which a test presses Tab."""
import os
import pty
import re
import select
import signal

PATIENCE_SECONDS = 60

# Ctrl-T prints the line between marks, and clears it.
SHOW_LINE = {
    "bash": r"""show() { printf '<%s>%s<%s>' line "$READLINE_LINE" end; READLINE_LINE=; }
bind -x '"\C-t": show'""",
    "zsh": r"""show() { printf '<%s>%s<%s>' line "$BUFFER" end; BUFFER=; }
zle -N show; bindkey -e; bindkey '^T' show""",
}


class Terminal:
    def __init__(self, shell, setup, environment):
        home = environment["HOME"]
        with open(f"{home}/.{shell}rc", "w") as file:
            file.write(f"{setup}\n{SHOW_LINE[shell]}\nPS1='ready> '\n")
        argv = {"bash": ["bash", "-i"], "zsh": ["zsh", "--no-globalrcs", "-i"]}[shell]
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(home)
            os.execvpe(shell, argv, {**environment, "TERM": "vt100", "COLUMNS": "200", "LINES": "100"})
        self._read_until("ready> ")

    def _read_until(self, pattern):
        self.screen = ""
        while not (found := re.search(pattern, self.screen, re.S)):
            assert select.select([self.fd], [], [], PATIENCE_SECONDS)[0], f"stuck after {self.screen!r}"
            self.screen += os.read(self.fd, 65536).decode(errors="replace")
        return found

    def type(self, keys):
        """Gives the line that the keys leave. `screen` has all that was shown meanwhile."""
        os.write(self.fd, keys.encode() + b"\x14")
        return self._read_until("<line>(.*)<end>")[1]

    def close(self):
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.fd)
