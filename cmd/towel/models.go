package main

import (
	"errors"
	"log/slog"
	"os"
	"slices"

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
	catalog, err := a.newCatalog()
	if errors.Is(err, models.ErrNoModel) && !slices.ContainsFunc(a.chats(), isWorkspace) {
		only = a.chats()[0].Name()
		catalog, err = models.NewRehearsal(rehearsal.New()), nil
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

func (a *app) newCatalog() (*models.Catalog, error) {
	return models.NewCatalog(a.config.Models, models.Sources{Vendors: allVendors, Rehearsal: rehearsal.New(), Getenv: os.Getenv, Client: a.client})
}

func (a *app) examineModels() (string, error) {
	catalog, err := a.newCatalog()
	if err != nil {
		return "", err
	}
	return catalog.Probe(a.ctx)
}
