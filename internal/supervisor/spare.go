package supervisor

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Starting the program takes as long as all else between a job's submission and its start. So an agent keeps one
// supervisor ready, which waits on its standard input for an order, and ends with the agent if none comes.
var spare struct {
	sync.Mutex
	line *net.UnixConn
}

// spareDelay keeps the start of the next spare out of the way of the job that took the last.
const spareDelay = 50 * time.Millisecond

// order follows the socket on which the supervisor is to listen, so that it is reachable from the instant it has a job.
type order struct {
	Folder Folder
	Launch Launch
}

// dispatch gives an order to the spare or, if that is gone, to a new supervisor.
func dispatch(socket *os.File, o order) (err error) {
	defer time.AfterFunc(spareDelay, replaceSpare)
	spare.Lock()
	line := spare.line
	spare.line = nil
	spare.Unlock()
	if line != nil && send(line, socket, o) == nil {
		return nil
	}
	if line, err = spawn(); err != nil {
		return err
	}
	return send(line, socket, o)
}

func replaceSpare() {
	spare.Lock()
	defer spare.Unlock()
	if spare.line == nil {
		spare.line, _ = spawn() // the next job tries again, and says why it cannot
	}
}

func spawn() (*net.UnixConn, error) {
	syscall.ForkLock.RLock() // so that no other child inherits the pair
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "line"), os.NewFile(uintptr(pair[1]), "line")
	defer ours.Close()
	defer theirs.Close()
	command := &exec.Cmd{
		Path: executable(), Args: []string{"allot", Command}, Env: AgentEnvironment(), Stdin: theirs, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	go func() { _ = command.Wait() }()
	return lineOf(ours)
}

func lineOf(file *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(file)
	if line, ok := conn.(*net.UnixConn); ok {
		return line, nil
	}
	return nil, errors.Join(errors.New("it has no line to an agent"), err)
}

func send(line *net.UnixConn, socket *os.File, o order) error {
	defer line.Close()
	if err := passFiles(line, socket); err != nil {
		return err
	}
	return json.NewEncoder(line).Encode(o)
}

// receive returns [io.EOF] if the agent has gone without giving an order.
func receive() (o order, agents net.Listener, err error) {
	line, err := lineOf(os.Stdin)
	if err != nil {
		return o, nil, err
	}
	defer line.Close()
	files, err := receiveFiles(line)
	if err != nil || len(files) == 0 {
		return o, nil, errors.Join(err, io.EOF)
	}
	defer files[0].Close()
	if agents, err = net.FileListener(files[0]); err != nil {
		return o, nil, err
	}
	err = json.NewDecoder(line).Decode(&o)
	return o, agents, err
}
