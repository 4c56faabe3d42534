GOBIN := $(CURDIR)/bin
TEMPL := $(GOBIN)/templ-v0.3.1118
SQLC  := $(GOBIN)/sqlc-v1.31.1
LINT  := $(GOBIN)/golangci-lint-v2.15.0
PYLINT := $(GOBIN)/python-lint/bin/python
PEER   := $(GOBIN)/python-peer/bin/python

.PHONY: run build dist fixture test test-faults test-install test-llm generate lint fit fuzz bench

run: build ## Build Rubric and start it.
	@exec bin/rubric serve

build:
	go build -o bin/rubric ./cmd/rubric

RELEASE := $(shell sed -n 's/^const Release = "\(.*\)"/\1/p' internal/catalog/*.go)
DIST := rubric-$(RELEASE)-$(shell go env GOOS)-$(shell go env GOARCH)

dist: ## Pack the program and its manual into dist/, with a checksum.
	rm -rf dist/$(DIST) && mkdir -p dist/$(DIST)
	go build -trimpath -ldflags='-s -w' -o dist/$(DIST)/rubric ./cmd/rubric
	cp -R docs $(wildcard README.md CHANGELOG.md LICENSE* NOTICE*) dist/$(DIST)
	cd dist && tar -czf $(DIST).tar.gz $(DIST) && rm -r $(DIST) && sha256sum $(DIST).tar.gz > $(DIST).tar.gz.sha256

fixture: ## At a release, write the stored data that every later one must open.
	go test -count 1 -v ./internal/backup -run TestStoredData -write

test: ## Run every test, on real Postgres.
	go test -timeout 14m ./...

test-faults: ## Kill Rubric and its Postgres 100 times. SEED=2 picks other moments.
	go test -count 1 -v -timeout 1h ./internal/systemtest -run TestNothingAcknowledgedIsLost -kills $(or $(KILLS),100) -seed $(or $(SEED),1)

test-install: ## Install by go install and by make dist, remove the checkout, and run the main job.
	go test -count 1 -v -timeout 30m ./internal/systemtest -run TestInstalled -install

test-llm: ## Run every stage on llama.cpp with a small real model. TERMS=200 also measures its accuracy.
	RUBRIC_TEST_LLM=$(or $(MODEL),HuggingFaceTB/SmolLM2-135M-Instruct) RUBRIC_TEST_LLM_TERMS=$(TERMS) go test -count 1 -v -timeout 2h ./internal/llm/live

generate: $(TEMPL) $(SQLC) ## Regenerate the Go code of templates and queries.
	$(TEMPL) generate -log-level warn
	$(SQLC) generate

fit: build ## Refit the shipped rankers to the labelled sets in DATA.
	bin/rubric fit --data $(or $(DATA),../shared/data)

fuzz: ## Run each fuzz target for FUZZTIME.
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | sed 's|/[^/]*:func||' | while read package target; do \
		echo "$$package $$target"; go test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(or $(FUZZTIME),5m) -fuzzminimizetime 1s || exit 1; \
	done

bench: build $(PEER) ## Time Rubric beside its peer. ONLY picks cases by a pattern.
	go run ./bench -python $(PEER) -data $(or $(DATA),../shared/data) -only '$(ONLY)'

lint: $(LINT) $(PYLINT)
	go vet ./...
	$(LINT) run --allow-serial-runners
	$(PYLINT) -m ruff check .
	$(PYLINT) -m mypy bench

$(PYLINT):
	$(call venv,ruff==0.17.8 mypy==2.5.0 numpy)
$(PEER): bench/requirements.txt
	$(call venv,-r $<)
venv = python3 -m venv --copies $(@D)/.. && $@ -m pip install -q $(1) || { rm -f $@; false; }

# Each tool is built once, at the version in its name.
tool = GOBIN=$(GOBIN) go install $(1)@$(lastword $(subst -, ,$@)) && mv $(GOBIN)/$(notdir $(1)) $@
$(TEMPL): ; $(call tool,github.com/a-h/templ/cmd/templ)
$(SQLC): ; $(call tool,github.com/sqlc-dev/sqlc/cmd/sqlc)
$(LINT): ; $(call tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)
