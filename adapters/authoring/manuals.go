package authoring

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"towel/bot/manuals"
	"towel/bot/session"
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
func (j *job) claimsKey(hash string) store.Key {
	classifier := recipes.FindRunnable(j.spec.Library, slartibartfast.Classifier)
	recipe, _ := recipes.Load(classifier) // checked when the run began
	reader := j.Model(recipes.SettingsOf(recipe.Params, new(diag.List)))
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
			kept, err := j.Store.Get(ctx, j.claimsKey(passage.Hash))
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

func (j *job) keep(ctx context.Context, passage slartibartfast.Passage) (struct{}, error) {
	return struct{}{}, j.Store.Write(ctx, store.Batch{Put: []store.Record{{Key: j.claimsKey(passage.Hash), Value: codec.Encode(passage.Findings)}}})
}
