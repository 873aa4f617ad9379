package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// The values of jobs' environments may be secret, so they are kept here, by request, and not in the log.
const envPrefix = "allotenv."

// A subject keeps every message, or a stray acknowledgement would displace an environment.
var envConfig = jetstream.StreamConfig{Name: "ALLOT_ENV", Subjects: []string{envPrefix + "*"}}

// GuardEnvs lifts the limit of one message to a subject, with which earlier releases made the stream.
func (l *Log) GuardEnvs(ctx context.Context) error {
	stream, err := l.js.Stream(ctx, envConfig.Name)
	if err != nil || stream.CachedInfo().Config.MaxMsgsPerSubject != 1 {
		return err
	}
	config := stream.CachedInfo().Config
	config.MaxMsgsPerSubject = -1
	_, err = l.js.UpdateStream(ctx, config)
	return err
}

// PutEnv stores the environment that a request carries.
func (l *Log) PutEnv(ctx context.Context, request uint64, env map[string]string) error {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(env); err != nil {
		return Permanent{err}
	}
	_, err := l.js.Publish(ctx, fmt.Sprint(envPrefix, request), []byte(data.String()))
	return err
}

// Env reads what [Log.PutEnv] stored last, since a restored cluster gives request numbers out again.
// No acknowledgement is a map of strings, so those are passed over.
func (l *Log) Env(ctx context.Context, request uint64) (last map[string]string, err error) {
	for from := uint64(1); ; {
		message, err := l.envs.GetMsg(ctx, from, jetstream.WithGetMsgSubject(fmt.Sprint(envPrefix, request)))
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound) && last == nil:
			return nil, Permanent{errors.New("the values of its environment are gone from the server")}
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return last, nil
		case err != nil:
			return nil, err
		}
		var env map[string]string
		if from = message.Sequence + 1; json.Unmarshal(message.Data, &env) == nil {
			last = env
		}
	}
}

// DeleteEnv removes it, and leaves no marker.
func (l *Log) DeleteEnv(ctx context.Context, request uint64) error {
	return l.envs.Purge(ctx, jetstream.WithPurgeSubject(fmt.Sprint(envPrefix, request)))
}

// Envs lists the requests that have an environment stored.
func (l *Log) Envs(ctx context.Context) (requests []uint64, err error) {
	stream, err := l.js.Stream(ctx, envConfig.Name)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(envPrefix+"*"))
	if err != nil {
		return nil, err
	}
	for subject := range info.State.Subjects {
		if request, err := strconv.ParseUint(strings.TrimPrefix(subject, envPrefix), 10, 64); err == nil {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
