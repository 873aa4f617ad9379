package servecmd

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/wire/tracing/export"
)

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

type logFlags struct {
	format, level string
	verbose       bool
}

func addLogFlags(flags *pflag.FlagSet, level string) *logFlags {
	f := &logFlags{}
	flags.StringVar(&f.format, "log-format", "text", "log as text or json")
	flags.StringVar(&f.level, "log-level", level, "the least to log: debug, info, warn or error")
	return f
}

func (f *logFlags) logger() (*slog.Logger, error) {
	level, known := logLevels[f.level]
	if !known {
		return nil, cli.Usagef("--log-level: got %q; want debug, info, warn or error", f.level)
	}
	if f.verbose {
		level = min(level, slog.LevelInfo)
	}
	switch options := (&slog.HandlerOptions{Level: level}); f.format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, cli.Usagef("--log-format: got %q; want text or json", f.format)
}

// around has a command run with the default logger set, and with its spans exported under a service's name.
func (f *logFlags) around(command *cobra.Command, service string) *cobra.Command {
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		logger, err := f.logger()
		if err != nil {
			return err
		}
		slog.SetDefault(logger)
		defer export.Start(service, func(err error) { logger.Warn("traces are not exported", "error", err) })()
		return run(command, args)
	}
	return command
}
