# Tests that need more than `make test` does: root, a full rebuild, or a folder of real traces.

.PHONY: test-cluster test-packages test-merge

# Slurm resolves no address on a machine whose only one is 127.0.0.1.
test-cluster: all
	scripts/install-packages cluster
	unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && $(RUN_BATS) tests/cluster'

test-packages: all
	scripts/install-packages packages
	$(RUN_BATS) tests/packages

test-merge: all
	CORPUS=$(abspath $(or $(CORPUS),$(error CORPUS should name a folder of folders of runs))) $(RUN_BATS) tests/corpus/merge.bats
