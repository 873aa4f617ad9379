package eventlog

import "bytes"

// isAcknowledgement knows JetStream's, which a user can have stored under any subject by naming that as a reply's.
func isAcknowledgement(body []byte) bool {
	return bytes.HasPrefix(body, []byte(`{"stream":"ALLOT_`)) || bytes.HasPrefix(body, []byte(`{"error":{"code":`))
}
