package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
)

// noMentions disarms Slack's <!channel> and <@user>. Its imitators also act on a bare @channel, hence the invisible space.
var noMentions = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

// A redirect is not followed, since it would turn the POST into a GET that seems to succeed.
var webClient = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post sends a message to its channel, if it has one.
func Post(ctx context.Context, config cluster.Notifications, m Message) error {
	if m.To.Channel == "" {
		return nil
	}
	i := slices.Index(config.Channels(), m.To.Channel)
	if i < 0 {
		return eventlog.Permanent{Err: fmt.Errorf("the cluster file no longer has the webhook %s", m.To.Channel)}
	}
	webhook := config.Webhooks[i]
	address := cmp.Or(webhook.URL, os.Getenv(webhook.URLEnv))
	if address == "" {
		return fmt.Errorf("webhook %s: the gateway has no variable %s", webhook.Name, webhook.URLEnv)
	}
	err := post(ctx, address, noMentions.Replace(strings.Join(append([]string{m.Subject}, m.Lines...), "\n")))
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err // the URL is a secret
	}
	if err != nil {
		return fmt.Errorf("webhook %s: %w", webhook.Name, err)
	}
	return nil
}

func post(ctx context.Context, address, text string) error {
	body, err := json.Marshal(struct {
		Text string `json:"text"`
	}{text})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	refusal := fmt.Errorf("it answered %s", response.Status)
	switch code := response.StatusCode; {
	case code < http.StatusMultipleChoices:
		return nil
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return refusal
	}
	return eventlog.Permanent{Err: refusal}
}
