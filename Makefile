GOLANGCI_LINT_VERSION := v2.12.2
ACTIONLINT_VERSION := v1.7.12
TEMPORAL_CLI_VERSION := 1.7.0

TOOLS := $(CURDIR)/.tools
LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/actionlint
TEMPORAL := $(TOOLS)/temporal/installed-$(TEMPORAL_CLI_VERSION)
# NAME-VERSION, from conda-forge. internal/testkit/testenv names the same folders.
PROGRAMS := $(patsubst %,$(TOOLS)/%/installed,gh-2.102.0 git-2.54.0 git-2.56.0 git-lfs-3.7.1 ninja-1.13.2)
PROGRAMS += $(patsubst %,$(TOOLS)/%/installed,bun-1.3.11 cargo-nextest-0.9.132 deno-2.8.0 elixir-1.19.5 go-task-3.51.1 meson-1.12.0)

.PHONY: build fleet test race e2e vet lint bench tools release release-test arm64-test wine-test

build:
	CGO_ENABLED=0 go build -ldflags '-s -w' -o bin/tillgreen .

# The fleet is a module of its own, which ./... does not reach.
fleet:
	CGO_ENABLED=0 go -C fleet build -o ../bin/tillgreen-fleet .

# Needs only Go and git.
test:
	go test ./...
	go -C fleet test ./...

# The packages that start goroutines, and the program itself where it runs loops or checks side by side. Needs a C compiler.
CONCURRENT := agent/builtin agent/headless integrate/notify integrate/watch lang/digest queue/... sys/secret tree/snapshot ui/view
race:
	CGO_ENABLED=1 go test -race $(addprefix ./internal/,$(CONCURRENT))
	CGO_ENABLED=1 go test -race ./internal/cli -run 'Scripts/^(batch_tasks|batch_clash|batch_race|check|race|secrets|watch)$$|Twelve|Batch|Watch|TheLive'

# Drives the real agent programs and toolchains. A missing tool is a failure.
e2e: tools
	go test -tags e2e -timeout 25m ./e2e/... ./bench ./internal/agent/wholefile
	go -C fleet test -tags e2e ./...

# The packages that differ between systems.
PLATFORM := ./internal/sys/disk ./internal/sys/proc/... ./internal/ui/terminal
vet:
	go build -o /dev/null .
	go vet -tags e2e ./...
	go -C fleet vet -tags e2e ./...
	GOOS=darwin go vet $(PLATFORM)
	GOOS=windows go vet $(PLATFORM)

# The cache names files by their full paths, so another checkout's would give findings that are not this one's.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache
lint: $(LINT)
	$(LINT) run
	cd fleet && $(LINT) run
	go run ./tools/plaincode . fleet

# All of them, or some by name: make bench BENCH=Round50k. docs/development.md has the names.
BENCH ?= .
bench:
	CGO_ENABLED=0 go test ./bench/speed -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m

# Builds every package into dist/, and publishes nothing. Needs GoReleaser.
release:
	SNAPSHOT_COMMIT=$$(git describe --always --exclude '*' --dirty=+dirty) goreleaser release --snapshot --clean

# Too slow for CI. The vet takes the release's flags, to share its build cache.
release-test:
	ONLY_AMD64=1 $(MAKE) release
	go test -tags e2e -count 1 ./packaging/...
	for system in darwin windows; do for module in . fleet; do \
		CGO_ENABLED=0 GOOS=$$system go -C $$module vet -trimpath -tags e2e ./... || exit; \
	done; done

# The tests build tillgreen with the same GOARCH. Needs qemu-user-static.
ARM64 := CGO_ENABLED=0 GOARCH=arm64 packaging/emulate/arm64.sh
arm64-test:
	$(ARM64) go test -count 1 ./internal/sys/... ./internal/tree/snapshot
	$(ARM64) go test -count 1 -v ./internal/cli -run 'Scripts/^(green|verify|undo|batch_tasks)$$|KilledAtAnyMoment|AKilledBatchGoesOn' -crashes 4

# Needs Wine and binutils.
wine-test:
	packaging/emulate/wine.sh

tools: $(TOOLS)/js/installed $(TOOLS)/monorepo/installed $(TOOLS)/agents/installed $(TOOLS)/py/installed $(TOOLS)/wheels/installed $(TOOLS)/m2/installed $(ACTIONLINT) $(TEMPORAL) $(PROGRAMS)

$(PROGRAMS):
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge $$(echo $(notdir $(@D)) | sed 's/\(.*\)-/\1=/')
	touch $@

$(TEMPORAL):
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge temporalio-cli=$(TEMPORAL_CLI_VERSION)
	touch $@

$(TOOLS)/m2/installed: tools/java/pom.xml tools/java/SampleTest.java
	mkdir -p $(TOOLS)/java/src/test/java
	cp tools/java/pom.xml $(TOOLS)/java
	cp tools/java/SampleTest.java $(TOOLS)/java/src/test/java
	mvn --batch-mode --quiet --file $(TOOLS)/java/pom.xml -Dmaven.repo.local=$(@D) test
	touch $@

$(TOOLS)/py/installed: tools/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

$(TOOLS)/wheels/installed: tools/wheels.txt $(TOOLS)/py/installed
	$(TOOLS)/py/bin/pip download --quiet --dest $(@D) --requirement $<
	touch $@

$(TOOLS)/%/installed: tools/%/package-lock.json
	mkdir -p $(@D)
	cp tools/$*/package.json $< $(@D)
	cd $(@D) && npm ci --silent --no-audit --no-fund
	touch $@

# conda-forge has these ready-made, which saves three minutes. Without micromamba, Go builds the same versions.
ifneq ($(shell command -v micromamba),)
install-tool = micromamba create --quiet --yes --prefix $(@D)/env --override-channels --channel conda-forge $(@F)=$(2:v%=%) && ln -sf env/bin/$(@F) $@
else
install-tool = GOBIN=$(@D) go install $(1)@$(2)
endif

$(LINT):
	$(call install-tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint,$(GOLANGCI_LINT_VERSION))

$(ACTIONLINT):
	$(call install-tool,github.com/rhysd/actionlint/cmd/actionlint,$(ACTIONLINT_VERSION))
