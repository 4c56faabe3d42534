GOBIN := $(CURDIR)/bin
TEMPL := $(GOBIN)/templ-v0.3.1118
SQLC  := $(GOBIN)/sqlc-v1.31.1
LINT  := $(GOBIN)/golangci-lint-v2.15.0

.PHONY: run build test test-llm generate lint fit

run: build ## Build Rubric and start it.
	@exec bin/rubric serve

build:
	go build -o bin/rubric ./cmd/rubric

test: ## Run every test, on real Postgres.
	go test -timeout 14m ./...

test-llm: ## Run every stage on llama.cpp with a small real model. TERMS=200 also measures its accuracy.
	RUBRIC_TEST_LLM=$(or $(MODEL),HuggingFaceTB/SmolLM2-135M-Instruct) RUBRIC_TEST_LLM_TERMS=$(TERMS) go test -count 1 -v -timeout 2h ./internal/llm/live

generate: $(TEMPL) $(SQLC) ## Regenerate the Go code of templates and queries.
	$(TEMPL) generate -log-level warn
	$(SQLC) generate

fit: build ## Refit the shipped rankers to the labelled sets in DATA.
	bin/rubric fit --data $(or $(DATA),../shared/data)

lint: $(LINT)
	go vet ./...
	$(LINT) run --allow-serial-runners

# Each tool is built once, at the version in its name.
tool = GOBIN=$(GOBIN) go install $(1)@$(lastword $(subst -, ,$@)) && mv $(GOBIN)/$(notdir $(1)) $@
$(TEMPL): ; $(call tool,github.com/a-h/templ/cmd/templ)
$(SQLC): ; $(call tool,github.com/sqlc-dev/sqlc/cmd/sqlc)
$(LINT): ; $(call tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)
