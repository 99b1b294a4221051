import re
import subprocess
import sys
import tarfile

import pytest
from support import ROOT, TEST, TINY_BERT, TRAIN


@pytest.mark.slow
def test_a_packed_archive_runs_every_job_from_its_own_files(tmp_path):
    archive_path, directory = tmp_path / "offline.tar", tmp_path / "elsewhere"
    arguments = TRAIN, TEST, archive_path, "--encoder", TINY_BERT
    subprocess.run([sys.executable, ROOT / "benchmarks/pack_offline.py", *arguments], check=True)
    with tarfile.open(archive_path) as archive:
        archive.extractall(directory)
    assert sum(path.stat().st_size for path in directory.glob("cache/**/*")) > 100_000

    options = "--cuda-device", "-1", "--benchmark-questions", "24"
    result = subprocess.run(
        [sys.executable, directory / "benchmarks/run_offline.py", *options], check=False
    )
    figures = (directory / "figures.md").read_text()
    assert result.returncode == 0, figures
    assert re.search(r"\| paper_base \| [\d.]+ / [\d.]+ \| 32\.6 / 49\.4", figures)
    assert re.search(r"\| autoeqa_gpu \| [\d.]+ / [\d.]+ \|", figures)
    assert re.search(r"\| questions a second \| [\d.]+ \|", figures)
