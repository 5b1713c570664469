package models

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/dustin/go-humanize/english"

	"towel/bot/port"
)

// Vendor is an API, with the endpoint of it that environment variables alone
// configure. Its adapter exports it.
type Vendor struct {
	// Name is that of the endpoint, and the kind of others that speak its API.
	Name                     string
	KeyVariable, URLVariable string
	// Imitated says that a server at another URL is unlikely to have its models.
	Imitated bool
	// Usual, Fast and Deep serve when the operator has chosen no model.
	Usual, Fast, Deep string
	Models            map[string]Listing
	// New makes the provider for an endpoint, without reaching it. The URL is empty
	// for the vendor's own, and the key for a server that needs none.
	New func(baseURL, key string, client *http.Client) (port.Provider, error)
}

// Listing is a model's price and context window. Where writing to a cache costs
// more than plain input, Input is that higher price, so that costs are not understated.
type Listing struct {
	Price  Price
	Window int64
}

// Vendors is in the order in which the default is chosen among those with a key.
type Vendors []Vendor

func (all Vendors) named(name string) (Vendor, bool) {
	if i := slices.IndexFunc(all, func(v Vendor) bool { return v.Name == name }); i >= 0 {
		return all[i], true
	}
	return Vendor{}, false
}

func (all Vendors) names() (names []string) {
	for _, v := range all {
		names = append(names, v.Name)
	}
	return names
}

// listing looks at every vendor, since a gateway may serve one's models by another's API.
func (all Vendors) listing(model string) (Listing, bool) {
	for _, v := range all {
		if listing, known := v.Models[model]; known {
			return listing, true
		}
	}
	return Listing{}, false
}

// ErrNoModel means that neither the environment nor towel.yaml offers a model.
var ErrNoModel = errors.New("no model is configured")

func (all Vendors) errNoModel() error {
	var keys []string
	ownServer := ""
	for _, v := range all {
		if keys = append(keys, v.KeyVariable); v.Imitated {
			ownServer = fmt.Sprintf("; or, for a server of your own, %s and TOWEL_MODEL=%s:NAME", v.URLVariable, v.Name)
		}
	}
	return fmt.Errorf("%w: set %s%s", ErrNoModel, english.WordSeries(keys, "or"), ownServer)
}
