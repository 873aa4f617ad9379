package agent

import (
	"context"
	"fmt"
)

// jobEnvironment is the variables that came with the job. Their values may be secret.
func (t *attempt) jobEnvironment(ctx context.Context) (env []string, err error) {
	if len(t.job.EnvNames) > 0 {
		values, err := t.agent.Log.Env(ctx, t.job.Request)
		if err != nil {
			return nil, err
		}
		for _, name := range t.job.EnvNames {
			env = append(env, name+"="+values[name])
		}
	}
	if array := t.job.Array; array.Count > 0 {
		env = append(env, fmt.Sprint("ALLOT_ARRAY_ID=", t.job.Job), fmt.Sprint("ALLOT_ARRAY_INDEX=", array.First+int(t.assignment.Job-t.job.Job)))
	}
	return env, nil
}
