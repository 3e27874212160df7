package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
	"proxyd/internal/journal"
	"proxyd/internal/route"
)

// whyWait is how long `why` gives a busy daemon to write the record that it was asked for.
const whyWait = time.Second

func newWhyCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "why [ID]",
		Short: "Tell what happened to a request, and what to change",
		Long: "Tell what happened to a request, rung by rung, and what to change.\n\n" +
			"ID is a reply's x-sanctum-request-id header. Without it, the request is the last that was\n" +
			"diverted, failed or refused. The daemon need not be running, but only it knows what a seat said.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := g.load()
			if err != nil {
				return err
			}
			rec, err := findRecord(cmd.Context(), cfg.StateDir, args)
			if err != nil {
				return err
			}
			addSaid(cmd.Context(), cfg, rec)
			if asJSON {
				return newTerminal(cmd.OutOrStdout()).json(rec)
			}
			writeStory(cmd.OutOrStdout(), cfg, rec)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the record as JSON")
	return cmd
}

// addSaid asks the daemon what the record's seats said, which only its memory holds. Without an answer, the record stands as stored.
func addSaid(ctx context.Context, cfg *config.Config, rec *route.Record) {
	if !slices.ContainsFunc(rec.Rungs, func(r route.Rung) bool { return r.Dialled && r.Reason != "" }) || !journal.MayGrow(cfg.StateDir) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*whyWait)
	defer cancel()
	client := statusClient{url: daemonURL(cfg)}
	response, err := client.get(ctx, cfg, "/ui/api/requests/"+url.PathEscape(rec.ID))
	if err != nil {
		return
	}
	defer response.Body.Close()
	var shown struct{ Record route.Record }
	if json.NewDecoder(io.LimitReader(response.Body, maxJSONBytes)).Decode(&shown) == nil && shown.Record.ID == rec.ID {
		rec.Rungs = shown.Record.Rungs
	}
}

// findRecord finds the record, allowing for a request that ended a moment ago and is still on its way to the disk.
func findRecord(ctx context.Context, stateDir string, args []string) (*route.Record, error) {
	live := journal.MayGrow(stateDir)
	reader, err := journal.OpenReader(stateDir)
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	if len(args) == 0 {
		if live {
			time.Sleep(journal.Lag)
		}
		rec, err := reader.LastTrouble(ctx)
		if errors.Is(err, journal.ErrNotFound) {
			err = fmt.Errorf("the journal in %s holds no diverted, failed or refused request; for another, give its x-sanctum-request-id", stateDir)
		}
		return rec, err
	}
	id := strings.TrimSpace(args[0]) // one cut from curl's output ends in a carriage return
	for deadline := time.Now().Add(whyWait); ; time.Sleep(journal.Lag / 4) {
		rec, err := reader.Find(ctx, id)
		if !errors.Is(err, journal.ErrNotFound) {
			return rec, err
		}
		if !live || time.Now().After(deadline) {
			return nil, reader.Missing(ctx, id, "")
		}
	}
}
