package main

import (
	"io/fs"

	"towel/adapters/anthropic"
	"towel/adapters/chatapi"
	"towel/adapters/discord"
	"towel/adapters/gemini"
	"towel/adapters/openai"
	"towel/adapters/slack"
	"towel/bot/models"
	"towel/engines"
	"towel/engines/benjy"
	"towel/engines/ford"
	"towel/engines/hactar"
	"towel/engines/jeltz"
	"towel/engines/marvin"
	"towel/engines/schedule"
	"towel/engines/slartibartfast"
	"towel/engines/vogon"
	"towel/engines/zaphod"
	"towel/recipes"
	"towel/strategies"
)

// Each engine, platform and model vendor is named here and nowhere else.
var (
	allEngines = engines.NewRegistry(
		ford.Engine,
		ford.Arthur,
		jeltz.Engine,
		zaphod.Engine,
		vogon.Engine,
		marvin.Engine,
		hactar.Engine,
		benjy.Engine,
		slartibartfast.Engine,
		schedule.Engine,
		schedule.Reminder,
	)
	allPlatforms = []chatapi.Platform{
		slack.Platform,
		discord.Platform,
	}
	// The first of these that has a key gives the default model.
	allVendors = models.Vendors{
		gemini.Vendor,
		anthropic.Vendor,
		openai.Vendor,
	}
)

var bundled = []fs.FS{recipes.Files, strategies.Files}
