package cluster

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesInNotifications(t *testing.T) {
	const smtp = `"server": "mail:587", "from": "allot@example.org"`
	for section, want := range map[string]string{
		`"webhooks": [{"name": "a"}]`:                                                      "either url or url_env",
		`"webhooks": [{"name": "a", "url": "file:///etc/passwd"}]`:                         "starts with https://",
		`"webhooks": [{"name": "a", "url_env": "ALLOT_URL"}]`:                              "starts with ALLOT_NOTIFY_",
		`"webhooks": [{"name": "a", "url": "http://x"}, {"name": "a", "url": "http://y"}]`: "used twice",
		`"smtp": {"server": "mail", "from": "allot@example.org"}`:                          "want a host and port",
		`"smtp": {"server": "mail:25", "from": "allot"}`:                                   "want an address",
		`"smtp": {` + smtp + `, "tls": "ssl"}`:                                             `unknown mode "ssl"`,
		`"smtp": {` + smtp + `, "username": "allot"}`:                                      "both username and password_env",
	} {
		var config Config
		require.NoError(t, json.Unmarshal([]byte(`{"notifications": {`+section+`}}`), &config))
		assert.ErrorContains(t, config.Validate(), want)
	}
}
