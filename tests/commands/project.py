"""A folder of C files that is built from inside, as a user's is."""

from dataclasses import dataclass
from pathlib import Path

from support import CLEAVE, Result, Word, run, succeed

VAULT = """\
#include <cleave.h>
static int color(vault) total;
void add(int amount) { total += cleave_classify(amount); }
int sum(void) { return cleave_declassify(total); }
"""

MAIN = """\
#include <stdio.h>
void add(int amount);
int sum(void);
int main(void) {
  add(40);
  add(2);
  printf("%d\\n", sum());
}
"""

LEAK = """\
#include <cleave.h>
#include <stdio.h>
static int color(vault) key;
int main(void) {
  putchar(key);
}
"""


@dataclass(frozen=True)
class Project:
    folder: Path

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def write(self, name: str, text: str) -> None:
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(text.encode())

    def run(self, *command: Word, stdin: str = "") -> Result:
        return succeed(run(*command, stdin=stdin, cwd=self.folder))

    def cc(self, *arguments: Word, stdin: str = "") -> Result:
        return self.run(CLEAVE, "cc", *arguments, stdin=stdin)

    def cxx(self, *arguments: Word, stdin: str = "") -> Result:
        return self.run(CLEAVE, "c++", *arguments, stdin=stdin)

    def cc_fails(self, *arguments: Word) -> str:
        """What a `cleave cc` that must fail, and leave no a.out, has to say."""
        result = run(CLEAVE, "cc", *arguments, cwd=self.folder)
        assert result.returncode == 1, result.stderr
        assert not (self / "a.out").exists()
        return result.stderr

    def output(self, program: str = "a.out") -> str:
        return self.run(self / program).stdout


def sample(folder: Path) -> Project:
    """main.c and vault.c together print 42."""
    project = Project(folder)
    for name, text in {"main.c": MAIN, "vault.c": VAULT, "leak.c": LEAK}.items():
        project.write(name, text)
    return project
