// Package app opens Rubric's database and wires its services together, in the
// same way for the web app, the commands and the tests.
package app

import (
	"cmp"
	"context"
	"errors"
	"os"

	"rubric/internal/account"
	"rubric/internal/audit"
	"rubric/internal/casenote"
	"rubric/internal/catalog"
	"rubric/internal/embed"
	"rubric/internal/export"
	"rubric/internal/intake"
	"rubric/internal/llm"
	"rubric/internal/llm/ledger"
	"rubric/internal/oversight"
	"rubric/internal/policy"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/upgrade"
)

// Config says where Rubric keeps its data and how it embeds.
type Config struct {
	DatabaseURL      string     // if empty, the private Postgres in the data folder
	EmbeddingModel   string     // a name or a folder; if empty, coding is lexical
	DictionaryMirror string     // if empty, open dictionaries are fetched from their publishers
	LanguageModel    llm.Config // called only for a study whose method asks for it
}

// ConfigFromEnv reads DATABASE_URL, the RUBRIC_LLM_ settings and RUBRIC_EMBEDDING_MODEL, which may be "none".
func ConfigFromEnv() Config {
	config := Config{DatabaseURL: os.Getenv("DATABASE_URL"), LanguageModel: llm.FromEnvironment()}
	config.DictionaryMirror = os.Getenv("RUBRIC_DICTIONARY_MIRROR")
	if model := cmp.Or(os.Getenv("RUBRIC_EMBEDDING_MODEL"), embed.Default); model != "none" {
		config.EmbeddingModel = model
	}
	return config
}

// App is an open Rubric.
type App struct {
	DB        *store.DB
	Accounts  *account.Service
	Catalog   *catalog.Catalog
	Studies   *study.Service
	Exports   *export.Service
	Intake    *intake.Service
	Notes     *casenote.Service
	Review    *review.Service
	Upgrades  *upgrade.Service
	Audit     *audit.Service
	Policies  *policy.Service
	Oversight *oversight.Service

	Config   Config
	Database Database
}

// Open connects to the database, starting the private one if need be, and migrates it.
func Open(ctx context.Context, config Config) (*App, error) {
	a := &App{Config: config}
	var err error
	if a.Database, err = Reach(ctx, config); err != nil {
		return nil, err
	}
	if a.DB, err = store.Open(ctx, a.Database.URL); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.Accounts = &account.Service{DB: a.DB}
	a.Catalog = catalog.New(a.DB, config.EmbeddingModel)
	a.Catalog.Mirror = config.DictionaryMirror
	a.Studies = &study.Service{DB: a.DB, Catalog: a.Catalog, Models: ledger.New(a.DB, config.LanguageModel)}
	a.Exports = &export.Service{Studies: a.Studies}
	a.Intake = &intake.Service{Studies: a.Studies, Accounts: a.Accounts}
	a.Notes = casenote.New(a.Studies)
	a.Review = &review.Service{DB: a.DB, Catalog: a.Catalog, Studies: a.Studies}
	a.Upgrades = &upgrade.Service{Studies: a.Studies, Review: a.Review}
	a.Audit = &audit.Service{DB: a.DB, Studies: a.Studies}
	a.Policies = &policy.Service{DB: a.DB, Catalog: a.Catalog, Studies: a.Studies}
	a.Oversight = &oversight.Service{DB: a.DB, Catalog: a.Catalog, Accounts: a.Accounts, Studies: a.Studies, Review: a.Review}
	return a, nil
}

// Close lets go of the database. The private one stops with its last user.
func (a *App) Close() error {
	if a.DB != nil {
		a.Catalog.Close()
		a.DB.Close()
	}
	return a.Database.Close()
}
