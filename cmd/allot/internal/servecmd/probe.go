package servecmd

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
)

func probe() *cobra.Command {
	return &cobra.Command{
		Use:     "probe URL",
		Short:   "Check a process's health, where there is no curl",
		Long:    "Ask a URL once. The exit status is 0 if it answers 200 within 5 s, and otherwise 1, with the reason.",
		Example: "  allot probe http://127.0.0.1:8484/readyz",
		Args:    cli.Args("the URL"),
		RunE: func(command *cobra.Command, args []string) error {
			if !isWebURL(args[0]) {
				return cli.Usagef("got %q; want a URL like http://127.0.0.1:8484/readyz", args[0])
			}
			return checkHealth(command.Context(), args[0])
		},
	}
}

func checkHealth(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 5 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
	return fmt.Errorf("%s: %s", response.Status, cli.Printable(strings.Join(strings.Fields(string(reason)), " ")))
}
