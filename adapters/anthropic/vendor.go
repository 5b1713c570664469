package anthropic

import (
	"net/http"

	"towel/bot/models"
	"towel/bot/port"
)

// Vendor is Anthropic. The figures are from Charm's Catwalk v0.52.86 (28 October 2026).
var Vendor = models.Vendor{
	Name: "anthropic", KeyVariable: "ANTHROPIC_API_KEY", URLVariable: "ANTHROPIC_BASE_URL",
	Usual: "claude-sonnet-5-5", Fast: "claude-haiku-4-5", Deep: "claude-opus-5-5",
	Models: map[string]models.Listing{
		"claude-haiku-4-5":  {Price: models.Price{Input: 1.25, Output: 5, Cached: new(0.1)}, Window: 200_000},
		"claude-sonnet-5-5": {Price: models.Price{Input: 2.5, Output: 10, Cached: new(0.1)}, Window: 1_000_000},
		"claude-opus-5-5":   {Price: models.Price{Input: 5, Output: 20, Cached: new(0.2)}, Window: 1_000_000},
	},
	New: func(baseURL, key string, client *http.Client) (port.Provider, error) {
		return New(baseURL, key, client), nil
	},
}
