package httpapi

import (
	"net/http"

	"github.com/allotproject/allot/pkg/api"
)

// Withhold refuses the API and the console with a reason, and passes on the other routes.
func Withhold(others http.Handler, reason string) http.Handler {
	mux := http.NewServeMux()
	for _, pattern := range []string{"/api/", "/console/", "/{$}"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, &api.Error{Code: api.CodeForbidden, Message: reason})
		})
	}
	mux.Handle("/", others)
	return mux
}
