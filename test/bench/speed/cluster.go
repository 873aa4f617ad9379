package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/internal/access"
	"github.com/allotproject/allot/internal/datadir"
)

// running is an "allot up".
type running struct {
	process *exec.Cmd
	// admin is the administrator's URL, and services that of the services.
	admin, services string
	// took is from its start until every service was ready.
	took time.Duration
}

func (b *bench) up(shape string) (*running, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	r := &running{process: exec.Command(b.allot, "up", "--data", b.dir, "--nats-port=0", fmt.Sprint("--http-port=", address.Port), "--simulate-gpus", shape)}
	var said strings.Builder
	r.process.Stderr = &said
	dir, began := datadir.Dir(b.dir), time.Now()
	if err := r.process.Start(); err != nil {
		return nil, err
	}
	for tick := time.Tick(20 * time.Millisecond); r.admin == "" || !ready(address); <-tick {
		admin, _ := dir.ReadProfile()
		if r.admin = admin.URL; time.Since(began) > 5*time.Minute {
			r.stop()
			return nil, errors.New("the cluster did not start:\n" + said.String())
		}
	}
	r.took = time.Since(began)
	env, err := os.ReadFile(dir.EnvFile(access.AllServices))
	r.services = strings.TrimPrefix(strings.TrimSpace(string(env)), "ALLOT_URL=")
	return r, err
}

func ready(address net.Addr) bool {
	response, err := http.Get("http://" + address.String() + "/readyz")
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (r *running) stop() {
	_ = r.process.Process.Signal(syscall.SIGTERM)
	_ = r.process.Process.Signal(syscall.SIGINT) // the second spares it the jobs' grace
	_ = r.process.Wait()
}

func connect(url string) (jetstream.JetStream, error) {
	conn, err := nats.Connect(url)
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}
