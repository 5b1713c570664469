package main

import (
	"errors"
	"log/slog"
	"os"
	"slices"

	"towel/adapters/anthropic"
	"towel/adapters/gemini"
	"towel/adapters/openai"
	"towel/adapters/rehearsal"
	"towel/bot/budget"
	"towel/bot/commands"
	"towel/bot/models"
	"towel/bot/port"
)

// wireModels falls back to the rehearsal model only if no workspace is connected,
// and then keeps it from any workspace's threads that the store may hold.
func (a *app) wireModels() error {
	var only string
	catalog, err := models.NewCatalog(a.config.Models, os.Getenv, a.connectModel)
	if errors.Is(err, models.ErrNoModel) && !slices.ContainsFunc(a.chats(), isWorkspace) {
		only = a.chats()[0].Name()
		catalog, err = models.NewRehearsal(a.connectModel)
	}
	if err != nil {
		return badInput(err)
	}
	slog.SetDefault(a.log) // for the adapters' warnings, and the SDKs'
	ledger := budget.NewLedger(a.config.Budget, a.store)
	a.models = &models.Caller{Tools: a.tools.Offered, Catalog: catalog, Only: only, Ledger: ledger, Files: a.store, Log: a.log}
	a.budget = budget.NewGuard(a.config.Budget, a.models.Estimate)
	a.verbs = append(a.verbs, commands.Usage(ledger))
	return nil
}

func isWorkspace(chat port.Chat) bool {
	_, is := chat.(port.Workspace)
	return is
}

func (a *app) connectModel(kind models.Kind, baseURL, key string) (port.Provider, error) {
	switch kind {
	case models.Anthropic:
		return anthropic.New(baseURL, key, a.client), nil
	case models.Gemini:
		return gemini.New(baseURL, key, a.client)
	case models.OpenAI:
		return openai.New(baseURL, key, a.client), nil
	}
	return rehearsal.New(), nil
}

func (a *app) examineModels() (string, error) {
	catalog, err := models.NewCatalog(a.config.Models, os.Getenv, a.connectModel)
	if err != nil {
		return "", err
	}
	return catalog.Probe(a.ctx)
}
