package entercmd

import (
	"net"
	"os"
	"slices"

	"github.com/prometheus/procfs"
)

// fromStranger reports whether a connection on loopback is not this account's or root's. Only Linux can tell.
func fromStranger(conn *net.TCPConn) bool {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return false
	}
	v4, _ := proc.NetTCP()  //nolint:staticcheck // netlink is faster, but sandboxed kernels lack it
	v6, _ := proc.NetTCP6() //nolint:staticcheck // likewise
	own, peer := conn.LocalAddr().(*net.TCPAddr), conn.RemoteAddr().(*net.TCPAddr)
	for _, socket := range slices.Concat(v4, v6) {
		// One that has been closed has no inode, and passes for root's.
		if int(socket.LocalPort) == peer.Port && socket.LocalAddr.Equal(peer.IP) && int(socket.RemPort) == own.Port && socket.Inode != 0 {
			return socket.UID != 0 && int(socket.UID) != os.Geteuid()
		}
	}
	return len(v4) > 0
}
