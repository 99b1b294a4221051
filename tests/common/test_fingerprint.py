import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from autoeqa_allennlp.common.fingerprint import compute_fingerprint

PLUGIN = """
import re, threading
from autoeqa_allennlp.candidates.generator import CandidateGenerator

class Stateless:
    def __call__(self, match):
        return 1

class Configured:
    def __init__(self, weight):
        self.weight, self.words = weight, {"red", "green", "blue"}
        self.pattern, self.lock, self.owner = re.compile("a+"), threading.Lock(), self
        self.scale = lambda score: score * weight

print(CandidateGenerator(extractors=[Stateless()], prior=Configured(2)).fingerprint)
"""


def run_plugin(directory, source, hash_seed):
    directory.mkdir()
    (directory / "plugin.py").write_text(source)
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    return subprocess.check_output([sys.executable, directory / "plugin.py"], env=environment)


def test_a_plugin_is_identified_by_its_source_in_any_process_and_directory(tmp_path):
    original = run_plugin(tmp_path / "first", PLUGIN, "1")
    assert run_plugin(tmp_path / "second", PLUGIN, "2") == original
    assert run_plugin(tmp_path / "third", PLUGIN.replace("return 1", "return 2"), "1") != original


class Plugin:
    def __init__(self, setting):
        self.setting = setting


@pytest.mark.parametrize(
    "build",
    [
        lambda n: n,
        lambda n: {"key": [n]},
        lambda n: {n},
        lambda n: np.arange(5000) == 2000 + n,
        lambda n: torch.full((2, 2), n, dtype=torch.bfloat16),
        lambda n: lambda: n,
        Plugin,
    ],
    ids=["number", "dict", "set", "array", "tensor", "closure", "object"],
)
def test_settings_are_compared_by_value(build):
    first, same, other = (compute_fingerprint(Plugin(build(n))) for n in (1, 1, 2))
    assert first == same != other


def test_an_object_can_define_its_own_state():
    class Rounded(Plugin):
        def get_fingerprint_state(self):
            return round(self.setting)

    first, same, other = (compute_fingerprint(Rounded(n)) for n in (1.1, 1.2, 2))
    assert first == same != other


def test_a_class_without_a_source_file_is_identified_by_its_bytecode():
    def define(result):
        namespace = {"__name__": "notebook"}
        exec(f"class Prior:\n def __call__(self, match): return {result}", namespace)
        return namespace["Prior"]()

    first, same, other = (compute_fingerprint(define(n)) for n in (1, 1, 2))
    assert first == same != other
