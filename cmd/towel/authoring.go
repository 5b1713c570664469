package main

import (
	"towel/adapters/authoring"
	"towel/bot/tools"
	"towel/recipes"
)

func (a *app) workshop(registry *tools.Registry) *authoring.Workshop {
	return &authoring.Workshop{
		Store: a.store, Library: a.library, Tools: registry, MaySave: a.access.MayWriteDocuments,
		Model: func(settings recipes.Settings) string { return a.models.Catalog.Chain(settings.Models())[0].String() },
	}
}
