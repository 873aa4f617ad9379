package counters

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"github.com/prometheus/procfs/blockdevice"
)

// machine keeps totals by device, so that one which comes or goes makes no jump.
type machine struct {
	proc         procfs.FS
	procDir, sys string

	disks   []string
	ports   []port
	storage map[string]*storage
}

type storage struct{ reads, ms total }

type port struct {
	Link
	received, sent string // files
	unit           uint64 // of their counts, in bytes
	in, out        total
}

func (m *machine) read(now time.Time, survey bool) (use Machine) {
	if survey {
		m.findDisks()
		m.findPorts()
	}
	before := m.storage
	m.storage = map[string]*storage{}
	count := func(device string, reads, ms uint64) {
		if m.storage[device] != nil { // it is mounted twice
			return
		}
		s := before[device]
		if s == nil {
			s = &storage{}
		}
		m.storage[device] = s
		if reads, ms := s.reads.rate(reads, now), s.ms.rate(ms, now); reads.Known && ms.Known {
			use.Reads, use.ReadMS = use.Reads.plus(reads), use.ReadMS.plus(ms)
		}
	}
	m.readDisks(count)
	m.readNFS(count)
	use.Links = m.readPorts(now)
	return use
}

// hardware lists the folders of a class that have a device behind them, which leaves out partitions, volumes, bridges
// and the like, whose traffic would count twice.
func (m *machine) hardware(class string) []string {
	dirs, _ := filepath.Glob(filepath.Join(m.sys, class, "*", "device"))
	for i := range dirs {
		dirs[i] = filepath.Dir(dirs[i])
	}
	return dirs
}

func (m *machine) findDisks() {
	m.disks = m.hardware("block")
	for i, dir := range m.disks {
		m.disks[i] = filepath.Base(dir)
	}
}

func (m *machine) readDisks(count func(device string, reads, ms uint64)) {
	fs, err := blockdevice.NewFS(m.procDir, m.sys)
	if err != nil {
		return
	}
	disks, _ := fs.ProcDiskstats()
	for _, disk := range disks {
		if slices.Contains(m.disks, disk.DeviceName) {
			count(disk.DeviceName, disk.ReadIOs, disk.ReadTicks)
		}
	}
}

// readNFS takes the client's own counts, which asks nothing of a server.
func (m *machine) readNFS(count func(device string, reads, ms uint64)) {
	self, err := m.proc.Self()
	if err != nil {
		return
	}
	mounts, _ := self.MountStats()
	for _, mount := range mounts {
		if nfs, is := mount.Stats.(*procfs.MountStatsNFS); is {
			var reads, ms uint64
			for _, op := range nfs.Operations {
				if op.Operation == "READ" || op.Operation == "READ_PLUS" {
					reads, ms = reads+op.Requests, ms+op.CumulativeTotalRequestMilliseconds
				}
			}
			count(mount.Device, reads, ms)
		}
	}
}

// findPorts names two files for each, since most of an InfiniBand port's other counters cost a call to its firmware.
func (m *machine) findPorts() {
	var ports []port
	for _, dir := range m.hardware("class/net") {
		megabits, _ := number[float64](dir + "/speed")
		link := Link{filepath.Base(dir), int64(max(0, megabits) * 1e6 / 8)}
		ports = append(ports, port{Link: link, received: dir + "/statistics/rx_bytes", sent: dir + "/statistics/tx_bytes", unit: 1})
	}
	dirs, _ := filepath.Glob(filepath.Join(m.sys, "class/infiniband/*/ports/*"))
	for _, dir := range dirs {
		gigabits, _ := number[float64](dir + "/rate")
		link := Link{filepath.Base(filepath.Join(dir, "../..")) + "/" + filepath.Base(dir), int64(gigabits * 1e9 / 8)}
		ports = append(ports, port{Link: link, received: dir + "/counters/port_rcv_data", sent: dir + "/counters/port_xmit_data", unit: 4})
	}
	for i, p := range ports {
		if known := slices.IndexFunc(m.ports, func(other port) bool { return other.Link == p.Link }); known >= 0 {
			ports[i] = m.ports[known]
		}
	}
	m.ports = ports
}

func (m *machine) readPorts(now time.Time) map[Link]Rate {
	links := map[Link]Rate{}
	for i := range m.ports {
		p := &m.ports[i]
		received, hasReceived := number[uint64](p.received)
		sent, hasSent := number[uint64](p.sent)
		if !hasReceived || !hasSent {
			continue
		}
		if rate := p.in.rate(received*p.unit, now).atLeast(p.out.rate(sent*p.unit, now)); rate.Known {
			links[p.Link] = rate
		}
	}
	return links
}

// number is that with which a file begins.
func number[N uint64 | float64](path string) (n N, found bool) {
	text, _ := os.ReadFile(path)
	_, err := fmt.Sscan(string(text), &n)
	return n, err == nil
}
