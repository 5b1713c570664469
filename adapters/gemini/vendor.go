package gemini

import "towel/bot/models"

// Vendor is Google. The figures are from Charm's Catwalk v0.52.86 (28 October 2026).
var Vendor = models.Vendor{
	Name: "gemini", KeyVariable: "GEMINI_API_KEY", URLVariable: "GOOGLE_GEMINI_BASE_URL", New: New,
	Usual: "gemini-3.8-flash", Fast: "gemini-3.8-flash", Deep: "gemini-4-argon",
	Models: map[string]models.Listing{
		"gemini-3.8-flash": {Price: models.Price{Input: 0.75, Output: 3.75, Cached: new(0.075)}, Window: 1_048_576},
		"gemini-4-argon":   {Price: models.Price{Input: 2, Output: 10, Cached: new(0.1)}, Window: 1_048_576},
	},
}
