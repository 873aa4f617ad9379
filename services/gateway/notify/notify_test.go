package notify

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
)

var message = Message{To: api.Notify{Channel: "chat", Email: "ada@example.org"}, Subject: "hello"}

func TestOnlyPassingFailuresAreTriedAgain(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
		http.Redirect(w, r, "/200", code)
	}))
	defer server.Close()
	for code, lasting := range map[string]bool{"302": true, "404": true, "429": false, "503": false} {
		err := Post(t.Context(), cluster.Notifications{Webhooks: []cluster.Webhook{{Name: "chat", URL: server.URL + "/" + code}}}, message)
		require.ErrorContains(t, err, code)
		_, permanent := errors.AsType[eventlog.Permanent](err)
		assert.Equal(t, lasting, permanent, code)
	}
}

func TestASilentServerHoldsNothingUp(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	config := cluster.Notifications{
		Webhooks: []cluster.Webhook{{Name: "chat", URL: "http://" + silent.Addr().String() + "/secret"}},
		SMTP:     &cluster.SMTP{Server: silent.Addr().String(), From: "allot@example.org"},
	}
	for _, send := range []func(context.Context, cluster.Notifications, Message) error{Post, Mail} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		err := send(ctx, config, message)
		cancel()
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "secret")
	}
}
