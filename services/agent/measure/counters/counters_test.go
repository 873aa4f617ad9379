package counters

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// kernel is a made-up /proc and /sys, which is read every ten seconds.
type kernel struct {
	t      *testing.T
	dir    string
	reader *Reader
	now    time.Time
}

func newKernel(t *testing.T) *kernel {
	k := &kernel{t: t, dir: t.TempDir(), now: time.Unix(1e9, 0)}
	k.put(process{id: 10, parent: 1})
	k.write("sys/.keep", "")
	require.NoError(t, os.Symlink("10", k.dir+"/proc/self"))
	var err error
	k.reader, err = NewReader(k.dir+"/proc", k.dir+"/sys")
	require.NoError(t, err)
	return k
}

func (k *kernel) write(path, format string, args ...any) {
	path = filepath.Join(k.dir, path)
	require.NoError(k.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(k.t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
}

// process has one thread. Its times are in seconds.
type process struct {
	id, parent, born     int
	ran, reaped, queued  int
	read, piped, written int
	kib                  int
	waitsIn, groups      string
}

func (k *kernel) put(p process) {
	state := "S"
	if p.waitsIn != "" {
		state = "D"
	}
	for _, dir := range []string{fmt.Sprint("proc/", p.id), fmt.Sprintf("proc/%d/task/%[1]d", p.id)} {
		k.write(dir+"/stat", "%d (a) b) %s %d%s %d 0 %d 0 20 0 1 0 %d%s\n", p.id, state, p.parent, strings.Repeat(" 0", 9), 100*p.ran, 100*p.reaped, p.born, strings.Repeat(" 0", 30))
		k.write(dir+"/schedstat", "%d %d 1\n", p.ran*1e9, p.queued*1e9)
		k.write(dir+"/io", "rchar: %d\nwchar: %d\nsyscr: 0\nsyscw: 0\nread_bytes: 0\nwrite_bytes: %d\ncancelled_write_bytes: 0\n", p.read, p.piped+p.written, p.written)
		k.write(dir+"/status", "RssAnon:\t%d kB\nRssFile:\t999 kB\n", p.kib)
		k.write(dir+"/wchan", "%s", p.waitsIn)
		k.write(dir+"/cgroup", "%s", p.groups)
	}
}

func (k *kernel) end(id int) { require.NoError(k.t, os.RemoveAll(fmt.Sprint(k.dir, "/proc/", id))) }

func (k *kernel) read(attempts ...Attempt) Reading {
	k.now = k.now.Add(10 * time.Second)
	return k.reader.Read(k.now, attempts)
}

func (k *kernel) use(attempt Attempt) Use { return k.read(attempt).Attempts[attempt] }

var job = Attempt{Supervisor: 10}

func TestWorkersCountOnceHoweverShortTheirLives(t *testing.T) {
	k := newKernel(t)
	k.put(process{id: 30, parent: 10, ran: 500, kib: 1})
	k.put(process{id: 20, parent: 30, ran: 100, kib: 2})
	k.put(process{id: 40, parent: 1, ran: 100, kib: 4})
	assert.Equal(t, Use{Blocked: PerSecond(0), Memory: 3 << 10}, k.use(job), "what it did before is not counted")

	k.end(20)
	k.put(process{id: 30, parent: 10, ran: 501, reaped: 100 + 15, read: 700, piped: 9000, written: 50})
	k.put(process{id: 21, parent: 30, ran: 4, queued: 3, waitsIn: "rpc_wait_bit_killable"})
	k.put(process{id: 40, parent: 1, ran: 110})
	assert.Equal(t, Use{
		CPUs: PerSecond(2), Thread: PerSecond(0.4), CPUStall: PerSecond(0.3), Blocked: PerSecond(1), Read: PerSecond(70), Written: PerSecond(5),
	}, k.use(job))

	k.end(21) // and its parent was read just before it reaped it
	assert.False(t, k.use(job).CPUs.Known)
	k.put(process{id: 30, parent: 10, ran: 511, reaped: 119, waitsIn: "kernel_clone"})
	use := k.use(job)
	assert.Equal(t, PerSecond(0.5), use.CPUs)
	assert.Equal(t, PerSecond(0), use.Blocked)

	k.put(process{id: 30, parent: 1, born: 7, ran: 9000})
	assert.Zero(t, k.use(job), "a stranger has its id")
	assert.Zero(t, k.use(job))
}

func TestASandboxsKeeperCountsOnlyForWhatItReaped(t *testing.T) {
	k := newKernel(t)
	k.put(process{id: 20, parent: 10, kib: 9000})
	k.write("proc/20/cmdline", "allot\x00keep\x00")
	k.put(process{id: 30, parent: 20, kib: 1})
	assert.EqualValues(t, 1<<10, k.use(job).Memory)

	k.put(process{id: 20, parent: 10, ran: 9, queued: 9, reaped: 3})
	k.put(process{id: 30, parent: 20, ran: 2})
	use := k.use(job)
	assert.Equal(t, []Rate{PerSecond(0.5), PerSecond(0.2), PerSecond(0)}, []Rate{use.CPUs, use.Thread, use.CPUStall})

	k.end(30)
	assert.Zero(t, k.use(job), "the job is over")
}

func TestAGroupCountsOnlyIfItIsTheAttemptsOwn(t *testing.T) {
	k := newKernel(t)
	box, bare := Attempt{Supervisor: 11, Container: "c0ffee"}, Attempt{Supervisor: 12}
	for _, p := range []process{
		{id: 10, parent: 1, groups: "0::/agent\n"}, {id: 20, parent: 10, groups: "0::/job\n"},
		{id: 11, parent: 1}, {id: 21, parent: 11, kib: 50}, {id: 22, parent: 1, kib: 60, groups: "1:cpu:/libpod-conmon-c0ffee\n"},
		{id: 23, parent: 22, kib: 70, groups: "1:cpu,cpuacct:/libpod-c0ffee\n0::/agent\n"},
		{id: 12, parent: 1, groups: "0::/agent\n"}, {id: 24, parent: 12, kib: 80, groups: "0::/agent\n"},
	} {
		k.put(p)
	}
	var uses map[Attempt]Use
	for i := range 2 {
		for _, group := range []string{"job", "agent", "unified/agent"} {
			k.write("sys/fs/cgroup/"+group+"/cpu.pressure", "some avg10=0.00 total=%d\nfull avg10=0.00 total=1\n", i*2e6)
			k.write("sys/fs/cgroup/"+group+"/io.pressure", "some avg10=0.00 total=%d\nfull avg10=0.00 total=1\n", i*7e6)
			k.write("sys/fs/cgroup/"+group+"/memory.stat", "anon 100\nfile 5000\nshmem 20\nanon_thp 64\n")
		}
		k.write("sys/fs/cgroup/cpu/libpod-c0ffee/cpu.stat", "nr_throttled 3\nthrottled_time %d\n", i*5e9)
		uses = k.read(job, box, bare).Attempts
	}
	brief := func(u Use) Use { return Use{CPUStall: u.CPUStall, IOStall: u.IOStall, Memory: u.Memory} }
	assert.Equal(t, Use{CPUStall: PerSecond(0.2), IOStall: PerSecond(0.7), Memory: 120}, brief(uses[job]))
	assert.Equal(t, Use{CPUStall: PerSecond(0.5), Memory: 70 << 10}, brief(uses[box]))
	assert.Equal(t, Use{CPUStall: PerSecond(0), Memory: 80 << 10}, brief(uses[bare]))
}

const nfsMount = `device filer:/data mounted on %s with fstype nfs4 statvers=1.1
	age:	5
	per-op statistics
	        READ: %d 0 0 0 0 0 0 %d 0
	       WRITE: 9 0 0 0 0 0 0 9 0

`

func TestEachDeviceOfTheMachineCountsOnce(t *testing.T) {
	k := newKernel(t)
	k.write("sys/block/sda/device", "")
	k.write("sys/class/net/eth0/device", "")
	k.write("sys/class/net/eth0/speed", "8000\n")
	k.write("sys/class/net/eth1/device", "")
	k.write("sys/class/net/eth1/speed", "-1\n")
	k.write("sys/class/infiniband/mlx5_0/ports/1/rate", "400 Gb/sec (4X NDR)\n")
	for i := range surveyEvery + 1 {
		k.write("proc/diskstats", "8 0 sda %[1]d 0 0 %[2]d 0 0 0 0 0 0 0\n8 1 sda1 %[1]d 0 0 %[2]d 0 0 0 0 0 0 0\n", 100*i, 200*i)
		k.write("proc/10/mountstats", nfsMount+nfsMount, "/a", 10*i, 900*i, "/b", 10*i, 900*i)
		for _, name := range []string{"eth0", "eth1", "lo"} {
			k.write("sys/class/net/"+name+"/statistics/rx_bytes", "%d\n", 500*i)
			k.write("sys/class/net/"+name+"/statistics/tx_bytes", "%d\n", 30*i)
		}
		k.write("sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_data", "%d\n", 10*i)
		k.write("sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data", "%d\n", 1000*i)
		want := Machine{Links: map[Link]Rate{}}
		if i > 0 {
			want = Machine{PerSecond(11), PerSecond(110), map[Link]Rate{{"eth0", 1e9}: PerSecond(50), {"eth1", 0}: PerSecond(50), {"mlx5_0/1", 50e9}: PerSecond(400)}}
		}
		require.Equal(t, want, k.read().Machine)
	}
}

func TestAReadingThatHangsIsGivenUpAndNotRepeated(t *testing.T) {
	hang, answer := make(chan struct{}), Reading{Machine: Machine{Reads: PerSecond(1)}}
	p := &Patient{read: func(time.Time, []Attempt) Reading {
		<-hang
		return answer
	}}
	assert.Zero(t, p.Read([]Attempt{job}, time.Millisecond))
	assert.Zero(t, p.Read([]Attempt{job}, time.Hour))
	close(hang)
	require.Eventually(t, func() bool { return p.Read([]Attempt{job}, time.Hour).Reads.Known }, time.Minute, time.Millisecond)
}
