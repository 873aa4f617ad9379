package supervisor

import "golang.org/x/sys/unix"

// UnlockMemory lets this process and its children lock as much memory as it may allow. RDMA fails without.
func UnlockMemory() {
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}
	if unix.Setrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil && unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil {
		limit.Cur = limit.Max
		_ = unix.Setrlimit(unix.RLIMIT_MEMLOCK, &limit)
	}
}

// LockedMemory is how many bytes this process and its children may lock, or -1 for any number.
func LockedMemory() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return -1
	}
	return int64(limit.Cur)
}
