package schema_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/schema"
)

func TestANumberBeyondAllBoundsIsRefused(t *testing.T) {
	score, err := schema.Compile([]byte(`{"properties": {"score": {"maximum": 1}}}`))
	require.NoError(t, err)
	require.NoError(t, score.Validate([]byte(`{"score": 5e-1}`)))
	require.Error(t, score.Validate([]byte(`{"score": 1e9999999}`)))
	require.Error(t, score.Validate([]byte(`{"score": 1e-9999999}`)))

	_, err = schema.Compile([]byte(`{"multipleOf": 1e9999999}`))
	require.Error(t, err)
}

func TestLongNumbersThatDifferInTheirLastDigitAreToldApart(t *testing.T) {
	id, err := schema.Compile([]byte(`{"enum": [1234567890123456789]}`))
	require.NoError(t, err)
	require.NoError(t, id.Validate([]byte(`1234567890123456789`)))
	require.Error(t, id.Validate([]byte(`1234567890123456788`)))
}
