import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


class BuildWithStarterFiles(build_py):
    """Copies the configs and fixtures into the package, for `autoeqa init` and the prior."""

    def run(self) -> None:
        super().run()
        for name in "training_config", "fixtures":
            target = Path(self.build_lib, "autoeqa_allennlp", "_starter", name)
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(ROOT / name, target, ignore=shutil.ignore_patterns("__pycache__"))


# AllenNLP and its cached-path pin libraries that are out of date, so `autoeqa setup` installs them
# without their dependencies. These are the ones that they import.
ALLENNLP_REQUIREMENTS = """base58 boto3 conllu dill fairscale filelock google-cloud-storage h5py
    lmdb nltk requests rich scikit-learn scipy tensorboardX termcolor word2number""".split()

setup(
    name="autoeqa-allennlp",
    version="0.1.0",
    description="Extractive question answering for AllenNLP, trained without labelled answers",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.14",
    packages=find_packages(include=["autoeqa_allennlp*"]),
    package_data={"autoeqa_allennlp": ["py.typed", "report/templates/*"]},
    install_requires=[
        "bm25s>=0.3",
        "cachetools>=8",
        "fastapi>=0.172",
        "httptools>=0.9",  # uvicorn's faster HTTP parser
        "jinja2>=3.1",
        "jsonnet>=0.21",
        "lxml>=6",
        "mammoth>=1.11",
        "markdown-it-py>=4",
        "mdit-py-plugins>=0.5",
        "more-itertools>=10",
        "numpy>=2",
        "onnx-ir>=1",
        "onnxruntime>=1.30",
        "onnxscript>=0.7",  # for torch.onnx.export
        "openpyxl>=3.1,<3.2",  # formats/workbooks.py uses its private sheet parser
        "pdfplumber>=0.11.7",
        "platformdirs>=4",
        "py3langid>=0.4",
        "pydantic>=2.14",
        "pystemmer>=3",
        "spacy>=3.8,<3.9",
        "srsly>=2.4",
        "torch>=2.10",
        "tqdm>=4.66",
        "transformers>=5.17,<6",
        "uvicorn>=0.59",
        "xlfmt>=0.1",
        *ALLENNLP_REQUIREMENTS,
    ],
    extras_require={
        "dev": ["fpdf2", "hypothesis", "mypy", "pytest", "pytest-xdist", "python-docx", "ruff"]
    },
    entry_points={"console_scripts": ["autoeqa = autoeqa_allennlp.commands.main:main"]},
    cmdclass={"build_py": BuildWithStarterFiles},
)
