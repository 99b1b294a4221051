import subprocess
from unittest import mock

import pytest
from support import autoeqa

from autoeqa_allennlp._compat import PTH_LINE
from autoeqa_allennlp.commands import setup


@pytest.fixture
def failing_installer(tmp_path, monkeypatch):
    run = mock.Mock(return_value=mock.Mock(returncode=1))
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(setup, "_get_site_packages", lambda: tmp_path)
    return run


def test_a_second_setup_downloads_nothing(failing_installer, tmp_path):
    assert autoeqa("setup") == 0
    failing_installer.assert_not_called()
    assert [path.read_text() for path in tmp_path.glob("*.pth")] == [PTH_LINE]


def test_a_failed_download_names_its_command(failing_installer, monkeypatch, capsys):
    monkeypatch.setattr(setup, "_get_installed_version", lambda name: None)
    assert autoeqa("setup") == 1
    message = capsys.readouterr().err
    wheels = "allennlp==2.10.1 allennlp-models==2.10.1 cached-path==1.8.10"
    assert f"--no-deps {wheels}` failed" in message
    assert "run `autoeqa setup` again" in message
