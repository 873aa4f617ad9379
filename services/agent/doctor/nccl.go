package doctor

import (
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/services/agent/node"
)

// Without what is checked here, NCCL fails or quietly falls back to TCP.

func infiniBand(root fs.FS) Finding {
	const c check = "infiniband"
	ports, _ := fs.Glob(root, "sys/class/infiniband/*/ports/*/state")
	active := 0
	for _, port := range ports {
		if state, _ := fs.ReadFile(root, port); strings.HasSuffix(strings.TrimSpace(string(state)), "ACTIVE") {
			active++
		}
	}
	switch files, _ := fs.Glob(root, "dev/infiniband/uverbs*"); {
	case len(ports) == 0:
		return c.found(Warning, "no InfiniBand or RoCE adapter, so jobs that span nodes use TCP").
			fix("If the node has one, load its driver, such as mlx5_ib.")
	case len(files) == 0:
		return c.found(Failure, "the node has an adapter, but /dev/infiniband has no uverbs device").
			fix(`Run "modprobe ib_uverbs". If the agent is in a container, pass /dev/infiniband in.`)
	case active == 0:
		return c.found(Warning, "none of %d ports is active", len(ports)).fix(`Check the cables and the subnet manager with "ibstat".`)
	}
	return c.found(OK, "%d of %d ports are active", active, len(ports))
}

func lockedMemory() Finding {
	const c check = "memlock"
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit); err != nil {
		return c.found(Skipped, "%v", err)
	}
	if limit.Max != unix.RLIM_INFINITY {
		return c.found(Warning, "locked memory is limited to %d KiB, too little for InfiniBand", limit.Max>>10).
			fix(`Give the agent's systemd unit LimitMEMLOCK=infinity, or start it after "ulimit -l unlimited".`)
	}
	return c.found(OK, "locked memory is unlimited")
}

func sharedMemory() Finding {
	const c check = "shm"
	const advice = `Run "mount -o remount,size=50% /dev/shm". If the agent is in a container, start that with --shm-size.`
	if err := unix.Access("/dev/shm", unix.W_OK); err != nil {
		return c.found(Warning, "cannot write to /dev/shm: %v", err).fix(advice)
	}
	switch free, err := node.FreeSpace("/dev/shm"); {
	case err != nil:
		return c.found(Skipped, "%v", err)
	case free < gibibyte:
		return c.found(Warning, "/dev/shm has only %v free, too little for NCCL and data loaders", free).fix(advice)
	default:
		return c.found(OK, "/dev/shm has %dG free", free/gibibyte)
	}
}
