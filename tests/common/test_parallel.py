import os
import signal
import subprocess
import sys

import pytest

from autoeqa_allennlp.common.parallel import map_batches
from autoeqa_allennlp.errors import AutoEQAError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")

PROGRAM = """
import os, signal, sys, time
from autoeqa_allennlp.common.parallel import map_batches

def wait(batch):
    os.write(1, b"started\\n")
    time.sleep(60)

os.process_cpu_count = lambda: 3
signal.signal(signal.SIGINT, signal.default_int_handler)
map_batches(wait, range(9))
"""


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL, signal.SIGINT])
def test_workers_exit_with_their_parent(signal_number):
    with subprocess.Popen([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE) as parent:
        assert [parent.stdout.readline() for _ in range(3)] == [b"started\n"] * 3
        parent.send_signal(signal_number)
        parent.communicate(timeout=20)  # the pipe closes when the last worker exits
    assert parent.returncode == -signal_number


def test_a_killed_worker_is_a_one_line_error(monkeypatch):
    def kill_worker(batch):
        if os.getpid() != parent_id and batch == 4:
            os.kill(os.getpid(), signal.SIGKILL)
        return [batch]

    parent_id = os.getpid()
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    assert map_batches(kill_worker, range(5, 15)) == list(range(5, 15))
    with pytest.raises(AutoEQAError, match="worker process was killed"):
        map_batches(kill_worker, range(10))
