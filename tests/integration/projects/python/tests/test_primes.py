import multiprocessing
import subprocess
import sys
from multiprocessing import shared_memory
from pathlib import Path

import pytest

import primes


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_counts(method):
    assert primes.count(100, method) == 25


def test_the_installed_script_counts():
    assert subprocess.check_output([Path(sys.prefix, "bin/count-primes"), "10"]) == b"4\n"


def mark(name, lock, done):
    with lock:
        block = shared_memory.SharedMemory(name)
        block.buf[0] = 7
        block.close()
    done.append(name)


def test_processes_share_memory_a_lock_and_a_manager():
    block = shared_memory.SharedMemory(create=True, size=1)
    with multiprocessing.Manager() as manager:
        done = manager.list()
        child = multiprocessing.Process(target=mark, args=(block.name, multiprocessing.Lock(), done))
        child.start()
        child.join()
        assert (block.buf[0], list(done)) == (7, [block.name])
    block.close()
    block.unlink()
