"""Runs `allennlp train` in a process of its own, and kills it at a chosen call."""

import itertools
import multiprocessing
import os
import pkgutil
import signal

from support import train


def train_until_killed(run, overrides, function, call, file_pattern=None):
    """SIGKILL comes as `function` (a dotted name) is called for the `call`th time.

    With `file_pattern`, only calls whose last argument is a matching path count.
    """
    context = multiprocessing.get_context("forkserver")  # imports AllenNLP once for all runs
    context.set_forkserver_preload(["allennlp.commands", "autoeqa_allennlp.plugin"])
    process = context.Process(target=_train, args=(run, overrides, function, call, file_pattern))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def _train(run, overrides, function, call, file_pattern):
    owner_name, name = function.rsplit(".", 1)
    owner = pkgutil.resolve_name(owner_name)
    original, calls = getattr(owner, name), itertools.count(1)

    def kill_on_call(*args, **kwargs):
        if (not file_pattern or args[-1].match(file_pattern)) and next(calls) == call:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*args, **kwargs)

    setattr(owner, name, kill_on_call)
    train("tiny", run, overrides)
