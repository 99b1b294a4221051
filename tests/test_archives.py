import gzip
import io
import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import zipfile

import pytest
import torch
from allennlp.common.params import with_overrides
from support import PASSAGE, QUESTION, QUESTIONS, TEST, allennlp, autoeqa, read_lines, train

from autoeqa_allennlp import AutoEQA, archives
from autoeqa_allennlp.candidates.prior import UniformPrior
from autoeqa_allennlp.common import migration
from autoeqa_allennlp.data.components import AnswerPrior
from autoeqa_allennlp.errors import AutoEQAError

LOADERS = AutoEQA.load, lambda path: allennlp("evaluate", path, TEST)


@pytest.fixture
def temporary_directory(tmp_path, monkeypatch):
    """The directory in which archives are extracted."""
    directory = tmp_path / "temporary"
    directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    return directory


@pytest.fixture
def build_archive(tiny_run, tmp_path):
    """Copies the tiny archive with changed members: bytes, JSON overrides, or `None` to omit."""

    def build(changes):
        path = tmp_path / "changed.tar.gz"
        with tarfile.open(tiny_run / "model.tar.gz") as original:
            members = {m.name: original.extractfile(m).read() for m in original if m.isfile()}
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for name, content in (members | changes).items():
                if isinstance(content, dict):
                    document = with_overrides(json.loads(members[name]), content)
                    content = json.dumps(document).encode()
                if content is not None:
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        return path

    return build


