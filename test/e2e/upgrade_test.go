package e2e

import (
	"archive/zip"
	"bufio"
	"fmt"
	"net"
	"os"
	"regexp"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

// withStoredFolder is a shell with the data folder of an earlier release. Never rewrite one: a new format gets its own.
func withStoredFolder(t *testing.T, archive string) shell {
	stored, err := zip.OpenReader(archive)
	require.NoError(t, err)
	defer stored.Close()
	s := newShell(t)
	require.NoError(t, os.CopyFS(s.dir, stored))
	return s
}

func TestADataFolderOfFormat1OpensWholeAndTakesBatches(t *testing.T) {
	t.Parallel()
	s := withStoredFolder(t, "testdata/data-format-1.zip")
	s.up()
	assert.Equal(t, "accuracy 0.913", s.allot("logs", "1"))
	s.allot("release", "2")
	assert.Equal(t, "kept", s.allot("logs", "--follow", "2"))

	js, err := jetstream.New(dialBare(t, s.url()).Conn)
	require.NoError(t, err)
	job := func() *nats.Msg {
		return &nats.Msg{Subject: api.SubmitSubject("admin"), Data: []byte(`{"command": ["true"]}`)}
	}
	_, err = jetstreamext.PublishMsgBatch(t.Context(), js, []*nats.Msg{job(), job()})
	require.NoError(t, err)
	rig.Eventually(t, "both have run", func() bool { return len(asJSON[[]api.Job](s, "jobs", "--all", "--state", "succeeded")) == 4 })
}

func TestADataFolderOfFormat2OpensWhole(t *testing.T) {
	t.Parallel()
	s := withStoredFolder(t, "testdata/data-format-2.zip")
	password := regexp.MustCompile(`alice:\w+@`).FindString(s.read("data/users/alice.env"))
	s.up()
	alice := s.with("ALLOT_URL=" + regexp.MustCompile(`admin:\w+@`).ReplaceAllString(s.url(), password))

	assert.Len(t, asJSON[[]api.Job](alice, "jobs", "--all"), 304)
	assert.Equal(t, "accuracy 0.913", s.allot("logs", "1"))
	assert.Regexp(t, `^1\.0\d+$`, asJSON[[]api.UsageRow](s, "usage", "--job", "1", "--month", "2027-01")[0].Cost.String())
	alice.allot("release", "2")
	assert.Equal(t, "kept", alice.allot("logs", "--follow", "2"))
	assert.Equal(t, "training\nstep 7", s.allot("logs", "--follow", "3"), "it resumes from its checkpoint")
	s.allot("cancel", "--array", "4")
	s.allot("wait", "304")
	s.allot("log", "verify")
}

func TestAnOldServerIsRefused(t *testing.T) {
	t.Parallel()
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer server.Close()
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			fmt.Fprint(conn, `INFO {"version": "2.15.2", "headers": true, "max_payload": 1048576}`+"\r\n")
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				if lines.Text() == "PING" {
					fmt.Fprint(conn, "PONG\r\n")
				}
			}
			conn.Close()
		}
	}()
	s := newShell(t).with(fmt.Sprint("ALLOT_URL=nats://_services:secret@", server.Addr()))
	assert.Contains(t, s.refused("serve", "solver"), "upgrade it to 2.15.3 or later")
	assert.Contains(t, s.try("doctor").stdout, "upgrade it to 2.15.3 or later")
}
