package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/catalogue"
	"proxyd/internal/config"
)

func newModelsUpdateCommand(g *globals) *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Fetch a newer catalogue of prices and sizes",
		Long: `Fetch a newer catalogue into state_dir, to be laid over the built-in one. A running daemon follows it.

Only prices, sizes and vision are taken from it. Nothing else in proxyd ever fetches one.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.LoadSettings(g.configPath, "store_env")
			if err != nil {
				return err
			}
			path := cfg.UpdatedCatalogue()
			text, models, err := fetchCatalogue(cmd.Context(), address)
			if err == nil {
				err = installCatalogue(g.configPath, path, text)
			}
			if err != nil {
				return fmt.Errorf("the catalogue is unchanged: %w", err)
			}
			newTerminal(cmd.OutOrStdout()).line(phrase{text: fmt.Sprintf("Saved %s to %s.", howMany(models, "model"), path)})
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "url", "https://models.dev/api.json", "where to fetch it")
	return cmd
}

func fetchCatalogue(ctx context.Context, address string) (text []byte, models int, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, errors.New("--url is not a URL")
	}
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, 0, fmt.Errorf("the download failed: %w", failed.Err) // without the URL, which may hold a token
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, 0, fmt.Errorf("%s answered with status %d", request.URL.Host, response.StatusCode)
	}
	sheet, err := catalogue.ReadSheet(response.Body)
	if err == nil {
		text, models, err = sheet.Trim(time.Now().UTC().Format(time.DateOnly))
	}
	if err != nil {
		return nil, 0, fmt.Errorf("the download is no catalogue: %w", err)
	}
	return text, models, nil
}

// installCatalogue takes a catalogue back if it breaks the config, as by unpricing a capped seat.
func installCatalogue(configFlag, path string, text []byte) error {
	_, wasRefused := config.Load(configFlag)
	old, unread := os.ReadFile(path)
	if err := replaceWhole(path, text); err != nil {
		return err
	}
	_, refusal := config.Load(configFlag)
	if refusal == nil || wasRefused != nil {
		return nil
	}
	refusal = fmt.Errorf("with the new one, the config would be refused: %w", refusal)
	if unread != nil {
		return errors.Join(refusal, os.Remove(path))
	}
	return errors.Join(refusal, replaceWhole(path, old))
}

// replaceWhole leaves a reader of the file with all of the old text or all of the new.
func replaceWhole(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer func() { _ = os.Remove(draft) }()
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
