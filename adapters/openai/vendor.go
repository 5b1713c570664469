package openai

import (
	"net/http"

	"towel/bot/models"
	"towel/bot/port"
)

// Vendor is OpenAI. The figures are from Charm's Catwalk v0.52.86 (28 October 2026).
var Vendor = models.Vendor{
	Name: "openai", KeyVariable: "OPENAI_API_KEY", URLVariable: "OPENAI_BASE_URL", Imitated: true,
	Usual: "gpt-6.1-sol", Fast: "gpt-6-luna", Deep: "gpt-6.1-sol",
	Models: map[string]models.Listing{
		"gpt-6-luna":  {Price: models.Price{Input: 0.125, Output: 0.5, Cached: new(0.01)}, Window: 1_050_000},
		"gpt-6.1-sol": {Price: models.Price{Input: 2.5, Output: 10, Cached: new(0.1)}, Window: 1_050_000},
	},
	New: func(baseURL, key string, client *http.Client) (port.Provider, error) {
		return New(baseURL, key, client), nil
	},
}
