package supervisor

import (
	"net"
	"os"
	"syscall"
)

// mostPassed are a guest's three standard streams.
const mostPassed = 3

// passFiles sends open files along with one byte.
func passFiles(conn *net.UnixConn, files ...*os.File) error {
	descriptors := make([]int, len(files))
	for i, file := range files {
		descriptors[i] = int(file.Fd())
	}
	_, _, err := conn.WriteMsgUnix([]byte{'\n'}, syscall.UnixRights(descriptors...), nil)
	return err
}

func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	control := make([]byte, syscall.CmsgSpace(4*mostPassed))
	_, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	for _, descriptor := range descriptors {
		files = append(files, os.NewFile(uintptr(descriptor), "passed"))
	}
	return files, err
}
