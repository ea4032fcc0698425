# docs/lab.md describes each target. All of them do their own set-up.
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export CHECKPOINT_DISABLE := 1
export AWS_EC2_METADATA_DISABLED := true
export MOLECULE_GLOB := molecule/*/molecule.yml

TERRAFORM := terraform -chdir=terraform/lab
TERRAFORM_INIT := init -input=false -upgrade -plugin-dir="$(CURDIR)/.venv/tools/plugins"
TEST_PACKAGES := chromium gcc git libc6-dev libhyperscan-dev libssl-dev nmap openssl pebble

.PHONY: help up down demo deploy rebuild test acceptance bench soak fuzz lint unit role-tests lab-tests own-tests plan host tools cloud-tools receivers lxd packages image nodes
ifndef LANES
.NOTPARALLEL:
endif
# With a shell of its own, make finds commands on the PATH above.
SHELL := /bin/bash

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

up: plan nodes ## Build what is missing and bring the lab up
	ansible-playbook playbooks/site.yml
	@scripts/welcome.sh

down: ## Remove all that was created in LXD
	@scripts/down.sh

demo: ## Play a few harmless attacks on the lab, and say how to open the console
	@scripts/demo.sh

deploy: packages ## Rebuild the packages that changed, and install them on the running lab
	ansible-playbook playbooks/upgrade.yml --skip-tags debian

rebuild: packages ## Make the packages and the image from Debian's newest source and updates
	@scripts/build-image.sh --anew

# One lane brings the lab up and tests it, while the other does all that needs no lab.
test: plan receivers cloud-tools ## Run the linters and every test
	$(MAKE) LANES=1 --jobs=2 --output-sync=line $(addprefix --assume-old=,tools $^) lab-tests lint unit role-tests own-tests

lab-tests: up ## Run the end-to-end tests that use the lab
	pytest molecule/e2e -m 'not no_lab'

own-tests: cloud-tools nodes ## Run those that have containers of their own
	pytest molecule/e2e -m no_lab

acceptance: export HONEYFARM_COUNTS := full
acceptance: test ## The same, at full counts

bench: up ## Measure the lab
	python molecule/bench $(BENCH)

soak: up ## Kill parts of the lab at random for 30 minutes, under attack
	pytest --capture=no molecule/e2e/soak.py

fuzz: tools ## Run each fuzz target for FUZZ_SECONDS
	@scripts/fuzz.sh

test acceptance bench soak lint unit lab-tests own-tests: HOST_PACKAGES := $(TEST_PACKAGES)
fuzz: HOST_PACKAGES := $(TEST_PACKAGES) clang libclang-rt-dev

lint: tools ## Run the linters
	ruff check
	ruff format --check
	mypy
	git ls-files -z --cached --others --exclude-standard '*.sh' '*.postinst' .ci/run | xargs -0 shellcheck
	terraform fmt -check -diff -recursive terraform starter
	TF_DATA_DIR=.terraform/lint $(TERRAFORM) $(TERRAFORM_INIT) -backend=false >/dev/null
	TF_DATA_DIR=.terraform/lint $(TERRAFORM) validate
	tflint --chdir=terraform --recursive
	packer fmt -check -diff packer
	packer validate -var build_dir=build -var aws_region=eu-west-1 packer
	cd runtime && ! gofmt -d . | grep .
	cd runtime && go vet -tags node ./... && staticcheck -tags node ./...
	make -C runtime/lib
	make -C runtime/keys
	make -C runtime/decoy-init
	ansible-lint

unit: receivers ## Run the tests that need no lab
	make -C runtime/lib test
	make -C runtime/keys test
	cd runtime && go test ./...
	pytest tests/unit

role-tests: image ## Run the Molecule scenario of the roles
	molecule test --scenario-name roles

plan:
	@scripts/plan.sh $(HOST_PACKAGES)

host:
	@scripts/prepare-host.sh $(HOST_PACKAGES)

tools: host ## Install the pinned tools in .venv
	@scripts/install-tools.sh

receivers: tools
	@scripts/install-receivers.sh

cloud-tools: tools
	@scripts/install-cloud-tools.sh

lxd: tools
	@scripts/start-lxd.sh
	@scripts/prepare-lxd.sh
	@scripts/build-base-image.sh

packages: lxd ## Build the Debian packages into build/
	@scripts/build-packages.sh

image: packages ## Build the node image with Packer
	@scripts/build-image.sh

nodes: image ## Create the lab's nodes with Terraform
	@scripts/claim-lab.sh
	$(TERRAFORM) $(TERRAFORM_INIT) >/dev/null
	$(TERRAFORM) plan -input=false -out=../../.state/lab/plan >/dev/null
	$(TERRAFORM) apply -input=false ../../.state/lab/plan
