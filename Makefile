# `make run PYTHON=python3.13` chooses the Python. Without it, one that works is looked for.
PYTHON ?=
# `make run EXTRAS=` leaves out retraining, and torch with it.
EXTRAS ?= train
# Test processes. The browser tests spend most of their time listening, so three fit on two cores.
JOBS ?= 3
ALL_EXTRAS := train distil loaders test lint
TORCH := torch==2.13.0
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run phone test test-newest lint messages lock always
.DELETE_ON_ERROR:
# The tests start hundreds of processes, and with this set each would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

run: .venv/has-site $(addprefix .venv/has-,$(EXTRAS))
	@exec $(BIN)/akylai serve

# The same with https on the local network, to try it on a phone.
phone:
	@AKYLAI_URL= AKYLAI_LAN=$${AKYLAI_LAN:-auto} $(MAKE) --no-print-directory run

test: .venv/has-site $(addprefix .venv/has-,$(EXTRAS)) .venv/has-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(JOBS) --dist loadfile --no-loadscope-reorder $(ARGS)

# Audio, formats, the packages and the web server with the newest libraries that pyproject.toml allows.
# Newer Pythons get newer ones. There is no torch here, so the tests that need it skip.
test-newest:
	rm -rf .venv-newest && $(or $(PYTHON),python3) -m venv .venv-newest
	.venv-newest/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[test]'
	AKYLAI_NEWEST=1 AKYLAI_NO_SKIPS= .venv-newest/bin/pytest \
		tests/kws/test_audio.py tests/kws/formats tests/site/test_package.py tests/site/test_connections.py

lint: $(addprefix .venv/has-,$(ALL_EXTRAS)) node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# Collects new strings into the .po files and compiles them. It needs GNU gettext.
messages: .venv/has-site
	$(BIN)/akylai makemessages --all --no-location --no-obsolete --no-wrap --ignore node_modules --ignore data
	$(BIN)/akylai compilemessages --ignore .venv

# Takes the newest versions that pyproject.toml allows. Use the oldest Python that we support.
lock:
	rm -rf .venv constraints.txt && touch constraints.txt
	$(MAKE) $(addprefix .venv/has-,$(ALL_EXTRAS))
	(echo '# The versions that `make run`, CI and the image install. `make lock` writes this file.'; \
	 $(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//') > constraints.txt

.venv/pyvenv.cfg: always
	@scripts/make-venv '$(PYTHON)'

.venv/has-site: pyproject.toml constraints.txt .venv/pyvenv.cfg
	@echo "Installing Akylai into .venv"
	@$(PIP) --editable .
	@touch $@

# On Linux, PyPI's torch brings gigabytes of CUDA. The CPU build comes from a configured index, or else from PyTorch's.
.venv/has-train: .venv/has-site
	@echo "Installing torch, for retraining"
	@if [ "$$(uname)" != Linux ]; then $(PIP) '$(TORCH)'; \
	elif $(BIN)/python -m pip freeze | grep -q '^$(TORCH)'; then true; \
	else $(PIP) '$(TORCH)+cpu' 2>/dev/null || $(PIP) --no-deps --index-url https://download.pytorch.org/whl/cpu '$(TORCH)'; fi \
	&& $(PIP) --editable '.[train]' && touch $@ \
	|| echo "torch could not be installed (see above), so retraining will be off. The next \`make run\` tries again."

.venv/has-distil .venv/has-loaders: .venv/has-train
.venv/has-%: .venv/has-site
	@echo "Installing the $* extra"
	@$(PIP) --editable '.[$*]'
	@touch $@

node_modules: package-lock.json
	npm ci --silent
	@touch $@
