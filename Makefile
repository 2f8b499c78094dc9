# Every target builds .venv by itself. Pass options to a run with ARGS="key=value ...".
SUPPORTED = -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2> /dev/null
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11 python; do $$name $(SUPPORTED) && echo $$name && break; done)
VENV ?= .venv
PINS ?= constraints.txt
OUTPUTS ?= outputs
BIN := $(VENV)/bin
READY := $(VENV)/.ready
RUN = $(BIN)/mrd "paths.outputs=$(OUTPUTS)"
REPORT = $(BIN)/mrd-report --outputs "$(OUTPUTS)"
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
EXPERIMENTS := figure1 figure1-readings cost robustness figure2 figure2-readings figure2-search table1 table1-readings table1-choices contest topics sets table2 table3 pacs rsd-table1 rsd-table2 rsd-norms power losses losses-search losses-large
# Sweeps that fill further cells of a table, where their data is at hand.
EXTRAS := sets-bags table1-readings-rivals table2-celeba rsd-table2-mpi3d
# The rows and the data that we add, which budget=paper leaves out unless our_rows=true.
OURS := figure2-debiased table2-normalisation table3-self-training table3-dinov2
# Where ARGS names the seeds, this would only repeat them.
OURS += $(if $(findstring seed=,$(ARGS)),,rsd-table1-seeds)
# On a data set that ARGS names, these would only add seeds.
OURS += $(if $(findstring dataset=,$(ARGS)),,table1-draws contest-draws topics-draws)
EXTRAS += $(if $(filter our_rows=true,$(ARGS)),$(OURS),$(if $(filter budget=paper our_rows=false,$(ARGS)),,$(OURS)))
# Hours each, so `make reproduce` leaves them out.
EXTENDED := figure2-extended table2-extended table3-extended

# `make table1` leaves those of table1-readings to that target.
extras_of = $(filter-out $(1)-readings-%,$(filter $(1)-%,$(EXTRAS)))
# A failed sweep stops neither the others nor the tables, but shows in the exit status.
sweeps = for name in $(1); do $(RUN) experiment=$$name $(2) $(ARGS) || { [ $$? = 130 ] && exit 130; failed=1; }; done

.PHONY: install help run $(EXPERIMENTS) $(EXTENDED) table2-paper reproduce report status publish smoke data bench gpu-check test test-slow test-oldest test-newest-hydra lint docs parts wheel

install: $(READY) ## build .venv with the tested versions

$(READY): pyproject.toml $(PINS)
	@$(or $(PYTHON),false) $(SUPPORTED) || { echo "mrd needs Python 3.11, 3.12 or 3.13. Install one, and if it is not on the PATH, name it: make PYTHON=/path/to/python3.13" >&2; exit 1; }
	@echo "Installing into $(VENV); the first time takes a few minutes."
	@$(BIN)/python $(SUPPORTED) && test -x $(BIN)/pip || $(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV)
	$(BIN)/pip install --quiet --no-compile --constraint $(PINS) $(PIP_ARGS) --editable ".[dev]"
	@# Type checkers and editors cannot follow pip's import hook, so they get a plain path as well.
	@echo "$(CURDIR)/src" > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/mrd-source.pth"
	@# pip would compile on one core. Some packages ship files that are not meant to compile.
	@# The folders that are left out are large, and hardly read.
	@$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/|/transformers/models/|/statsmodels/|/torch/testing/' $(VENV)/lib || true
	touch $@

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-17s %s\n", $$1, $$2}' Makefile

run: $(READY) ## a first result, with no data: fit a spiral with four distances
	$(RUN) experiment=figure2 dataset=spiral seed=0 hydra/launcher=joblib $(ARGS)
	$(REPORT) figure2

