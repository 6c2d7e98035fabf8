"""What the tests of packaging share. scripts/test-packages names a fresh clone in CLONE."""
import functools
import os
import pathlib
import subprocess
import tempfile

CLONE = pathlib.Path(os.environ["CLONE"])
MAIN_JOB = pathlib.Path(__file__).with_name("main-job")


def run(*argv, status=0, **options):
    """Runs a program, which must exit with `status`."""
    ran = subprocess.run(argv, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL,
                         **options)
    assert ran.returncode == status, f"{argv} exited with {ran.returncode}:\n{ran.stdout}{ran.stderr}"
    return ran


def make(*words, **options):
    return run("make", "-s", f"-j{os.cpu_count()}", "-C", CLONE, *words, **options)


def new_directory():
    """scripts/test-packages removes them all."""
    return pathlib.Path(tempfile.mkdtemp())


def listing(top):
    return sorted(str(path.relative_to(top)) for path in top.rglob("*"))


@functools.cache
def installed():
    """A prefix for the tests that only read one."""
    prefix = new_directory()
    make("install", f"PREFIX={prefix}")
    return prefix


def user_of(prefix, home):
    return {**os.environ, "PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(home)}
