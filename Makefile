# Each target sets up what it needs, the first time and whenever the requirements change.
#
#   make run     ARGS="--port 8000"     start the app
#   make test    ARGS="-k search"       run the tests
#   make install                        only the set-up
#   make bench                          the benchmarks, with their peers, in an environment of their own
#
# PYTHON=/path/to/python chooses the interpreter for a new environment.

CANDIDATES = $(if $(PYTHON),"$(PYTHON)",python3 python3.13 python3.12 python3.11 python \
	"$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/3.1[123]*/bin/python)
SUITABLE = -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))'
PROJECT = pyproject.toml requirements.txt

.PHONY: run test install bench browser

run: .venv/.installed
	.venv/bin/python -m seq2seq_core serve $(ARGS)

test: .venv/.installed-dev browser
	.venv/bin/python -m pytest $(ARGS)

install: .venv/.installed-dev

bench: .venv-bench/.installed
	.venv-bench/bin/python -m benchmarks.peers $(ARGS)

browser: .venv/.installed-dev
	@(command -v chromium || command -v chromium-browser || command -v google-chrome) >/dev/null || \
		.venv/bin/python -m playwright install chromium || \
		echo "Could not download a browser, so the app's tests cannot run. Install chromium and try again." >&2

.venv/.installed: $(PROJECT) | .venv/bin/pip
	.venv/bin/python -m pip install -e .
	@touch $@

.venv/.installed-dev: $(PROJECT) | .venv/bin/pip
	.venv/bin/python -m pip install -e ".[dev]"
	@touch $@ .venv/.installed

.venv-bench/.installed: $(PROJECT) benchmarks/requirements.txt | .venv-bench/bin/pip
	.venv-bench/bin/python -m pip install -e . -r benchmarks/requirements.txt
	@touch $@

# An environment that another tool made may lack only pip.
.venv/bin/pip .venv-bench/bin/pip:
	@if $(@D)/python $(SUITABLE) 2>/dev/null; then exec $(@D)/python -m ensurepip --default-pip; fi; \
	for python in $(CANDIDATES); do \
		if "$$python" $(SUITABLE) 2>/dev/null; then \
			echo "Creating $(@:/bin/pip=) with $$("$$python" --version)."; \
			exec "$$python" -m venv $(@:/bin/pip=); \
		fi; \
	done; \
	echo "This needs Python 3.11, 3.12 or 3.13 with its venv module (python3-venv on Debian and Ubuntu)." \
		"Install one, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python" >&2; \
	exit 1
