PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
DEMO := runs/demo

.PHONY: install demo test test-slow lint cuda

install: .venv/installed

.venv/installed: setup.py constraints.txt .python-version
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --constraint constraints.txt --editable '.[dev]'
	$(BIN)/autoeqa setup --language de
	touch $@

demo: install
	mkdir -p runs
	@echo "Training; the log is $(DEMO).log"
	$(BIN)/allennlp train training_config/demo.jsonnet -s $(DEMO) --force > $(DEMO).log
	$(BIN)/allennlp evaluate $(DEMO)/model.tar.gz fixtures/sample/test.json \
		--output-file $(DEMO)/test_metrics.json >> $(DEMO).log 2>&1 || { tail $(DEMO).log; false; }
	@cat $(DEMO)/test_metrics.json; echo
	$(BIN)/python fixtures/show_answers.py $(DEMO)

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not slow'

test-slow: install
	$(BIN)/pytest -m slow

# make cuda SQUAD=train-v1.1.json
cuda: install
	$(BIN)/python -c "import torch; torch.cuda.init()"
	$(BIN)/pytest tests/test_cuda.py
	$(BIN)/python benchmarks/training.py $(SQUAD) --questions 4096

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
