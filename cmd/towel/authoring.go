package main

import (
	"towel/adapters/authoring"
	"towel/recipes"
)

func (a *app) workshop() *authoring.Workshop {
	return &authoring.Workshop{
		Store: a.store, Library: a.library, Tools: a.tools, MaySave: a.access.MayWriteDocuments,
		Model: func(settings recipes.Settings) string { return a.models.Catalog.Chain(settings.Models())[0].String() },
	}
}