@pytest.fixture
def server_url():
    """The URL of a local server. The test fails if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def unimported_module(tmp_path, monkeypatch):
    """Makes `named_module` importable. The test fails if anything imports it."""
    (tmp_path / "named_module.py").write_text("class Named: pass")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    assert sys.modules.pop("named_module", None) is None


def assert_refused(path, message, loaders=LOADERS):
    for load in loaders:
        with pytest.raises(AutoEQAError, match=message) as error:
            load(path)
        assert "\n" not in str(error.value)


def test_an_archive_needs_no_network_and_no_encoder_directory(
    tiny_run, trained, tmp_path, monkeypatch
):
    def fail_test(*args):
        pytest.fail("a network connection was attempted")

    path = shutil.copy(tiny_run / "model.tar.gz", tmp_path)
    monkeypatch.chdir(tmp_path)  # the config names its encoder by a relative path
    monkeypatch.setattr(socket, "getaddrinfo", fail_test)
    monkeypatch.setattr(socket.socket, "connect", fail_test)
    assert AutoEQA.load(path).answer(QUESTION, PASSAGE, 3) == trained.answer(QUESTION, PASSAGE, 3)


def test_a_run_directory_answers_as_its_archive_does(tiny_run, trained):
    assert AutoEQA.load(tiny_run).answer(QUESTION, PASSAGE) == trained.answer(QUESTION, PASSAGE)


def test_the_lexical_baseline_answers_as_the_built_in_model_does(lexical, tmp_path):
    archived = AutoEQA.load(train("baselines/lexical", tmp_path / "run") / "model.tar.gz")
    assert archived.answer(QUESTION, PASSAGE, 3) == lexical.answer(QUESTION, PASSAGE, 3)


@pytest.mark.parametrize(
    "overrides",
    [
        {"model.type": "named_module.Named"},
        {"model": "named_module.Named"},
        {"dataset_reader.prior": "named_module.Named"},
        {"validation_dataset_reader.extractors": ["entities", "named_module.Named"]},
        {"vocabulary.type": "named_module.Named"},
        {"validation_data_loader": "named_module.Named"},
        {"evaluation": {"batch_serializer": "named_module.Named"}},
        {"model": {"type": "autoeqa_prior", "regularizer": {"regexes": [["", "named_module.N"]]}}},
    ],
    ids=lambda overrides: next(iter(overrides)),
)
def test_only_registered_types_are_constructed(build_archive, unimported_module, overrides):
    assert_refused(build_archive({"config.json": overrides}), "named_module.*not registered")


def test_the_users_overrides_may_name_any_type(tiny_run, tmp_path, monkeypatch):
    source = "from autoeqa_allennlp.data.components import AnswerPrior\n"
    source += "class Last(AnswerPrior):\n def __call__(self, m): return 99.0 * m.phrases.starts"
    (tmp_path / "users_prior.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    overrides = "{'validation_dataset_reader.prior': 'users_prior' + '.Last'}"
    output_path = tmp_path / "answers.jsonl"
    allennlp("predict", tiny_run, QUESTIONS, "--output-file", output_path, "-o", overrides)
    for question, answer in zip(read_lines(QUESTIONS), read_lines(output_path), strict=True):
        assert answer["end"] >= len(question["passage"]) - 2


def test_the_config_is_not_evaluated_as_jsonnet(tiny_run, build_archive):
    config = b"local home = std.extVar('PATH'); " + (tiny_run / "config.json").read_bytes()
    assert_refused(build_archive({"config.json": config}), "not plain JSON")


def test_an_archive_cannot_refer_to_a_url(build_archive, server_url):
    reference = {"archive_file": f"{server_url}/model.tar.gz"}
    module = {"_pretrained": {**reference, "module_path": "scorer"}}
    for overrides in {"model": {"type": "from_archive", **reference}}, {"model.scorer": module}:
        assert_refused(build_archive({"config.json": overrides}), "not a local path")


def test_an_archive_may_refer_to_a_local_archive_but_not_to_itself(
    tiny_run, trained, build_archive
):
    def build_reference(target):
        model = {"type": "from_archive", "archive_file": str(target)}
        return build_archive({"config.json": {"model": model}})

    path = build_reference(tiny_run / "model.tar.gz")
    assert AutoEQA.load(path).answer(QUESTION, PASSAGE) == trained.answer(QUESTION, PASSAGE)
    assert_refused(build_reference(path), "nested more than", [AutoEQA.load])


def test_a_registered_type_cannot_connect_or_unpickle(build_archive, server_url, monkeypatch):
    def build_prior(action: str):
        if action == "connect":
            socket.create_connection(("127.0.0.1", int(server_url.rpartition(":")[2]))).close()
        return pickle.loads(pickle.dumps(UniformPrior()))

    class LoadingPrior(AnswerPrior):
        def __init__(self, action: str):
            self.prior = build_prior(action)

    monkeypatch.setitem(AnswerPrior._registry[AnswerPrior], "loading", (LoadingPrior, None))
    for action, message in ("connect", "network connection"), ("unpickle", "unpickle"):
        overrides = {"dataset_reader.prior": {"type": "loading", "action": action}}
        assert_refused(build_archive({"config.json": overrides}), message)
    assert build_prior("unpickle") == UniformPrior()  # the restrictions have ended


@pytest.mark.parametrize("pipeline", ["pytest", "fixtures/sample", "blank:en.stop_words"])
def test_the_pipeline_must_be_an_installed_spacy_pipeline(build_archive, pipeline):
    stock_reader = {
        "type": "text_classification_json",
        "tokenizer": {"type": "spacy", "language": pipeline},
    }
    for reader in {"type": "autoeqa", "pipeline": pipeline}, stock_reader:
        path = build_archive({"config.json": {"dataset_reader": reader}})
        assert_refused(path, "not an installed spaCy pipeline")


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("autoeqa/encoder/config.json", {"auto_map": {"AutoConfig": "named_module.Named"}}),
        ("autoeqa/encoder/config.json", {"_attn_implementation_internal": "owner/kernel"}),
        ("autoeqa/encoder/tokenizer_config.json", {"auto_map": ["named_module.Named", None]}),
        ("config.json", {"model.encoder.trust_remote_code": True}),
    ],
)
def test_transformers_settings_that_run_code_are_refused(build_archive, name, overrides):
    assert_refused(build_archive({name: overrides}), "can run code")


def test_a_missing_encoder_is_not_looked_up_on_the_hub(tiny_run, tmp_path):
    shutil.unpack_archive(tiny_run / "model.tar.gz", tmp_path)
    shutil.rmtree(tmp_path / "autoeqa/encoder")
    assert_refused(tmp_path, "does not contain")


def test_a_member_cannot_leave_the_directory(build_archive, temporary_directory):
    assert_refused(build_archive({"../escaped": b"content"}), "outside the destination")
    assert list(temporary_directory.iterdir()) == []


def test_pickled_code_in_the_weights_is_not_run(build_archive, tmp_path):
    class DirectoryMaker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    weights = io.BytesIO()
    torch.save({"weight": DirectoryMaker()}, weights)
    path = build_archive({"weights.th": weights.getvalue()})
    assert_refused(path, "pickled objects other than tensors", [AutoEQA.load])
    with pytest.raises(pickle.UnpicklingError, match="Weights only load failed"):
        allennlp("evaluate", path, TEST)
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize("member_type", [tarfile.REGTYPE, tarfile.XHDTYPE], ids=["file", "header"])
def test_a_decompression_bomb_is_refused_in_bounded_memory(member_type, tmp_path):
    member = tarfile.TarInfo("weights.th")
    member.type, member.size = member_type, 2**31
    path = tmp_path / "bomb.tar.gz"
    path.write_bytes(gzip.compress(member.tobuf()) + gzip.compress(bytes(2**24)) * 128)
    program = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30));"
        "from autoeqa_allennlp.commands.main import main; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", program, "answer", path, QUESTIONS, "-o", tmp_path / "o.jsonl"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode and result.stderr.count("\n") == 1
    assert "expands to more than" in result.stderr


def test_compressed_weights_have_the_same_limit(build_archive):
    weights = io.BytesIO()
    with zipfile.ZipFile(weights, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as stream:
        stream.writestr("archive/data/0", bytes(10**8))
    assert_refused(build_archive({"weights.th": weights.getvalue()}), "weights.th expands")


def test_a_newer_format_is_refused(build_archive):
    version = migration.FORMAT_VERSION + 1
    path = build_archive({"autoeqa/format.json": {"version": version}})
    assert_refused(path, f"format version {version}.*Upgrade")


def test_every_loader_migrates_the_config(build_archive, monkeypatch):
    def migrate_config(config, version):
        raise AutoEQAError(f"migrating from version {version}")

    monkeypatch.setattr(migration, "migrate_config", migrate_config)
    assert_refused(build_archive({"autoeqa/format.json": {"version": 1}}), "from version 1")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"autoeqa/format.json": None}, "not an AutoEQA model"),
        ({"config.json": b"{"}, "not plain JSON"),
        ({"config.json": None}, "not plain JSON"),
        ({"config.json": b"[]"}, "not a JSON object"),
        ({"config.json": b'{"a":' * 500 + b"1" + b"}" * 500}, "nested more than"),
        ({"config.json": b'{"dataset_reader": {}}'}, "no valid `model` key"),
    ],
)
def test_an_invalid_config_is_a_one_line_error(build_archive, changes, message):
    assert_refused(build_archive(changes), message)


@pytest.mark.parametrize(
    "changes",
    [
        {"weights.th": None},
        {"weights.th": b""},
        {"config.json": {"model": {}}},
        {"autoeqa/abstention.json": b"[]"},
    ],
)
def test_any_other_failure_is_one_line_from_the_command(build_archive, changes, tmp_path, capsys):
    assert autoeqa("answer", build_archive(changes), QUESTIONS, "-o", tmp_path / "out.jsonl")
    [line] = capsys.readouterr().err.splitlines()
    assert "Cannot load the model" in line


def test_a_truncated_archive_is_a_one_line_error(tiny_run, tmp_path):
    content = (tiny_run / "model.tar.gz").read_bytes()
    (tmp_path / "half.tar.gz").write_bytes(content[: len(content) // 2])
    assert_refused(tmp_path / "half.tar.gz", "model archive")


def test_a_run_without_weights_suggests_recover(tiny_run, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run", ignore=shutil.ignore_patterns("*.tar.gz"))
    assert_refused(run, "--recover", [AutoEQA.load])


def test_a_missing_gpu_is_named(tiny_run):
    with pytest.raises(AutoEQAError, match="no GPU 99"):
        AutoEQA.load(tiny_run, cuda_device=99)


def test_a_missing_allennlp_suggests_setup(tiny_run, monkeypatch):
    monkeypatch.setattr(archives, "find_spec", lambda name: None)
    assert_refused(tiny_run, "Run `autoeqa setup`", [AutoEQA.load])
