# Strings the tools together. docs/install.md in the collection describes each target.
COLLECTION := collections/ansible_collections/honeyfarm/deploy
PLATFORM := $(shell sed -n 's|^inventory *=.*,\(.*\)/inventory.sh|\1|p' ansible.cfg)
IMAGE := myfarm

export TERRAFORM ?= terraform
export ANSIBLE_CONFIG := $(CURDIR)/ansible.cfg
export HONEYFARM_BUILD_DIR := $(CURDIR)/build

.PHONY: help lxd packages image init up replace
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

lxd: ## Give this machine's LXD a pool, a bridge, a profile and a Debian 13 image
	$(COLLECTION)/scripts/prepare-host.sh
	$(COLLECTION)/scripts/start-lxd.sh
	$(COLLECTION)/scripts/prepare-lxd.sh
	$(COLLECTION)/scripts/build-base-image.sh

packages: lxd ## Build the honey-patched packages into build/, in a container on this machine
	$(COLLECTION)/scripts/build-packages.sh --extra-vars "@$(CURDIR)/inventory/group_vars/all/patches.yml"

image: packages ## Build a new node image, with Debian's updates. PACKER= passes options
ifeq ($(PLATFORM),aws)
	packer build -only=amazon-ebs.node -var name=$(IMAGE) -var "build_dir=$(HONEYFARM_BUILD_DIR)" $(PACKER) $(COLLECTION)/packer
else
	$(COLLECTION)/scripts/build-image.sh --anew $(IMAGE) $(PACKER)
endif

init: .state/id_ed25519
	$(TERRAFORM) -chdir=$(PLATFORM) init -input=false

up: init ## Create, grow or shrink the farm, and set it up
	ansible-playbook honeyfarm.deploy.scale

replace: init ## Replace the nodes of an older image, in turns
	ansible-playbook honeyfarm.deploy.replace

.state/id_ed25519:
	install --directory --mode 700 .state
	ssh-keygen -q -t ed25519 -N '' -C honeyfarm -f $@
