# Each target sets up what it needs. ARGS goes to pytest or to the benchmarks.
SHELL := bash
IN_ENV := . .venv/env.sh &&

.PHONY: build demo test lint bench lock clean

build:
	@scripts/build.sh

demo: build
	@$(IN_ENV) exec python -m face3d_bringup.demo

test: lint
	$(IN_ENV) python -m pytest $(ARGS)

# The annotations are written for numpy 2, and Jazzy from apt keeps numpy at 1.26.
lint: build
	$(IN_ENV) ruff check && ruff format --check
	@$(IN_ENV) if python -c 'import numpy, sys; sys.exit(numpy.__version__ < "2")'; \
		then mypy; else echo "mypy is skipped: it needs numpy 2's types"; fi

bench: build
	$(IN_ENV) python -m benchmarks $(ARGS)

lock: build
	scripts/lock.sh $(ARGS)

clean:
	rm -rf .venv build install log
