# Each target sets up what it needs. ARGS goes to pytest or to the benchmarks.
SHELL := bash
IN_ENV := . .venv/env.sh &&

.PHONY: build demo test test-arm lint bench lock clean

build:
	@scripts/build.sh

demo: build
	@$(IN_ENV) exec python -m face3d_bringup.demo

test: build
	$(IN_ENV) scripts/test.sh $(ARGS)

test-arm: build
	$(IN_ENV) scripts/test_arm.sh $(ARGS)

lint: build
	$(IN_ENV) scripts/lint.sh

bench: build
	$(IN_ENV) python -m benchmarks $(ARGS)

lock: build
	scripts/lock.sh $(ARGS)

clean:
	rm -rf .venv build install log