table1: ## text clustering on three corpora, and on unseen Reuters topics
table1-readings: ## Algorithm 3 read literally, in eight ways
table1-choices: ## what each choice in its recipe contributes
contest: ## set distances against sentence encoders, TF-IDF and LSA
topics: ## text clustering with 3 to 77 topics, their number given and not
sets: ## distances for clustering and classifying ten kinds of point set
table2: ## image generation on MNIST, Fashion-MNIST and CIFAR-10
table3: ## domain adaptation on Office-31
pacs: ## domain adaptation on twelve transfers of PACS
rsd-table1: ## regression on six dSprites transfers
rsd-table2: ## error and principal angles for RSD and the geodesic distance
rsd-norms: ## regression error against the norm of the features
figure1: ## Algorithm 1 and the exact solver against CVXPY
figure1-readings: ## Algorithm 1's error over dimension and shift
cost: ## MRD's time beside Wasserstein's, by size, as a loss and for all pairs
figure2-readings: ## the spiral from the ordinary initialisation, in three ways
figure2-search: ## how those runs got their learning rates
figure2: ## fit two targets with five distances, ten seeds each
robustness: ## changes under noise, against the paper's bounds
power: ## level and power of mrd.compare, against five other two-sample tests
losses: ## mrd.Loss() against seven other losses, on ten held-out problems
losses-large: ## the same at a batch of 512 and equal time, whole and in blocks
losses-search: ## how each of those losses got its settings
$(EXPERIMENTS): $(READY)
	@$(call sweeps,$@); $(call sweeps,$(call extras_of,$@),skip_missing=true); $(REPORT) $@ && exit $${failed:-0}

figure2-extended: ## the spiral with twice the batch, for twice as long
table2-extended: ## the GANs for four times as long, scored with Inception v3
table3-extended: ## Office-31 with ResNet's last stage fine-tuned
$(EXTENDED): $(READY)
	@$(call sweeps,$@ $(filter $@-%,table2-extended-critic)); $(call sweeps,$(filter $@-%,table2-extended-celeba),skip_missing=true); $(REPORT) $(@:-extended=) --budget extended && exit $${failed:-0}

table2-paper: $(READY) ## the GANs by the paper's protocol, at one seed; days on a CPU
	@$(call sweeps,$@); $(REPORT) table2 --published results && exit $${failed:-0}

reproduce: $(READY) ## every experiment at budget=cpu whose data is at hand, then the report
	@$(call sweeps,$(EXPERIMENTS) $(EXTRAS),skip_missing=true); $(REPORT) && exit $${failed:-0}

report: $(READY) ## every table, figure and verdict, from the published records with your runs beside them
	$(REPORT) --published results $(ARGS)

status: $(READY) ## which runs are done, running or failed
	@$(BIN)/mrd-status --outputs "$(OUTPUTS)" $(ARGS)

publish: $(READY) ## add the runs of the experiments named in ARGS to results/, and write its README anew
	$(BIN)/python scripts/publish.py --outputs "$(OUTPUTS)" $(ARGS)

smoke: $(READY) ## whether each task learns with each distance, on planted problems
	@$(RUN) experiment=smoke $(ARGS)

data: $(READY) ## download all that the runs named in ARGS read, weights too
	$(RUN) download_only=true $(or $(ARGS),$(error Name the runs: make data ARGS="experiment=table2 budget=paper"))

bench: $(READY) ## speed and memory, as ratios to peers; ARGS names the parts, or --device cuda
	@$(BIN)/python scripts/bench $(ARGS)

gpu-check: $(READY) ## on a GPU: the distances against the CPU, every task, resuming, and times
	@$(BIN)/python scripts/gpu_check $(ARGS)

test: $(READY) ## the tests, which need no data and no network
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(READY) ## the slow ones: whole sweeps and reports, launchers, and killed runs
	$(PYTEST) -m slow $(ARGS)

.venv-oldest/pins.txt: pyproject.toml
	@mkdir -p $(@D)
	sed -n 's/^    "\(.*\)>=\([^,"]*\).*/\1==\2/p' $< > $@

test-oldest: .venv-oldest/pins.txt ## all the tests, on the lowest versions that pyproject.toml admits; needs Python 3.11
	$(MAKE) test test-slow VENV=.venv-oldest PINS=$<

test-newest-hydra: $(READY) ## all the tests, on the newest Hydra, even if that is a pre-release
	$(BIN)/pip install --quiet --upgrade --pre --target .venv-hydra hydra-core hydra-joblib-launcher hydra-submitit-launcher hydra-optuna-sweeper
	PYTHONPATH="$(CURDIR)/.venv-hydra" $(MAKE) test test-slow

lint: $(READY) ## ruff, mypy, the layers of imports, and that the API reference is up to date
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/reference.py --check

docs: $(READY) ## write the API reference from the docstrings
	$(BIN)/python scripts/reference.py

parts: $(READY) ## list the defaults and revisions of the tasks, data sets and distances anew
	$(BIN)/python scripts/parts.py

wheel: $(READY) ## build the wheel into dist/, and try it outside the checkout
	scripts/check_wheel.sh
