# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
CPU_TORCH := torch==2.13.0

# Packages are installed without compiling, so each module must be cached when it is first imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest

demo: .venv/.runtime
	$(BIN)/hicu demo

test: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy & types=$$!; OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile; tests=$$?; \
		wait $$types && exit $$tests

# On Linux, PyPI's torch brings several GB of CUDA. With no GPU, take a CPU build first: one that pip
# already knows of, or else the one from PyTorch's own index.
.venv/.torch:
	$(PYTHON) -m venv .venv
	if [ "$$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		$(BIN)/pip install --quiet --no-compile "$(CPU_TORCH)+cpu" 2>/dev/null || \
		$(BIN)/pip install --quiet --no-compile "$(CPU_TORCH)" --index-url https://download.pytorch.org/whl/cpu; \
	fi
	touch $@

.venv/.runtime: .venv/.torch pyproject.toml
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/.development: .venv/.torch pyproject.toml
	$(BIN)/pip install --quiet --no-compile --editable ".[all,dev]"
	touch $@

# A fresh environment with each dependency at its lower bound. uv can resolve to those, and pip cannot.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable ".[all,dev]"
	.venv-lowest/bin/python -c "import sentence_transformers"
	OMP_NUM_THREADS=1 .venv-lowest/bin/pytest --numprocesses 2 --dist loadfile
