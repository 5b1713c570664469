package authoring

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"towel/bot/manuals"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/engines"
	"towel/engines/slartibartfast"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/recipes"
	"towel/store"
)

// longestPassage is what one model call can do justice to.
const longestPassage = 16 << 10

// claimsKey serves all channels: claims come from a manual's text alone, and only
// someone who has that text can ask for them.
func (w *Workshop) claimsKey(spec engines.Spec, hash string) store.Key {
	classifier := recipes.FindRunnable(spec.Library, slartibartfast.Classifier)
	recipe, _ := recipes.Load(classifier) // checked when the run began
	reader := w.Model(recipes.SettingsOf(recipe.Params, new(diag.List)))
	return store.Key{Scope: "claims", Name: session.NewID(classifier.Hash, reader) + "/" + hash}
}

func (j *job) gather(ctx context.Context, selection slartibartfast.Selection) (passages []slartibartfast.Passage, _ error) {
	for _, name := range append([]string{selection.First}, manuals.Within(j.spec.Library, j.Settings.ManualPaths)...) {
		manual := j.spec.Library.Find(recipes.Manuals, name).Source.Text
		if strings.TrimSpace(manual) == "" {
			continue
		}
		pieces := markdown.Split(manual, func(piece string) bool { return len(piece) <= longestPassage })
		for i, text := range pieces {
			passage := slartibartfast.Passage{Path: "manuals/" + name, Hash: fmt.Sprintf("%.12x", sha256.Sum256([]byte(text)))}
			if len(pieces) > 1 {
				passage.Path += fmt.Sprintf(", part %d", i+1)
			}
			kept, err := j.Store.Get(ctx, j.claimsKey(j.spec, passage.Hash))
			if err != nil {
				return nil, err
			}
			if kept == nil || codec.Decode(kept, &passage.Findings) != nil {
				passage.Text = text
			}
			passages = append(passages, passage)
		}
	}
	return passages, nil
}

// keepTool commits claims with the step that received them, at no further cost.
func (w *Workshop) keepTool() tools.Tool {
	keep := internal(slartibartfast.KeepTool)
	keep.InStep = func(s *session.Session, work *session.Work) port.ToolResult {
		var passage slartibartfast.Passage
		if err := codec.Decode([]byte(work.Tool.Args), &passage); err != nil {
			return tools.Failure("%v", err)
		}
		_, spec := s.Engine(s.Process(work.Process))
		return port.ToolResult{Writes: store.Batch{Put: []store.Record{{Key: w.claimsKey(spec, passage.Hash), Value: codec.Encode(passage.Findings)}}}}
	}
	return keep
}
